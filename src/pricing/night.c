#include "pricing/night.h"

enum { DAY_S = 24 * 60 * 60 };

bool ff_is_night(ff_night night, GTimeZone *zone, int64_t at_ms) {
    if (night.from_min == night.until_min) {
        return false;
    }
    int64_t at_s = at_ms / 1000;
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, at_s);
    int64_t minute = (at_s + g_time_zone_get_offset(zone, interval) + DAY_S) % DAY_S / 60;
    bool begun = minute >= night.from_min, ended = minute >= night.until_min;
    return night.from_min < night.until_min ? begun && !ended : begun || !ended;
}

/* Where a car was during a ride: a set of fixes, so neither the order in which they come nor their
 * repetition matters. One thread at a time. */
#ifndef FF_PRICING_TRAIL_H
#define FF_PRICING_TRAIL_H

#include "geo/geo.h"

#include <glib.h>

enum { FF_TRAIL_MAX = 100000 };

/* A point to a ten-millionth of a degree, which is about a centimetre. */
typedef struct {
    int64_t at_ms;
    int32_t lat_e7, lng_e7;
} ff_fix;

static inline ff_fix ff_fix_of(ff_point point, int64_t at_ms) {
    return (ff_fix){at_ms, (int32_t)lround(point.lat * 1e7), (int32_t)lround(point.lng * 1e7)};
}

static inline ff_point ff_fix_point(ff_fix fix) {
    return (ff_point){.lat = fix.lat_e7 / 1e7, .lng = fix.lng_e7 / 1e7};
}

/* A trail is a GArray of ff_fix, in order of time and then of place. */
GArray *ff_trail_create(void);

/* Adds the fixes that the trail lacks, while it has room. Only those stay in `fixes`. */
void ff_trail_merge(GArray *trail, GArray *fixes);

/* The longest time between from_ms and to_ms without a fix. */
int64_t ff_trail_gap_ms(const GArray *trail, int64_t from_ms, int64_t to_ms);

#endif

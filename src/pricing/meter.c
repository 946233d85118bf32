#include "pricing/meter.h"

static const double SPEED_MAX_MPS = 55;
static const double JITTER_M = 120;

struct ff_meter {
    const ff_roads *roads;
};

const char *const ff_method_names[FF_METHOD_COUNT + 1] = {
    [FF_UNMETERED] = "none",
    [FF_METERED_ON_ROADS] = "roads",
    [FF_METERED_STRAIGHT] = "straight",
    [FF_METERED_BY_ROUTE] = "route",
};

ff_meter *ff_meter_create(const ff_roads *roads) {
    ff_meter *meter = g_new(ff_meter, 1);
    meter->roads = roads;
    return meter;
}

void ff_meter_destroy(ff_meter *meter) {
    g_free(meter);
}

/* Returns false if the car cannot have got there. */
static bool drive_to(ff_reading *reading, ff_fix fix, double least_m) {
    GArray *route = reading->route;
    if (route->len > 0) {
        ff_fix last = g_array_index(route, ff_fix, route->len - 1);
        double step_m = ff_distance_m(ff_fix_point(last), ff_fix_point(fix));
        if (step_m > JITTER_M + SPEED_MAX_MPS * (double)(fix.at_ms - last.at_ms) / 1000) {
            return false;
        }
        if (step_m < least_m) {
            return true;
        }
        reading->distance_m += step_m;
    }
    g_array_append_val(route, fix);
    return true;
}

ff_reading ff_meter_read(ff_meter *meter, const ff_journey *journey) {
    (void)meter;
    ff_reading reading = {.method = FF_METERED_BY_ROUTE, .route = ff_trail_create()};
    if (journey->has_pickup) {
        drive_to(&reading, ff_fix_of(journey->pickup, journey->from_ms), 0);
    }
    for (size_t i = 0; i < journey->fix_count; i++) {
        ff_fix fix = journey->fixes[i];
        if (fix.at_ms < journey->from_ms || fix.at_ms > journey->to_ms) {
            continue;
        }
        if (drive_to(&reading, fix, JITTER_M)) {
            reading.method = FF_METERED_STRAIGHT;
        } else {
            reading.dropped++;
        }
    }
    if (journey->has_destination) {
        drive_to(&reading, ff_fix_of(journey->destination, journey->to_ms), 0);
    }
    return reading;
}

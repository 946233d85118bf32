/* Simulated trips whose true length is known, for the meter's tests and its benchmark.
 *
 * The driver makes for one random place after another, so the whole is not a fastest route, and has
 * loops and U-turns in it. The pace drifts, and the car sometimes waits. */
#ifndef FF_TESTS_OUTING_H
#define FF_TESTS_OUTING_H

#include "base/check.h"
#include "base/random.h"
#include "pricing/meter.h"
#include "roads/router.h"

#include <stdlib.h>

typedef struct {
    double noise_m; /* The standard deviation along each axis. */
    int64_t step_ms, gap_ms;
    double jump_chance; /* That a fix is thrown 100 m to 2 km. */
} reception;

typedef struct {
    GArray *fixes;
    double true_m;
} outing;

/* Adds a leg to the true path, whose last fix is where the car is. */
static inline void outing_drive(GArray *path, const ff_route *leg, ff_random *random) {
    int64_t now_ms = g_array_index(path, ff_fix, path->len - 1).at_ms;
    double slowness = 1.3;
    for (size_t i = 1; i < leg->waypoint_count; i++) {
        const ff_waypoint *to = &leg->waypoints[i];
        double profile_ms = to->elapsed_ms - to[-1].elapsed_ms;
        slowness += ff_random_normal(random, 0.1);
        slowness = CLAMP(slowness, 0.8, 2);
        now_ms += llround(profile_ms * slowness) + 1;
        g_array_append_vals(path, (ff_fix[]){ff_fix_of(to->point, now_ms)}, 1);
        if (ff_random_chance(random, profile_ms / 150000)) {
            now_ms += 5000 + ff_random_below(random, 55000);
            g_array_append_vals(path, (ff_fix[]){ff_fix_of(to->point, now_ms)}, 1);
        }
    }
}

static inline GArray *outing_path(const ff_roads *roads, ff_router *router, int64_t duration_ms,
                                  ff_random *random) {
    ff_place from, to;
    FF_CHECK(ff_roads_pick(roads, ff_random_bits(random), &from));
    GArray *path = g_array_append_vals(ff_trail_create(), (ff_fix[]){ff_fix_of(from.point, 0)}, 1);
    while (g_array_index(path, ff_fix, path->len - 1).at_ms < duration_ms) {
        ff_route leg;
        FF_CHECK(ff_roads_pick(roads, ff_random_bits(random), &to));
        if (ff_is_within(from.point, to.point, 4000) && ff_router_route(router, &from, &to, &leg)) {
            outing_drive(path, &leg, random);
            const ff_waypoint *end = &leg.waypoints[leg.waypoint_count - 1];
            ff_pose pose = {to.point, ff_heading_of(ff_bearing_deg(end[-1].point, end->point))};
            FF_CHECK(ff_roads_snap(roads, pose, FF_SNAP_CAR, &from));
        }
    }
    return path;
}

static inline ff_point blurred(ff_point point, double noise_m, ff_random *random) {
    point = ff_point_moved(point, 0, ff_random_normal(random, noise_m));
    return ff_point_moved(point, 90, ff_random_normal(random, noise_m));
}

/* What a phone reports of a true path, up to a time. The caller unrefs the fixes. */
static inline outing outing_along(const GArray *path, int64_t duration_ms, reception phone,
                                  ff_random *random) {
    outing trip = {.fixes = ff_trail_create()};
    int64_t lost_ms = 1 + ff_random_below(random, (uint32_t)(duration_ms - phone.gap_ms));
    const ff_fix *from = &g_array_index(path, ff_fix, 0);
    double passed_m = 0;
    for (int64_t now_ms = 0; now_ms <= duration_ms; now_ms += phone.step_ms) {
        for (; from[1].at_ms < now_ms; from++) {
            passed_m += ff_distance_m(ff_fix_point(from[0]), ff_fix_point(from[1]));
        }
        double share = (double)(now_ms - from->at_ms) / (double)(from[1].at_ms - from->at_ms);
        ff_point point = ff_point_between(ff_fix_point(from[0]), ff_fix_point(from[1]), share);
        trip.true_m = passed_m + ff_distance_m(ff_fix_point(from[0]), point);
        point = blurred(point, phone.noise_m, random);
        if (ff_random_chance(random, phone.jump_chance)) {
            double bearing_deg = ff_random_between(random, 0, 360);
            point =
                ff_point_moved(point, bearing_deg, 100 * pow(20, ff_random_between(random, 0, 1)));
        }
        if (now_ms < lost_ms || now_ms >= lost_ms + phone.gap_ms) {
            g_array_append_vals(trip.fixes, (ff_fix[]){ff_fix_of(point, now_ms)}, 1);
        }
    }
    return trip;
}

static inline outing outing_create(const ff_roads *roads, ff_router *router, int64_t duration_ms,
                                   reception phone, ff_random *random) {
    g_autoptr(GArray) path = outing_path(roads, router, duration_ms, random);
    return outing_along(path, duration_ms, phone, random);
}

/* The meter is told of no pickup or destination. */
static inline ff_journey journey_of(const GArray *fixes) {
    return (ff_journey){
        .fixes = (const ff_fix *)fixes->data, .fix_count = fixes->len, .to_ms = INT64_MAX};
}

static inline double metered_m(ff_meter *meter, const GArray *fixes) {
    ff_journey journey = journey_of(fixes);
    ff_reading reading = ff_meter_read(meter, &journey);
    g_array_unref(reading.route);
    return reading.distance_m;
}

static inline double straight_sum_m(const GArray *fixes) {
    double sum_m = 0;
    for (guint i = 1; i < fixes->len; i++) {
        const ff_fix *to = &g_array_index(fixes, ff_fix, i);
        sum_m += ff_distance_m(ff_fix_point(to[-1]), ff_fix_point(*to));
    }
    return sum_m;
}

/* Of the size of the errors, in per cent, but for the mean, which has their sign. */
typedef struct {
    double median, p95, worst, mean;
} errors;

static inline int by_size(const void *left, const void *right) {
    double a = fabs(*(const double *)left), b = fabs(*(const double *)right);
    return (a > b) - (a < b);
}

static inline errors errors_of(double *each, size_t count) {
    qsort(each, count, sizeof *each, by_size);
    errors all = {fabs(each[count / 2]), fabs(each[count * 95 / 100]), fabs(each[count - 1]), 0};
    for (size_t i = 0; i < count; i++) {
        all.mean += each[i] / (double)count;
    }
    return all;
}

typedef struct {
    errors meter, straight_sum;
} accuracy;

/* Over trips of 5 to 20 minutes. */
static inline accuracy measure_accuracy(const ff_roads *roads, ff_meter *meter, reception phone,
                                        size_t trips, uint64_t seed) {
    ff_random random = ff_random_seeded(seed);
    ff_router *router = ff_router_create(roads);
    g_autofree double *metered = g_new(double, trips), *summed = g_new(double, trips);
    for (size_t i = 0; i < trips; i++) {
        int64_t minutes = 5 + ff_random_below(&random, 16);
        outing trip = outing_create(roads, router, minutes * 60000, phone, &random);
        metered[i] = 100 * (metered_m(meter, trip.fixes) / trip.true_m - 1);
        summed[i] = 100 * (straight_sum_m(trip.fixes) / trip.true_m - 1);
        g_array_unref(trip.fixes);
    }
    ff_router_destroy(router);
    return (accuracy){errors_of(metered, trips), errors_of(summed, trips)};
}

#endif

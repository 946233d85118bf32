#include "ways.h"

#include "maps/town.h"
#include "roads/router.h"

enum { DRIVERS_PER_WAY = 8, SETTING_OUT_M = 200 };

static const double AIM_MPS = 9; /* A route this far off usually lasts for longer than the trip. */
static const double KERB_M = 15;

static const struct {
    double radius_m;
    double share; /* Of the ways. */
} origins[PEAK_ORIGIN_COUNT] = {
    [PEAK_ANYWHERE] = {INFINITY, 0.75}, [PEAK_DISTRICT] = {2000, 0.2}, [PEAK_GATES] = {250, 0.05}};

struct peak_ways {
    GPtrArray *from[PEAK_ORIGIN_COUNT];
};

typedef struct {
    const ff_roads *roads;
    ff_router *router;
    ff_random *random;
    ff_point stadium;
} surveyor;

static ff_point find_stadium(const ff_roads *roads) {
    const ff_point known[] = {{41.1618, -8.5839}, ff_town_landmarks[FF_TOWN_STADIUM].point};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (ff_roads_cover(roads, known[i])) {
            return known[i];
        }
    }
    ff_bounds bounds = ff_roads_bounds(roads);
    return ff_point_between(bounds.south_west, bounds.north_east, 0.5);
}

static bool find_stop(const surveyor *s, ff_point near, ff_place *out) {
    return ff_roads_snap(s->roads, (ff_pose){near, FF_NO_HEADING}, FF_SNAP_STOP, out);
}

static bool find_start(const surveyor *s, double radius_m, ff_place *out) {
    if (isinf(radius_m)) {
        return ff_roads_pick(s->roads, ff_random_bits(s->random), out);
    }
    double bearing_deg = ff_random_between(s->random, 0, 360);
    double distance_m = radius_m * sqrt(ff_random_between(s->random, 0, 1));
    return find_stop(s, ff_point_moved(s->stadium, bearing_deg, distance_m), out);
}

/* The route must last for longer than the way. */
static peak_way *begin_of(const ff_route *route, int seconds) {
    peak_way *way = g_malloc(sizeof *way + (size_t)(seconds + 1) * sizeof(ff_pose));
    way->seconds = seconds;
    const ff_waypoint *from = route->waypoints;
    for (uint32_t second = 0; second <= (uint32_t)seconds; second++) {
        while (from[1].elapsed_ms <= 1000 * second) {
            from++;
        }
        double share =
            (1000.0 * second - from->elapsed_ms) / (from[1].elapsed_ms - from->elapsed_ms);
        way->poses[second] = (ff_pose){ff_point_between(from->point, from[1].point, share),
                                       ff_heading_of(ff_bearing_deg(from->point, from[1].point))};
    }
    return way;
}

/* Returns NULL if the draw was unlucky. */
static peak_way *try_way(const surveyor *s, double radius_m, int seconds) {
    ff_place start, goal, kerb;
    ff_route route;
    double bearing_deg = ff_random_between(s->random, 0, 360);
    double aim_m = SETTING_OUT_M + AIM_MPS * seconds;
    if (!find_start(s, radius_m, &start) ||
        !find_stop(s, ff_point_moved(start.point, bearing_deg, aim_m), &goal) ||
        !ff_router_route(s->router, &start, &goal, &route) ||
        route.waypoints[route.waypoint_count - 1].elapsed_ms <= 1000 * (uint32_t)seconds) {
        return NULL;
    }
    peak_way *way = begin_of(&route, seconds);
    ff_point end = way->poses[seconds].point;
    if (!find_stop(s, end, &kerb) || !ff_is_within(end, kerb.point, KERB_M)) {
        g_free(way);
        return NULL;
    }
    return way;
}

peak_ways *peak_ways_create(const ff_roads *roads, const peak_plan *plan, ff_random *random) {
    surveyor s = {roads, ff_router_create(roads), random, find_stadium(roads)};
    peak_ways *ways = g_new(peak_ways, 1);
    for (peak_origin origin = 0; origin < PEAK_ORIGIN_COUNT; origin++) {
        GPtrArray *own = ways->from[origin] = g_ptr_array_new_with_free_func(g_free);
        while (own->len < origins[origin].share * plan->drivers / DRIVERS_PER_WAY) {
            int seconds = (int)ceil(plan->trip_s * ff_random_between(random, 0.75, 1.25));
            peak_way *way = try_way(&s, origins[origin].radius_m, seconds);
            if (way != NULL) {
                g_ptr_array_add(own, way);
            }
        }
    }
    ff_router_destroy(s.router);
    return ways;
}

void peak_ways_destroy(peak_ways *ways) {
    for (peak_origin origin = 0; origin < PEAK_ORIGIN_COUNT; origin++) {
        g_ptr_array_unref(ways->from[origin]);
    }
    g_free(ways);
}

const peak_way *peak_ways_pick(const peak_ways *ways, peak_origin origin, ff_random *random) {
    return g_ptr_array_index(ways->from[origin], ff_random_below(random, ways->from[origin]->len));
}

ff_pose peak_way_pose(const peak_way *way, int64_t elapsed_ms) {
    if (elapsed_ms >= INT64_C(1000) * way->seconds) {
        return way->poses[way->seconds];
    }
    const ff_pose *from = &way->poses[elapsed_ms / 1000];
    return (ff_pose){
        ff_point_between(from->point, from[1].point, (double)(elapsed_ms % 1000) / 1000),
        from->heading};
}

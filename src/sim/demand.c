#include "sim/demand.h"

#include "base/check.h"
#include "roads/router.h"
#include "sim/habits.h"

enum {
    MINUTE_MS = 60000,
    HOT_SPOTS_MIN = 4,
    HOT_SPOTS_MAX = 40,
    DRIVERS_PER_HOT_SPOT = 25,
    MADE_UP_SPOTS = 10000,
    TRIES = 8,
    SAMPLE_TRIPS = 64,
    RUSH_START_MS = 2000,
    RUSH_MS = 12000,
    FETCHING_MS = 150000, /* A guess at the offer, the way to the pickup and the boarding. */
};

#define MONDAY_NOON_MS INT64_C(1762171200000) /* 3 November 2025, in UTC. */
#define BUSY_SHARE 0.55
#define RUSH_SHARE 0.4 /* Riders in an opening rush, for each car. */
#define CORE_SHARE 0.4 /* Of pickups, those right at a hot spot and not in the streets around. */
#define CORE_M 200.0
#define SURROUNDINGS_M 900.0
#define NEAR_M 100.0
#define SHORTEST_TRIP_M 500.0

struct ff_demand {
    const ff_roads *roads;
    ff_random random;
    GArray *spots; /* Every recorded pickup, or the hot spots. */

    GArray *wishes; /* NULL if they are generated. */
    size_t taken;
    int64_t origin_ms;

    double mean_gap_ms;
    double next_ms;
    uint32_t rush_size, rushed;
    ff_point venue;
};

static ff_demand *create(const ff_roads *roads, uint64_t seed) {
    ff_demand *demand = g_new0(ff_demand, 1);
    demand->roads = roads;
    demand->random = ff_random_seeded(seed);
    demand->spots = g_array_new(false, false, sizeof(ff_point));
    return demand;
}

void ff_demand_destroy(ff_demand *demand) {
    if (demand == NULL) {
        return;
    }
    g_clear_pointer(&demand->wishes, g_array_unref);
    g_array_unref(demand->spots);
    g_free(demand);
}

static bool find_stop(const ff_roads *roads, ff_point point, ff_place *out) {
    return ff_roads_snap(roads, (ff_pose){point, FF_NO_HEADING}, FF_SNAP_STOP, out);
}

/* NULL if the trip is on the map. */
static const char *why_off_map(const ff_roads *roads, const ff_trip *trip) {
    ff_place other;
    if (!find_stop(roads, trip->pickup, &other)) {
        ff_point swapped = ff_point_swapped(trip->pickup);
        return ff_point_is_valid(swapped) && find_stop(roads, swapped, &other)
                   ? "latitude and longitude look swapped"
                   : "the pickup is off the map";
    }
    return find_stop(roads, trip->destination, &other) ? NULL : "the destination is off the map";
}

/* Left to chance, one time in sixty falls on the minute. Some files mix meters of both kinds. */
static bool is_rounded_to_minutes(const ff_trips *trips) {
    size_t whole = 0;
    for (size_t i = 0; i < trips->count; i++) {
        whole += trips->items[i].depart_ms % MINUTE_MS == 0;
    }
    return whole > trips->count / 4;
}

static int by_time(const void *left, const void *right) {
    const ff_wish *a = left, *b = right;
    return (a->at_ms > b->at_ms) - (a->at_ms < b->at_ms);
}

/* Turns Unix times into the simulation's, and returns the Unix time at which that begins. */
static int64_t schedule(GArray *wishes, int64_t longest_lull_ms) {
    g_array_sort(wishes, by_time);
    int64_t at_ms = FF_DEMAND_START_MS, previous_ms = g_array_index(wishes, ff_wish, 0).at_ms;
    int64_t origin_ms = previous_ms - at_ms;
    for (size_t i = 0; i < wishes->len; i++) {
        ff_wish *wish = &g_array_index(wishes, ff_wish, i);
        at_ms += MIN(wish->at_ms - previous_ms, longest_lull_ms);
        previous_ms = wish->at_ms;
        wish->at_ms = at_ms;
    }
    return origin_ms;
}

ff_status ff_demand_sift(ff_trips *trips, const ff_roads *roads, ff_error *error) {
    FF_CHECK(trips->count > 0);
    size_t kept = 0;
    const char *reason = NULL;
    for (size_t i = 0; i < trips->count; i++) {
        reason = why_off_map(roads, &trips->items[i]);
        if (reason == NULL) {
            trips->items[kept++] = trips->items[i];
        } else {
            ff_trips_skip(trips, reason, trips->items[i].line);
        }
    }
    if (kept == 0) {
        return FF_FAIL(error, FF_OFF_MAP,
                       "none of the %zu trips lies on the map (on line %u, %s); give a map of the "
                       "city that they are from",
                       trips->count, trips->items[trips->count - 1].line, reason);
    }
    trips->count = kept;
    return FF_OK;
}

ff_demand *ff_demand_replay(const ff_trips *trips, const ff_roads *roads, int64_t longest_lull_ms,
                            uint64_t seed) {
    FF_CHECK(trips->count > 0);
    ff_demand *demand = create(roads, seed);
    demand->wishes = g_array_new(false, false, sizeof(ff_wish));
    bool rounded = is_rounded_to_minutes(trips);
    for (const ff_trip *trip = trips->items; trip < trips->items + trips->count; trip++) {
        ff_place stop;
        FF_CHECK(find_stop(roads, trip->pickup, &stop));
        ff_wish wish = {trip->depart_ms, trip->pickup, trip->destination};
        if (rounded && wish.at_ms % MINUTE_MS == 0) {
            wish.at_ms += ff_random_below(&demand->random, MINUTE_MS);
        }
        g_array_append_val(demand->wishes, wish);
        g_array_append_val(demand->spots, stop.point);
    }
    demand->origin_ms = schedule(demand->wishes, longest_lull_ms);
    return demand;
}

ff_demand *ff_demand_of_wishes(GArray *wishes, const GArray *spots, int64_t origin_ms,
                               const ff_roads *roads, uint64_t seed) {
    FF_CHECK(wishes->len > 0 && spots->len > 0);
    ff_demand *demand = create(roads, seed);
    g_array_sort(wishes, by_time);
    demand->wishes = wishes;
    demand->origin_ms = origin_ms;
    g_array_append_vals(demand->spots, spots->data, spots->len);
    return demand;
}

ff_point ff_demand_spot(const ff_demand *demand, ff_random *random) {
    ff_point spot =
        g_array_index(demand->spots, ff_point, ff_random_below(random, demand->spots->len));
    if (demand->wishes != NULL) {
        return spot;
    }
    double spread_m = ff_random_chance(random, CORE_SHARE) ? CORE_M : SURROUNDINGS_M;
    for (int i = 0; i < TRIES; i++) {
        ff_place stop;
        if (find_stop(demand->roads, ff_scatter(spot, spread_m, random), &stop)) {
            return stop.point;
        }
    }
    return spot;
}

/* Short trips are the common ones, so it takes the nearer of two places that are worth a ride. */
static ff_wish wish_from(ff_demand *demand, ff_point pickup) {
    ff_wish wish = {.pickup = pickup};
    double best_m = INFINITY;
    for (int i = 0, found = 0; i < TRIES && found < 2; i++) {
        ff_point spot = ff_demand_spot(demand, &demand->random);
        double distance_m = ff_distance_m(wish.pickup, spot);
        bool worthwhile = distance_m >= SHORTEST_TRIP_M;
        if (found == 0 || (worthwhile && distance_m < best_m)) {
            wish.destination = spot;
            best_m = distance_m;
        }
        found += worthwhile;
    }
    return wish;
}

static ff_wish make_up_wish(ff_demand *demand) {
    return wish_from(demand, ff_demand_spot(demand, &demand->random));
}

bool ff_demand_wish_near(ff_demand *demand, ff_point point, ff_wish *out) {
    ff_place stop;
    if (!find_stop(demand->roads, ff_scatter(point, NEAR_M, &demand->random), &stop)) {
        return false;
    }
    *out = wish_from(demand, stop.point);
    return true;
}

static double sample_trip_ms(ff_demand *demand) {
    ff_router *router = ff_router_create(demand->roads);
    double total_ms = 0;
    for (int i = 0; i < SAMPLE_TRIPS; i++) {
        ff_wish wish = make_up_wish(demand);
        ff_place from, to;
        ff_route route;
        if (find_stop(demand->roads, wish.pickup, &from) &&
            find_stop(demand->roads, wish.destination, &to) &&
            ff_router_route(router, &from, &to, &route)) {
            total_ms += route.duration_ms;
        }
    }
    ff_router_destroy(router);
    return total_ms / SAMPLE_TRIPS;
}

ff_demand *ff_demand_generate(const ff_roads *roads, uint32_t driver_count, uint64_t seed) {
    FF_CHECK(driver_count > 0);
    ff_demand *demand = create(roads, seed);
    uint32_t spot_count = CLAMP(driver_count / DRIVERS_PER_HOT_SPOT, HOT_SPOTS_MIN, HOT_SPOTS_MAX);
    for (uint32_t i = 0; i < spot_count; i++) {
        ff_place place;
        FF_CHECK(ff_roads_pick(roads, ff_random_bits(&demand->random), &place));
        g_array_append_val(demand->spots, place.point);
    }
    demand->mean_gap_ms = (sample_trip_ms(demand) + FETCHING_MS) / (BUSY_SHARE * driver_count);
    demand->next_ms = FF_DEMAND_START_MS;
    return demand;
}

ff_demand *ff_demand_make_up(const ff_roads *roads, uint32_t driver_count, double per_hour,
                             int64_t duration_ms, uint64_t seed) {
    ff_demand *endless = ff_demand_generate(roads, driver_count, seed);
    if (per_hour > 0) {
        endless->mean_gap_ms = 60 * MINUTE_MS / per_hour;
    }
    GArray *wishes = g_array_new(false, false, sizeof(ff_wish));
    g_autoptr(GArray) spots = g_array_new(false, false, sizeof(ff_point));
    for (ff_wish wish;
         ff_demand_take(endless, &wish) && wish.at_ms <= FF_DEMAND_START_MS + duration_ms;) {
        g_array_append_val(wishes, wish);
    }
    /* Places like the riders', and not theirs: cars would stand at the very doors. */
    for (int i = 0; i < MADE_UP_SPOTS; i++) {
        ff_point spot = ff_demand_spot(endless, &endless->random);
        g_array_append_val(spots, spot);
    }
    ff_demand_destroy(endless);
    return ff_demand_of_wishes(wishes, spots, MONDAY_NOON_MS, roads, seed);
}

void ff_demand_open_with_a_rush(ff_demand *demand, uint32_t driver_count) {
    FF_CHECK(demand->wishes == NULL);
    demand->rush_size = (uint32_t)(RUSH_SHARE * driver_count);
    demand->venue = ff_demand_spot(demand, &demand->random);
    demand->next_ms = RUSH_START_MS + RUSH_MS;
}

bool ff_demand_take(ff_demand *demand, ff_wish *out) {
    if (demand->rushed < demand->rush_size) {
        if (demand->rushed % 3 != 0 || !ff_demand_wish_near(demand, demand->venue, out)) {
            *out = make_up_wish(demand);
        }
        out->at_ms = RUSH_START_MS + (int64_t)RUSH_MS * demand->rushed++ / demand->rush_size;
        return true;
    }
    if (demand->wishes == NULL) {
        *out = make_up_wish(demand);
        out->at_ms = (int64_t)demand->next_ms;
        /* A Poisson process. */
        demand->next_ms -= demand->mean_gap_ms * log1p(-ff_random_between(&demand->random, 0, 1));
        return true;
    }
    if (demand->taken == demand->wishes->len) {
        return false;
    }
    *out = g_array_index(demand->wishes, ff_wish, demand->taken++);
    return true;
}

int64_t ff_demand_origin_ms(const ff_demand *demand) {
    return demand->origin_ms;
}

size_t ff_demand_count(const ff_demand *demand) {
    return demand->wishes != NULL ? demand->wishes->len : 0;
}

int64_t ff_demand_last_ms(const ff_demand *demand) {
    size_t count = ff_demand_count(demand);
    return count > 0 ? g_array_index(demand->wishes, ff_wish, count - 1).at_ms : 0;
}

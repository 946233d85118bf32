#include "base/random.h"
#include "match/match.h"
#include "roads/osm.h"

#include "testing.h"

#include <glib.h>

enum { PEOPLE_MAX = 12000, NOBODY = -1, NORTH = 0, EAST = 90, SOUTH = 180, WEST = 270 };

static const ff_point GATE = {41.1617, -8.5836};
static const ff_road_options ROAD_OPTIONS = {.speed_factor = 1, .snap_m = 200};

typedef struct {
    ff_random random;
    ff_match_rules rules;
    ff_roads *roads;
    ff_index *index, *finishing;
    ff_match_car cars[PEOPLE_MAX];
    uint8_t products[PEOPLE_MAX];
    ff_match_rider riders[PEOPLE_MAX];
    uint32_t car_count, rider_count;
    ff_batch *batch;
} town;

static town *t;

static int open_town(void **state G_GNUC_UNUSED) {
    t = g_new0(town, 1);
    t->random = ff_random_seeded(1);
    t->rules = (ff_match_rules){.policy = FF_MATCH_BATCH,
                                .radius_m = 3000,
                                .max_eta_s = 720,
                                .refusal_cost_s = 60,
                                .idle_weight = 0.02,
                                .wait_weight = 1};
    t->roads = ff_roads_create_straight(ROAD_OPTIONS);
    t->index = ff_index_create();
    t->finishing = ff_index_create();
    return 0;
}

static int close_town(void **state G_GNUC_UNUSED) {
    ff_batch_destroy(t->batch);
    ff_index_destroy(t->index);
    ff_index_destroy(t->finishing);
    ff_roads_destroy(t->roads);
    g_free(t);
    return 0;
}

static void clear_town(void) {
    while (t->car_count > 0) {
        ff_index_remove(t->index, --t->car_count);
        ff_index_remove(t->finishing, t->car_count);
    }
    t->rider_count = 0;
}

static ff_point from_gate(double bearing_deg, double distance_m) {
    return ff_point_moved(GATE, bearing_deg, distance_m);
}

static ff_point around(ff_point centre, double radius_m) {
    double bearing_deg = ff_random_between(&t->random, 0, 360);
    return ff_point_moved(centre, bearing_deg,
                          radius_m * sqrt(ff_random_between(&t->random, 0, 1)));
}

static ff_match_car *add_car_of(uint8_t product, ff_point point) {
    uint32_t driver = t->car_count++;
    ff_index_put(t->index, driver, point, product, 0);
    t->products[driver] = product;
    t->cars[driver] =
        (ff_match_car){.pose = {point, FF_NO_HEADING}, .version = 100 + driver, .acceptance = 1};
    return &t->cars[driver];
}

static ff_match_car *add_car(ff_point point) {
    return add_car_of(0, point);
}

static ff_match_car *add_finishing_car(ff_point point, uint32_t busy_ms) {
    ff_match_car *car = add_car(point);
    ff_index_remove(t->index, t->car_count - 1);
    ff_index_put(t->finishing, t->car_count - 1, point, 0, 0);
    car->busy_ms = busy_ms;
    return car;
}

static ff_match_rider *add_rider(ff_point point) {
    ff_match_rider *rider = &t->riders[t->rider_count++];
    *rider = (ff_match_rider){.asked = point};
    assert_true(
        ff_roads_snap(t->roads, (ff_pose){point, FF_NO_HEADING}, FF_SNAP_STOP, &rider->pickup));
    return rider;
}

static ff_match_car describe(void *context, uint32_t driver) {
    return ((town *)context)->cars[driver];
}

static const ff_proposal *proposal(size_t rider) {
    return ff_batch_proposal(t->batch, rider);
}

static int driver_of(size_t rider) {
    return proposal(rider)->outcome == FF_MATCHED ? (int)proposal(rider)->choices[0].driver
                                                  : NOBODY;
}

/* The time from a car to a rider, or FF_UNREACHABLE if the rules keep them apart. */
static uint32_t allowed_eta_ms(ff_router *router, const ff_match_rider *rider, uint32_t driver) {
    ff_pose pose = t->cars[driver].pose;
    ff_place place;
    ff_route route;
    uint32_t busy_ms = t->cars[driver].busy_ms;
    bool allowed = t->products[driver] == rider->product &&
                   ff_distance_m(rider->asked, pose.point) <= (double)t->rules.radius_m &&
                   ff_roads_snap(t->roads, pose, FF_SNAP_CAR, &place) &&
                   ff_router_route(router, &place, &rider->pickup, &route) &&
                   busy_ms + route.duration_ms <= t->rules.max_eta_s * 1000;
    for (size_t i = 0; i < rider->barred_count; i++) {
        allowed &= rider->barred[i] != driver;
    }
    return allowed ? busy_ms + route.duration_ms : FF_UNREACHABLE;
}

static void assert_choices_are_allowed(ff_router *router, size_t rider) {
    const ff_proposal *p = proposal(rider);
    assert_int_equal(p->choice_count > 0, p->outcome == FF_MATCHED);
    for (size_t i = 0; i < p->choice_count; i++) {
        ff_choice choice = p->choices[i];
        assert_int_equal(choice.version, t->cars[choice.driver].version);
        assert_int_equal(choice.eta_ms, allowed_eta_ms(router, &t->riders[rider], choice.driver));
        for (size_t earlier = 0; earlier < i; earlier++) {
            assert_int_not_equal(p->choices[earlier].driver, choice.driver);
        }
    }
}

/* Runs a batch, checks what must hold of any, and returns how many riders got a car. */
static size_t match(void) {
    ff_batch_destroy(t->batch);
    ff_match_fleet fleet = {
        .index = t->index, .describe = describe, .context = t, .finishing = t->finishing};
    t->batch = ff_batch_gather(&t->rules, &fleet, t->riders, t->rider_count);
    ff_matcher *matcher = ff_matcher_create(t->roads);
    ff_matcher_solve(matcher, t->batch);
    ff_matcher_destroy(matcher);

    ff_router *router = ff_router_create(t->roads);
    bool taken[PEOPLE_MAX] = {0};
    size_t matched = 0;
    for (size_t rider = 0; rider < t->rider_count; rider++) {
        assert_choices_are_allowed(router, rider);
        if (driver_of(rider) != NOBODY) {
            assert_false(taken[driver_of(rider)]);
            taken[driver_of(rider)] = true;
            matched++;
        }
    }
    ff_router_destroy(router);
    return matched;
}

/* Two streets run east for 3 km, 300 m apart, from the gate and from north of it. The one bridge
 * is at the far end. */
static void build_river(void) {
    ff_point north = from_gate(NORTH, 300);
    ff_point corners[] = {GATE, from_gate(EAST, 3000), ff_point_moved(north, EAST, 3000), north};
    int64_t nodes[] = {1, 2, 3, 4};
    ff_osm_tag tags[] = {{"highway", "residential"}, {"maxspeed", "30"}};
    ff_osm *osm = ff_osm_create();
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++) {
        ff_osm_add_node(osm, nodes[i], corners[i], NULL, 0);
    }
    ff_osm_add_way(osm, 1, nodes, G_N_ELEMENTS(nodes), tags, G_N_ELEMENTS(tags));
    ff_roads_destroy(t->roads);
    ff_error error;
    assert_int_equal(ff_osm_build_roads(osm, ROAD_OPTIONS, NULL, &t->roads, &error), FF_OK);
    ff_osm_destroy(osm);
    t->rules.max_eta_s = 400;
}

TEST(empty_batches_are_fine) {
    assert_int_equal(match(), 0);
    add_rider(GATE);
    assert_int_equal(match(), 0);
    assert_int_equal(proposal(0)->outcome, FF_UNMATCHED);
}

TEST(a_batch_minds_the_total_and_closest_minds_the_first_rider) {
    add_rider(GATE);
    add_rider(from_gate(EAST, 1250));
    add_car(from_gate(EAST, 500));
    add_car(from_gate(WEST, 1000));
    assert_int_equal(match(), 2);
    assert_int_equal(driver_of(0), 1);
    t->rules.policy = FF_MATCH_CLOSEST;
    assert_int_equal(match(), 2);
    assert_int_equal(driver_of(0), 0);
}

TEST(the_cost_weighs_refusals_idling_and_waiting) {
    add_rider(GATE)->waited_ms = 7000;
    add_car(from_gate(EAST, 500))->acceptance = 0.25F;
    add_car(from_gate(EAST, 600));
    add_car(from_gate(EAST, 700))->idle_ms = 1000 * 1000;
    add_car(from_gate(EAST, 2000))->idle_ms = INT64_MAX;
    match();
    const int drivers[] = {2, 1, 0, 3}, extras_ms[] = {-20000, 0, 45000, -36000};
    assert_int_equal(proposal(0)->choice_count, 4);
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        ff_choice choice = proposal(0)->choices[i];
        assert_int_equal(choice.driver, drivers[i]);
        assert_int_equal(choice.cost_ms, (int)choice.eta_ms + extras_ms[i] - 7000);
    }
}

TEST(a_long_wait_wins_the_last_car) {
    ff_match_rider *far = add_rider(from_gate(EAST, 1000));
    add_rider(GATE);
    add_car(GATE);
    far->waited_ms = 100 * 1000;
    match();
    assert_int_equal(driver_of(1), 0);
    far->waited_ms = 140 * 1000;
    match();
    assert_int_equal(driver_of(0), 0);
}

TEST(the_rest_of_a_trip_counts_in_the_eta_and_its_limit) {
    add_rider(GATE);
    add_car(from_gate(EAST, 1500));
    ff_match_car *finishing = add_finishing_car(from_gate(WEST, 250), 60 * 1000);
    match();
    assert_int_equal(driver_of(0), 1);
    assert_in_range(proposal(0)->choices[0].eta_ms, 89990, 90010);
    finishing->busy_ms = 160 * 1000;
    match();
    assert_int_equal(driver_of(0), 0);
    assert_int_equal(proposal(0)->choice_count, 2);
    t->rules.max_eta_s = 185;
    match();
    assert_int_equal(proposal(0)->choice_count, 1);
}

TEST(a_free_car_wins_over_a_finishing_one_at_equal_eta) {
    add_rider(GATE);
    add_finishing_car(GATE, 60 * 1000)->idle_ms = INT64_MAX;
    add_car(from_gate(EAST, 501));
    match();
    assert_int_equal(driver_of(0), 1);
}

TEST(finishing_cars_do_not_crowd_out_a_free_one) {
    add_rider(GATE);
    add_car(from_gate(EAST, 800));
    for (int i = 0; i < 100; i++) {
        add_finishing_car(around(GATE, 100), 170 * 1000);
    }
    match();
    assert_int_equal(driver_of(0), 0);
}

TEST(a_crowd_gets_both_free_and_finishing_cars) {
    for (int i = 0; i < 100; i++) {
        add_car(around(GATE, 2000));
        add_finishing_car(around(GATE, 2000), 1 + 1000 * (uint32_t)i);
        add_rider(around(GATE, 300));
        add_rider(around(GATE, 300));
    }
    assert_int_equal(match(), 200);
    t->rules.policy = FF_MATCH_CLOSEST;
    assert_int_equal(match(), 200);
}

TEST(fallbacks_prefer_cars_that_nobody_else_got) {
    add_rider(GATE);
    add_rider(from_gate(EAST, 300));
    add_car(GATE);
    add_car(from_gate(EAST, 300));
    add_car(from_gate(WEST, 900));
    add_car(from_gate(WEST, 800));
    match();
    const int drivers[] = {0, 3, 2, 1};
    assert_int_equal(proposal(0)->choice_count, 4);
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        assert_int_equal(proposal(0)->choices[i].driver, drivers[i]);
    }
}

TEST(a_rider_barred_from_the_nearest_cars_gets_the_next) {
    uint32_t barred[50];
    for (uint32_t i = 0; i < G_N_ELEMENTS(barred); i++) {
        barred[i] = i;
        add_car(from_gate(EAST, 10.0 * i));
    }
    add_car(from_gate(EAST, 900));
    ff_match_rider *rider = add_rider(GATE);
    rider->barred = barred;
    rider->barred_count = G_N_ELEMENTS(barred);
    add_rider(GATE);
    assert_int_equal(match(), 2);
    assert_int_equal(driver_of(0), 50);
    assert_int_equal(driver_of(1), 0);
}

static void add_crowd(size_t riders, double spread_m, size_t cars) {
    for (size_t i = 0; i < riders; i++) {
        add_rider(around(GATE, spread_m))->waited_ms = (int64_t)(riders - i) * 100;
    }
    for (size_t i = 0; i < cars; i++) {
        add_car(around(from_gate(EAST, 1500), 900));
    }
}

TEST(a_crowd_of_any_shape_is_served_in_one_batch) {
    static const double spreads_m[] = {0, 5, 50, 100, 250, 500};
    for (int policy = FF_MATCH_BATCH; policy <= FF_MATCH_CLOSEST; policy++) {
        for (size_t i = 0; i < G_N_ELEMENTS(spreads_m); i++) {
            clear_town();
            t->rules.policy = policy;
            add_crowd(500, spreads_m[i], 500);
            assert_int_equal(match(), 500);
        }
    }
}

TEST(three_thousand_at_one_gate_fit_in_a_batch) {
    add_crowd(3000, 0, 3000);
    assert_int_equal(match(), 3000);
    clear_town();
    add_crowd(3000, 100, 3000);
    assert_int_equal(match(), 3000);
}

TEST(a_crowd_short_of_cars_is_served_oldest_first) {
    add_crowd(500, 0, 300);
    assert_int_equal(match(), 300);
    for (size_t rider = 1; rider < 300; rider++) {
        assert_int_equal(proposal(rider)->outcome, FF_MATCHED);
        assert_true(proposal(rider - 1)->choices[0].eta_ms <= proposal(rider)->choices[0].eta_ms);
    }
    assert_int_equal(proposal(300)->outcome, FF_UNMATCHED);
}

TEST(a_crowd_at_the_edge_of_reach_gets_only_cars_that_each_may_have) {
    add_crowd(200, 60, 0);
    for (int i = 0; i < 200; i++) {
        add_car(from_gate(i * 1.8, 2990));
    }
    assert_in_range(match(), 100, 200);
    t->rules.radius_m = 5000;
    t->rules.max_eta_s = 360;
    assert_in_range(match(), 100, 200);
}

TEST(an_anchor_out_of_reach_does_not_hold_up_its_crowd) {
    add_rider(from_gate(WEST, 2))->misses = 1;
    add_crowd(40, 0, 0);
    add_car(from_gate(EAST, 2999));
    assert_int_equal(match(), 1);
    assert_int_equal(driver_of(1), 0);
}

TEST(cars_across_the_river_or_off_the_map_are_passed_over) {
    build_river();
    add_rider(GATE);
    add_car(from_gate(SOUTH, 250));
    add_car(from_gate(NORTH, 300));
    assert_int_equal(match(), 0);
    add_car(from_gate(EAST, 900));
    for (int policy = FF_MATCH_BATCH; policy <= FF_MATCH_CLOSEST; policy++) {
        t->rules.policy = policy;
        match();
        assert_int_equal(driver_of(0), 2);
    }
}

TEST(misses_widen_the_search_past_a_rank_across_the_river) {
    build_river();
    ff_match_rider *rider = add_rider(GATE);
    for (int i = 0; i < 100; i++) {
        add_car(from_gate(NORTH, 300));
    }
    add_car(from_gate(EAST, 900));
    assert_int_equal(match(), 0);
    rider->misses = 2;
    assert_int_equal(match(), 1);
}

TEST(a_long_way_round_is_taken_only_once_the_search_has_looked_farther) {
    build_river();
    t->rules.max_eta_s = 3600;
    ff_match_rider *rider = add_rider(GATE);
    for (int i = 0; i < 100; i++) {
        add_car(from_gate(NORTH, 300));
    }
    assert_int_equal(match(), 0);
    rider->misses = 2;
    assert_int_equal(match(), 1);
    add_car(from_gate(EAST, 900));
    match();
    assert_int_equal(driver_of(0), 100);
}

TEST(a_long_way_round_is_taken_at_once_if_there_are_no_more_cars) {
    build_river();
    t->rules.max_eta_s = 3600;
    add_rider(GATE);
    add_car(from_gate(NORTH, 300));
    assert_int_equal(match(), 1);
}

TEST(a_crowd_is_served_though_the_nearest_cars_are_across_the_river) {
    build_river();
    for (int i = 0; i < 500; i++) {
        add_rider(from_gate(EAST, ff_random_between(&t->random, 0, 100)));
        add_car(from_gate(EAST, 500 + 2.0 * i));
    }
    for (int i = 0; i < 100; i++) {
        add_car(from_gate(NORTH, 300));
    }
    assert_int_equal(match(), 500);
}

TEST(past_the_cap_on_work_the_youngest_are_deferred) {
    for (int i = 0; i < PEOPLE_MAX; i++) {
        add_rider(around(GATE, 20e3));
        add_car(around(GATE, 20e3));
    }
    size_t matched = match();
    assert_in_range(matched, 3000, 9000);
    for (size_t rider = 0; rider < PEOPLE_MAX; rider++) {
        assert_int_equal(proposal(rider)->outcome, rider < matched ? FF_MATCHED : FF_DEFERRED);
    }
}

TEST(the_same_town_gets_the_same_proposals) {
    add_crowd(400, 200, 300);
    match();
    ff_batch *first = g_steal_pointer(&t->batch);
    for (uint32_t driver = t->car_count; driver-- > 0;) {
        ff_index_remove(t->index, driver);
        ff_index_put(t->index, driver, t->cars[driver].pose.point, 0, 0);
    }
    match();
    for (size_t rider = 0; rider < t->rider_count; rider++) {
        assert_memory_equal(ff_batch_proposal(first, rider)->choices, proposal(rider)->choices,
                            sizeof proposal(rider)->choices);
    }
    ff_batch_destroy(first);
}

static void add_random_people(uint32_t *barred) {
    ff_random *random = &t->random;
    ff_point corner = around(GATE, 2000);
    for (uint32_t count = 1 + ff_random_below(random, 6); t->rider_count < count;) {
        uint32_t *own_barred = &barred[t->rider_count];
        *own_barred = ff_random_below(random, 6);
        int64_t waited_ms = 20000 * (int64_t)(count - t->rider_count);
        ff_match_rider *rider =
            add_rider(ff_random_chance(random, 0.4) ? corner : around(GATE, 2000));
        rider->waited_ms = waited_ms;
        rider->product = ff_random_chance(random, 0.2);
        rider->barred = own_barred;
        rider->barred_count = ff_random_chance(random, 0.3);
    }
    for (uint32_t count = ff_random_below(random, 7); t->car_count < count;) {
        uint8_t product = ff_random_chance(random, 0.2);
        add_car_of(product, around(GATE, 2500))->acceptance = (float)ff_random_below(random, 5) / 4;
    }
}

/* Far more than any cost, and taken off for each rider served. */
#define SERVED INT64_C(1000000000)

static int64_t cheapest_from(ff_router *router, size_t rider, unsigned taken) {
    if (rider == t->rider_count) {
        return 0;
    }
    int64_t cheapest = cheapest_from(router, rider + 1, taken);
    for (uint32_t driver = 0; driver < t->car_count; driver++) {
        int64_t eta_ms = allowed_eta_ms(router, &t->riders[rider], driver);
        if ((taken >> driver & 1) == 0 && eta_ms != FF_UNREACHABLE) {
            int64_t cost = eta_ms + (int64_t)(60000 * (1 - t->cars[driver].acceptance)) -
                           t->riders[rider].waited_ms - SERVED +
                           cheapest_from(router, rider + 1, taken | 1U << driver);
            cheapest = MIN(cheapest, cost);
        }
    }
    return cheapest;
}

TEST(small_batches_equal_brute_force) {
    ff_router *router = ff_router_create(t->roads);
    uint32_t barred[6];
    for (int round = 0; round < 1000; round++) {
        clear_town();
        t->rules.max_eta_s = round % 2 == 0 ? 720 : 250;
        add_random_people(barred);
        int64_t total = -SERVED * (int64_t)match();
        for (size_t rider = 0; rider < t->rider_count; rider++) {
            total += driver_of(rider) != NOBODY ? proposal(rider)->choices[0].cost_ms : 0;
        }
        assert_int_equal(total, cheapest_from(router, 0, 0));
    }
    ff_router_destroy(router);
}

TEST(closest_gives_each_in_turn_the_nearest_car_left) {
    t->rules.policy = FF_MATCH_CLOSEST;
    add_crowd(300, 400, 250);
    match();
    for (size_t rider = 0; rider < t->rider_count; rider++) {
        ff_hit hit;
        ff_search search = {.from = t->riders[rider].asked, .radius_m = 3000, .products = 1};
        if (ff_index_nearest(t->index, search, &hit, 1) == 0) {
            assert_int_equal(driver_of(rider), NOBODY);
        } else {
            assert_int_equal(driver_of(rider), hit.driver);
            ff_index_remove(t->index, hit.driver);
        }
    }
}

#define IN_TOWN(test) cmocka_unit_test_setup_teardown(test, open_town, close_town)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_TOWN(empty_batches_are_fine),
        IN_TOWN(a_batch_minds_the_total_and_closest_minds_the_first_rider),
        IN_TOWN(the_cost_weighs_refusals_idling_and_waiting),
        IN_TOWN(a_long_wait_wins_the_last_car),
        IN_TOWN(the_rest_of_a_trip_counts_in_the_eta_and_its_limit),
        IN_TOWN(a_free_car_wins_over_a_finishing_one_at_equal_eta),
        IN_TOWN(finishing_cars_do_not_crowd_out_a_free_one),
        IN_TOWN(a_crowd_gets_both_free_and_finishing_cars),
        IN_TOWN(fallbacks_prefer_cars_that_nobody_else_got),
        IN_TOWN(a_rider_barred_from_the_nearest_cars_gets_the_next),
        IN_TOWN(a_crowd_of_any_shape_is_served_in_one_batch),
        IN_TOWN(three_thousand_at_one_gate_fit_in_a_batch),
        IN_TOWN(a_crowd_short_of_cars_is_served_oldest_first),
        IN_TOWN(a_crowd_at_the_edge_of_reach_gets_only_cars_that_each_may_have),
        IN_TOWN(an_anchor_out_of_reach_does_not_hold_up_its_crowd),
        IN_TOWN(cars_across_the_river_or_off_the_map_are_passed_over),
        IN_TOWN(misses_widen_the_search_past_a_rank_across_the_river),
        IN_TOWN(a_long_way_round_is_taken_only_once_the_search_has_looked_farther),
        IN_TOWN(a_long_way_round_is_taken_at_once_if_there_are_no_more_cars),
        IN_TOWN(a_crowd_is_served_though_the_nearest_cars_are_across_the_river),
        IN_TOWN(past_the_cap_on_work_the_youngest_are_deferred),
        IN_TOWN(the_same_town_gets_the_same_proposals),
        IN_TOWN(small_batches_equal_brute_force),
        IN_TOWN(closest_gives_each_in_turn_the_nearest_car_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

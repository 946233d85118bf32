/* The planner with a fleet of its own, on straight roads (30 km/h). */
#include "base/random.h"
#include "base/timers.h"
#include "index/cell.h"
#include "reposition/plan.h"

#include "testing.h"

#include <glib.h>

enum { CARS_MAX = 20000, EAST = 90, WEST = 270 };

static const int64_t MINUTE_MS = 60000;
static const ff_reposition_rules RULES = {.enabled = true,
                                          .interval_ms = 15000,
                                          .memory_s = 600,
                                          .horizon_s = 300,
                                          .max_eta_s = 600,
                                          .rest_s = 120,
                                          .min_gain = 0.2};

typedef struct {
    ff_random random;
    ff_roads *roads;
    ff_router *router;
    ff_index *index;
    ff_planner *planner;
    int64_t now_ms;
    ff_point square; /* The centre of a cell. */
    bool obedient;
    ff_idle_car cars[CARS_MAX];
    uint32_t moves[CARS_MAX]; /* How many each was given. */
    ff_trip_end trips[CARS_MAX];
    uint32_t car_count, trip_count, rider_count, move_count;
    uint32_t looks, looks_max; /* At cars and trips, in one slice. */
} town;

static town *t;

static int open_town(void **state G_GNUC_UNUSED) {
    t = g_new0(town, 1);
    t->random = ff_random_seeded(1);
    t->roads = ff_roads_create_straight((ff_road_options){.speed_factor = 1, .snap_m = 200});
    t->router = ff_router_create(t->roads);
    t->index = ff_index_create();
    t->planner = ff_planner_create(&RULES, t->roads, t->router);
    t->now_ms = 1734952389000;
    t->square = ff_cell_centre(ff_cell_id_at((ff_point){41.15, -8.61}));
    return 0;
}

static int close_town(void **state G_GNUC_UNUSED) {
    ff_planner_destroy(t->planner);
    ff_index_destroy(t->index);
    ff_router_destroy(t->router);
    ff_roads_destroy(t->roads);
    g_free(t);
    return 0;
}

static ff_point away(double bearing_deg, double distance_m) {
    return ff_point_moved(t->square, bearing_deg, distance_m);
}

static ff_point around(ff_point centre, double radius_m) {
    double bearing_deg = ff_random_between(&t->random, 0, 360);
    return ff_point_moved(centre, bearing_deg,
                          radius_m * sqrt(ff_random_between(&t->random, 0, 1)));
}

static void put_car(uint32_t driver, ff_point point, uint8_t product) {
    t->cars[driver] =
        (ff_idle_car){{point, FF_NO_HEADING}, ff_index_put(t->index, driver, point, product, 0)};
}

static void add_cars(uint32_t count, ff_point centre, double radius_m) {
    while (count-- > 0) {
        put_car(t->car_count++, around(centre, radius_m), 0);
    }
}

static void add_riders(uint32_t count, ff_point centre, double radius_m) {
    while (count-- > 0) {
        g_autofree char *id = g_strdup_printf("rider-%u", t->rider_count++);
        ff_planner_note(t->planner, id, around(centre, radius_m), 0, t->now_ms);
    }
}

static ff_idle_car describe(void *context G_GNUC_UNUSED, uint32_t driver) {
    t->looks++;
    return t->cars[driver];
}

static bool foresee(void *context G_GNUC_UNUSED, size_t trip, ff_trip_end *out) {
    t->looks++;
    *out = t->trips[trip];
    return true;
}

static ff_move move_of(uint32_t driver) {
    return ff_planner_move_of(t->planner, driver);
}

static void tell(void *context G_GNUC_UNUSED, uint32_t driver) {
    t->moves[driver] += move_of(driver).expires_ms != 0;
    t->move_count += move_of(driver).expires_ms != 0;
}

static void drive(int64_t ms) {
    for (uint32_t driver = 0; driver < t->car_count; driver++) {
        ff_move move = move_of(driver);
        if (move.expires_ms != 0) {
            ff_point here = t->cars[driver].pose.point;
            double share = fmin(1, (double)ms / 120 / ff_distance_m(here, move.goal));
            put_car(driver, ff_point_between(here, move.goal, share), 0);
        }
    }
}

static void pass(int64_t ms) {
    ff_plan_fleet fleet = {t->index, 0, describe, t->trip_count, foresee, tell, NULL};
    int64_t end_ms = t->now_ms + ms;
    while (ff_planner_due_ms(t->planner) <= end_ms) {
        if (t->obedient) {
            drive(ff_planner_due_ms(t->planner) - t->now_ms);
        }
        t->now_ms = ff_planner_due_ms(t->planner);
        t->looks = 0;
        ff_planner_work(t->planner, &fleet, t->now_ms);
        t->looks_max = MAX(t->looks_max, t->looks);
    }
    t->now_ms = end_ms;
}

static void pass_round(void) {
    pass(RULES.interval_ms + 1000);
}

static uint32_t cars_sent_to(ff_point point) {
    uint32_t count = 0;
    for (uint32_t driver = 0; driver < t->car_count; driver++) {
        count += move_of(driver).cell == ff_cell_id_at(point);
    }
    return count;
}

TEST(nothing_is_due_before_demand_or_after_it_has_faded) {
    add_cars(5, away(EAST, 2000), 100);
    assert_int_equal(ff_planner_due_ms(t->planner), FF_NEVER);
    add_riders(10, t->square, 100);
    pass(60 * MINUTE_MS);
    assert_true(t->move_count > 0);
    assert_int_equal(ff_planner_due_ms(t->planner), FF_NEVER);
    assert_int_equal(cars_sent_to(t->square), 0);
}

TEST(cars_are_shared_out_by_demand_and_the_rest_stay) {
    add_cars(200, away(0, 2000), 300);
    add_riders(8, t->square, 100);
    add_riders(2, away(EAST, 1800), 1);
    pass_round();
    uint32_t busy = cars_sent_to(t->square), quiet = cars_sent_to(away(EAST, 1800));
    assert_in_range(quiet, 2, busy / 2);
    assert_in_range(busy, 10, 40);
    assert_int_equal(t->move_count, busy + quiet);
}

TEST(too_few_cars_go_where_they_are_surest_of_a_rider) {
    add_cars(3, away(0, 2000), 100);
    add_riders(2, away(EAST, 1800), 1);
    add_riders(20, t->square, 100);
    pass_round();
    assert_int_equal(cars_sent_to(t->square), 3);
}

TEST(cars_for_one_gate_each_get_a_spot_of_their_own_near_it) {
    add_cars(20, away(EAST, 2000), 300);
    add_riders(50, t->square, 0);
    pass_round();
    assert_int_equal(t->move_count, 20);
    for (uint32_t driver = 0; driver < t->car_count; driver++) {
        ff_move move = move_of(driver);
        assert_in_range(ff_distance_m(move.goal, t->square), 40, 151);
        assert_near(move.eta_ms, 120 * ff_distance_m(t->cars[driver].pose.point, move.goal), 10);
        for (uint32_t other = 0; other < driver; other++) {
            assert_false(ff_is_within(move_of(other).goal, move.goal, 1));
        }
    }
}

TEST(no_car_comes_from_too_far_for_another_product_or_from_where_it_is_needed) {
    add_riders(10, t->square, 100);
    add_cars(1, away(EAST, 5500), 0);
    put_car(t->car_count++, away(EAST, 1500), 1);
    add_riders(10, away(WEST, 1800), 0);
    add_cars(3, away(WEST, 1800), 0);
    pass_round();
    assert_int_equal(t->move_count, 0);
}

TEST(a_small_gain_is_worth_a_short_way_but_not_a_long_one) {
    add_riders(2, t->square, 0);
    pass(12 * MINUTE_MS);
    add_cars(1, away(EAST, 4500), 0);
    pass_round();
    assert_int_equal(t->move_count, 0);
    add_cars(1, away(EAST, 900), 0);
    pass_round();
    assert_int_equal(t->moves[1], 1);
}

TEST(trips_that_end_soon_count_as_cars) {
    add_cars(10, away(EAST, 2000), 100);
    add_riders(5, t->square, 100);
    while (t->trip_count < 50) {
        t->trips[t->trip_count++] = (ff_trip_end){t->now_ms + MINUTE_MS, t->square, 0};
    }
    pass_round();
    assert_int_equal(t->move_count, 0);
    for (uint32_t trip = 0; trip < t->trip_count; trip++) {
        t->trips[trip].at_ms += 30 * MINUTE_MS;
    }
    pass_round();
    assert_true(t->move_count > 0);
}

TEST(cars_under_way_count_unless_they_ignore_the_suggestion) {
    add_cars(200, away(EAST, 3000), 300);
    add_riders(4, t->square, 100);
    t->obedient = true;
    pass_round();
    uint32_t sent = t->move_count;
    pass(10 * MINUTE_MS);
    assert_int_equal(t->move_count, sent);

    t->obedient = false;
    add_riders(30, away(EAST, 5000), 1);
    pass_round();
    sent = t->move_count;
    pass(2 * MINUTE_MS);
    assert_true(t->move_count > sent);
}

TEST(one_rider_moves_no_car_however_they_ask) {
    add_cars(50, away(EAST, 2000), 1000);
    for (int i = 0; i < 1000; i++) {
        ff_planner_note(t->planner, "eve", i % 2 ? t->square : around(t->square, 3000), 0,
                        t->now_ms);
        pass(i % 100 == 0 ? 11 * MINUTE_MS : 100);
    }
    assert_int_equal(t->move_count, 0);
}

TEST(a_rider_who_asks_again_adds_no_demand) {
    add_cars(200, away(0, 2000), 300);
    add_riders(3, away(EAST, 1800), 0);
    for (int i = 0; i < 300; i++) {
        ff_planner_note(t->planner, (const char *[]){"a", "b", "c"}[i % 3], away(WEST, 1800), 0,
                        t->now_ms);
    }
    pass_round();
    assert_true(t->move_count > 0);
    assert_int_equal(cars_sent_to(away(WEST, 1800)), cars_sent_to(away(EAST, 1800)));
}

TEST(under_steady_demand_the_fleet_comes_to_rest) {
    t->obedient = true;
    add_cars(300, t->square, 3000);
    uint32_t early = 0;
    for (int minute = 0; minute < 60; minute++) {
        for (int spot = 0; spot < 6; spot++) {
            add_riders(1 + spot % 3, away(60 * spot, 1000), 0);
        }
        pass(MINUTE_MS);
        early = minute == 20 ? t->move_count : early;
    }
    assert_true(early > 30);
    assert_int_equal(t->move_count, early);
    for (uint32_t driver = 0; driver < t->car_count; driver++) {
        assert_in_range(t->moves[driver], 0, 2);
    }
}

TEST(a_move_that_is_ignored_expires_and_its_driver_gets_a_rest) {
    add_cars(1, away(EAST, 1000), 0);
    add_riders(20, t->square, 0);
    pass_round();
    pass(move_of(0).expires_ms - t->now_ms + 1000 * RULES.rest_s - 1);
    assert_int_equal(t->move_count, 1);
    assert_int_equal(move_of(0).expires_ms, 0);
    pass(MINUTE_MS);
    assert_int_equal(t->move_count, 2);
}

TEST(a_slice_looks_at_a_bounded_part_of_a_large_city) {
    add_cars(CARS_MAX, t->square, 10000);
    add_riders(3000, t->square, 6000);
    while (t->trip_count < CARS_MAX) {
        t->trips[t->trip_count++] = (ff_trip_end){FF_NEVER, t->square, 0};
    }
    pass(2 * RULES.interval_ms);
    assert_true(t->move_count > 1000);
    assert_in_range(t->looks_max, 1, 4000);
}

#define IN_TOWN(test) cmocka_unit_test_setup_teardown(test, open_town, close_town)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_TOWN(nothing_is_due_before_demand_or_after_it_has_faded),
        IN_TOWN(cars_are_shared_out_by_demand_and_the_rest_stay),
        IN_TOWN(too_few_cars_go_where_they_are_surest_of_a_rider),
        IN_TOWN(cars_for_one_gate_each_get_a_spot_of_their_own_near_it),
        IN_TOWN(no_car_comes_from_too_far_for_another_product_or_from_where_it_is_needed),
        IN_TOWN(a_small_gain_is_worth_a_short_way_but_not_a_long_one),
        IN_TOWN(trips_that_end_soon_count_as_cars),
        IN_TOWN(cars_under_way_count_unless_they_ignore_the_suggestion),
        IN_TOWN(one_rider_moves_no_car_however_they_ask),
        IN_TOWN(a_rider_who_asks_again_adds_no_demand),
        IN_TOWN(under_steady_demand_the_fleet_comes_to_rest),
        IN_TOWN(a_move_that_is_ignored_expires_and_its_driver_gets_a_rest),
        IN_TOWN(a_slice_looks_at_a_bounded_part_of_a_large_city),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

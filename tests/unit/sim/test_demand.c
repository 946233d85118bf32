#include "base/timers.h"
#include "sim/demand.h"
#include "streets.h"
#include "testing.h"

static ff_trip trip_at(int64_t depart_ms) {
    return (ff_trip){.pickup = at(10, 100), .destination = at(1000, 1100), .depart_ms = depart_ms};
}

static ff_demand *replay(ff_trips *trips, int64_t longest_lull_ms) {
    ff_error error;
    assert_int_equal(ff_demand_sift(trips, streets, &error), FF_OK);
    return ff_demand_replay(trips, streets, longest_lull_ms, 1);
}

static int64_t take_ms(ff_demand *demand) {
    ff_wish wish;
    assert_true(ff_demand_take(demand, &wish));
    return wish.at_ms - FF_DEMAND_START_MS;
}

TEST(exact_times_are_kept_and_long_lulls_are_cut) {
    ff_trip items[] = {trip_at(57000), trip_at(60000), trip_at(61500), trip_at(99000001)};
    ff_demand *demand = replay(&(ff_trips){.items = items, .count = 4}, 5000);
    assert_int_equal(take_ms(demand), 0);
    assert_int_equal(take_ms(demand), 3000);
    assert_int_equal(take_ms(demand), 4500);
    assert_int_equal(take_ms(demand), 9500);
    assert_false(ff_demand_take(demand, &(ff_wish){0}));
    ff_demand_destroy(demand);
}

TEST(whole_minutes_are_spread_over_their_minute) {
    ff_trip items[600];
    for (size_t i = 0; i < G_N_ELEMENTS(items); i++) {
        items[i] = trip_at(120000);
    }
    ff_demand *demand = replay(&(ff_trips){.items = items, .count = 600}, FF_NEVER);
    int by_ten_seconds[6] = {0};
    for (int64_t i = 0, last_ms = 0; i < 600; i++) {
        int64_t ms = take_ms(demand);
        assert_in_range(ms, last_ms, 59999);
        by_ten_seconds[ms / 10000]++;
        last_ms = ms;
    }
    for (int i = 0; i < 6; i++) {
        assert_in_range(by_ten_seconds[i], 70, 130);
    }
    ff_demand_destroy(demand);
}

TEST(trips_off_the_map_are_counted_and_explained) {
    ff_trip items[] = {trip_at(1), trip_at(2), trip_at(3), trip_at(4)};
    items[0].pickup = ff_point_swapped(items[0].pickup);
    items[1].pickup = at(-500, 0);
    items[2].destination = at(9000, 0);
    ff_trips trips = {.items = items, .count = 4};
    ff_demand *demand = replay(&trips, FF_NEVER);
    assert_int_equal(ff_demand_count(demand), 1);
    assert_int_equal(trips.skipped_rows, 3);
    assert_contains(trips.skipped[0].reason, "swapped");
    assert_contains(trips.skipped[1].reason, "pickup is off the map");
    assert_contains(trips.skipped[2].reason, "destination is off the map");

    ff_random random = ff_random_seeded(1);
    assert_near(ff_distance_m(ff_demand_spot(demand, &random), at(0, 100)), 0, 1);
    ff_demand_destroy(demand);
    g_free(trips.left_out);

    ff_error error;
    items[0].pickup = ff_point_swapped(items[0].pickup);
    trips = (ff_trips){.items = items, .count = 1};
    assert_int_equal(ff_demand_sift(&trips, streets, &error), FF_OFF_MAP);
    assert_contains(error.detail, "swapped");
    g_free(trips.left_out);
}

static double wishes_in_ten_hours(uint32_t driver_count) {
    ff_demand *demand = ff_demand_generate(streets, driver_count, 3);
    double count = 0;
    for (ff_wish wish; ff_demand_take(demand, &wish) && wish.at_ms < 36000000;) {
        assert_true(ff_roads_cover(streets, wish.pickup));
        assert_true(ff_roads_cover(streets, wish.destination));
        count++;
    }
    ff_demand_destroy(demand);
    return count;
}

TEST(made_up_demand_grows_with_the_fleet) {
    assert_near(wishes_in_ten_hours(80) / wishes_in_ten_hours(20), 4, 0.4);
}

TEST(an_opening_rush_is_over_in_seconds) {
    ff_demand *demand = ff_demand_generate(streets, 100, 3);
    ff_demand_open_with_a_rush(demand, 100);
    int64_t last_ms = 0;
    int count = 0;
    for (ff_wish wish; ff_demand_take(demand, &wish) && wish.at_ms < 14000; count++) {
        assert_true(wish.at_ms > last_ms && ff_roads_cover(streets, wish.pickup));
        last_ms = wish.at_ms;
    }
    assert_int_equal(count, 40);
    ff_demand_destroy(demand);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_times_are_kept_and_long_lulls_are_cut),
        cmocka_unit_test(whole_minutes_are_spread_over_their_minute),
        cmocka_unit_test(trips_off_the_map_are_counted_and_explained),
        cmocka_unit_test(made_up_demand_grows_with_the_fleet),
        cmocka_unit_test(an_opening_rush_is_over_in_seconds),
    };
    return cmocka_run_group_tests(tests, build_streets, destroy_streets);
}

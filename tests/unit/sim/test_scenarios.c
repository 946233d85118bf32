#include "sim/scenario.h"
#include "testing.h"
#include "town.h"

enum { MINUTE_MS = 60000, HOUR_MS = 60 * MINUTE_MS };

/* The caller frees them. */
static GArray *wishes_of(const char *name, uint64_t seed) {
    ff_demand *demand = ff_scenario_demand(ff_scenario_find(name), town, seed);
    GArray *wishes = g_array_new(false, false, sizeof(ff_wish));
    for (ff_wish wish; ff_demand_take(demand, &wish);) {
        g_array_append_val(wishes, wish);
    }
    ff_demand_destroy(demand);
    return wishes;
}

static bool is_at(ff_point point, ff_town_landmark_id landmark, double reach_m) {
    return ff_is_within(point, ff_town_landmarks[landmark].point, reach_m);
}

TEST(a_wet_monday_has_30000_riders_who_commute) {
    g_autoptr(GArray) wishes = wishes_of("wet-monday", 1);
    assert_int_equal(wishes->len, 30000);
    int by_hour[24] = {0}, inward[24] = {0};
    int64_t last_ms = FF_DEMAND_START_MS;
    for (size_t i = 0; i < wishes->len; i++) {
        const ff_wish *wish = &g_array_index(wishes, ff_wish, i);
        assert_in_range(wish->at_ms, last_ms, 24 * HOUR_MS - 1);
        assert_false(ff_is_within(wish->pickup, wish->destination, 700));
        last_ms = wish->at_ms;
        by_hour[wish->at_ms / HOUR_MS]++;
        inward[wish->at_ms / HOUR_MS] += is_at(wish->destination, FF_TOWN_DOWNTOWN, 1000) -
                                         is_at(wish->pickup, FF_TOWN_DOWNTOWN, 1000);
    }
    assert_true(by_hour[8] > 3 * by_hour[11] && by_hour[11] > 3 * by_hour[3]);
    assert_true(by_hour[17] > by_hour[8]);
    assert_true(inward[8] > 1000 && inward[17] < -1000);
}

TEST(a_wet_monday_begins_at_midnight_on_one) {
    g_autoptr(GDateTime) start =
        g_date_time_new_from_unix_utc(ff_scenario_find("wet-monday")->start_ms / 1000);
    g_autofree char *text = g_date_time_format(start, "%u %T");
    assert_string_equal(text, "1 00:00:00");
}

TEST(rain_slows_the_roads_by_the_half_hour) {
    const ff_scenario *monday = ff_scenario_find("wet-monday");
    assert_near(ff_scenario_speed_share(monday, 0), 1, 0);
    assert_near(ff_scenario_speed_share(monday, 8 * HOUR_MS), 0.7, 1e-9);
    assert_near(ff_scenario_speed_share(monday, 9 * HOUR_MS), 0.775, 1e-9);
    assert_near(ff_scenario_speed_share(monday, 9 * HOUR_MS + 29 * MINUTE_MS), 0.775, 1e-9);
    assert_near(ff_scenario_speed_share(monday, 18 * HOUR_MS), 0.5, 1e-9);
    assert_near(ff_scenario_speed_share(monday, INT64_MAX), 1, 0);
    assert_near(ff_scenario_speed_share(ff_scenario_find("concert"), HOUR_MS), 1, 0);
}

TEST(a_concert_lets_out_within_40_minutes) {
    g_autoptr(GArray) wishes = wishes_of("concert", 1);
    int during = 0, otherwise = 0;
    for (size_t i = 0; i < wishes->len; i++) {
        const ff_wish *wish = &g_array_index(wishes, ff_wish, i);
        bool lets_out = wish->at_ms >= 30 * MINUTE_MS && wish->at_ms < 70 * MINUTE_MS;
        *(lets_out ? &during : &otherwise) += is_at(wish->pickup, FF_TOWN_STADIUM, 500);
    }
    assert_in_range(during, 1490, 1530);
    assert_in_range(otherwise, 0, 40);
}

TEST(drivers_do_not_foresee_the_festival) {
    ff_demand *demand = ff_scenario_demand(ff_scenario_find("festival"), town, 1);
    ff_random random = ff_random_seeded(1);
    int there = 0;
    for (int i = 0; i < 1000; i++) {
        there += is_at(ff_demand_spot(demand, &random), FF_TOWN_FESTIVAL_GROUND, 500);
    }
    assert_in_range(there, 0, 10);
    ff_demand_destroy(demand);
}

TEST(the_seed_decides_the_riders) {
    g_autoptr(GArray) first = wishes_of("festival", 7);
    g_autoptr(GArray) again = wishes_of("festival", 7);
    g_autoptr(GArray) other = wishes_of("festival", 8);
    assert_int_equal(first->len, other->len);
    assert_memory_equal(first->data, again->data, first->len * sizeof(ff_wish));
    assert_memory_not_equal(first->data, other->data, first->len * sizeof(ff_wish));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wet_monday_has_30000_riders_who_commute),
        cmocka_unit_test(a_wet_monday_begins_at_midnight_on_one),
        cmocka_unit_test(rain_slows_the_roads_by_the_half_hour),
        cmocka_unit_test(a_concert_lets_out_within_40_minutes),
        cmocka_unit_test(drivers_do_not_foresee_the_festival),
        cmocka_unit_test(the_seed_decides_the_riders),
    };
    return cmocka_run_group_tests(tests, open_town, close_town);
}

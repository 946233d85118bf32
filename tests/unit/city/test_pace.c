#include "rig.h"

static void allow_quiet(rig *r) {
    r->rules.driver.quiet_ping_interval_ms = 10000;
    rig_restart(r);
}

static int64_t pace_ms(rig *r, const char *driver) {
    assert_int_equal(ping(r, driver, 0), FF_PING_ACCEPTED);
    return r->next_ping_ms;
}

RIG_TEST(a_driver_slows_down_after_five_idle_minutes_of_a_quiet_city) {
    allow_quiet(r);
    wait_pinging(r, 299999, "dan", 0);
    assert_int_equal(pace_ms(r, "dan"), 4000);
    wait_ms(r, 1);
    assert_int_equal(pace_ms(r, "dan"), 10000);
    assert_int_equal(pace_ms(r, "newcomer"), 4000);
}

RIG_TEST(an_offer_ends_it_at_once) {
    allow_quiet(r);
    wait_pinging(r, 300000, "dan", 0);
    ff_id ride = book(r, "ann", 100);
    assert_offered(r, "dan", ride);
    assert_int_equal(pace_ms(r, "dan"), 4000);
}

RIG_TEST(bookings_anywhere_end_it_until_they_have_left_the_window) {
    allow_quiet(r);
    wait_pinging(r, 300000, "dan", 0);
    book(r, "ann", 30000);
    wait_pinging(r, 12000, "dan", 0);
    assert_int_equal(pace_ms(r, "dan"), 4000);
    wait_pinging(r, 280000, "dan", 0);
    assert_int_equal(pace_ms(r, "dan"), 4000);
    wait_pinging(r, 20000, "dan", 0);
    assert_int_equal(pace_ms(r, "dan"), 10000);
}

RIG_TEST(no_pace_costs_a_driver_anything) {
    ff_rules rules = r->rules;
    rules.driver.quiet_ping_interval_ms = 60000;
    assert_int_equal(ff_rules_quiet_ping_ms(&rules), 10000);
    rules.driver.quiet_ping_interval_ms = 0;
    assert_int_equal(ff_rules_quiet_ping_ms(&rules), 4000);

    rules.trail.gap_s = 30;
    assert_int_equal(ff_rules_longest_ping_ms(&rules), 15000);
    rules.trail.gap_s = 12;
    assert_int_equal(ff_rules_longest_ping_ms(&rules), 9000);
    rules.driver.en_route_silence_ms = 4000;
    assert_int_equal(ff_rules_longest_ping_ms(&rules), 4000);
}

TEST(strain_lengthens_the_pace_up_to_the_longest) {
    const int64_t working_ms[] = {4000, 6000, 8000, 10000, 12000, 14000, 15000};
    for (uint8_t strain = 0; strain < (uint8_t)G_N_ELEMENTS(working_ms); strain++) {
        ff_pace pace = {4000, 10000, 15000, strain};
        assert_int_equal(ff_pace_ms(&pace, false), working_ms[strain]);
        assert_int_equal(ff_pace_ms(&pace, true), MAX(10000, working_ms[strain]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_driver_slows_down_after_five_idle_minutes_of_a_quiet_city),
        cmocka_unit_test(an_offer_ends_it_at_once),
        cmocka_unit_test(bookings_anywhere_end_it_until_they_have_left_the_window),
        cmocka_unit_test(no_pace_costs_a_driver_anything),
        cmocka_unit_test(strain_lengthens_the_pace_up_to_the_longest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "office.h"

enum { ROUND_MS = 16000, CROWD_M = 2000 };

static void switch_on(rig *r) {
    r->rules.reposition = (ff_reposition_rules){.enabled = true,
                                                .interval_ms = 15000,
                                                .memory_s = 600,
                                                .horizon_s = 300,
                                                .max_eta_s = 600,
                                                .rest_s = 120,
                                                .min_gain = 0.2};
    rig_restart(r);
}

static void ask_for_quotes(rig *r) {
    for (char rider[] = "a"; rider[0] < 'k'; rider[0]++) {
        ff_command command = booking_of(rider, CROWD_M, "");
        command.kind = FF_COMMAND_QUOTE;
        assert_int_equal(ask(r, command).kind, FF_MESSAGE_QUOTE);
    }
}

static ff_suggestion suggestion_of(rig *r) {
    return ask(r, command_of(FF_COMMAND_GET_STATE, FF_DRIVER, "rui")).state.suggestion;
}

static ff_suggestion last_pushed(const rig *r) {
    guint i = r->said->len - 1;
    while (g_array_index(r->said, ff_message, i).kind != FF_MESSAGE_SUGGESTION) {
        assert_true(i-- > 0);
    }
    assert_string_equal(g_array_index(r->said, ff_message, i).to_driver.text, "rui");
    return g_array_index(r->said, ff_message, i).suggestion;
}

static ff_suggestion get_suggestion(rig *r) {
    switch_on(r);
    ask_for_quotes(r);
    wait_pinging(r, ROUND_MS, "rui", 0);
    assert_true(last_pushed(r).expires_ms > r->now_ms);
    return last_pushed(r);
}

static void assert_withdrawn(rig *r) {
    assert_int_equal(count_pushes(r, FF_MESSAGE_SUGGESTION), 2);
    assert_int_equal(last_pushed(r).expires_ms, 0);
    assert_int_equal(suggestion_of(r).expires_ms, 0);
}

RIG_TEST(nothing_is_suggested_while_it_is_off) {
    ask_for_quotes(r);
    wait_pinging(r, 4 * (int64_t)ROUND_MS, "rui", 0);
    assert_int_equal(count_pushes(r, FF_MESSAGE_SUGGESTION), 0);
}

RIG_TEST(a_suggestion_is_pushed_once_and_stays_in_the_state) {
    ff_suggestion pushed = get_suggestion(r);
    assert_true(ff_is_within(pushed.point, east(CROWD_M), 151));
    assert_near(pushed.eta_s, 0.12 * ff_distance_m(east(0), pushed.point), 1);
    ask(r, command_of(FF_COMMAND_STREAM_DROPPED, FF_DRIVER, "rui"));
    wait_pinging(r, 4 * (int64_t)ROUND_MS, "rui", 0);
    assert_int_equal(count_pushes(r, FF_MESSAGE_SUGGESTION), 1);
    assert_int_equal(suggestion_of(r).expires_ms, pushed.expires_ms);
    assert_int_equal(suggestion_of(r).cell, pushed.cell);
}

RIG_TEST(nobody_is_sent_away_from_a_queue) {
    open_airport(r);
    switch_on(r);
    ask_for_quotes(r);
    wait_pinging(r, ROUND_MS, "rui", LOT_M - 200);
    assert_int_equal(place_of(r, "rui"), 1);
    assert_int_equal(suggestion_of(r).expires_ms, 0);
}

RIG_TEST(an_offer_withdraws_it_once_that_is_stored) {
    get_suggestion(r);
    rig_send(r, booking_of("ana", 100, ""));
    ff_batch *batch = ff_city_gather(r->city, r->now_ms);
    ff_matcher_solve(r->matcher, batch);
    ff_city_apply(r->city, batch, r->now_ms);
    assert_int_equal(count_pushes(r, FF_MESSAGE_SUGGESTION), 1);
    settle(r);
    assert_withdrawn(r);
}

RIG_TEST(going_offline_withdraws_it) {
    get_suggestion(r);
    ff_command command = command_of(FF_COMMAND_SET_DUTY, FF_DRIVER, "rui");
    command.offline = true;
    ask(r, command);
    assert_withdrawn(r);
}

RIG_TEST(silence_withdraws_it) {
    get_suggestion(r);
    wait_ms(r, 2 * r->rules.driver.ttl_ms);
    assert_withdrawn(r);
}

RIG_TEST(a_change_of_product_withdraws_it) {
    get_suggestion(r);
    ff_command command = command_of(FF_COMMAND_PUT_PROFILE, FF_DRIVER, "rui");
    g_strlcpy(command.profile.product, "xl", sizeof command.profile.product);
    ask(r, command);
    assert_withdrawn(r);
}

RIG_TEST(arriving_withdraws_it) {
    ff_ping there = {ff_id_of("rui"), {get_suggestion(r).point, FF_NO_HEADING}, 0};
    for (int i = 0; i < 6; i++) {
        wait_ms(r, 4000);
        rig_send(r, (ff_command){.kind = FF_COMMAND_PINGS, .pings = {&there, .count = 1}});
    }
    assert_withdrawn(r);
}

RIG_TEST(stored_demand_brings_suggestions_back_after_a_restart) {
    get_suggestion(r);
    rig_restart(r);
    assert_int_equal(suggestion_of(r).expires_ms, 0);
    wait_pinging(r, ROUND_MS, "rui", 0);
    assert_true(suggestion_of(r).expires_ms > r->now_ms);
}

/* Dan's trip ends among those who ask, and was too long to count when it began. */
static size_t count_moves_during_a_trip(bool omits_positions, int dan_stops_m) {
    rig *r = rig_create();
    r->omits_positions = omits_positions;
    switch_on(r);
    ping(r, "dan", -2000);
    ff_command booking = booking_of("ann", -2000, "");
    booking.booking.destination = east(CROWD_M);
    ask(r, booking);
    ff_id trip = take_ride(r, "dan");
    step(r, FF_DRIVER, "dan", trip, FF_STEP_ARRIVE);
    step(r, FF_DRIVER, "dan", trip, FF_STEP_PICK_UP);
    for (int at_m = -1900; at_m <= dan_stops_m; at_m += 100) {
        wait_ms(r, 4000);
        ping(r, "dan", at_m);
    }
    ask_for_quotes(r);
    for (char idle[] = "A"; idle[0] <= 'Z'; idle[0]++) {
        ping(r, idle, 0);
    }
    wait_ms(r, ROUND_MS);
    size_t moves = count_pushes(r, FF_MESSAGE_SUGGESTION);
    rig_destroy(r);
    return moves;
}

TEST(a_trip_that_ends_there_soon_counts_whether_or_not_anyone_follows_it) {
    for (int omits_positions = 0; omits_positions < 2; omits_positions++) {
        assert_int_equal(count_moves_during_a_trip(omits_positions, 1500) + 1,
                         count_moves_during_a_trip(omits_positions, -1900));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_suggested_while_it_is_off),
        cmocka_unit_test(a_suggestion_is_pushed_once_and_stays_in_the_state),
        cmocka_unit_test(nobody_is_sent_away_from_a_queue),
        cmocka_unit_test(an_offer_withdraws_it_once_that_is_stored),
        cmocka_unit_test(going_offline_withdraws_it),
        cmocka_unit_test(silence_withdraws_it),
        cmocka_unit_test(a_change_of_product_withdraws_it),
        cmocka_unit_test(arriving_withdraws_it),
        cmocka_unit_test(stored_demand_brings_suggestions_back_after_a_restart),
        cmocka_unit_test(a_trip_that_ends_there_soon_counts_whether_or_not_anyone_follows_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

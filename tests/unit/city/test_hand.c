/* Assignments, hails, suspensions and PINs. */
#include "office.h"

static bool has_ride(rig *r, const char *driver) {
    return ask(r, command_of(FF_COMMAND_GET_STATE, FF_DRIVER, driver)).state.has_ride;
}

RIG_TEST(an_assignment_withdraws_the_offers_in_its_way) {
    ping(r, "rui", 0);
    ping(r, "ivo", 500);
    ff_id anas = book(r, "ana", 0), evas = book(r, "eva", 500);
    wait_ms(r, 1000);
    ff_offer ruis = offer_of(r, "rui"), ivos = offer_of(r, "ivo");
    assert_string_equal(ivos.ride_id.text, evas.text);
    assert_int_equal(assign(r, anas, "ivo", false), FF_OK);
    assert_string_equal(ride_of(r, anas).driver_id.text, "ivo");
    assert_int_equal(respond(r, "rui", ruis.id, true), FF_OFFER_CLOSED);
    assert_int_equal(respond(r, "ivo", ivos.id, true), FF_OFFER_CLOSED);
    wait_ms(r, 1000);
    assert_offered(r, "rui", evas);
}

RIG_TEST(an_assignment_is_a_claim_with_its_author_and_is_safe_to_repeat) {
    ff_id ride = book(r, "ana", 0);
    ping(r, "rui", 5000);
    guint before = r->stored->len;
    assert_int_equal(assign(r, ride, "rui", false), FF_OK);
    assert_int_equal(assign(r, ride, "rui", false), FF_OK);
    assert_int_equal(r->stored->len, before + 3);
    const ff_change *changes = &g_array_index(r->stored, ff_change, before);
    assert_int_equal(changes[0].offer.state, FF_OFFER_OPEN);
    assert_int_equal(changes[1].offer.state, FF_OFFER_ACCEPTED);
    assert_int_equal(changes[2].ride.status, FF_RIDE_MATCHED);
    for (int i = 0; i < 3; i++) {
        assert_string_equal(changes[i].author.id.text, "desk");
    }
}

RIG_TEST(a_driver_who_cannot_take_it_changes_nothing) {
    ping(r, "silent", 0);
    wait_ms(r, 30000);
    const char *drivers[] = {"rui", "busy", "suspended", "small", "silent", "unknown"};
    for (size_t i = 0; i < 4; i++) {
        ping(r, drivers[i], 5000);
    }
    for (size_t i = 0; i < 5; i++) {
        equip(r, drivers[i], i == 3 ? 2 : 4, "");
    }
    suspend(r, "suspended", true);
    ff_command booking = booking_of("ana", 0, "");
    booking.booking.wishes.needs.seats = 3;
    ff_id ride = ride_from(r, booking).id;
    assert_int_equal(assign(r, book(r, "eva", 0), "busy", false), FF_OK);
    assert_int_equal(assign(r, ride, "rui", false), FF_OK);
    guint before = r->stored->len;
    for (size_t i = 1; i < G_N_ELEMENTS(drivers); i++) {
        assert_int_equal(assign(r, ride, drivers[i], false), FF_DRIVER_UNAVAILABLE);
    }
    assert_int_equal(r->stored->len, before);
}

RIG_TEST(a_reassignment_frees_the_first_driver_until_the_pickup) {
    ping(r, "rui", 0);
    ping(r, "ivo", 100);
    ff_id ride = book(r, "ana", 0);
    take_ride(r, "rui");
    step(r, FF_DRIVER, "rui", ride, FF_STEP_ARRIVE);
    assert_int_equal(assign(r, ride, "ivo", true), FF_OK);
    assert_int_equal(ride_of(r, ride).reason, FF_REASSIGNED);
    assert_false(has_ride(r, "rui"));
    assert_int_equal(step(r, FF_DRIVER, "rui", ride, FF_STEP_PICK_UP), FF_NOT_FOUND);
    take_ride(r, "ivo");
    step(r, FF_DRIVER, "ivo", ride, FF_STEP_ARRIVE);
    step(r, FF_DRIVER, "ivo", ride, FF_STEP_PICK_UP);
    assert_int_equal(assign(r, ride, "rui", false), FF_OUT_OF_ORDER);
}

RIG_TEST(a_proposal_that_an_assignment_overtook_is_dropped) {
    ping(r, "rui", 0);
    ff_id evas = book(r, "eva", 20000);
    ff_ticket anas = rig_send(r, booking_of("ana", 0, ""));
    ff_batch *batch = ff_city_gather(r->city, r->now_ms);
    assert_non_null(batch);
    assert_int_equal(assign(r, evas, "rui", false), FF_OK);
    ff_matcher_solve(r->matcher, batch);
    ff_city_apply(r->city, batch, r->now_ms);
    assert_not_offered(r, "rui");
    assert_int_equal(ride_of(r, rig_reply(r, anas)->ride.ride.id).status, FF_RIDE_SEARCHING);
}

RIG_TEST(a_hail_is_in_progress_at_once_and_metered_to_where_it_ends) {
    ping(r, "rui", 0);
    ping(r, "ivo", 900);
    ff_id jilted = book(r, "ana", 0);
    ff_ride hailed = ride_from(r, hail_of("rui", "h1"));
    assert_int_equal(hailed.status, FF_RIDE_IN_PROGRESS);
    assert_offered(r, "ivo", jilted);
    assert_string_equal(ride_from(r, hail_of("rui", "h1")).id.text, hailed.id.text);
    assert_int_equal(outcome_of(r, hail_of("rui", "h2")), FF_DRIVER_UNAVAILABLE);
    drive(r, "rui", 0, 1500);
    ff_ride ended = complete(r, "rui", hailed.id);
    assert_true(ff_point_equal(ended.destination, east(1500)));
    assert_about(ff_fare_total(&ended.fare), 300 + 1500 + 180, 2);
}

RIG_TEST(a_suspension_takes_a_ride_whose_rider_is_not_aboard_and_outlasts_a_restart) {
    ping(r, "rui", 0);
    ping(r, "ivo", 5000);
    ff_id ride = book(r, "ana", 0), trip = begin_trip(r, "ivo", booking_of("eva", 5000, ""));
    take_ride(r, "rui");
    suspend(r, "rui", true);
    suspend(r, "ivo", true);
    assert_int_equal(ride_of(r, ride).status, FF_RIDE_SEARCHING);
    assert_int_equal(step(r, FF_DRIVER, "ivo", trip, FF_STEP_COMPLETE), FF_OK);
    r->now_ms += 1000;
    rig_restart(r);
    ff_command go_online = command_of(FF_COMMAND_SET_DUTY, FF_DRIVER, "rui");
    assert_int_equal(outcome_of(r, go_online), FF_SUSPENDED);
    suspend(r, "rui", false);
    assert_int_equal(ping(r, "rui", 0), FF_PING_OFFLINE);
    assert_int_equal(outcome_of(r, go_online), FF_OK);
    assert_int_equal(ping(r, "rui", 0), FF_PING_ACCEPTED);
}

static ff_id arrive_for_pin(rig *r) {
    r->rules.asks_pin = true;
    rig_restart(r);
    ping(r, "rui", 0);
    ff_command booking = booking_of("ana", 0, "");
    g_strlcpy(booking.booking.pin, "0420", sizeof booking.booking.pin);
    ff_id ride = ride_from(r, booking).id;
    take_ride(r, "rui");
    step(r, FF_DRIVER, "rui", ride, FF_STEP_ARRIVE);
    return ride;
}

static ff_command guess_of(ff_id ride, const char *driver, const char *pin) {
    ff_command command = command_of(FF_COMMAND_STEP, FF_DRIVER, driver);
    command.target = ride;
    command.step = FF_STEP_PICK_UP;
    g_strlcpy(command.pin, pin, sizeof command.pin);
    return command;
}

RIG_TEST(the_last_guess_may_be_right_and_no_guess_costs_none) {
    ff_id ride = arrive_for_pin(r);
    for (int i = 1; i < FF_PIN_GUESSES; i++) {
        assert_int_equal(outcome_of(r, guess_of(ride, "rui", "")), FF_WRONG_PIN);
        assert_int_equal(outcome_of(r, guess_of(ride, "rui", "1111")), FF_WRONG_PIN);
    }
    assert_int_equal(ride_from(r, guess_of(ride, "rui", "0420")).status, FF_RIDE_IN_PROGRESS);
}

RIG_TEST(guesses_are_stored_before_they_are_answered_and_run_out) {
    ff_id ride = arrive_for_pin(r);
    for (int i = 0; i < FF_PIN_GUESSES; i++) {
        ff_ticket ticket = rig_send(r, guess_of(ride, "rui", "1111"));
        assert_null(rig_reply(r, ticket));
        rig_store(r);
        assert_int_equal(status_of(rig_reply(r, ticket)), FF_WRONG_PIN);
        rig_restart(r);
    }
    assert_int_equal(outcome_of(r, guess_of(ride, "rui", "0420")), FF_PIN_LOCKED);
    ff_command override = by_office(FF_COMMAND_STEP, ride);
    override.step = FF_STEP_PICK_UP;
    override.overrides_pin = true;
    assert_int_equal(ride_from(r, override).status, FF_RIDE_IN_PROGRESS);
}

RIG_TEST(the_next_driver_has_guesses_of_their_own) {
    ff_id ride = arrive_for_pin(r);
    for (int i = 0; i < FF_PIN_GUESSES; i++) {
        ask(r, guess_of(ride, "rui", "1111"));
    }
    ping(r, "ivo", 0);
    assign(r, ride, "ivo", false);
    step(r, FF_DRIVER, "ivo", ride, FF_STEP_ARRIVE);
    assert_int_equal(outcome_of(r, guess_of(ride, "ivo", "1111")), FF_WRONG_PIN);
    assert_int_equal(outcome_of(r, guess_of(ride, "ivo", "0420")), FF_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_assignment_withdraws_the_offers_in_its_way),
        cmocka_unit_test(an_assignment_is_a_claim_with_its_author_and_is_safe_to_repeat),
        cmocka_unit_test(a_driver_who_cannot_take_it_changes_nothing),
        cmocka_unit_test(a_reassignment_frees_the_first_driver_until_the_pickup),
        cmocka_unit_test(a_proposal_that_an_assignment_overtook_is_dropped),
        cmocka_unit_test(a_hail_is_in_progress_at_once_and_metered_to_where_it_ends),
        cmocka_unit_test(
            a_suspension_takes_a_ride_whose_rider_is_not_aboard_and_outlasts_a_restart),
        cmocka_unit_test(the_last_guess_may_be_right_and_no_guess_costs_none),
        cmocka_unit_test(guesses_are_stored_before_they_are_answered_and_run_out),
        cmocka_unit_test(the_next_driver_has_guesses_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "rig.h"

RIG_TEST(replies_reads_and_refusals_wait_for_their_group_but_pings_do_not) {
    ff_ticket booking = rig_send(r, booking_of("ann", 0, ""));
    ff_group group;
    assert_true(ff_city_seal(r->city, &group));
    ff_ticket read = rig_send(r, command_of(FF_COMMAND_GET_STATE, FF_RIDER, "ann"));
    ff_ticket refusal = rig_send(r, booking_of("ann", 0, ""));
    ff_ticket later = rig_send(r, booking_of("bob", 0, ""));
    assert_false(ff_city_seal(r->city, &group));

    assert_int_equal(ping(r, "dan", 0), FF_PING_ACCEPTED);
    assert_int_equal(count_nearby(r), 1);
    assert_true(!rig_reply(r, booking) && !rig_reply(r, read) && !rig_reply(r, refusal));
    assert_int_equal(count_pushes(r, FF_MESSAGE_RIDE), 0);

    ff_city_stored(r->city, r->now_ms);
    assert_int_equal(status_of(rig_reply(r, booking)), FF_OK);
    assert_true(rig_reply(r, read)->state.has_ride);
    assert_int_equal(status_of(rig_reply(r, refusal)), FF_RIDER_BUSY);
    assert_null(rig_reply(r, later));
    assert_true(ff_city_seal(r->city, &group));
    assert_int_equal(group.number, 2);
}

RIG_TEST(a_position_does_not_give_away_an_unstored_match) {
    ping(r, "dan", 100);
    book(r, "ann", 0);
    ff_command accept = command_of(FF_COMMAND_RESPOND, FF_DRIVER, "dan");
    accept.target = offer_of(r, "dan").id;
    accept.accept = true;
    rig_send(r, accept);
    ping(r, "dan", 90);
    assert_int_equal(count_pushes(r, FF_MESSAGE_DRIVER_LOCATION), 0);
    rig_store(r);

    rig_send(r, booking_of("bob", 0, ""));
    ping(r, "dan", 80);
    assert_int_equal(count_pushes(r, FF_MESSAGE_DRIVER_LOCATION), 2);
}

RIG_TEST(a_failed_commit_refuses_the_waiting_and_keeps_the_positions) {
    ping(r, "dan", 100);
    ff_ticket booking = rig_send(r, booking_of("ann", 0, "key"));
    ff_batch *batch = ff_city_gather(r->city, r->now_ms);
    ff_group group;
    ff_city_seal(r->city, &group);
    ff_city_store_failed(r->city, r->now_ms);
    assert_int_equal(status_of(rig_reply(r, booking)), FF_UNAVAILABLE);
    assert_int_equal(status_of(rig_reply(r, rig_send(r, booking_of("bob", 0, "")))),
                     FF_UNAVAILABLE);
    assert_int_equal(ping(r, "eve", 900), FF_PING_ACCEPTED);

    rig_load(r);
    ff_matcher_solve(r->matcher, batch);
    ff_city_apply(r->city, batch, r->now_ms);
    assert_int_equal(count_pushes(r, FF_MESSAGE_RIDE) + count_pushes(r, FF_MESSAGE_OFFER), 0);
    assert_int_equal(count_pushes(r, FF_MESSAGE_RESYNC), 2);
    assert_int_equal(count_nearby(r), 2);
    ff_id ride = ask(r, booking_of("ann", 0, "key")).ride.ride.id;
    wait_ms(r, 1000);
    assert_offered(r, "dan", ride);
}

RIG_TEST(a_commit_that_failed_but_was_stored_is_found_by_its_key) {
    rig_send(r, booking_of("ann", 0, "key"));
    ff_group group;
    ff_city_seal(r->city, &group);
    ff_id ride = group.changes[0].ride.id;
    g_array_append_vals(r->stored, group.changes, (guint)group.change_count);
    ff_city_store_failed(r->city, r->now_ms);
    rig_load(r);
    assert_string_equal(ask(r, booking_of("ann", 0, "key")).ride.ride.id.text, ride.text);
}

RIG_TEST(a_key_holds_while_a_ride_is_live_ended_and_long_gone) {
    ff_id ride = ask(r, booking_of("ann", 0, "key")).ride.ride.id;
    ff_command cancel = command_of(FF_COMMAND_STEP, FF_RIDER, "ann");
    cancel.target = ride;
    cancel.step = FF_STEP_CANCEL;
    rig_send(r, cancel);
    rig_send(r, booking_of("ann", 0, "other"));
    for (int stored = 0; stored <= 1; stored++) {
        ff_ride again = ask(r, booking_of("ann", 0, "key")).ride.ride;
        assert_string_equal(again.id.text, ride.text);
        assert_int_equal(again.status, FF_RIDE_CANCELLED);
    }
    assert_int_equal(ask(r, booking_of("ann", 50, "key")).error.status, FF_KEY_REUSED);
    assert_string_not_equal(ask(r, booking_of("bob", 0, "key")).ride.ride.id.text, ride.text);
}

RIG_TEST(after_a_restart_an_open_offer_goes_on_and_a_refusal_is_remembered) {
    ping(r, "near", 100);
    ping(r, "far", 900);
    ff_id ride = book(r, "ann", 0);
    respond(r, "near", offer_of(r, "near").id, false);
    rig_restart(r);
    assert_offered(r, "far", ride);
    wait_pinging(r, 15000, "near", 100);
    assert_not_offered(r, "far");
    wait_pinging(r, 60000, "near", 100);
    assert_not_offered(r, "near");
}

RIG_TEST(after_a_long_outage_nobody_is_given_up_on_for_one_ttl) {
    ping(r, "dan", 100);
    ff_id matched = book(r, "ann", 0);
    take_ride(r, "dan");
    ff_id searching = book(r, "bob", 0);
    r->now_ms += 3600000;
    rig_restart(r);
    wait_ms(r, 19999);
    assert_int_equal(ride_of(r, matched).status, FF_RIDE_MATCHED);
    assert_int_equal(ride_of(r, searching).status, FF_RIDE_SEARCHING);
    wait_ms(r, 1);
    assert_int_equal(ride_of(r, matched).reason, FF_DRIVER_SILENT);
    assert_int_equal(ride_of(r, searching).status, FF_RIDE_NO_DRIVERS_FOUND);
}

RIG_TEST(going_offline_outlives_pings_and_a_restart) {
    ping(r, "dan", 100);
    ff_command duty = command_of(FF_COMMAND_SET_DUTY, FF_DRIVER, "dan");
    duty.offline = true;
    assert_false(ask(r, duty).state.online);
    rig_restart(r);
    assert_int_equal(ping(r, "dan", 100), FF_PING_OFFLINE);
    assert_int_equal(count_nearby(r), 0);
}

RIG_TEST(a_product_that_left_the_settings_is_never_taken_for_another) {
    ff_command profile = command_of(FF_COMMAND_PUT_PROFILE, FF_DRIVER, "van");
    profile.profile = (ff_profile){.product = "xl"};
    ask(r, profile);
    ff_command booking = booking_of("ann", 0, "");
    g_strlcpy(booking.booking.product, "xl", sizeof booking.booking.product);
    ff_id ride = ask(r, booking).ride.ride.id;
    r->rules.product_count = 1;
    rig_restart(r);
    ping(r, "van", 0);
    assert_int_equal(count_nearby(r), 0);
    wait_pinging(r, 300000, "car", 0);
    assert_int_equal(count_pushes(r, FF_MESSAGE_OFFER), 0);
    assert_int_equal(ride_of(r, ride).status, FF_RIDE_NO_DRIVERS_FOUND);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replies_reads_and_refusals_wait_for_their_group_but_pings_do_not),
        cmocka_unit_test(a_position_does_not_give_away_an_unstored_match),
        cmocka_unit_test(a_failed_commit_refuses_the_waiting_and_keeps_the_positions),
        cmocka_unit_test(a_commit_that_failed_but_was_stored_is_found_by_its_key),
        cmocka_unit_test(a_key_holds_while_a_ride_is_live_ended_and_long_gone),
        cmocka_unit_test(after_a_restart_an_open_offer_goes_on_and_a_refusal_is_remembered),
        cmocka_unit_test(after_a_long_outage_nobody_is_given_up_on_for_one_ttl),
        cmocka_unit_test(going_offline_outlives_pings_and_a_restart),
        cmocka_unit_test(a_product_that_left_the_settings_is_never_taken_for_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Digests, presented to a city whose store has lost its last changes. */
#include "office.h"

static ff_digest digest_of(rig *r, ff_id id) {
    ff_ride ride = ride_of(r, id);
    ff_digest digest;
    assert_true(ff_digest_of(&ride, &digest));
    return digest;
}

static void fail_over(rig *r, guint kept) {
    g_array_set_size(r->stored, kept);
    r->now_ms += 5000;
    rig_restart(r);
}

static ff_message present(rig *r, ff_digest digest) {
    ff_command command = command_of(FF_COMMAND_RESTORE, FF_DRIVER, digest.driver_id.text);
    command.digest = digest;
    return ask(r, command);
}

static ff_ride restore(rig *r, ff_digest digest) {
    ff_message reply = present(r, digest);
    assert_int_equal(status_of(&reply), FF_OK);
    assert_string_equal(reply.ride.ride.driver_id.text, digest.driver_id.text);
    assert_true(reply.ride.ride.version >= digest.version);
    return reply.ride.ride;
}

static void assert_refused(rig *r, ff_digest digest, const char *cause) {
    settle(r);
    guint stored = r->stored->len;
    ff_message reply = present(r, digest);
    assert_int_equal(status_of(&reply), FF_CONFLICT);
    assert_contains(reply.error.detail, cause);
    assert_int_equal(r->stored->len, stored);
}

static void take_step(rig *r, const char *driver, ff_id ride, ff_step next) {
    wait_ms(r, 100);
    assert_int_equal(step(r, FF_DRIVER, driver, ride, next), FF_OK);
}

static void pick_up(rig *r, const char *driver, ff_id ride) {
    take_step(r, driver, ride, FF_STEP_ARRIVE);
    take_step(r, driver, ride, FF_STEP_PICK_UP);
}

static ff_id accept_next(rig *r, const char *driver) {
    for (int tries = 0; tries < 10 && offer_of(r, driver).id.text[0] == '\0'; tries++) {
        wait_pinging(r, 1000, driver, 0);
    }
    return take_ride(r, driver);
}

static ff_id match(rig *r, const char *rider, const char *driver) {
    wait_ms(r, 100);
    book(r, rider, 0);
    return accept_next(r, driver);
}

RIG_TEST(a_lost_trip_is_rebuilt_once_and_keeps_its_terms) {
    ff_id id = match(r, "ann", "dan");
    pick_up(r, "dan", id);
    ff_ride before = ride_of(r, id);
    ff_digest digest = digest_of(r, id);
    r->rules.products[0].tariff.base = 9000;
    fail_over(r, 0);

    ff_ride after = restore(r, digest);
    assert_int_equal(after.status, FF_RIDE_IN_PROGRESS);
    assert_true(after.version > before.version + 10);
    assert_int_equal(after.picked_up_ms, before.picked_up_ms);
    assert_int_equal(r->stored->len, 2);
    assert_int_equal(restore(r, digest).version, after.version);
    assert_int_equal(r->stored->len, 2);
    ff_message refusal = ask(r, booking_of("ann", 0, ""));
    assert_int_equal(status_of(&refusal), FF_RIDER_BUSY);

    take_step(r, "dan", id, FF_STEP_COMPLETE);
    assert_int_equal(ride_of(r, id).fare.lines[FF_LINE_BASE], 300);
    assert_refused(r, digest, "completed");
}

RIG_TEST(a_digest_changes_nothing_when_nothing_was_lost) {
    ff_id id = match(r, "ann", "dan");
    ff_digest matched = digest_of(r, id);
    take_step(r, "dan", id, FF_STEP_ARRIVE);
    guint stored = r->stored->len;
    assert_int_equal(restore(r, matched).status, FF_RIDE_ARRIVED);
    assert_int_equal(r->stored->len, stored);

    take_step(r, "dan", id, FF_STEP_CANCEL);
    assert_refused(r, matched, "given the ride up");
    accept_next(r, "eve");
    assert_refused(r, matched, "another driver");
}

RIG_TEST(an_earlier_step_is_advanced) {
    ff_id id = match(r, "ann", "dan");
    guint kept = r->stored->len;
    pick_up(r, "dan", id);
    ff_digest digest = digest_of(r, id);
    fail_over(r, kept);

    assert_int_equal(restore(r, digest).status, FF_RIDE_IN_PROGRESS);
    assert_int_equal(r->stored->len, kept + 1);
    assert_int_equal(g_array_index(r->stored, ff_change, kept).replaces, 2);
    assert_non_null(ff_city_trail(r->city, &id));
}

RIG_TEST(offers_made_after_the_loss_are_withdrawn) {
    ff_id id = book(r, "ann", 0);
    guint kept = r->stored->len;
    accept_next(r, "dan");
    ff_digest digest = digest_of(r, id);
    fail_over(r, kept);
    wait_pinging(r, 3000, "eve", 0);
    assert_offered(r, "eve", id);
    ping(r, "dan", 0);
    ff_id other = book(r, "bob", 0);
    wait_ms(r, 2000);
    assert_offered(r, "dan", other);

    assert_int_equal(restore(r, digest).status, FF_RIDE_MATCHED);
    assert_not_offered(r, "dan");
    wait_ms(r, 3000);
    assert_offered(r, "eve", other);
}

RIG_TEST(a_match_made_after_the_loss_stands) {
    ff_id id = book(r, "ann", 0);
    guint kept = r->stored->len;
    pick_up(r, "dan", accept_next(r, "dan"));
    ff_digest digest = digest_of(r, id);
    fail_over(r, kept);
    accept_next(r, "eve");
    assert_refused(r, digest, "another driver");
}

RIG_TEST(a_match_that_was_undone_before_the_loss_gives_way) {
    ff_id id = match(r, "ann", "eve");
    guint kept = r->stored->len;
    ff_digest eves = digest_of(r, id);
    take_step(r, "eve", id, FF_STEP_CANCEL);
    accept_next(r, "dan");
    ff_digest dans = digest_of(r, id);
    fail_over(r, kept);

    restore(r, dans);
    assert_false(ask(r, command_of(FF_COMMAND_GET_STATE, FF_DRIVER, "eve")).state.has_ride);
    assert_refused(r, eves, "another driver");
}

RIG_TEST(whoever_has_since_taken_another_ride_keeps_it_even_if_the_clock_went_back) {
    int64_t start_ms = r->now_ms;
    wait_ms(r, 600000);
    ff_digest first = digest_of(r, match(r, "ann", "dan"));
    ff_digest second = digest_of(r, match(r, "bob", "eve"));
    ff_digest third = digest_of(r, match(r, "cat", "fay"));
    r->now_ms = start_ms;
    fail_over(r, 0);

    match(r, "ann", "eve");
    assert_refused(r, first, "rider has since");
    assert_refused(r, second, "driver has since");
    assert_int_equal(restore(r, third).matched_ms, r->now_ms);
}

RIG_TEST(the_drivers_trip_before_is_completed_without_billing_the_wait) {
    ff_id earlier = match(r, "ann", "dan");
    pick_up(r, "dan", earlier);
    guint kept = r->stored->len;
    take_step(r, "dan", earlier, FF_STEP_COMPLETE);
    wait_ms(r, 1000000);
    ff_digest digest = digest_of(r, match(r, "bob", "dan"));
    fail_over(r, kept);

    restore(r, digest);
    ff_ride ended = ride_of(r, earlier);
    assert_int_equal(ended.status, FF_RIDE_COMPLETED);
    assert_int_equal(ended.usage.duration_s, ended.terms.duration_s);
}

RIG_TEST(earlier_rides_that_never_began_make_room_at_no_cost) {
    ff_id drivers = match(r, "bob", "dan"), riders = match(r, "ann", "eve");
    guint kept = r->stored->len;
    wait_ms(r, 70000);
    step(r, FF_RIDER, "bob", drivers, FF_STEP_CANCEL);
    step(r, FF_RIDER, "ann", riders, FF_STEP_CANCEL);
    ff_digest digest = digest_of(r, match(r, "ann", "dan"));
    fail_over(r, kept);

    restore(r, digest);
    assert_int_equal(ride_of(r, drivers).status, FF_RIDE_SEARCHING);
    ff_ride cancelled = ride_of(r, riders);
    assert_int_equal(cancelled.status, FF_RIDE_CANCELLED);
    assert_int_equal(ff_fare_total(&cancelled.fare), 0);
}

RIG_TEST(a_queued_ride_has_no_digest_until_its_turn) {
    r->rules.back_to_back.enabled = true;
    r->rules.back_to_back.look_ahead_s = 600;
    rig_restart(r);
    ff_id trip = match(r, "ann", "dan");
    pick_up(r, "dan", trip);
    book(r, "bob", 2000);
    ff_id next = accept_next(r, "dan");
    ff_ride queued = ride_of(r, next);
    assert_true(queued.queued);
    assert_false(ff_digest_of(&queued, &(ff_digest){0}));
    guint kept = r->stored->len;
    take_step(r, "dan", trip, FF_STEP_COMPLETE);
    take_step(r, "dan", next, FF_STEP_ARRIVE);
    ff_digest digest = digest_of(r, next);
    fail_over(r, kept);

    ff_ride restored = restore(r, digest);
    assert_true(restored.status == FF_RIDE_ARRIVED && !restored.queued);
    assert_int_equal(ride_of(r, trip).ended_ms, digest.promoted_ms);
}

RIG_TEST(a_silent_driver_gets_the_ride_back_only_with_the_rider_aboard) {
    ff_id id = match(r, "ann", "dan");
    guint kept = r->stored->len;
    take_step(r, "dan", id, FF_STEP_ARRIVE);
    ff_digest waiting = digest_of(r, id);
    take_step(r, "dan", id, FF_STEP_PICK_UP);
    ff_digest aboard = digest_of(r, id);
    fail_over(r, kept);
    wait_ms(r, 130000);

    assert_refused(r, waiting, "lost it");
    assert_int_equal(restore(r, aboard).reason, FF_NO_REASON);
}

RIG_TEST(presenting_a_digest_counts_as_a_sign_of_life) {
    ff_digest digest = digest_of(r, match(r, "ann", "dan"));
    fail_over(r, 0);
    wait_ms(r, 600000);
    restore(r, digest);
    wait_ms(r, 110000);
    assert_int_equal(ride_of(r, digest.id).status, FF_RIDE_MATCHED);
    wait_ms(r, 20000);
    assert_refused(r, digest, "lost it");
}

RIG_TEST(a_search_that_gave_up_stays_ended_and_an_old_digest_lapses) {
    ff_id id = book(r, "ann", 0);
    guint kept = r->stored->len;
    ff_digest searched = digest_of(r, accept_next(r, "dan"));
    ff_digest unknown = digest_of(r, match(r, "bob", "eve"));
    fail_over(r, kept);
    wait_ms(r, 4000000);
    assert_int_equal(ride_of(r, id).status, FF_RIDE_NO_DRIVERS_FOUND);
    assert_refused(r, searched, "no_drivers_found");
    assert_refused(r, unknown, "too old");
}

RIG_TEST(a_lost_trip_keeps_its_stops_and_its_fixed_price) {
    ping(r, "rui", 0);
    ff_command booking = booking_of("ana", 0, "");
    booking.booking.wishes = (ff_wishes){r->now_ms, {{east(100), east(1000)}, 2}, {0}};
    ff_id ride = begin_trip(r, "rui", booking);
    drive(r, "rui", 0, 150);
    ff_digest digest = digest_of(r, ride);
    fail_over(r, 0);
    ff_ride restored = restore(r, digest);
    assert_int_equal(restored.stops_made, 1);
    drive(r, "rui", 150, 3000);
    ff_ride ended = complete(r, "rui", ride);
    assert_int_equal(ended.stops_made, 2);
    assert_int_equal(ff_fare_total(&ended.fare), digest.terms.fare_cents);
}

RIG_TEST(a_ride_that_the_store_still_has_as_scheduled_catches_up) {
    ff_id ride = book_ahead(r, "ana", 0, 5 * HOUR_MS).id;
    guint kept = r->stored->len;
    ping(r, "rui", 0);
    assign(r, ride, "rui", false);
    ask(r, reroute_of(ride, 3000));
    ff_digest digest = digest_of(r, ride);
    r->now_ms += 3 * HOUR_MS;
    fail_over(r, kept);
    ff_ride restored = restore(r, digest);
    assert_int_equal(restored.status, FF_RIDE_MATCHED);
    assert_true(restored.rerouted && ff_point_equal(restored.destination, east(3000)));
    assert_int_equal(restored.terms.fare_cents, digest.terms.fare_cents);
}

RIG_TEST(a_lost_hail_comes_back_open_ended_and_takes_its_driver_out_of_the_queue) {
    open_airport(r);
    ping(r, "rui", LOT_M);
    assert_int_equal(place_of(r, "rui"), 1);
    guint kept = r->stored->len;
    ff_digest digest = digest_of(r, ride_from(r, hail_of("rui", "h1")).id);
    fail_over(r, kept);
    assert_int_equal(restore(r, digest).source, FF_FROM_HAIL);
    assert_int_equal(place_of(r, "rui"), 0);
    drive(r, "rui", LOT_M, 2000);
    assert_true(ff_point_equal(complete(r, "rui", digest.id).destination, east(2000)));
}

RIG_TEST(a_digest_does_not_undo_a_reassignment) {
    ff_digest digest = digest_of(r, match(r, "ana", "rui"));
    ping(r, "ivo", 0);
    assign(r, digest.id, "ivo", true);
    assert_refused(r, digest, "given the ride up");
}

RIG_TEST(a_digest_gives_a_suspended_driver_no_rider) {
    ff_digest digest = digest_of(r, match(r, "ana", "rui"));
    fail_over(r, 0);
    suspend(r, "rui", true);
    assert_refused(r, digest, "suspended");
}

RIG_TEST(a_refusal_from_before_an_assignment_does_not_count) {
    ping(r, "rui", 0);
    ff_id ride = book(r, "ana", 0);
    respond(r, "rui", offer_of(r, "rui").id, false);
    guint kept = r->stored->len;
    wait_ms(r, 100);
    assign(r, ride, "rui", false);
    ff_digest digest = digest_of(r, ride);
    fail_over(r, kept);
    assert_int_equal(restore(r, digest).status, FF_RIDE_MATCHED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lost_trip_is_rebuilt_once_and_keeps_its_terms),
        cmocka_unit_test(a_digest_changes_nothing_when_nothing_was_lost),
        cmocka_unit_test(an_earlier_step_is_advanced),
        cmocka_unit_test(offers_made_after_the_loss_are_withdrawn),
        cmocka_unit_test(a_match_made_after_the_loss_stands),
        cmocka_unit_test(a_match_that_was_undone_before_the_loss_gives_way),
        cmocka_unit_test(whoever_has_since_taken_another_ride_keeps_it_even_if_the_clock_went_back),
        cmocka_unit_test(the_drivers_trip_before_is_completed_without_billing_the_wait),
        cmocka_unit_test(earlier_rides_that_never_began_make_room_at_no_cost),
        cmocka_unit_test(a_queued_ride_has_no_digest_until_its_turn),
        cmocka_unit_test(a_silent_driver_gets_the_ride_back_only_with_the_rider_aboard),
        cmocka_unit_test(presenting_a_digest_counts_as_a_sign_of_life),
        cmocka_unit_test(a_search_that_gave_up_stays_ended_and_an_old_digest_lapses),
        cmocka_unit_test(a_lost_trip_keeps_its_stops_and_its_fixed_price),
        cmocka_unit_test(a_ride_that_the_store_still_has_as_scheduled_catches_up),
        cmocka_unit_test(a_lost_hail_comes_back_open_ended_and_takes_its_driver_out_of_the_queue),
        cmocka_unit_test(a_digest_does_not_undo_a_reassignment),
        cmocka_unit_test(a_digest_gives_a_suspended_driver_no_rider),
        cmocka_unit_test(a_refusal_from_before_an_assignment_does_not_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

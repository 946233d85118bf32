/* Back-to-back rides. A car covers 500 m a minute, so the look-ahead is 1,500 m. */
#include "city/probes.h"
#include "rig.h"

enum { DROP_OFF_M = 2000, NEXT_PICKUP_M = 2250, PING_MS = 4000 };

static ff_message state_of(rig *r, const char *driver) {
    return ask(r, command_of(FF_COMMAND_GET_STATE, FF_DRIVER, driver));
}

static int32_t eta_of(rig *r, const char *rider) {
    return ask(r, command_of(FF_COMMAND_GET_STATE, FF_RIDER, rider)).state.ride.tracking.eta_s;
}

/* At the roads' speed. */
static void drive(rig *r, int from_m, int to_m) {
    for (int at_m = from_m; at_m != to_m;) {
        at_m += to_m > from_m ? 50 : -50;
        wait_ms(r, 6000);
        assert_int_equal(ping(r, "dan", at_m), FF_PING_ACCEPTED);
    }
}

/* Dan has picked Ann up at zero. */
static ff_id begin_trip(rig *r) {
    r->rules.back_to_back.enabled = true;
    rig_restart(r);
    ping(r, "dan", 0);
    ff_id trip = book(r, "ann", 0);
    take_ride(r, "dan");
    step(r, FF_DRIVER, "dan", trip, FF_STEP_ARRIVE);
    step(r, FF_DRIVER, "dan", trip, FF_STEP_PICK_UP);
    return trip;
}

typedef struct {
    ff_id trip, next;
} pair;

/* Dan is at 1,500 m, and has been offered Bob's ride. */
static pair offer_next(rig *r) {
    ff_id trip = begin_trip(r);
    drive(r, 0, 1500);
    ff_id next = book(r, "bob", NEXT_PICKUP_M);
    assert_offered(r, "dan", next);
    return (pair){trip, next};
}

static pair queue_next(rig *r) {
    pair rides = offer_next(r);
    take_ride(r, "dan");
    return rides;
}

static void complete(rig *r, ff_id trip) {
    assert_int_equal(step(r, FF_DRIVER, "dan", trip, FF_STEP_COMPLETE), FF_OK);
}

/* Dan stands at 1,500 m, and Eve is free. */
static void stand_with_eve_at(rig *r, int64_t ms, double metres) {
    for (; ms > 0; ms -= PING_MS) {
        ping(r, "eve", metres);
        wait_pinging(r, PING_MS, "dan", 1500);
    }
}

static void set_offline(rig *r, bool offline) {
    ff_command command = command_of(FF_COMMAND_SET_DUTY, FF_DRIVER, "dan");
    command.offline = offline;
    ask(r, command);
}

static void set_product(rig *r, const char *product) {
    ff_command command = command_of(FF_COMMAND_PUT_PROFILE, FF_DRIVER, "dan");
    g_strlcpy(command.profile.product, product, sizeof command.profile.product);
    ask(r, command);
}

static size_t count_stored(const rig *r, ff_change_kind kind) {
    size_t count = 0;
    for (guint i = 0; i < r->stored->len; i++) {
        count += g_array_index(r->stored, ff_change, i).kind == kind;
    }
    return count;
}

RIG_TEST(a_driver_is_a_candidate_from_the_look_ahead_and_never_nearby) {
    begin_trip(r);
    ff_id next = book(r, "bob", NEXT_PICKUP_M);
    drive(r, 0, 450);
    wait_ms(r, 1000);
    assert_not_offered(r, "dan");
    drive(r, 450, 550);
    assert_int_equal(count_nearby(r), 0);
    wait_ms(r, 1000);
    ff_offer offer = offer_of(r, "dan");
    assert_string_equal(offer.ride_id.text, next.text);
    assert_true(offer.queued);
    assert_near(offer.eta_ms, (NEXT_PICKUP_M - 550) * 120, 6100);
}

RIG_TEST(a_driver_who_turns_away_ceases_to_be_one) {
    begin_trip(r);
    drive(r, 0, 600);
    drive(r, 600, 400);
    book(r, "bob", NEXT_PICKUP_M);
    assert_not_offered(r, "dan");
}

RIG_TEST(nobody_is_queued_unless_it_is_switched_on) {
    begin_trip(r);
    r->rules.back_to_back.enabled = false;
    rig_restart(r);
    drive(r, 0, 1500);
    book(r, "bob", NEXT_PICKUP_M);
    wait_ms(r, 2000);
    assert_not_offered(r, "dan");
}

RIG_TEST(a_driver_who_is_silent_cut_off_or_going_offline_gets_no_next_ride) {
    begin_trip(r);
    drive(r, 0, 1500);
    wait_ms(r, 20000);
    ff_id next = book(r, "bob", NEXT_PICKUP_M);
    assert_not_offered(r, "dan");

    ping(r, "dan", 1500);
    ask(r, command_of(FF_COMMAND_STREAM_DROPPED, FF_DRIVER, "dan"));
    wait_ms(r, 2000);
    assert_not_offered(r, "dan");

    set_offline(r, true);
    wait_pinging(r, 2000, "dan", 1500);
    assert_not_offered(r, "dan");
    set_offline(r, false);
    wait_ms(r, 1000);
    assert_offered(r, "dan", next);
}

RIG_TEST(the_rest_of_the_trip_counts_against_a_free_car) {
    begin_trip(r);
    drive(r, 0, 1500);
    ping(r, "eve", NEXT_PICKUP_M + 600); /* Dan's drop-off is nearer, and his whole way is not. */
    ff_id next = book(r, "bob", NEXT_PICKUP_M);
    assert_offered(r, "eve", next);

    /* As a fallback he is timed anew. */
    drive(r, 1500, 1600);
    assert_int_equal(respond(r, "eve", offer_of(r, "eve").id, false), FF_OK);
    assert_true(offer_of(r, "dan").queued);
    assert_near(offer_of(r, "dan").eta_ms, (NEXT_PICKUP_M - 1600) * 120, 100);
}

RIG_TEST(a_fallback_who_has_taken_another_next_ride_is_passed_over) {
    begin_trip(r);
    drive(r, 0, 1500);
    ping(r, "eve", NEXT_PICKUP_M);
    ff_id first = book(r, "bob", NEXT_PICKUP_M), second = book(r, "cat", DROP_OFF_M);
    wait_ms(r, 1000);
    assert_offered(r, "dan", second);
    respond(r, "eve", offer_of(r, "eve").id, false);
    assert_offered(r, "dan", second);
    assert_int_equal(ride_of(r, first).status, FF_RIDE_SEARCHING);
}

RIG_TEST(a_driver_holds_one_queued_ride_which_is_promoted_with_the_end_of_the_trip) {
    pair rides = queue_next(r);
    book(r, "cat", DROP_OFF_M);
    assert_true(ride_of(r, rides.next).queued);
    assert_int_equal(eta_of(r, "bob"), 90);
    assert_int_equal(step(r, FF_DRIVER, "dan", rides.next, FF_STEP_ARRIVE), FF_OUT_OF_ORDER);
    drive(r, 1500, DROP_OFF_M);
    assert_int_equal(eta_of(r, "bob"), 30);
    ff_message state = state_of(r, "dan");
    assert_false(state.state.has_offer);
    assert_string_equal(state.state.ride.ride.id.text, rides.trip.text);
    assert_string_equal(state.state.next_ride.ride.id.text, rides.next.text);

    complete(r, rides.trip);
    assert_int_equal(count_nearby(r), 0);
    state = state_of(r, "dan");
    assert_false(state.state.has_offer || state.state.has_next_ride ||
                 state.state.ride.ride.queued);
    assert_string_equal(state.state.ride.ride.id.text, rides.next.text);
    assert_int_equal(state.state.ride.ride.version, 3);
    assert_int_equal(step(r, FF_DRIVER, "dan", rides.next, FF_STEP_ARRIVE), FF_OK);
}

RIG_TEST(an_open_offer_is_promoted_too_and_survives_a_restart) {
    pair rides = offer_next(r);
    complete(r, rides.trip);
    rig_restart(r);
    assert_false(offer_of(r, "dan").queued);
    take_ride(r, "dan");
    assert_false(ride_of(r, rides.next).queued);
    assert_int_equal(step(r, FF_DRIVER, "dan", rides.next, FF_STEP_ARRIVE), FF_OK);
}

RIG_TEST(pings_count_toward_the_current_trip_alone) {
    pair rides = queue_next(r);
    drive(r, 1500, DROP_OFF_M);
    assert_null(ff_city_trail(r->city, &rides.next));
    complete(r, rides.trip);
    assert_near((double)ride_of(r, rides.trip).usage.distance_m, DROP_OFF_M, 60);
}

RIG_TEST(either_side_may_cancel_the_queued_ride_and_the_trip_goes_on) {
    pair rides = queue_next(r);
    assert_int_equal(step(r, FF_DRIVER, "dan", rides.next, FF_STEP_CANCEL), FF_OK);
    ff_ride dropped = ride_of(r, rides.next);
    assert_true(dropped.status == FF_RIDE_SEARCHING && !dropped.queued);

    ff_id other = book(r, "cat", DROP_OFF_M);
    wait_ms(r, 1000);
    assert_string_equal(take_ride(r, "dan").text, other.text);
    wait_pinging(r, 100000, "dan", 1500);
    assert_int_equal(step(r, FF_RIDER, "cat", other, FF_STEP_CANCEL), FF_OK);
    ff_ride cancelled = ride_of(r, other);
    assert_int_equal(ff_fare_total(&cancelled.fare), 0);
    assert_false(cancelled.queued);
    complete(r, rides.trip);
    assert_int_equal(count_nearby(r), 1);
}

static int64_t fee_after_promotion(int64_t ms) {
    rig *r = rig_create();
    pair rides = queue_next(r);
    wait_pinging(r, 100000, "dan", 1500);
    complete(r, rides.trip);
    rig_restart(r);
    wait_pinging(r, ms, "dan", 1500);
    step(r, FF_RIDER, "bob", rides.next, FF_STEP_CANCEL);
    ff_fare fare = ride_of(r, rides.next).fare;
    rig_destroy(r);
    return ff_fare_total(&fare);
}

TEST(the_free_time_to_cancel_begins_with_the_promotion) {
    assert_int_equal(fee_after_promotion(59000), 0);
    assert_int_equal(fee_after_promotion(60000), 250);
}

RIG_TEST(going_offline_or_changing_product_withdraws_an_offer_and_keeps_a_ride) {
    pair rides = offer_next(r);
    set_offline(r, true);
    assert_not_offered(r, "dan");
    set_offline(r, false);
    wait_pinging(r, 32000, "dan", 1500);
    assert_offered(r, "dan", rides.next);
    set_product(r, "xl");
    wait_pinging(r, 32000, "dan", 1500);
    assert_not_offered(r, "dan");
    set_product(r, "standard");
    wait_ms(r, 1000);
    take_ride(r, "dan");

    set_product(r, "xl");
    set_offline(r, true);
    complete(r, rides.trip);
    assert_int_equal(ping(r, "dan", 1500), FF_PING_ACCEPTED);
    assert_int_equal(step(r, FF_DRIVER, "dan", rides.next, FF_STEP_ARRIVE), FF_OK);
}

RIG_TEST(silence_takes_the_queued_ride_and_leaves_the_trip) {
    pair rides = queue_next(r);
    wait_ms(r, 120000);
    assert_int_equal(ride_of(r, rides.next).reason, FF_DRIVER_SILENT);
    assert_int_equal(ride_of(r, rides.trip).status, FF_RIDE_IN_PROGRESS);
}

RIG_TEST(an_overrun_hands_the_ride_to_a_sooner_car_and_blames_nobody) {
    pair rides = queue_next(r);
    size_t standings = count_stored(r, FF_CHANGE_STANDING);
    stand_with_eve_at(r, 116000, NEXT_PICKUP_M + 500);
    assert_true(ride_of(r, rides.next).queued);
    stand_with_eve_at(r, 8000, NEXT_PICKUP_M + 500);
    assert_int_equal(ride_of(r, rides.next).reason, FF_DRIVER_DELAYED);
    assert_offered(r, "eve", rides.next);
    assert_false(state_of(r, "dan").state.has_next_ride);
    assert_int_equal(count_stored(r, FF_CHANGE_STANDING), standings);

    /* Nobody else is put behind that trip, and once it ends Dan may have the ride again. */
    respond(r, "eve", offer_of(r, "eve").id, false);
    wait_pinging(r, 8000, "dan", 1500);
    assert_not_offered(r, "dan");
    complete(r, rides.trip);
    wait_ms(r, 1000);
    assert_offered(r, "dan", rides.next);
}

RIG_TEST(a_far_car_takes_over_only_once_the_delay_makes_it_the_better_bet) {
    pair rides = queue_next(r);
    stand_with_eve_at(r, 200000, NEXT_PICKUP_M + 2500); /* 300 s away, against Dan's 90 s. */
    assert_true(ride_of(r, rides.next).queued);
    stand_with_eve_at(r, 16000, NEXT_PICKUP_M + 2500);
    assert_offered(r, "eve", rides.next);
}

RIG_TEST(new_speeds_bring_the_review_forward) {
    pair rides = queue_next(r);
    /* Straight roads never jam, so a leap back stands in for the time that is lost at once. */
    wait_pinging(r, 8000, "dan", 0);
    ping(r, "eve", NEXT_PICKUP_M);
    wait_ms(r, 1000);
    assert_true(ride_of(r, rides.next).queued);
    ff_city_speeds_changed(r->city);
    wait_ms(r, 1);
    assert_offered(r, "eve", rides.next);
}

RIG_TEST(with_nobody_else_a_late_driver_keeps_the_ride_but_not_for_ever) {
    pair rides = queue_next(r);
    wait_pinging(r, 416000, "dan", 1500);
    assert_true(ride_of(r, rides.next).queued);
    wait_pinging(r, 8000, "dan", 1500);
    assert_int_equal(ride_of(r, rides.next).reason, FF_DRIVER_DELAYED);
    wait_pinging(r, 300000, "dan", 1500);
    assert_int_equal(ride_of(r, rides.next).status, FF_RIDE_NO_DRIVERS_FOUND);
}

RIG_TEST(a_restart_keeps_the_queue_and_its_promise_even_with_the_setting_off) {
    pair rides = queue_next(r);
    wait_pinging(r, 60000, "dan", 1500);
    r->rules.back_to_back.enabled = false;
    rig_restart(r);
    assert_true(state_of(r, "dan").state.has_next_ride);
    stand_with_eve_at(r, 64000, NEXT_PICKUP_M);
    assert_offered(r, "eve", rides.next);
}

RIG_TEST(after_an_outage_a_late_driver_has_time_to_say_that_the_trip_is_over) {
    pair rides = queue_next(r);
    r->now_ms += 600000;
    rig_restart(r);
    stand_with_eve_at(r, 16000, NEXT_PICKUP_M);
    assert_true(ride_of(r, rides.next).queued);
    stand_with_eve_at(r, 8000, NEXT_PICKUP_M);
    assert_offered(r, "eve", rides.next);
}

RIG_TEST(a_failed_commit_undoes_the_end_of_the_trip_and_the_promotion_alike) {
    pair rides = queue_next(r);
    ff_command command = command_of(FF_COMMAND_STEP, FF_DRIVER, "dan");
    command.target = rides.trip;
    command.step = FF_STEP_COMPLETE;
    size_t pushes = count_pushes(r, FF_MESSAGE_RIDE);
    rig_send(r, command);
    ff_group group;
    assert_true(ff_city_seal(r->city, &group));
    ff_city_store_failed(r->city, r->now_ms);
    rig_load(r);
    assert_int_equal(count_pushes(r, FF_MESSAGE_RIDE), pushes);
    assert_true(ride_of(r, rides.next).queued);
    complete(r, rides.trip);
    assert_false(ride_of(r, rides.next).queued);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_driver_is_a_candidate_from_the_look_ahead_and_never_nearby),
        cmocka_unit_test(a_driver_who_turns_away_ceases_to_be_one),
        cmocka_unit_test(nobody_is_queued_unless_it_is_switched_on),
        cmocka_unit_test(a_driver_who_is_silent_cut_off_or_going_offline_gets_no_next_ride),
        cmocka_unit_test(the_rest_of_the_trip_counts_against_a_free_car),
        cmocka_unit_test(a_fallback_who_has_taken_another_next_ride_is_passed_over),
        cmocka_unit_test(a_driver_holds_one_queued_ride_which_is_promoted_with_the_end_of_the_trip),
        cmocka_unit_test(an_open_offer_is_promoted_too_and_survives_a_restart),
        cmocka_unit_test(pings_count_toward_the_current_trip_alone),
        cmocka_unit_test(either_side_may_cancel_the_queued_ride_and_the_trip_goes_on),
        cmocka_unit_test(the_free_time_to_cancel_begins_with_the_promotion),
        cmocka_unit_test(going_offline_or_changing_product_withdraws_an_offer_and_keeps_a_ride),
        cmocka_unit_test(silence_takes_the_queued_ride_and_leaves_the_trip),
        cmocka_unit_test(an_overrun_hands_the_ride_to_a_sooner_car_and_blames_nobody),
        cmocka_unit_test(a_far_car_takes_over_only_once_the_delay_makes_it_the_better_bet),
        cmocka_unit_test(new_speeds_bring_the_review_forward),
        cmocka_unit_test(with_nobody_else_a_late_driver_keeps_the_ride_but_not_for_ever),
        cmocka_unit_test(a_restart_keeps_the_queue_and_its_promise_even_with_the_setting_off),
        cmocka_unit_test(after_an_outage_a_late_driver_has_time_to_say_that_the_trip_is_over),
        cmocka_unit_test(a_failed_commit_undoes_the_end_of_the_trip_and_the_promotion_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

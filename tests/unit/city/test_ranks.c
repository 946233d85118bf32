/* The queue in an airport's lot. */
#include "office.h"

/* The later they come, the nearer to the terminal they stand. */
static const char *const drivers[] = {"zed", "rui", "ivo"};
static const double spots_m[] = {LOT_M + 200, LOT_M, LOT_M - 200};

static void line_up(rig *r) {
    open_airport(r);
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        ping(r, drivers[i], spots_m[i]);
    }
}

/* The two behind stand still, and the first is silent if it is at NAN. */
static void wait_in_line(rig *r, int64_t ms, double first_m) {
    for (; ms > 0; ms -= 10000) {
        wait_ms(r, MIN(ms, 10000));
        if (!isnan(first_m)) {
            assert_int_equal(ping(r, drivers[0], first_m), FF_PING_ACCEPTED);
        }
        ping(r, drivers[1], spots_m[1]);
        ping(r, drivers[2], spots_m[2]);
    }
}

#define assert_places(r, zed, rui, ivo)                                                            \
    do {                                                                                           \
        assert_int_equal(place_of(r, "zed"), zed);                                                 \
        assert_int_equal(place_of(r, "rui"), rui);                                                 \
        assert_int_equal(place_of(r, "ivo"), ivo);                                                 \
    } while (0)

RIG_TEST(the_first_in_is_the_first_out_however_near_the_others_are) {
    line_up(r);
    ping(r, "at-the-door", AIRPORT_M);
    assert_places(r, 1, 2, 3);
    const char *riders[] = {"ana", "eva", "zoe"};
    for (size_t i = 0; i < G_N_ELEMENTS(riders); i++) {
        ff_id ride = book(r, riders[i], AIRPORT_M);
        assert_offered(r, drivers[i], ride);
    }
    ff_id overflow = book(r, "mia", AIRPORT_M);
    assert_offered(r, "at-the-door", overflow);
}

RIG_TEST(those_behind_are_told_as_they_move_up) {
    line_up(r);
    book(r, "ana", AIRPORT_M);
    size_t pushes = count_pushes(r, FF_MESSAGE_RANK_PLACE);
    ff_id ride = take_ride(r, "zed");
    assert_int_equal(count_pushes(r, FF_MESSAGE_RANK_PLACE), pushes + 2);
    step(r, FF_DRIVER, "zed", ride, FF_STEP_ARRIVE);
    step(r, FF_DRIVER, "zed", ride, FF_STEP_PICK_UP);
    assert_places(r, 0, 1, 2);
}

RIG_TEST(a_stray_ping_costs_no_place) {
    line_up(r);
    wait_in_line(r, 10000, LOT_M + 600);
    ff_id ride = book(r, "ana", AIRPORT_M);
    assert_offered(r, "zed", ride);
    step(r, FF_RIDER, "ana", ride, FF_STEP_CANCEL);
    wait_in_line(r, 10 * MINUTE_MS, spots_m[0]);
    assert_places(r, 1, 2, 3);
}

RIG_TEST(who_is_away_is_passed_over_and_then_dropped) {
    line_up(r);
    wait_in_line(r, 2 * MINUTE_MS, LOT_M + 600);
    ff_id ride = book(r, "ana", AIRPORT_M);
    assert_offered(r, "rui", ride);
    step(r, FF_RIDER, "ana", ride, FF_STEP_CANCEL);
    assert_places(r, 1, 2, 3);
    wait_in_line(r, 4 * MINUTE_MS, LOT_M + 600);
    assert_places(r, 0, 1, 2);
    wait_in_line(r, 10000, spots_m[0]);
    assert_places(r, 3, 1, 2);
}

RIG_TEST(offers_from_elsewhere_keep_no_place_for_one_who_is_away) {
    line_up(r);
    wait_in_line(r, 4 * MINUTE_MS, LOT_M + 600);
    ff_id ride = book(r, "ana", LOT_M + 600);
    assert_offered(r, "zed", ride);
    wait_in_line(r, 10000, LOT_M + 600);
    step(r, FF_RIDER, "ana", ride, FF_STEP_CANCEL);
    wait_in_line(r, 2 * MINUTE_MS, LOT_M + 600);
    assert_places(r, 0, 1, 2);
}

RIG_TEST(silence_costs_the_place_only_after_the_grace) {
    line_up(r);
    wait_in_line(r, 5 * MINUTE_MS, NAN);
    assert_places(r, 1, 2, 3);
    wait_in_line(r, MINUTE_MS, NAN);
    assert_places(r, 0, 1, 2);
}

RIG_TEST(a_riders_cancellation_costs_no_place_and_a_refusal_does) {
    line_up(r);
    ff_id ride = book(r, "ana", AIRPORT_M);
    take_ride(r, "zed");
    wait_in_line(r, 10000, LOT_M - 400);
    wait_in_line(r, 10 * MINUTE_MS, AIRPORT_M + 100);
    step(r, FF_RIDER, "ana", ride, FF_STEP_CANCEL);
    wait_in_line(r, 2 * MINUTE_MS, LOT_M - 400);
    wait_in_line(r, 10000, LOT_M);
    assert_places(r, 1, 2, 3);
    ride = book(r, "eva", AIRPORT_M);
    respond(r, "zed", offer_of(r, "zed").id, false);
    assert_offered(r, "rui", ride);
    assert_places(r, 3, 1, 2);
}

RIG_TEST(the_order_outlasts_a_restart_and_a_failed_store) {
    line_up(r);
    book(r, "ana", AIRPORT_M);
    respond(r, "zed", offer_of(r, "zed").id, false);
    r->now_ms += HOUR_MS;
    rig_restart(r);
    wait_in_line(r, 10000, spots_m[0]);
    assert_places(r, 2, 3, 1); /* Rui's offer expired meanwhile. */
    ff_city_store_failed(r->city, r->now_ms);
    wait_in_line(r, 10000, spots_m[0]);
    rig_load(r);
    assert_places(r, 2, 3, 1);
}

RIG_TEST(new_zones_keep_the_queues_that_they_still_have) {
    line_up(r);
    ff_city_set_prices(r->city, r->rules.products, airport_zones());
    wait_in_line(r, 10000, NAN);
    assert_places(r, 1, 2, 3);
    ff_city_set_prices(r->city, r->rules.products, NULL);
    assert_places(r, 0, 0, 0);
    rig_restart(r);
    assert_places(r, 0, 0, 0);
}

RIG_TEST(a_queue_that_was_gone_at_a_restart_comes_back_empty) {
    line_up(r);
    assert_places(r, 1, 2, 3);
    r->make_zones = NULL;
    rig_restart(r);
    settle(r);
    open_airport(r);
    assert_places(r, 0, 0, 0);
}

RIG_TEST(a_car_that_does_not_suit_is_passed_over_and_keeps_its_place) {
    line_up(r);
    equip(r, "ivo", 0, "wheelchair");
    ff_command booking = booking_of("ana", AIRPORT_M, "");
    booking.booking.wishes.needs = (ff_features){.attributes = "wheelchair"};
    ff_id ride = ride_from(r, booking).id;
    assert_offered(r, "ivo", ride);
    assert_places(r, 1, 2, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_in_is_the_first_out_however_near_the_others_are),
        cmocka_unit_test(those_behind_are_told_as_they_move_up),
        cmocka_unit_test(a_stray_ping_costs_no_place),
        cmocka_unit_test(who_is_away_is_passed_over_and_then_dropped),
        cmocka_unit_test(offers_from_elsewhere_keep_no_place_for_one_who_is_away),
        cmocka_unit_test(silence_costs_the_place_only_after_the_grace),
        cmocka_unit_test(a_riders_cancellation_costs_no_place_and_a_refusal_does),
        cmocka_unit_test(the_order_outlasts_a_restart_and_a_failed_store),
        cmocka_unit_test(new_zones_keep_the_queues_that_they_still_have),
        cmocka_unit_test(a_queue_that_was_gone_at_a_restart_comes_back_empty),
        cmocka_unit_test(a_car_that_does_not_suit_is_passed_over_and_keeps_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

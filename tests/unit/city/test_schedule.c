/* Rides that are booked ahead. A kilometre takes two minutes, and the lead is two more. */
#include "office.h"

static ff_ride_status status_of_ride(rig *r, ff_id ride) {
    return ride_of(r, ride).status;
}

static ff_message list_upcoming(rig *r, uint32_t limit, int64_t cursor) {
    ff_command command = command_of(FF_COMMAND_LIST_UPCOMING, FF_OPERATOR, "desk");
    command.search.page = (ff_page_request){.limit = limit, .cursor = cursor};
    settle(r);
    settle(r);
    return *rig_reply(r, rig_send(r, command));
}

static ff_risk risk_of_only_ride(rig *r) {
    ff_message list = list_upcoming(r, 10, 0);
    assert_int_equal(list.upcoming.count, 1);
    return list.upcoming.items[0].risk;
}

RIG_TEST(the_price_holds_whatever_the_tariff_and_the_way) {
    ff_ride booked = book_ahead(r, "ana", 0, HOUR_MS);
    assert_int_equal(booked.terms.fare_cents, 300 + 2000 + 240);
    r->rules.products[0].tariff.per_km = 5000;
    r->now_ms += HOUR_MS - MINUTE_MS;
    rig_restart(r);
    wait_pinging(r, 4000, "rui", 0);
    take_ride(r, "rui");
    step(r, FF_DRIVER, "rui", booked.id, FF_STEP_ARRIVE);
    wait_pinging(r, 160000, "rui", 0); /* Of which the rider is late by under the free wait. */
    step(r, FF_DRIVER, "rui", booked.id, FF_STEP_PICK_UP);
    drive(r, "rui", 0, -1000);
    drive(r, "rui", -1000, 2000);
    ff_ride ended = complete(r, "rui", booked.id);
    assert_about(ended.usage.distance_m, 4000, 100);
    assert_int_equal(ff_fare_total(&ended.fare), booked.terms.fare_cents);
}

RIG_TEST(the_search_begins_in_time_for_the_nearest_car) {
    ff_id ride = book_ahead(r, "ana", 0, 20 * MINUTE_MS).id;
    wait_pinging(r, 13 * MINUTE_MS - 4000, "rui", 2500);
    assert_int_equal(status_of_ride(r, ride), FF_RIDE_SCHEDULED);
    wait_pinging(r, 8000, "rui", 2500);
    assert_offered(r, "rui", ride);
}

RIG_TEST(the_search_begins_in_time_for_the_head_of_a_queue) {
    open_airport(r);
    ff_id ride = book_ahead(r, "ana", AIRPORT_M, 10 * MINUTE_MS).id;
    for (int64_t ms = 0; ms <= 6 * MINUTE_MS; ms += 4000) {
        ping(r, "at-the-door", AIRPORT_M);
        wait_pinging(r, 4000, "in-the-lot", LOT_M);
    }
    assert_offered(r, "in-the-lot", ride);
}

RIG_TEST(with_no_car_in_range_it_searches_early_and_until_after_the_pickup_time) {
    ff_id ride = book_ahead(r, "ana", 0, HOUR_MS).id;
    wait_ms(r, 46 * MINUTE_MS - 1);
    assert_int_equal(status_of_ride(r, ride), FF_RIDE_SCHEDULED);
    wait_ms(r, 19 * MINUTE_MS);
    assert_int_equal(status_of_ride(r, ride), FF_RIDE_SEARCHING);
    wait_ms(r, 1);
    assert_int_equal(status_of_ride(r, ride), FF_RIDE_NO_DRIVERS_FOUND);
}

RIG_TEST(a_jump_of_the_clock_begins_what_is_due_and_ends_what_is_missed) {
    ff_id missed = book_ahead(r, "ana", 0, HOUR_MS).id;
    ff_id due = book_ahead(r, "eva", 0, 2 * HOUR_MS).id;
    ff_id later = book_ahead(r, "zoe", 0, 3 * HOUR_MS).id;
    r->now_ms += 2 * HOUR_MS + MINUTE_MS;
    rig_restart(r);
    wait_pinging(r, 2000, "rui", 100);
    assert_offered(r, "rui", due);
    assert_int_equal(ride_of(r, missed).reason, FF_PICKUP_MISSED);
    assert_int_equal(ride_of(r, missed).fare.basis, FF_BASIS_NONE);
    assert_int_equal(status_of_ride(r, later), FF_RIDE_SCHEDULED);
    r->now_ms += HOUR_MS;
    assert_int_equal(status_of_ride(r, later), FF_RIDE_SEARCHING);
}

RIG_TEST(it_blocks_no_ride_now_and_waits_for_its_end) {
    ff_id later = book_ahead(r, "ana", 0, 20 * MINUTE_MS).id;
    ping(r, "rui", 0);
    ff_id now = begin_trip(r, "rui", booking_of("ana", 0, ""));
    wait_pinging(r, 21 * MINUTE_MS, "rui", 0);
    assert_int_equal(status_of_ride(r, later), FF_RIDE_SCHEDULED);
    assert_int_equal(risk_of_only_ride(r), FF_RISK_RIDER_BUSY);
    ping(r, "ivo", 0);
    assert_int_equal(assign(r, later, "ivo", false), FF_RIDER_BUSY);
    complete(r, "rui", now);
    wait_pinging(r, 12000, "rui", 0);
    assert_int_equal(status_of_ride(r, later), FF_RIDE_SEARCHING);
    assert_int_equal(outcome_of(r, booking_of("ana", 0, "")), FF_RIDER_BUSY);
}

RIG_TEST(a_riders_rides_begin_in_the_order_of_their_pickups) {
    ff_id far = book_ahead(r, "ana", 20000, 25 * MINUTE_MS).id;
    ff_id near = book_ahead(r, "ana", 0, 20 * MINUTE_MS).id;
    wait_pinging(r, 18 * MINUTE_MS + 4000, "rui", 0);
    assert_offered(r, "rui", near);
    assert_int_equal(status_of_ride(r, far), FF_RIDE_SCHEDULED);
}

RIG_TEST(each_risk_is_flagged_in_its_turn) {
    ff_id ride = book_ahead(r, "ana", 0, 31 * MINUTE_MS).id;
    assert_int_equal(risk_of_only_ride(r), FF_NO_RISK);
    wait_ms(r, 2 * MINUTE_MS);
    assert_int_equal(risk_of_only_ride(r), FF_RISK_NO_CAR);
    ping(r, "rui", 2000);
    assert_int_equal(risk_of_only_ride(r), FF_NO_RISK);
    wait_pinging(r, 28 * MINUTE_MS, "rui", 2000); /* He answers no offer. */
    assert_int_equal(risk_of_only_ride(r), FF_RISK_NO_DRIVER);
    assert_int_equal(assign(r, ride, "rui", false), FF_OK);
    assert_int_equal(risk_of_only_ride(r), FF_RISK_LATE);
    step(r, FF_DRIVER, "rui", ride, FF_STEP_ARRIVE);
    assert_int_equal(risk_of_only_ride(r), FF_NO_RISK);
    assert_int_equal(step(r, FF_DRIVER, "rui", ride, FF_STEP_NO_SHOW), FF_OUT_OF_ORDER);
    step(r, FF_DRIVER, "rui", ride, FF_STEP_PICK_UP);
    assert_int_equal(list_upcoming(r, 10, 0).upcoming.count, 0);
}

RIG_TEST(the_list_is_soonest_first_in_pages) {
    ff_id last = book_ahead(r, "ana", 0, 3 * HOUR_MS).id;
    ff_id first = book_ahead(r, "ana", 0, HOUR_MS).id;
    book_ahead(r, "eva", 0, 2 * HOUR_MS);
    ff_id cancelled = book_ahead(r, "zoe", 0, HOUR_MS / 2).id;
    assert_int_equal(step(r, FF_RIDER, "zoe", cancelled, FF_STEP_CANCEL), FF_OK);
    ff_message page = list_upcoming(r, 2, 0);
    assert_int_equal(page.upcoming.count, 2);
    assert_string_equal(page.upcoming.items[0].view.ride.id.text, first.text);
    page = list_upcoming(r, 2, page.upcoming.next_cursor);
    assert_string_equal(page.upcoming.items[0].view.ride.id.text, last.text);
    assert_int_equal(page.upcoming.next_cursor, 0);
}

RIG_TEST(the_list_gives_away_no_booking_that_is_not_stored) {
    ff_command booking = booking_of("ana", 0, ""),
               list = by_office(FF_COMMAND_LIST_UPCOMING, (ff_id){0});
    booking.booking.wishes.pickup_at_ms = r->now_ms + HOUR_MS;
    list.search.page.limit = 10;
    rig_send(r, booking);
    ff_ticket ticket = rig_send(r, list);
    assert_null(rig_reply(r, ticket));
    assert_true(rig_store(r));
    assert_int_equal(rig_reply(r, ticket)->upcoming.count, 1);
}

RIG_TEST(a_booking_is_taken_once_and_only_for_a_sane_time) {
    ff_command command = booking_of("ana", 0, "key");
    command.booking.wishes.pickup_at_ms = r->now_ms + HOUR_MS;
    ff_ticket first = rig_send(r, command);
    ff_id ride = ride_from(r, command).id;
    assert_string_equal(rig_reply(r, first)->ride.ride.id.text, ride.text);
    command.booking.wishes.pickup_at_ms += MINUTE_MS;
    assert_int_equal(outcome_of(r, command), FF_KEY_REUSED);
    command = booking_of("ana", 0, "");
    command.booking.wishes.pickup_at_ms = r->now_ms - 2 * MINUTE_MS;
    assert_int_equal(outcome_of(r, command), FF_BAD_PICKUP_TIME);
    command.booking.wishes.pickup_at_ms = r->now_ms + INT64_C(31) * 24 * HOUR_MS;
    assert_int_equal(outcome_of(r, command), FF_BAD_PICKUP_TIME);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_price_holds_whatever_the_tariff_and_the_way),
        cmocka_unit_test(the_search_begins_in_time_for_the_nearest_car),
        cmocka_unit_test(the_search_begins_in_time_for_the_head_of_a_queue),
        cmocka_unit_test(with_no_car_in_range_it_searches_early_and_until_after_the_pickup_time),
        cmocka_unit_test(a_jump_of_the_clock_begins_what_is_due_and_ends_what_is_missed),
        cmocka_unit_test(it_blocks_no_ride_now_and_waits_for_its_end),
        cmocka_unit_test(a_riders_rides_begin_in_the_order_of_their_pickups),
        cmocka_unit_test(each_risk_is_flagged_in_its_turn),
        cmocka_unit_test(the_list_is_soonest_first_in_pages),
        cmocka_unit_test(the_list_gives_away_no_booking_that_is_not_stored),
        cmocka_unit_test(a_booking_is_taken_once_and_only_for_a_sane_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

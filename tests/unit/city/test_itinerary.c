/* Stops, changes of destination, and settling up. A kilometre costs 1000, and its two minutes 120.
 */
#include "office.h"

static int64_t fare_for(int64_t metres) {
    return 300 + metres + metres * 120 / 1000;
}

static ff_command trip_of(double from_m, double to_m) {
    ff_command command = booking_of("ana", from_m, "");
    command.booking.destination = east(to_m);
    return command;
}

static ff_command fixed_trip_of(const rig *r, double to_m) {
    ff_command command = trip_of(0, to_m);
    command.booking.wishes.pickup_at_ms = r->now_ms;
    return command;
}

static int64_t requote(rig *r, ff_id ride, double destination_m) {
    return ride_from(r, reroute_of(ride, destination_m)).terms.fare_cents;
}

static int64_t final_fare(rig *r, ff_id ride) {
    ff_ride ended = complete(r, "rui", ride);
    return ff_fare_total(&ended.fare);
}

RIG_TEST(stops_are_quoted_and_marked_as_the_car_passes_them) {
    ping(r, "rui", 0);
    ff_command booking = trip_of(0, 500);
    booking.booking.wishes.stops = (ff_stops){{east(1000), east(-500)}, 2};
    ff_id ride = begin_trip(r, "rui", booking);
    assert_about(ride_of(r, ride).terms.fare_cents, fare_for(3500), 2);
    drive(r, "rui", 0, 1000);
    settle(r);
    rig_restart(r);
    assert_int_equal(ride_of(r, ride).stops_made, 1);

    ff_command skip = by_office(FF_COMMAND_REROUTE, ride);
    skip.itinerary = (ff_itinerary){.has_stops = true};
    drive(r, "rui", 1000, 900);
    ff_ride shorter = ride_from(r, skip);
    assert_int_equal(shorter.wishes.stops.count, 1);
    assert_about(shorter.terms.fare_cents, fare_for(1500), 2);
    skip.itinerary.stops.count = FF_STOPS_MAX;
    assert_int_equal(outcome_of(r, skip), FF_INVALID_FIELD);
    drive(r, "rui", 900, 500);
    assert_about(final_fare(r, ride), fare_for(1500), 60);
}

RIG_TEST(a_preview_changes_nothing_and_a_driver_may_change_only_a_hail) {
    ping(r, "rui", 0);
    ff_id ride = begin_trip(r, "rui", trip_of(0, 2000));
    ff_command change = reroute_of(ride, 3000);
    change.itinerary.is_preview = true;
    assert_about(ride_from(r, change).terms.fare_cents, fare_for(3000), 2);
    assert_about(ride_of(r, ride).terms.fare_cents, fare_for(2000), 2);
    change.author = change.subject = (ff_person){FF_DRIVER, ff_id_of("rui")};
    change.itinerary.is_preview = false;
    assert_int_equal(outcome_of(r, change), FF_FORBIDDEN);
    complete(r, "rui", ride);
    assert_int_equal(outcome_of(r, reroute_of(ride, 3000)), FF_OUT_OF_ORDER);
    change.target = ride_from(r, hail_of("rui", "h1")).id;
    assert_false(ride_from(r, change).open_ended);
}

RIG_TEST(an_upfront_fare_follows_the_new_way_by_the_old_tariff) {
    r->rules.products[0].tariff.upfront = true;
    r->rules.products[0].tariff.margin_ppm = 20 * FF_PERCENT;
    rig_restart(r);
    ping(r, "rui", 0);
    ff_id ride = begin_trip(r, "rui", trip_of(0, 2000));
    r->rules.products[0].tariff.per_km = 9000;
    ff_city_set_prices(r->city, r->rules.products, NULL);
    drive(r, "rui", 0, 1000);
    int64_t quoted = requote(r, ride, -1000);
    assert_about(quoted, fare_for(3000), 2);
    drive(r, "rui", 1000, -1200);
    assert_int_equal(final_fare(r, ride), quoted);
}

RIG_TEST(a_fixed_fare_counts_every_change_of_mind_and_no_detour) {
    ping(r, "rui", 0);
    ff_id ride = begin_trip(r, "rui", fixed_trip_of(r, 2000));
    drive(r, "rui", 0, -500);
    drive(r, "rui", -500, 2000);
    assert_about(requote(r, ride, 0), fare_for(4000), 3);
    drive(r, "rui", 2000, 0);
    int64_t quoted = requote(r, ride, 100);
    assert_about(quoted, fare_for(4100), 4);
    drive(r, "rui", 0, 100);
    assert_int_equal(final_fare(r, ride), quoted);
}

RIG_TEST(a_flat_fare_holds_within_its_zones_and_gives_way_to_a_surcharge) {
    open_airport(r);
    ping(r, "rui", AIRPORT_M);
    ff_id ride = begin_trip(r, "rui", trip_of(AIRPORT_M, CENTRE_M));
    assert_int_equal(ride_of(r, ride).terms.fare_cents, FLAT_FARE);
    drive(r, "rui", 0, 2000);
    assert_about(requote(r, ride, 4000), fare_for(4000) + PICKUP_SURCHARGE, 3);
    assert_int_equal(requote(r, ride, CENTRE_M + 200), FLAT_FARE);
    drive(r, "rui", 2000, CENTRE_M + 200);
    assert_int_equal(final_fare(r, ride), FLAT_FARE);
}

RIG_TEST(a_trip_that_went_elsewhere_first_has_no_flat_fare) {
    open_airport(r);
    ping(r, "rui", AIRPORT_M);
    ff_id ride = begin_trip(r, "rui", trip_of(AIRPORT_M, -4000));
    drive(r, "rui", 0, -4000);
    assert_about(requote(r, ride, CENTRE_M), fare_for(14000) + PICKUP_SURCHARGE, 5);
}

static ff_command adjustment_of(ff_id ride, int64_t cents) {
    ff_command command = by_office(FF_COMMAND_ADJUST, ride);
    command.adjustment.fare_cents = cents;
    g_strlcpy(command.adjustment.reason, "late", sizeof command.adjustment.reason);
    return command;
}

RIG_TEST(a_final_fare_is_adjusted_once_for_each_new_total) {
    ping(r, "rui", 0);
    ff_id ride = begin_trip(r, "rui", fixed_trip_of(r, 500));
    assert_int_equal(outcome_of(r, adjustment_of(ride, 100)), FF_OUT_OF_ORDER);
    drive(r, "rui", 0, 500);
    ff_ride ended = complete(r, "rui", ride);
    rig_restart(r);
    ride_from(r, adjustment_of(ride, 100));
    ride_from(r, adjustment_of(ride, 700));
    ff_ride adjusted = ride_from(r, adjustment_of(ride, 700));
    assert_int_equal(adjusted.version, ended.version + 2);
    assert_int_equal(adjusted.fare.lines[FF_LINE_ADJUSTMENT], 700 - ff_fare_total(&ended.fare));
    assert_string_equal(adjusted.adjustment_reason, "late");
}

static ff_status pay(rig *r, ff_role role, const char *who, ff_id ride, ff_payment payment) {
    ff_command command = command_of(FF_COMMAND_PAY, role, who);
    command.target = ride;
    command.payment = payment;
    return outcome_of(r, command);
}

RIG_TEST(the_rider_the_driver_and_the_office_each_have_their_time_to_mark_a_payment) {
    ping(r, "rui", 0);
    ff_id ride = begin_trip(r, "rui", trip_of(0, 500));
    assert_int_equal(pay(r, FF_RIDER, "eva", ride, FF_CARD), FF_NOT_FOUND);
    assert_int_equal(pay(r, FF_RIDER, "ana", ride, FF_CARD), FF_OK);
    complete(r, "rui", ride);
    assert_int_equal(pay(r, FF_RIDER, "ana", ride, FF_CASH), FF_FORBIDDEN);
    assert_int_equal(pay(r, FF_DRIVER, "rui", ride, FF_CASH), FF_OK);
    assert_int_equal(pay(r, FF_OPERATOR, "desk", ride, FF_ACCOUNT), FF_OK);
    assert_int_equal(pay(r, FF_DRIVER, "rui", ride, FF_CASH), FF_FORBIDDEN);
    r->now_ms += HOUR_MS;
    assert_int_equal(pay(r, FF_OPERATOR, "desk", ride, FF_CARD), FF_OK);
    assert_int_equal(pay(r, FF_DRIVER, "rui", ride, FF_CASH), FF_FORBIDDEN);
    assert_int_equal(ride_of(r, ride).payment, FF_CARD);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stops_are_quoted_and_marked_as_the_car_passes_them),
        cmocka_unit_test(a_preview_changes_nothing_and_a_driver_may_change_only_a_hail),
        cmocka_unit_test(an_upfront_fare_follows_the_new_way_by_the_old_tariff),
        cmocka_unit_test(a_fixed_fare_counts_every_change_of_mind_and_no_detour),
        cmocka_unit_test(a_flat_fare_holds_within_its_zones_and_gives_way_to_a_surcharge),
        cmocka_unit_test(a_trip_that_went_elsewhere_first_has_no_flat_fare),
        cmocka_unit_test(a_final_fare_is_adjusted_once_for_each_new_total),
        cmocka_unit_test(
            the_rider_the_driver_and_the_office_each_have_their_time_to_mark_a_payment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

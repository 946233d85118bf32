#include "office.h"

#include "outlines.h"

ff_zones *airport_zones(void) {
    ff_zones *zones = ff_zones_create();
    ff_zone *airport = add_square_zone(zones, "airport", east(AIRPORT_M), ZONE_M);
    airport->pickup_surcharge_cents = PICKUP_SURCHARGE;
    airport->dropoff_surcharge_cents = DROPOFF_SURCHARGE;
    add_square_zone(zones, "lot", east(LOT_M), ZONE_M)->queue_for = airport;
    add_flat_fare(airport, add_square_zone(zones, "centre", east(CENTRE_M), ZONE_M),
                  FF_EVERY_PRODUCT, FLAT_FARE);
    return zones;
}

void open_airport(rig *r) {
    r->make_zones = airport_zones;
    rig_restart(r);
}

ff_command by_office(ff_command_kind kind, ff_id ride) {
    ff_command command = command_of(kind, FF_OPERATOR, "desk");
    command.target = ride;
    return command;
}

ff_ride ride_from(rig *r, ff_command command) {
    ff_message reply = ask(r, command);
    if (reply.kind == FF_MESSAGE_ERROR) {
        fail_msg("%s", reply.error.detail);
    }
    assert_int_equal(reply.kind, FF_MESSAGE_RIDE);
    return reply.ride.ride;
}

ff_status outcome_of(rig *r, ff_command command) {
    ff_message reply = ask(r, command);
    return status_of(&reply);
}

ff_ride book_ahead(rig *r, const char *rider, double metres, int64_t in_ms) {
    ff_command command = booking_of(rider, metres, "");
    command.booking.wishes.pickup_at_ms = r->now_ms + in_ms;
    return ride_from(r, command);
}

ff_status assign(rig *r, ff_id ride, const char *driver, bool only_offers) {
    ff_command command = by_office(FF_COMMAND_ASSIGN, ride);
    command.assignment.driver_id = ff_id_of(driver);
    command.assignment.only_offers = only_offers;
    return outcome_of(r, command);
}

ff_status suspend(rig *r, const char *driver, bool suspends) {
    ff_command command = command_of(FF_COMMAND_SUSPEND, FF_DRIVER, driver);
    command.author = (ff_person){FF_DISPATCHER, ff_id_of("desk")};
    command.suspension.suspends = suspends;
    return outcome_of(r, command);
}

void equip(rig *r, const char *driver, int64_t seats, const char *attributes) {
    ff_command command = command_of(FF_COMMAND_PUT_PROFILE, FF_DRIVER, driver);
    command.profile.features.seats = seats;
    g_strlcpy(command.profile.features.attributes, attributes,
              sizeof command.profile.features.attributes);
    assert_int_equal(outcome_of(r, command), FF_OK);
}

ff_command hail_of(const char *driver, const char *rider) {
    ff_command command = command_of(FF_COMMAND_HAIL, FF_DRIVER, driver);
    command.target = ff_id_of(rider);
    command.booking = (ff_booking){.source = FF_FROM_HAIL, .open_ended = true};
    g_strlcpy(command.booking.idempotency_key, rider, sizeof command.booking.idempotency_key);
    return command;
}

ff_command reroute_of(ff_id ride, double destination_m) {
    ff_command command = by_office(FF_COMMAND_REROUTE, ride);
    command.itinerary = (ff_itinerary){.has_destination = true, .destination = east(destination_m)};
    return command;
}

ff_id begin_trip(rig *r, const char *driver, ff_command booking) {
    ff_id ride = ride_from(r, booking).id;
    assert_int_equal(assign(r, ride, driver, false), FF_OK);
    assert_int_equal(step(r, FF_DRIVER, driver, ride, FF_STEP_ARRIVE), FF_OK);
    assert_int_equal(step(r, FF_DRIVER, driver, ride, FF_STEP_PICK_UP), FF_OK);
    return ride;
}

void drive(rig *r, const char *driver, double from_m, double to_m) {
    enum { STRIDE_M = 50, STRIDE_MS = 6000 };
    long strides = lround(fabs(to_m - from_m) / STRIDE_M);
    for (long i = 1; i <= strides; i++) {
        wait_ms(r, STRIDE_MS);
        assert_int_equal(ping(r, driver, from_m + (to_m - from_m) * (double)i / (double)strides),
                         FF_PING_ACCEPTED);
    }
}

ff_ride complete(rig *r, const char *driver, ff_id ride) {
    assert_int_equal(step(r, FF_DRIVER, driver, ride, FF_STEP_COMPLETE), FF_OK);
    ff_ride ended = ride_of(r, ride);
    assert_false(ff_ride_is_open(&ended));
    return ended;
}

uint32_t place_of(rig *r, const char *driver) {
    return ask(r, command_of(FF_COMMAND_GET_STATE, FF_DRIVER, driver)).state.rank_place.place;
}

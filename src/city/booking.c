/* Taking a booking, once. */
#include "city/state.h"

static ff_status check_stop(const ff_city *city, const char *field, ff_point point,
                            ff_error *error) {
    ff_place place;
    if (ff_roads_snap(city->roads, (ff_pose){point, FF_NO_HEADING}, FF_SNAP_STOP, &place)) {
        return FF_OK;
    }
    if (ff_city_looks_swapped(city, point)) {
        return FF_FAIL(error, FF_SWAPPED,
                       "%s: lat and lng look swapped; as given, they are off the map", field);
    }
    return FF_FAIL(error, FF_OFF_MAP, "%s is too far from any road on the map where a car can stop",
                   field);
}

static bool is_same_point(ff_point a, ff_point b) {
    return a.lat == b.lat && a.lng == b.lng;
}

static ff_status check_repeat(const ff_city *city, const ff_booking *booking, const ff_ride *ride,
                              ff_error *error) {
    const char *product = booking->product[0] ? booking->product : city->rules.products[0].name;
    const char *differs = !is_same_point(booking->pickup, ride->pickup)             ? "pickup"
                          : !is_same_point(booking->destination, ride->destination) ? "destination"
                          : g_ascii_strcasecmp(product, ride->product) != 0         ? "ride_type"
                                                                                    : NULL;
    if (differs != NULL) {
        return FF_FAIL(error, FF_KEY_REUSED,
                       "this Idempotency-Key already booked a ride with another %s", differs);
    }
    return FF_OK;
}

static ff_live_ride *find_by_key(const ff_city *city, const ff_id *rider_id, const char *key) {
    ff_live_ride *ride = g_hash_table_lookup(city->rides_by_rider, rider_id->text);
    while (ride != NULL && strcmp(ride->ride.idempotency_key, key) != 0) {
        ride = ride->earlier;
    }
    return key[0] != '\0' ? ride : NULL;
}

ff_status ff_handle_book(ff_city *city, const ff_command *command, const ff_recollection *recalled,
                         ff_message *reply, ff_error *error) {
    const ff_booking *booking = &command->booking;
    const ff_id *rider_id = &command->subject.id;
    ff_live_ride *ride = find_by_key(city, rider_id, booking->idempotency_key);
    if (ride != NULL) {
        FF_TRY(check_repeat(city, booking, &ride->ride, error));
        return ff_reply_ride(city, ride, reply);
    }
    if (ff_id_is_set(&recalled->ride.id)) {
        FF_TRY(check_repeat(city, booking, &recalled->ride, error));
        return ff_reply_ended_ride(&recalled->ride, reply);
    }

    int8_t product;
    FF_TRY(ff_city_find_product(city, "ride_type", booking->product, &product, error));
    FF_TRY(check_stop(city, "pickup", booking->pickup, error));
    FF_TRY(check_stop(city, "destination", booking->destination, error));
    ride = ff_ride_of_rider(city, rider_id);
    if (ride != NULL) {
        return FF_FAIL(error, FF_RIDER_BUSY, "this rider already has the live ride %s",
                       ride->ride.id.text);
    }

    ff_ride booked = {.id = ff_city_new_id(city),
                      .status = FF_RIDE_SEARCHING,
                      .rider_id = *rider_id,
                      .rider = recalled->profile,
                      .pickup = booking->pickup,
                      .destination = booking->destination,
                      .requested_ms = city->now_ms,
                      .give_up_ms = city->now_ms + 1000 * city->rules.give_up_s};
    memcpy(booked.product, city->rules.products[product].name, sizeof booked.product);
    memcpy(booked.idempotency_key, booking->idempotency_key, sizeof booked.idempotency_key);
    ride = ff_ride_add(city, &booked);
    ff_search_begin(city, ride);
    ff_ride_publish(city, ride, &ride->ride.driver_id);
    return ff_reply_ride(city, ride, reply);
}

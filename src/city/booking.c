/* Taking a booking, once. */
#include "city/state.h"

static bool is_same_point(ff_point a, ff_point b) {
    return a.lat == b.lat && a.lng == b.lng;
}

const char *ff_booking_differs(const ff_booking *booking, ff_point pickup, ff_point destination,
                               const char *product) {
    return !is_same_point(booking->pickup, pickup)              ? "pickup"
           : !is_same_point(booking->destination, destination)  ? "destination"
           : g_ascii_strcasecmp(booking->product, product) != 0 ? "ride_type"
                                                                : NULL;
}

static ff_status check_repeat(const ff_city *city, const ff_booking *booking, const ff_ride *ride,
                              ff_error *error) {
    bool implied =
        booking->product[0] == '\0' &&
        (ff_id_is_set(&ride->quote_id) || strcmp(ride->product, city->rules.products[0].name) == 0);
    const char *differs =
        ff_booking_differs(booking, ride->pickup, ride->destination, implied ? "" : ride->product);
    if (differs == NULL && !ff_id_equal(&booking->quote_id, &ride->quote_id)) {
        differs = "quote_id";
    }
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

bool ff_booking_is_repeat(const ff_city *city, const ff_command *command,
                          const ff_recollection *recalled) {
    return ff_id_is_set(&recalled->ride.id) ||
           find_by_key(city, &command->subject.id, command->booking.idempotency_key) != NULL;
}

ff_status ff_handle_book(ff_city *city, const ff_command *command, const ff_recollection *recalled,
                         ff_message *reply, ff_error *error) {
    const ff_booking *booking = &command->booking;
    const ff_id *rider_id = &command->subject.id;
    ff_live_ride *ride = find_by_key(city, rider_id, booking->idempotency_key);
    if (ride == NULL) {
        ride = g_hash_table_lookup(city->rides_by_id, recalled->ride.id.text);
    }
    if (ride != NULL) {
        FF_TRY(check_repeat(city, booking, &ride->ride, error));
        return ff_reply_ride(city, ride, reply);
    }
    if (ff_id_is_set(&recalled->ride.id)) {
        FF_TRY(check_repeat(city, booking, &recalled->ride, error));
        return ff_reply_ended_ride(&recalled->ride, reply);
    }

    int8_t product;
    ff_terms terms;
    FF_TRY(ff_quote_agree(city, command, &recalled->quote, &product, &terms, error));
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
                      .quote_id = booking->quote_id,
                      .terms = terms,
                      .requested_ms = city->now_ms,
                      .give_up_ms = city->now_ms + 1000 * city->rules.give_up_s};
    memcpy(booked.product, city->rules.products[product].name, sizeof booked.product);
    memcpy(booked.idempotency_key, booking->idempotency_key, sizeof booked.idempotency_key);
    ride = ff_ride_add(city, &booked);
    ff_search_begin(city, ride);
    ff_census_count_request(&city->census, booking->pickup);
    ff_demand_note(city, rider_id, booking->pickup, product, city->now_ms);
    ff_ride_publish(city, ride, FF_NEWS_STATUS, &ride->ride.driver_id);
    return ff_reply_ride(city, ride, reply);
}

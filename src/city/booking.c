/* Taking a booking, once. */
#include "city/state.h"

const char *ff_booking_differs(const ff_booking *booking, ff_point pickup, ff_point destination,
                               const char *product, const ff_wishes *wishes) {
    bool is_other_product =
        booking->product[0] != '\0' && g_ascii_strcasecmp(booking->product, product) != 0;
    return !ff_point_equal(booking->pickup, pickup)                  ? "pickup"
           : !ff_point_equal(booking->destination, destination)      ? "destination"
           : is_other_product                                        ? "ride_type"
           : booking->wishes.pickup_at_ms != wishes->pickup_at_ms    ? "pickup_at"
           : !ff_stops_equal(&booking->wishes.stops, &wishes->stops) ? "stops"
                                                                     : NULL;
}

static const char *differs_from_ride(const ff_city *city, ff_booking booking, const ff_ride *ride) {
    const ff_features *needs = &booking.wishes.needs, *booked = &ride->wishes.needs;
    if (booking.product[0] == '\0' && !ff_id_is_set(&ride->quote_id)) {
        memcpy(booking.product, ff_rules_default_product(&city->rules, needs->seats)->name,
               sizeof booking.product);
    }
    if (ride->rerouted) { /* What was first asked for is no longer known. */
        booking.destination = ride->destination;
        booking.wishes.stops = ride->wishes.stops;
    }
    if (booking.source == FF_FROM_GUEST && (strcmp(booking.guest.name, ride->rider.name) != 0 ||
                                            strcmp(booking.guest.phone, ride->rider.phone) != 0)) {
        return "guest";
    }
    const char *differs =
        ff_booking_differs(&booking, ride->pickup, ride->destination, ride->product, &ride->wishes);
    return differs != NULL                                      ? differs
           : !ff_id_equal(&booking.quote_id, &ride->quote_id)   ? "quote_id"
           : needs->seats != booked->seats                      ? "seats"
           : strcmp(needs->attributes, booked->attributes) != 0 ? "attributes"
                                                                : NULL;
}

const ff_ride *ff_booking_find_repeat(const ff_city *city, const ff_id *rider_id, const char *key,
                                      const ff_recollection *recalled) {
    if (key[0] == '\0') {
        return NULL;
    }
    const ff_live_ride *live = g_hash_table_lookup(city->rides_by_rider, rider_id->text);
    while (live != NULL && strcmp(live->ride.idempotency_key, key) != 0) {
        live = live->earlier;
    }
    live = live != NULL ? live : ff_schedule_find(city, rider_id, key);
    return live != NULL ? &live->ride : ff_id_is_set(&recalled->ride.id) ? &recalled->ride : NULL;
}

ff_ride ff_booking_draft(ff_city *city, const ff_booking *booking, const ff_quote *agreed) {
    ff_ride ride = {.id = ff_city_new_id(city),
                    .rider_id = agreed->rider_id,
                    .pickup = booking->pickup,
                    .destination = booking->destination,
                    .wishes = booking->wishes,
                    .source = booking->source,
                    .open_ended = booking->open_ended,
                    .payment = booking->payment,
                    .quote_id = booking->quote_id,
                    .terms = agreed->terms,
                    .requested_ms = city->now_ms,
                    .give_up_ms = city->now_ms + 1000 * city->rules.give_up_s};
    memcpy(ride.product, agreed->product, sizeof ride.product);
    memcpy(ride.pickup_zone, agreed->pickup_zone, sizeof ride.pickup_zone);
    memcpy(ride.idempotency_key, booking->idempotency_key, sizeof ride.idempotency_key);
    return ride;
}

static ff_status check_room(const ff_city *city, const ff_booking *booking, const ff_id *rider_id,
                            ff_error *error) {
    if (booking->wishes.pickup_at_ms != 0) {
        return ff_schedule_check(city, booking->wishes.pickup_at_ms, rider_id, error);
    }
    return ff_rider_check_free(city, rider_id, error);
}

static ff_live_ride *book(ff_city *city, const ff_booking *booking, const ff_quote *agreed,
                          const ff_profile *rider) {
    ff_ride booked = ff_booking_draft(city, booking, agreed);
    booked.rider = *rider;
    if (booking->source == FF_FROM_GUEST) {
        memcpy(booked.rider.name, booking->guest.name, sizeof booked.rider.name);
        memcpy(booked.rider.phone, booking->guest.phone, sizeof booked.rider.phone);
    }
    if (city->rules.asks_pin) {
        memcpy(booked.pin, booking->pin, sizeof booked.pin);
    }
    bool is_for_now = booking->wishes.pickup_at_ms == 0;
    booked.status = is_for_now ? FF_RIDE_SEARCHING : FF_RIDE_SCHEDULED;
    booked.booked_ms = is_for_now ? 0 : city->now_ms;
    ff_live_ride *ride = ff_ride_add(city, &booked);
    ff_census_count_request(&city->census, booking->pickup);
    if (is_for_now) {
        ff_search_begin(city, ride);
        ff_demand_note(city, &booked.rider_id, booking->pickup, ride->product, city->now_ms);
    }
    ff_ride_publish(city, ride, FF_NEWS_STATUS, &ride->ride.driver_id);
    return ride;
}

ff_status ff_handle_book(ff_city *city, const ff_command *command, const ff_recollection *recalled,
                         ff_message *reply, ff_error *error) {
    ff_booking booking = command->booking;
    const ff_id *rider_id = &command->subject.id;
    FF_TRY(ff_quote_settle(city, &booking, error));
    const ff_ride *earlier =
        ff_booking_find_repeat(city, rider_id, booking.idempotency_key, recalled);
    if (earlier != NULL) {
        const char *differs = differs_from_ride(city, booking, earlier);
        return differs == NULL
                   ? ff_reply_known_ride(city, earlier, reply)
                   : FF_FAIL(error, FF_KEY_REUSED,
                             "this Idempotency-Key already booked a ride with another %s", differs);
    }
    ff_quote agreed;
    FF_TRY(ff_quote_agree(city, &booking, rider_id, &recalled->quote, &agreed, error));
    FF_TRY(check_room(city, &booking, rider_id, error));
    return ff_reply_ride(city, book(city, &booking, &agreed, &recalled->profile), reply);
}

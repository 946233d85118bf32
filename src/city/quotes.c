/* The price that a rider is shown, and holding them to it. */
#include "city/state.h"

enum { ETA_CANDIDATES = 8 };

ff_status ff_quote_settle(const ff_city *city, ff_booking *booking, ff_error *error) {
    const ff_zone *zone = ff_zones_gather(city->zones, booking->pickup);
    if (zone != NULL) {
        booking->pickup = zone->pickup;
    }
    return ff_features_settle(city, &booking->wishes.needs, error);
}

static ff_status snap_pickup(const ff_city *city, ff_point pickup, ff_place *out, ff_error *error) {
    FF_TRY(ff_snap_stop(city, "pickup", pickup, out, error));
    return ff_zones_serve(city->zones, pickup)
               ? FF_OK
               : FF_FAIL(error, FF_OUTSIDE_AREA, "pickup is outside the service area");
}

/* Only a rider who books for now meets the surge: nobody else was shown one that holds. */
static ff_terms terms_for(const ff_city *city, const ff_booking *booking, int8_t product) {
    const ff_product *kind = &city->rules.products[product];
    int64_t pickup_at_ms = booking->wishes.pickup_at_ms;
    ff_terms terms = {.tariff = kind->tariff, .surge = FF_NO_SURGE, .fixed = pickup_at_ms != 0};
    terms.tariff.upfront &= booking->source != FF_FROM_HAIL;
    ff_zones_price(city->zones, booking->pickup, booking->open_ended ? NULL : &booking->destination,
                   product, booking->wishes.stops.count == 0, &terms);
    if (terms.flat_cents == 0 && pickup_at_ms == 0 && booking->source != FF_FROM_HAIL) {
        terms.surge = ff_surge_at(city->surge.cells, booking->pickup, (uint8_t)product);
    }
    terms.night = ff_is_night(kind->night, city->rules.time_zone, MAX(city->now_ms, pickup_at_ms));
    return terms;
}

/* Leaves the quote without an id. */
static ff_status price_trip(ff_city *city, const ff_booking *booking, const ff_id *rider_id,
                            ff_quote *out, ff_place *pickup, ff_error *error) {
    const ff_wishes *wishes = &booking->wishes;
    const char *name = booking->product[0] != '\0'
                           ? booking->product
                           : ff_rules_default_product(&city->rules, wishes->needs.seats)->name;
    int8_t product;
    FF_TRY(ff_city_find_product(city, "ride_type", name, &product, error));
    FF_TRY(snap_pickup(city, booking->pickup, pickup, error));
    *out = (ff_quote){.rider_id = *rider_id,
                      .pickup = booking->pickup,
                      .destination = booking->destination,
                      .terms = terms_for(city, booking, product),
                      .made_ms = city->now_ms,
                      .expires_ms = city->now_ms + 1000 * city->rules.quote_ttl_s,
                      .wishes = *wishes};
    memcpy(out->product, city->rules.products[product].name, sizeof out->product);
    const ff_zone *zone = ff_zones_gather(city->zones, booking->pickup);
    if (zone != NULL && ff_point_equal(zone->pickup, booking->pickup)) {
        memcpy(out->pickup_zone, zone->name, sizeof out->pickup_zone);
    }
    FF_TRY(ff_itinerary_measure(city, *pickup, &wishes->stops, 0, booking->destination, &out->terms,
                                error));
    ff_terms_foresee(&out->terms);
    return FF_OK;
}

uint32_t ff_pickup_eta_ms(ff_city *city, const ff_place *pickup, int product, uint32_t needs) {
    ff_search search = ff_cars_around(city, pickup->point, product);
    ff_hit hits[ETA_CANDIDATES];
    size_t found = ff_find_cars(city, city->index, search, needs, hits, ETA_CANDIDATES), count = 0;
    ff_place cars[ETA_CANDIDATES];
    for (size_t i = 0; i < found; i++) {
        const ff_driver *driver = ff_roster_at(&city->drivers, hits[i].driver);
        count += ff_roads_snap(city->roads, driver->track.pose, FF_SNAP_CAR, &cars[count]);
    }
    uint32_t times_ms[ETA_CANDIDATES], best_ms = FF_UNREACHABLE;
    ff_router_times_to(city->router, cars, count, pickup, times_ms);
    for (size_t i = 0; i < count; i++) {
        best_ms = MIN(best_ms, times_ms[i]);
    }
    best_ms = ff_queue_soonest_ms(city, search, needs, pickup, best_ms);
    return best_ms <= 1000 * city->rules.match.max_eta_s ? best_ms : FF_UNREACHABLE;
}

ff_status ff_handle_quote(ff_city *city, const ff_command *command,
                          G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                          ff_error *error) {
    ff_booking booking = command->booking;
    bool is_for_now = booking.wishes.pickup_at_ms == 0;
    ff_quote quote;
    ff_place pickup;
    FF_TRY(ff_quote_settle(city, &booking, error));
    FF_TRY(is_for_now ? FF_OK : ff_schedule_check(city, booking.wishes.pickup_at_ms, NULL, error));
    FF_TRY(price_trip(city, &booking, &command->subject.id, &quote, &pickup, error));
    quote.id = ff_city_new_id(city);
    ff_city_record(city, &(ff_change){.kind = FF_CHANGE_QUOTE, .quote = quote});
    ff_census_count_request(&city->census, quote.pickup);
    uint32_t eta_ms = FF_UNREACHABLE;
    if (is_for_now) {
        int product = ff_rules_find_product(&city->rules, quote.product);
        ff_demand_note(city, &quote.rider_id, quote.pickup, (int8_t)product, city->now_ms);
        eta_ms =
            ff_pickup_eta_ms(city, &pickup, product, ff_features_pack(city, &quote.wishes.needs));
    }
    reply->kind = FF_MESSAGE_QUOTE;
    reply->quote.quote = quote;
    reply->quote.eta_s = eta_ms != FF_UNREACHABLE ? (int32_t)lround(eta_ms / 1000.0) : -1;
    return FF_OK;
}

static ff_status check_quote(const ff_city *city, const ff_booking *booking, const ff_id *rider_id,
                             const ff_quote *quote, ff_error *error) {
    if (!ff_id_equal(&quote->rider_id, rider_id)) {
        return FF_FAIL(error, FF_QUOTE_UNKNOWN,
                       "quote_id: this rider has no quote %s; ask for a new one",
                       booking->quote_id.text);
    }
    if (ff_is_of_another_city(city, &quote->id)) {
        return FF_FAIL(error, FF_QUOTE_MISMATCH,
                       "quote_id: the quote was for another city than %s; ask for a new one",
                       city->rules.name);
    }
    const char *differs = ff_booking_differs(booking, quote->pickup, quote->destination,
                                             quote->product, &quote->wishes);
    if (differs != NULL) {
        return FF_FAIL(error, FF_QUOTE_MISMATCH,
                       "quote_id: the quote was for another %s; ask for a new one", differs);
    }
    if (city->now_ms >= quote->expires_ms) {
        return FF_FAIL(error, FF_QUOTE_EXPIRED,
                       "quote_id: the quote has expired; ask for a new one");
    }
    return FF_OK;
}

ff_status ff_quote_agree(ff_city *city, const ff_booking *booking, const ff_id *rider_id,
                         const ff_quote *recalled, ff_quote *out, ff_error *error) {
    ff_place place;
    if (!ff_id_is_set(&booking->quote_id)) {
        return price_trip(city, booking, rider_id, out, &place, error);
    }
    FF_TRY(check_quote(city, booking, rider_id, recalled, error));
    /* A restart may have brought another map, or other products. */
    FF_TRY(ff_snap_stop(city, "pickup", recalled->pickup, &place, error));
    FF_TRY(ff_snap_stop(city, "destination", recalled->destination, &place, error));
    int8_t product;
    FF_TRY(ff_city_find_product(city, "ride_type", recalled->product, &product, error));
    *out = *recalled;
    memcpy(out->product, city->rules.products[product].name, sizeof out->product);
    return FF_OK;
}

ff_status ff_handle_list_products(ff_city *city, G_GNUC_UNUSED const ff_command *command,
                                  G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                                  G_GNUC_UNUSED ff_error *error) {
    reply->kind = FF_MESSAGE_PRODUCTS;
    reply->products.items = city->rules.products;
    reply->products.count = city->rules.product_count;
    reply->products.time_zone = g_time_zone_get_identifier(city->rules.time_zone);
    reply->products.attributes = city->rules.attributes;
    return FF_OK;
}

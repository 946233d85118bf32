/* The price that a rider is shown, and holding them to it. */
#include "city/state.h"

enum { ETA_CANDIDATES = 8 };

typedef struct {
    int8_t product;
    ff_place pickup;
    ff_terms terms;
} priced_trip;

static ff_status snap_stop(const ff_city *city, const char *field, ff_point point, ff_place *out,
                           ff_error *error) {
    if (ff_roads_snap(city->roads, (ff_pose){point, FF_NO_HEADING}, FF_SNAP_STOP, out)) {
        return FF_OK;
    }
    if (ff_roads_look_swapped(city->roads, point)) {
        return FF_FAIL(error, FF_SWAPPED,
                       "%s: lat and lng look swapped; as given, they are off the map", field);
    }
    return FF_FAIL(error, FF_OFF_MAP, "%s is too far from any road on the map where a car can stop",
                   field);
}

static ff_status price_trip(ff_city *city, const ff_booking *booking, priced_trip *out,
                            ff_error *error) {
    ff_place destination;
    ff_route route;
    FF_TRY(ff_city_find_product(city, "ride_type", booking->product, &out->product, error));
    FF_TRY(snap_stop(city, "pickup", booking->pickup, &out->pickup, error));
    FF_TRY(snap_stop(city, "destination", booking->destination, &destination, error));
    if (!ff_router_route(city->router, &out->pickup, &destination, &route)) {
        return FF_FAIL(error, FF_NO_ROUTE, "no road leads from pickup to destination");
    }
    const ff_product *product = &city->rules.products[out->product];
    out->terms = ff_terms_of(&product->tariff,
                             ff_surge_at(city->surge.cells, booking->pickup, (uint8_t)out->product),
                             ff_is_night(product->night, city->rules.time_zone, city->now_ms),
                             llround(route.distance_m), llround(route.trip_ms / 1000.0));
    return FF_OK;
}

static int32_t pickup_eta_s(ff_city *city, const priced_trip *trip) {
    ff_search search = {.from = trip->pickup.point,
                        .radius_m = (double)city->rules.match.radius_m,
                        .products = 1U << trip->product,
                        .traits = FF_REACHABLE};
    ff_hit hits[ETA_CANDIDATES];
    size_t found = ff_index_nearest(city->index, search, hits, ETA_CANDIDATES), count = 0;
    ff_place cars[ETA_CANDIDATES];
    for (size_t i = 0; i < found; i++) {
        const ff_driver *driver = ff_roster_at(&city->drivers, hits[i].driver);
        count += ff_roads_snap(city->roads, driver->track.pose, FF_SNAP_CAR, &cars[count]);
    }
    uint32_t times_ms[ETA_CANDIDATES], best_ms = FF_UNREACHABLE;
    ff_router_times_to(city->router, cars, count, &trip->pickup, times_ms);
    for (size_t i = 0; i < count; i++) {
        best_ms = MIN(best_ms, times_ms[i]);
    }
    best_ms = ff_queue_soonest_ms(city, search, &trip->pickup, best_ms);
    return best_ms <= 1000 * city->rules.match.max_eta_s ? (int32_t)lround(best_ms / 1000.0) : -1;
}

ff_status ff_handle_quote(ff_city *city, const ff_command *command,
                          G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                          ff_error *error) {
    priced_trip trip;
    FF_TRY(price_trip(city, &command->booking, &trip, error));
    ff_quote quote = {.id = ff_city_new_id(city),
                      .rider_id = command->subject.id,
                      .pickup = command->booking.pickup,
                      .destination = command->booking.destination,
                      .terms = trip.terms,
                      .made_ms = city->now_ms,
                      .expires_ms = city->now_ms + 1000 * city->rules.quote_ttl_s};
    memcpy(quote.product, city->rules.products[trip.product].name, sizeof quote.product);
    ff_city_record(city, &(ff_change){.kind = FF_CHANGE_QUOTE, .quote = quote});
    ff_census_count_request(&city->census, quote.pickup);
    ff_demand_note(city, &quote.rider_id, quote.pickup, trip.product, city->now_ms);
    reply->kind = FF_MESSAGE_QUOTE;
    reply->quote.quote = quote;
    reply->quote.eta_s = pickup_eta_s(city, &trip);
    return FF_OK;
}

static ff_status check_quote(const ff_city *city, const ff_command *command, const ff_quote *quote,
                             ff_error *error) {
    const ff_booking *booking = &command->booking;
    if (!ff_id_equal(&quote->rider_id, &command->subject.id)) {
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
                                             booking->product[0] ? quote->product : "");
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

ff_status ff_quote_agree(ff_city *city, const ff_command *command, const ff_quote *recalled,
                         int8_t *product, ff_terms *terms, ff_error *error) {
    if (!ff_id_is_set(&command->booking.quote_id)) {
        priced_trip trip;
        FF_TRY(price_trip(city, &command->booking, &trip, error));
        *product = trip.product;
        *terms = trip.terms;
        return FF_OK;
    }
    FF_TRY(check_quote(city, command, recalled, error));
    /* A restart may have brought another map, or other products. */
    ff_place place;
    FF_TRY(snap_stop(city, "pickup", recalled->pickup, &place, error));
    FF_TRY(snap_stop(city, "destination", recalled->destination, &place, error));
    *terms = recalled->terms;
    return ff_city_find_product(city, "ride_type", recalled->product, product, error);
}

ff_status ff_handle_list_products(ff_city *city, G_GNUC_UNUSED const ff_command *command,
                                  G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                                  G_GNUC_UNUSED ff_error *error) {
    reply->kind = FF_MESSAGE_PRODUCTS;
    reply->products.items = city->rules.products;
    reply->products.count = city->rules.product_count;
    reply->products.time_zone = g_time_zone_get_identifier(city->rules.time_zone);
    return FF_OK;
}

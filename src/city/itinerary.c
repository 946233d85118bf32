/* A ride's stops and its destination: the way between them, and changes to it. */
#include "city/state.h"

#include <inttypes.h>

enum { AT_STOP_M = 60, DIRECT_MAX_PERCENT = 150 };

ff_status ff_snap_stop(const ff_city *city, const char *field, ff_point point, ff_place *out,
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

ff_status ff_itinerary_measure(ff_city *city, ff_place from, const ff_stops *stops, int64_t first,
                               ff_point destination, ff_terms *terms, ff_error *error) {
    for (int64_t i = first; i <= stops->count; i++) {
        char field[32] = "destination";
        if (i < stops->count) {
            g_snprintf(field, sizeof field, "stops[%" PRId64 "]", i - first);
        }
        ff_place to;
        ff_route leg;
        FF_TRY(ff_snap_stop(city, field, i < stops->count ? stops->points[i] : destination, &to,
                            error));
        if (!ff_router_route(city->router, &from, &to, &leg)) {
            return FF_FAIL(error, FF_NO_ROUTE, "no road leads from pickup to %s", field);
        }
        terms->distance_m += llround(leg.distance_m);
        terms->duration_s += llround(leg.trip_ms / 1000.0);
        from = to;
    }
    return FF_OK;
}

/* Stops. */

static void publish(ff_city *city, ff_live_ride *trip, ff_news news) {
    trip->eta.at_ms = 0;
    ff_ride_publish(city, trip, news, &trip->ride.driver_id);
}

ff_status ff_itinerary_reach(ff_city *city, ff_live_ride *trip, int64_t stop, ff_error *error) {
    if (stop >= trip->ride.wishes.stops.count) {
        return FF_FAIL(error, FF_OUT_OF_ORDER, "stop: the ride has %" PRId64 ", counted from 0",
                       trip->ride.wishes.stops.count);
    }
    if (stop >= trip->ride.stops_made) {
        trip->ride.stops_made = stop + 1;
        publish(city, trip, FF_NEWS_STOP_REACHED);
    }
    return FF_OK;
}

void ff_itinerary_follow(ff_city *city, ff_live_ride *trip) {
    ff_ride *ride = &trip->ride;
    if (ride->stops_made < ride->wishes.stops.count && ride->status == FF_RIDE_IN_PROGRESS &&
        trip->on_map && ff_city_is_loaded(city) &&
        ff_is_within(trip->stops[ride->stops_made].point, trip->claim->driver->track.pose.point,
                     AT_STOP_M)) {
        ride->stops_made++;
        publish(city, trip, FF_NEWS_STOP_REACHED);
    }
}

/* Changes. */

/* The way so far is the fastest, by the stops that were made, to where the car is, so that no
 * detour of the driver's raises a fixed price. But it is at least what has been used up of the way
 * that was last foreseen, or changes there and back would undo each other. */
static ff_status measure_past(ff_city *city, const ff_ride *ride, ff_place pickup, ff_place car,
                              ff_terms *terms, ff_error *error) {
    ff_stops made = ride->wishes.stops;
    made.count = ride->stops_made;
    FF_TRY(ff_itinerary_measure(city, pickup, &made, 0, car.point, terms, error));
    ff_terms rest = {0};
    if (ride->rerouted && ff_itinerary_measure(city, car, &ride->wishes.stops, made.count,
                                               ride->destination, &rest, error) == FF_OK) {
        terms->distance_m = MAX(terms->distance_m, ride->terms.distance_m - rest.distance_m);
        terms->duration_s = MAX(terms->duration_s, ride->terms.duration_s - rest.duration_s);
    }
    return FF_OK;
}

/* A flat fare is not for a trip that went elsewhere first. */
static bool is_direct(ff_city *city, const ff_ride *ride, ff_place pickup) {
    ff_terms fastest = {0};
    ff_error unused;
    return ride->wishes.stops.count == 0 &&
           ff_itinerary_measure(city, pickup, &ride->wishes.stops, 0, ride->destination, &fastest,
                                &unused) == FF_OK &&
           100 * ride->terms.distance_m <= DIRECT_MAX_PERCENT * fastest.distance_m;
}

/* A metered fare still follows what is driven. */
static ff_status foresee(ff_city *city, const ff_live_ride *live, ff_ride *changed,
                         ff_error *error) {
    ff_terms *terms = &changed->terms;
    terms->distance_m = terms->duration_s = 0;
    ff_place pickup, car;
    FF_TRY(ff_snap_stop(city, "pickup", changed->pickup, &pickup, error));
    const ff_driver *driver = changed->picked_up_ms != 0 ? live->claim->driver : NULL;
    bool is_under_way = driver != NULL && driver->track.seen_ms != 0 &&
                        ff_roads_snap(city->roads, driver->track.pose, FF_SNAP_STOP, &car);
    if (is_under_way) {
        FF_TRY(measure_past(city, &live->ride, pickup, car, terms, error));
    }
    FF_TRY(ff_itinerary_measure(city, is_under_way ? car : pickup, &changed->wishes.stops,
                                is_under_way ? changed->stops_made : 0, changed->destination, terms,
                                error));
    ff_zones_price(city->zones, changed->pickup, &changed->destination, live->product,
                   is_direct(city, changed, pickup), terms);
    ff_terms_foresee(terms);
    return FF_OK;
}

static ff_status amend(ff_ride *ride, const ff_itinerary *ahead, ff_error *error) {
    if (ahead->has_destination) {
        ride->destination = ahead->destination;
        ride->open_ended = false;
    } else if (ride->open_ended) {
        return FF_FAIL(error, FF_INVALID_FIELD, "destination is required, as the ride has none");
    }
    if (!ahead->has_stops) {
        return FF_OK;
    }
    ff_stops stops = {.count = ride->stops_made + ahead->stops.count};
    if (stops.count > FF_STOPS_MAX) {
        return FF_FAIL(error, FF_INVALID_FIELD,
                       "stops: a ride has at most %d, and this one has made %" PRId64, FF_STOPS_MAX,
                       ride->stops_made);
    }
    for (int64_t i = 0; i < stops.count; i++) {
        stops.points[i] = i < ride->stops_made ? ride->wishes.stops.points[i]
                                               : ahead->stops.points[i - ride->stops_made];
    }
    ride->wishes.stops = stops;
    return FF_OK;
}

ff_status ff_handle_reroute(ff_city *city, const ff_command *command,
                            const ff_recollection *recalled, ff_message *reply, ff_error *error) {
    ff_live_ride *live;
    FF_TRY(ff_ride_find_own(city, command, recalled, &live, error));
    ff_ride changed = live != NULL ? live->ride : recalled->ride;
    if (live == NULL || ff_ride_has_ended(changed.status)) {
        return FF_FAIL(error, FF_OUT_OF_ORDER, "the ride's status is %s, so its way cannot change",
                       ff_ride_status_names[changed.status]);
    }
    /* It changes the price, which only those who will pay it or answer for it may do. */
    if (command->author.role == FF_DRIVER && changed.source != FF_FROM_HAIL) {
        return FF_FAIL(error, FF_FORBIDDEN,
                       "only the rider or the office may change the way of a booked ride");
    }
    FF_TRY(amend(&changed, &command->itinerary, error));
    if (ff_point_equal(changed.destination, live->ride.destination) &&
        ff_stops_equal(&changed.wishes.stops, &live->ride.wishes.stops) &&
        changed.open_ended == live->ride.open_ended) {
        return ff_reply_ride(city, live, reply);
    }
    FF_TRY(foresee(city, live, &changed, error));
    if (command->itinerary.is_preview) {
        return ff_reply_ended_ride(&changed, reply);
    }
    changed.rerouted = true;
    live->ride = changed;
    ff_ride_place(city, live);
    publish(city, live, FF_NEWS_REROUTED);
    if (live->claim != NULL && live->claim->offer.state == FF_OFFER_OPEN) {
        ff_offer_show(city, live->claim);
    } else if (live->claim != NULL && live->ride.status == FF_RIDE_IN_PROGRESS) {
        ff_queue_follow(city, live->claim->driver);
        ff_driver_changed(city, live->claim->driver); /* They will be free elsewhere. */
    }
    return ff_reply_ride(city, live, reply);
}

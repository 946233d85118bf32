/* Shows the two sides of a ride to each other. */
#include "city/state.h"

/* A route costs as much as fifty pings, so an ETA is worked out anew only after these. */
enum { ETA_GOOD_FOR_M = 150, ETA_GOOD_FOR_MS = 30 * 1000 };

static uint32_t road_time_ms(ff_city *city, ff_pose from, const ff_place *to) {
    ff_place car;
    uint32_t duration_ms = FF_UNREACHABLE;
    if (ff_roads_snap(city->roads, from, FF_SNAP_CAR, &car)) {
        ff_router_times_to(city->router, &car, 1, to, &duration_ms);
    }
    return duration_ms;
}

/* By the stops that are left. */
static uint32_t trip_time_ms(ff_city *city, const ff_live_ride *trip, ff_pose from) {
    uint64_t sum_ms = 0;
    for (int64_t i = trip->ride.stops_made; i < trip->ride.wishes.stops.count; i++) {
        sum_ms += road_time_ms(city, from, &trip->stops[i]);
        from = (ff_pose){trip->stops[i].point, FF_NO_HEADING};
    }
    sum_ms += road_time_ms(city, from, &trip->destination);
    return (uint32_t)MIN(sum_ms, FF_UNREACHABLE);
}

/* To the pickup, and after it to the destination. */
static uint32_t leg_ms(ff_city *city, ff_live_ride *ride, ff_pose from) {
    if (!ride->on_map || ride->claim->driver->track.seen_ms == 0 || ride->ride.open_ended) {
        return FF_UNREACHABLE;
    }
    bool is_to_pickup = ride->ride.status == FF_RIDE_MATCHED;
    double crow_m =
        ff_distance_m(from.point, (is_to_pickup ? ride->pickup : ride->destination).point);
    if (city->now_ms > ride->eta.at_ms + ETA_GOOD_FOR_MS ||
        !ff_is_within(ride->eta.from, from.point, ETA_GOOD_FOR_M)) {
        ride->eta.from = from.point;
        ride->eta.crow_m = crow_m;
        ride->eta.at_ms = city->now_ms;
        ride->eta.duration_ms =
            is_to_pickup ? road_time_ms(city, from, &ride->pickup) : trip_time_ms(city, ride, from);
    }
    bool has_stop_ahead = !is_to_pickup && ride->ride.stops_made < ride->ride.wishes.stops.count;
    if (ride->eta.duration_ms == FF_UNREACHABLE || crow_m >= ride->eta.crow_m || has_stop_ahead) {
        return ride->eta.duration_ms;
    }
    /* In between, it falls as the car draws nearer. */
    return (uint32_t)lround(ride->eta.duration_ms * crow_m / ride->eta.crow_m);
}

static uint32_t after_trip_ms(ff_city *city, const ff_driver *driver, uint32_t onward_ms) {
    uint64_t sum_ms = (uint64_t)leg_ms(city, driver->claim->ride, driver->track.pose) + onward_ms;
    return (uint32_t)MIN(sum_ms, FF_UNREACHABLE);
}

ff_pose ff_tracking_free_at(const ff_driver *driver) {
    return driver->state == FF_STATE_ON_TRIP
               ? (ff_pose){driver->claim->ride->destination.point, FF_NO_HEADING}
               : driver->track.pose;
}

uint32_t ff_tracking_time_to(ff_city *city, const ff_driver *driver, const ff_place *place) {
    uint32_t onward_ms = road_time_ms(city, ff_tracking_free_at(driver), place);
    return driver->state == FF_STATE_ON_TRIP ? after_trip_ms(city, driver, onward_ms) : onward_ms;
}

uint32_t ff_tracking_eta_ms(ff_city *city, ff_live_ride *ride) {
    const ff_driver *driver = ride->claim->driver;
    if (ride->ride.queued) {
        return after_trip_ms(city, driver, leg_ms(city, ride, ff_tracking_free_at(driver)));
    }
    return ride->ride.status == FF_RIDE_ARRIVED ? 0 : leg_ms(city, ride, driver->track.pose);
}

uint32_t ff_tracking_rough_rest_ms(ff_city *city, ff_live_ride *trip, int64_t limit_ms) {
    if (trip->eta.at_ms != 0 && trip->eta.duration_ms != FF_UNREACHABLE) {
        ff_point here = trip->claim->driver->track.pose.point, goal = trip->destination.point;
        double route_ms = trip->eta.duration_ms;
        double by_distance_ms = route_ms * ff_distance_m(here, goal) / fmax(trip->eta.crow_m, 1);
        double by_clock_ms = route_ms - (double)(city->now_ms - trip->eta.at_ms);
        if ((by_distance_ms <= (double)limit_ms) == (by_clock_ms <= (double)limit_ms)) {
            return (uint32_t)fmin(ceil(by_distance_ms), FF_UNREACHABLE - 1);
        }
    }
    return ff_tracking_eta_ms(city, trip);
}

ff_tracking ff_tracking_of(ff_city *city, ff_live_ride *ride) {
    const ff_claim *claim = ride->claim;
    if (claim == NULL || claim->offer.state != FF_OFFER_ACCEPTED ||
        claim->driver->track.seen_ms == 0) {
        return (ff_tracking){.eta_s = -1};
    }
    const ff_track *track = &claim->driver->track;
    ff_pose pose = track->pose;
    ff_place place;
    if (ff_roads_snap(city->roads, pose, FF_SNAP_CAR, &place)) {
        pose.point = place.point;
    }
    uint32_t eta_ms = ff_tracking_eta_ms(city, ride);
    return (ff_tracking){.known = true,
                         .of_other_trip =
                             ride->ride.queued || track->seen_ms <= ride->ride.promoted_ms,
                         .pose = pose,
                         .seen_ms = track->seen_ms,
                         .eta_s = eta_ms != FF_UNREACHABLE ? (int32_t)lround(eta_ms / 1000.0) : -1};
}

/* A position waits for the store only if it would give away a change that is not yet there. */
static void push(ff_city *city, const ff_live_ride *ride, ff_message *message) {
    message->location.ride_id = ride->ride.id;
    if (ride->group <= city->gate.stored_number) {
        ff_gate_bypass(&city->gate, message, city->now_ms);
    } else if (ff_city_is_loaded(city)) {
        ff_gate_post(&city->gate, message, city->now_ms);
    }
}

static void show_car(ff_city *city, const ff_claim *claim) {
    if (claim != NULL && claim->offer.state == FF_OFFER_ACCEPTED) {
        ff_message message = {.kind = FF_MESSAGE_DRIVER_LOCATION,
                              .to_rider = claim->ride->ride.rider_id,
                              .location.tracking = ff_tracking_of(city, claim->ride)};
        push(city, claim->ride, &message);
    }
}

void ff_tracking_show_driver(ff_city *city, const ff_driver *driver) {
    if (!city->gate.outlet.omits_positions) {
        show_car(city, driver->claim);
        show_car(city, ff_driver_next(city, driver));
    }
}

void ff_tracking_show_rider(ff_city *city, ff_live_ride *ride) {
    ff_ride_status status = ride->ride.status;
    bool awaited = (status == FF_RIDE_MATCHED && !ride->ride.queued) || status == FF_RIDE_ARRIVED;
    if (ride->rider_position.known && awaited) {
        ff_message message = {.kind = FF_MESSAGE_RIDER_LOCATION,
                              .to_driver = ride->ride.driver_id,
                              .location.tracking = ride->rider_position};
        push(city, ride, &message);
    }
}

ff_status ff_handle_rider_location(ff_city *city, const ff_command *command,
                                   G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                                   ff_error *error) {
    if (ff_roads_look_swapped(city->roads, command->location)) {
        return FF_FAIL(error, FF_SWAPPED,
                       "lat and lng look swapped: as given, they are off the map");
    }
    ff_live_ride *ride = ff_ride_of_rider(city, &command->subject.id);
    if (ride != NULL) {
        ride->rider_position = (ff_tracking){.known = true,
                                             .pose = {command->location, FF_NO_HEADING},
                                             .seen_ms = city->now_ms,
                                             .eta_s = -1};
        ff_tracking_show_rider(city, ride);
    }
    reply->kind = FF_MESSAGE_DONE;
    return FF_OK;
}

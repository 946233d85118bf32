/* Shows the two sides of a ride to each other. */
#include "city/state.h"

/* A route costs as much as fifty pings, so an ETA is worked out anew only after these. */
enum { ETA_GOOD_FOR_M = 150, ETA_GOOD_FOR_MS = 30 * 1000 };

uint32_t ff_tracking_time_to(ff_city *city, const ff_driver *driver, const ff_place *place) {
    ff_place car;
    uint32_t duration_ms = FF_UNREACHABLE;
    if (ff_roads_snap(city->roads, driver->track.pose, FF_SNAP_CAR, &car)) {
        ff_router_times_to(city->router, &car, 1, place, &duration_ms);
    }
    return duration_ms;
}

static int32_t eta_s(ff_city *city, ff_live_ride *ride, const ff_driver *driver) {
    if (ride->ride.status == FF_RIDE_ARRIVED) {
        return 0;
    }
    if (!ride->on_map) {
        return -1;
    }
    const ff_place *goal =
        ride->ride.status == FF_RIDE_MATCHED ? &ride->pickup : &ride->destination;
    ff_point here = driver->track.pose.point;
    if (city->now_ms > ride->eta.at_ms + ETA_GOOD_FOR_MS ||
        !ff_is_within(ride->eta.from, here, ETA_GOOD_FOR_M)) {
        ride->eta.from = here;
        ride->eta.at_ms = city->now_ms;
        ride->eta.duration_ms = ff_tracking_time_to(city, driver, goal);
    }
    if (ride->eta.duration_ms == FF_UNREACHABLE) {
        return -1;
    }
    /* In between, it falls as the car draws nearer. */
    double now_m = ff_distance_m(here, goal->point);
    double then_m = ff_distance_m(ride->eta.from, goal->point);
    return (int32_t)lround(ride->eta.duration_ms * (now_m < then_m ? now_m / then_m : 1) / 1000);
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
    return (ff_tracking){true, pose, track->seen_ms, eta_s(city, ride, claim->driver)};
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

void ff_tracking_show_driver(ff_city *city, ff_live_ride *ride) {
    ff_message message = {.kind = FF_MESSAGE_DRIVER_LOCATION,
                          .to_rider = ride->ride.rider_id,
                          .location.tracking = ff_tracking_of(city, ride)};
    push(city, ride, &message);
}

void ff_tracking_show_rider(ff_city *city, ff_live_ride *ride) {
    ff_ride_status status = ride->ride.status;
    if (ride->rider_position.known && (status == FF_RIDE_MATCHED || status == FF_RIDE_ARRIVED)) {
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
        ride->rider_position =
            (ff_tracking){true, {command->location, FF_NO_HEADING}, city->now_ms, -1};
        ff_tracking_show_rider(city, ride);
    }
    reply->kind = FF_MESSAGE_DONE;
    return FF_OK;
}

/* Pairings that a person makes in place of the matcher: a dispatcher's assignment, and a street
 * hail. Both go through the same claim as an offer. */
#include "city/state.h"

/* An offer that they have not answered is no obstacle. */
static const char *obstacle_of(const ff_driver *driver) {
    return !ff_driver_is_known(driver) ? "is not known"
           : driver->stranger          ? "belongs to another city"
           : driver->suspended         ? "is suspended"
           : driver->offline           ? "is offline"
           : !driver->heard            ? "has sent no position lately"
           : driver->claim != NULL && driver->claim->offer.state != FF_OFFER_OPEN ? "has a ride"
                                                                                  : NULL;
}

static ff_status check_driver(const ff_city *city, const ff_driver *driver, const ff_id *id,
                              uint32_t needs, ff_error *error) {
    const char *obstacle = obstacle_of(driver);
    if (obstacle == NULL && !ff_driver_suits(city, driver, needs)) {
        obstacle = "lacks the seats or an attribute that the ride needs";
    }
    return obstacle == NULL
               ? FF_OK
               : FF_FAIL(error, FF_DRIVER_UNAVAILABLE, "the driver %s %s", id->text, obstacle);
}

/* The ride that loses its offer to the driver searches on only once they are held again. */
static void pair(ff_city *city, ff_live_ride *ride, ff_driver *driver, bool only_offers) {
    ff_live_ride *jilted = driver->claim != NULL ? driver->claim->ride : NULL;
    if (jilted != NULL) {
        ff_offer_close(city, driver->claim, FF_OFFER_WITHDRAWN);
    }
    ff_offer_assign(city, ride, driver, only_offers);
    if (jilted != NULL) {
        ff_search_go_on(city, jilted);
    }
}

static void make_ready(ff_city *city, ff_live_ride *ride) {
    if (ride->ride.status == FF_RIDE_SCHEDULED) {
        ff_ride_dispatch(city, ride);
    } else if (ride->ride.status != FF_RIDE_SEARCHING) {
        ff_ride_take_back(city, ride);
    } else if (ride->claim != NULL) {
        ff_offer_close(city, ride->claim, FF_OFFER_WITHDRAWN);
    }
}

ff_status ff_handle_assign(ff_city *city, const ff_command *command,
                           const ff_recollection *recalled, ff_message *reply, ff_error *error) {
    ff_live_ride *live;
    FF_TRY(ff_ride_find_own(city, command, recalled, &live, error));
    const ff_ride *ride = live != NULL ? &live->ride : &recalled->ride;
    const ff_id *driver_id = &command->assignment.driver_id;
    ff_driver *driver = ff_roster_find(&city->drivers, driver_id->text);
    if (live != NULL && live->claim != NULL && live->claim->driver == driver) {
        if (live->claim->offer.state == FF_OFFER_OPEN && !command->assignment.only_offers) {
            ff_offer_accept(city, live->claim);
        }
        return ff_reply_ride(city, live, reply);
    }
    if (live == NULL || ff_ride_has_ended(ride->status) || ride->status == FF_RIDE_IN_PROGRESS) {
        return FF_FAIL(error, FF_OUT_OF_ORDER, "the ride's status is %s, so it cannot be assigned",
                       ff_ride_status_names[ride->status]);
    }
    FF_TRY(check_driver(city, driver, driver_id, live->needs, error));
    if (ride->status == FF_RIDE_SCHEDULED) {
        FF_TRY(ff_rider_check_free(city, &ride->rider_id, error));
    }
    make_ready(city, live);
    pair(city, live, driver, command->assignment.only_offers);
    return ff_reply_ride(city, live, reply);
}

ff_status ff_handle_hail(ff_city *city, const ff_command *command, const ff_recollection *recalled,
                         ff_message *reply, ff_error *error) {
    ff_booking booking = command->booking;
    const ff_id *rider_id = &command->target, *driver_id = &command->subject.id;
    const ff_ride *earlier =
        ff_booking_find_repeat(city, rider_id, booking.idempotency_key, recalled);
    if (earlier != NULL) {
        return ff_reply_known_ride(city, earlier, reply);
    }
    ff_driver *driver = ff_roster_find(&city->drivers, driver_id->text);
    FF_TRY(check_driver(city, driver, driver_id, 0, error));
    FF_TRY(ff_rider_check_free(city, rider_id, error));
    booking.pickup = driver->track.pose.point;
    booking.destination = booking.open_ended ? booking.pickup : booking.destination;
    memcpy(booking.product, ff_driver_profile(city, driver).product, sizeof booking.product);
    ff_quote agreed;
    FF_TRY(ff_quote_agree(city, &booking, rider_id, &recalled->quote, &agreed, error));

    ff_ride hailed = ff_booking_draft(city, &booking, &agreed);
    hailed.status = FF_RIDE_SEARCHING;
    ff_live_ride *ride = ff_ride_add(city, &hailed);
    ride->loan.next_ms = FF_NEVER;
    ff_search_begin(city, ride);
    ff_ride_publish(city, ride, FF_NEWS_STATUS, &ride->ride.driver_id);
    pair(city, ride, driver, false);
    ff_ride_board(city, ride);
    return ff_reply_ride(city, ride, reply);
}

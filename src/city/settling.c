/* Settling up: how a ride is paid, and an operator's last word on its fare. */
#include "city/state.h"

enum { DRIVERS_SAY_MS = 3600 * 1000 }; /* After the ride. A statement must not change for ever. */

static ff_status check_payer(const ff_city *city, const ff_ride *ride, ff_role author,
                             ff_error *error) {
    int64_t grace_ms = author == FF_DRIVER ? DRIVERS_SAY_MS : 0;
    if (!ff_role_is_staff(author) &&
        (ride->payment == FF_ACCOUNT ||
         (ride->ended_ms != 0 && city->now_ms >= ride->ended_ms + grace_ms))) {
        return FF_FAIL(error, FF_FORBIDDEN, "payment: only the office may change that of %s",
                       ride->payment == FF_ACCOUNT ? "a ride on account" : "a past ride");
    }
    return FF_OK;
}

ff_status ff_handle_pay(ff_city *city, const ff_command *command, const ff_recollection *recalled,
                        ff_message *reply, ff_error *error) {
    ff_live_ride *live;
    FF_TRY(ff_ride_find_own(city, command, recalled, &live, error));
    const ff_ride *ride = live != NULL ? &live->ride : &recalled->ride;
    if (ride->payment != command->payment) {
        FF_TRY(check_payer(city, ride, command->author.role, error));
        FF_TRY(ff_ride_reopen(city, ride, &live, error));
        live->ride.payment = command->payment;
        ff_ride_publish(city, live, FF_NEWS_PAYMENT, &live->ride.driver_id);
    }
    return ff_reply_known_ride(city, ride, reply);
}

ff_status ff_handle_adjust(ff_city *city, const ff_command *command,
                           const ff_recollection *recalled, ff_message *reply, ff_error *error) {
    ff_live_ride *live;
    FF_TRY(ff_ride_find_own(city, command, recalled, &live, error));
    const ff_ride *ride = live != NULL ? &live->ride : &recalled->ride;
    if (ff_ride_is_open(ride) || ride->status == FF_RIDE_NO_DRIVERS_FOUND) {
        return FF_FAIL(error, FF_OUT_OF_ORDER,
                       "only a completed or cancelled ride whose fare is final can be adjusted");
    }
    if (ff_fare_total(&ride->fare) != command->adjustment.fare_cents ||
        strcmp(ride->adjustment_reason, command->adjustment.reason) != 0) {
        FF_TRY(ff_ride_reopen(city, ride, &live, error));
        ff_fare_adjust(&live->ride.fare, &live->ride.terms.tariff, command->adjustment.fare_cents);
        memcpy(live->ride.adjustment_reason, command->adjustment.reason,
               sizeof live->ride.adjustment_reason);
        ff_ride_publish(city, live, FF_NEWS_ADJUSTED, &live->ride.driver_id);
    }
    return ff_reply_known_ride(city, ride, reply);
}

#include "city/model.h"

#include "city/fleet.h"

const char *const ff_role_names[FF_ROLE_COUNT + 1] = {
    [FF_SYSTEM] = "system",     [FF_RIDER] = "rider",           [FF_DRIVER] = "driver",
    [FF_OPERATOR] = "operator", [FF_DISPATCHER] = "dispatcher",
};

const char *const ff_ride_status_names[FF_RIDE_STATUS_COUNT + 1] = {
    [FF_RIDE_INVALID] = "",
    [FF_RIDE_SEARCHING] = "searching",
    [FF_RIDE_MATCHED] = "matched",
    [FF_RIDE_ARRIVED] = "arrived",
    [FF_RIDE_IN_PROGRESS] = "in_progress",
    [FF_RIDE_COMPLETED] = "completed",
    [FF_RIDE_CANCELLED] = "cancelled",
    [FF_RIDE_NO_DRIVERS_FOUND] = "no_drivers_found",
    [FF_RIDE_SCHEDULED] = "scheduled",
};

const char *const ff_ride_reason_names[FF_RIDE_REASON_COUNT + 1] = {
    [FF_NO_REASON] = "",
    [FF_RIDER_CANCELLED] = "rider_cancelled",
    [FF_OPERATOR_CANCELLED] = "operator_cancelled",
    [FF_RIDER_NO_SHOW] = "no_show",
    [FF_DRIVER_CANCELLED] = "driver_cancelled",
    [FF_DRIVER_SILENT] = "driver_silent",
    [FF_DRIVER_DELAYED] = "driver_delayed",
    [FF_REASSIGNED] = "reassigned",
    [FF_PICKUP_MISSED] = "missed",
};

const char *const ff_offer_state_names[FF_OFFER_STATE_COUNT + 1] = {
    [FF_OFFER_OPEN] = "open",           [FF_OFFER_ACCEPTED] = "accepted",
    [FF_OFFER_REJECTED] = "rejected",   [FF_OFFER_EXPIRED] = "expired",
    [FF_OFFER_WITHDRAWN] = "withdrawn", [FF_OFFER_FINISHED] = "finished",
    [FF_OFFER_ABANDONED] = "abandoned", [FF_OFFER_LOST] = "lost",
    [FF_OFFER_RELEASED] = "released",   [FF_OFFER_REASSIGNED] = "reassigned",
};

const char *const ff_payment_names[FF_PAYMENT_COUNT + 1] = {
    [FF_PAYMENT_UNKNOWN] = "", [FF_CASH] = "cash", [FF_CARD] = "card", [FF_ACCOUNT] = "account"};

const char *const ff_source_names[FF_SOURCE_COUNT + 1] = {
    [FF_FROM_APP] = "app", [FF_FROM_GUEST] = "guest", [FF_FROM_HAIL] = "hail"};

const char *const ff_risk_names[FF_RISK_COUNT + 1] = {[FF_NO_RISK] = "",
                                                      [FF_RISK_RIDER_BUSY] = "rider_busy",
                                                      [FF_RISK_NO_CAR] = "no_car_near",
                                                      [FF_RISK_NO_DRIVER] = "no_driver",
                                                      [FF_RISK_LATE] = "late"};

const char *const ff_driver_state_names[FF_DRIVER_STATE_COUNT + 1] = {
    [FF_STATE_FREE] = "free",           [FF_STATE_OFFERED] = "offered",
    [FF_STATE_TO_PICKUP] = "to_pickup", [FF_STATE_WAITING] = "waiting",
    [FF_STATE_ON_TRIP] = "on_trip",     [FF_STATE_OFFLINE] = "offline",
    [FF_STATE_SILENT] = "silent",
};

bool ff_stops_equal(const ff_stops *a, const ff_stops *b) {
    int64_t same = 0;
    while (same < MIN(a->count, b->count) && ff_point_equal(a->points[same], b->points[same])) {
        same++;
    }
    return same == a->count && same == b->count;
}

int ff_name_find(const char *const *names, const char *name) {
    for (int i = 0; names[i] != NULL; i++) {
        if (strcmp(names[i], name) == 0) {
            return i;
        }
    }
    return -1;
}

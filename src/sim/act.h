/* What passes between simulated people and whatever connects them to a city, be that sockets or a
 * function call. Times are city milliseconds since the simulation began. */
#ifndef FF_SIM_ACT_H
#define FF_SIM_ACT_H

#include "city/model.h"

typedef enum {
    /* By a driver. */
    FF_ACT_PING,
    FF_ACT_ACCEPT,
    FF_ACT_REJECT,
    FF_ACT_ARRIVE,
    FF_ACT_PICK_UP,
    FF_ACT_COMPLETE,
    FF_ACT_DRIVER_CANCEL,
    FF_ACT_RATE_RIDER,
    FF_ACT_LOSE_NETWORK, /* Until it is regained, the driver only pings and hears nothing. */
    FF_ACT_REGAIN_NETWORK,
    FF_ACT_GO_ONLINE,
    FF_ACT_GO_OFFLINE,
    /* By a rider. */
    FF_ACT_BOOK, /* Asks for a quote first, and books if the rider takes it. */
    FF_ACT_RIDER_CANCEL,
    FF_ACT_RATE_DRIVER, /* Their last. */
    FF_ACT_COUNT
} ff_act_kind;

/* Nobody repeats an act: the connection sees each one through. It may lose a ping, but should keep
 * a metered one that it cannot send, and upload it later. */
typedef struct {
    ff_act_kind kind;
    uint32_t person;              /* Drivers and riders are each numbered from 0. */
    ff_id target;                 /* The offer or the ride. */
    ff_pose pose;                 /* Of a ping, */
    bool metered;                 /* whether a rider is in the car, */
    bool still;                   /* and whether it stands for all until the next. */
    int stars;                    /* Of a rating. */
    ff_point pickup, destination; /* Of a booking. */
} ff_act;

typedef enum { FF_UNBILLED, FF_BILL_PROVISIONAL, FF_BILL_FINAL } ff_bill_status;

/* What an ended ride costs. */
typedef struct {
    ff_bill_status status;
    int64_t fare_cents, distance_m;
    bool surged;
} ff_bill;

/* A ride as someone was told of it. */
typedef struct {
    ff_id id;
    uint32_t version;
    ff_ride_status status;
    ff_id driver_id;
    bool queued; /* Behind the trip that its driver is finishing. */
    ff_point pickup, destination;
    ff_bill bill;
    int64_t history; /* Where a store may go back: news of different ones need not agree. */
} ff_ride_news;

static inline bool ff_ride_has_driver(ff_ride_status status) {
    return status >= FF_RIDE_MATCHED && status <= FF_RIDE_IN_PROGRESS;
}

#endif

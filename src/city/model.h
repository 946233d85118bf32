/* People, rides and offers as plain values, which may be copied between threads and nodes. Times
 * are city time in Unix milliseconds, and zero until the thing has happened. */
#ifndef FF_CITY_MODEL_H
#define FF_CITY_MODEL_H

#include "base/id.h"
#include "pricing/meter.h"
#include "pricing/tariff.h"

enum {
    FF_NAME_MAX = 32, /* Of a city or a product. */
    FF_KEY_MAX = 128, /* Of an idempotency key. */
};

typedef enum { FF_SYSTEM, FF_RIDER, FF_DRIVER, FF_OPERATOR, FF_ROLE_COUNT } ff_role;

typedef struct {
    ff_role role;
    ff_id id;
} ff_person;

static inline bool ff_person_equal(const ff_person *a, const ff_person *b) {
    return a->role == b->role && ff_id_equal(&a->id, &b->id);
}

/* The ratings that a person has been given. */
typedef struct {
    int64_t count, stars;
} ff_reputation;

/* UTF-8, and empty where unknown. A rider has no car and no product. */
typedef struct {
    char name[128 + 1];
    char picture_url[256 + 1];
    char plate[32 + 1];
    char make[48 + 1];
    char model[48 + 1];
    char product[FF_NAME_MAX + 1];
    ff_reputation reputation; /* Changed by ratings alone. */
} ff_profile;

/* A price, locked for one rider, two points and a product. */
typedef struct {
    ff_id id, rider_id;
    char product[FF_NAME_MAX + 1];
    ff_point pickup, destination;
    ff_terms terms;
    int64_t made_ms, expires_ms;
} ff_quote;

typedef enum {
    FF_RIDE_INVALID,
    FF_RIDE_SEARCHING,
    FF_RIDE_MATCHED,
    FF_RIDE_ARRIVED,
    FF_RIDE_IN_PROGRESS,
    FF_RIDE_COMPLETED,
    FF_RIDE_CANCELLED,
    FF_RIDE_NO_DRIVERS_FOUND,
    FF_RIDE_STATUS_COUNT
} ff_ride_status;

/* Why a ride was cancelled, or is searching again. */
typedef enum {
    FF_NO_REASON,
    FF_RIDER_CANCELLED,
    FF_OPERATOR_CANCELLED,
    FF_RIDER_NO_SHOW,
    FF_DRIVER_CANCELLED,
    FF_DRIVER_SILENT,
    FF_DRIVER_DELAYED, /* The trip that it was queued behind overran. */
    FF_RIDE_REASON_COUNT
} ff_ride_reason;

typedef struct {
    ff_id id;
    uint32_t version; /* 1 when booked, and one more with each change. */
    ff_ride_status status;
    ff_ride_reason reason;
    ff_id rider_id;
    ff_id driver_id; /* Set from matching on; empty again if the ride goes back to searching. */
    bool queued;     /* Matched, behind the trip that its driver is finishing. */
    ff_profile rider, driver; /* As they were at booking and at matching. */
    char product[FF_NAME_MAX + 1];
    char idempotency_key[FF_KEY_MAX + 1];
    ff_point pickup, destination;
    int64_t requested_ms, matched_ms, arrived_ms, picked_up_ms, ended_ms;
    int64_t give_up_ms;  /* The deadline of the current search. */
    int64_t promoted_ms; /* When the trip that it was queued behind ended. */

    ff_id quote_id; /* Empty if it was quoted on the spot. */
    ff_terms terms;
    /* The rest is zero until the ride has ended. */
    ff_fare fare;        /* Stays zeroed if nothing is owed. */
    ff_usage usage;      /* A cancelled ride has only its waiting. */
    ff_method method;    /* Of a completed ride. */
    int64_t final_by_ms; /* While the fare is provisional: when it will be final at the latest. */
    int64_t stars_by_rider, stars_by_driver;
} ff_ride;

/* An offer is a claim on a driver and on a ride. It holds both while it is open or accepted. */
typedef enum {
    FF_OFFER_OPEN,
    FF_OFFER_ACCEPTED,
    /* From open. */
    FF_OFFER_REJECTED,
    FF_OFFER_EXPIRED,
    FF_OFFER_WITHDRAWN, /* The ride ended, or the driver went offline. */
    /* From accepted. */
    FF_OFFER_FINISHED,  /* The ride ended. */
    FF_OFFER_ABANDONED, /* The driver cancelled. */
    FF_OFFER_LOST,      /* The driver went silent. */
    FF_OFFER_RELEASED,  /* The trip that it was queued behind overran. */
    FF_OFFER_STATE_COUNT
} ff_offer_state;

typedef struct {
    ff_id id, ride_id, driver_id;
    ff_offer_state state;
    bool queued;     /* Behind the trip that the driver is finishing, until that ends. */
    uint32_t eta_ms; /* With the rest of that trip. */
    int64_t made_ms, expires_ms, closed_ms; /* Closed when it ceased to hold. */
} ff_offer;

/* What outlives a restart of a driver's state. */
typedef struct {
    ff_id id;
    bool offline;            /* By their own word. */
    double acceptance;       /* A moving share of their offers, 0 to 1. */
    int64_t clock_offset_ms; /* Added to their phone's stamps. */
} ff_standing;

static inline bool ff_ride_is_live(ff_ride_status status) {
    return status >= FF_RIDE_SEARCHING && status <= FF_RIDE_IN_PROGRESS;
}

/* Whether the ride or its fare may yet change by itself. */
static inline bool ff_ride_is_open(const ff_ride *ride) {
    return ff_ride_is_live(ride->status) || ride->final_by_ms != 0;
}

static inline const char *ff_fare_status_name(const ff_ride *ride) {
    return ff_ride_is_open(ride) ? "provisional" : "final";
}

/* Whether the person may see the ride. */
static inline bool ff_ride_admits(const ff_ride *ride, const ff_person *who) {
    return who->role == FF_OPERATOR ||
           ff_id_equal(&who->id, who->role == FF_RIDER ? &ride->rider_id : &ride->driver_id);
}

static inline bool ff_offer_holds(ff_offer_state state) {
    return state == FF_OFFER_OPEN || state == FF_OFFER_ACCEPTED;
}

/* The names that the API and the store use, each list ending in NULL. */
extern const char *const ff_role_names[FF_ROLE_COUNT + 1];
extern const char *const ff_ride_status_names[FF_RIDE_STATUS_COUNT + 1];
extern const char *const ff_ride_reason_names[FF_RIDE_REASON_COUNT + 1];
extern const char *const ff_offer_state_names[FF_OFFER_STATE_COUNT + 1];

/* Returns the name's place in such a list, or -1. */
int ff_name_find(const char *const *names, const char *name);

#endif

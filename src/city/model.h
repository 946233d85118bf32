/* People, rides and offers as plain values, which may be copied between threads and nodes. Times
 * are city time in Unix milliseconds, and zero until the thing has happened. */
#ifndef FF_CITY_MODEL_H
#define FF_CITY_MODEL_H

#include "base/id.h"
#include "pricing/meter.h"
#include "pricing/zones.h"

enum {
    FF_NAME_MAX = 32,  /* Of a city or a product. */
    FF_KEY_MAX = 128,  /* Of an idempotency key. */
    FF_NOTE_MAX = 160, /* Of an operator's reason. */
    FF_ATTRIBUTES_TEXT_MAX = 128,
    FF_SEATS_MAX = 100,
    FF_STOPS_MAX = 4,
    FF_PIN_DIGITS = 4,
    FF_PIN_GUESSES = 5,
};

/* A dispatcher is only ever an author, or the holder of a pass. Once a gateway has let them
 * through, they act as an operator. */
typedef enum { FF_SYSTEM, FF_RIDER, FF_DRIVER, FF_OPERATOR, FF_DISPATCHER, FF_ROLE_COUNT } ff_role;

static inline bool ff_role_is_staff(ff_role role) {
    return role == FF_OPERATOR || role == FF_DISPATCHER;
}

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

/* What a car has, or what a ride needs of one. */
typedef struct {
    int64_t seats;                               /* Zero for its product's, or for any. */
    char attributes[FF_ATTRIBUTES_TEXT_MAX + 1]; /* With commas between. */
} ff_features;

/* UTF-8, and empty where unknown. A rider has no car and no product. */
typedef struct {
    char name[128 + 1];
    char picture_url[256 + 1];
    char plate[32 + 1];
    char make[48 + 1];
    char model[48 + 1];
    char product[FF_NAME_MAX + 1];
    ff_reputation reputation; /* Changed by ratings alone. */
    char phone[32 + 1];
    ff_features features;
} ff_profile;

typedef struct {
    ff_point points[FF_STOPS_MAX];
    int64_t count;
} ff_stops;

/* What a booking may ask for, beyond two points and a product. */
typedef struct {
    int64_t pickup_at_ms; /* Zero for now. */
    ff_stops stops;
    ff_features needs;
} ff_wishes;

typedef enum { FF_PAYMENT_UNKNOWN, FF_CASH, FF_CARD, FF_ACCOUNT, FF_PAYMENT_COUNT } ff_payment;

/* A guest, like someone who hails a car, has no app and is a rider of their own. */
typedef enum { FF_FROM_APP, FF_FROM_GUEST, FF_FROM_HAIL, FF_SOURCE_COUNT } ff_source;

/* A price, locked for one rider, two points and a product. */
typedef struct {
    ff_id id, rider_id;
    char product[FF_NAME_MAX + 1];
    ff_point pickup, destination;
    ff_terms terms;
    int64_t made_ms, expires_ms;
    ff_wishes wishes;
    char pickup_zone[FF_ZONE_NAME_MAX + 1]; /* Whose set point the pickup is, if any's. */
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
    FF_RIDE_SCHEDULED, /* Comes before all these, and is not live. */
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
    FF_REASSIGNED,
    FF_PICKUP_MISSED, /* It was scheduled, and its search could not begin in time. */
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

    ff_wishes wishes;
    /* Of a scheduled ride. Its requested_ms moves on to when its search begins, so that history has
     * it on the day that it ran. */
    int64_t booked_ms;
    int64_t stops_made;
    bool rerouted;
    char pickup_zone[FF_ZONE_NAME_MAX + 1];
    ff_source source;
    bool open_ended; /* A hail that named no destination. It has its pickup for one, until it ends.
                      */
    char pin[FF_PIN_DIGITS + 1]; /* Empty for none. */
    int64_t pin_failures;        /* Of its present driver. */
    ff_payment payment;

    ff_id quote_id; /* Empty if it was quoted on the spot. */
    ff_terms terms;
    /* The rest is zero until the ride has ended. */
    ff_fare fare;        /* Stays zeroed if nothing is owed. */
    ff_usage usage;      /* A cancelled ride has only its waiting. */
    ff_method method;    /* Of a completed ride. */
    int64_t final_by_ms; /* While the fare is provisional: when it will be final at the latest. */
    int64_t stars_by_rider, stars_by_driver;
    char adjustment_reason[FF_NOTE_MAX + 1];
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
    FF_OFFER_FINISHED,   /* The ride ended. */
    FF_OFFER_ABANDONED,  /* The driver cancelled. */
    FF_OFFER_LOST,       /* The driver went silent. */
    FF_OFFER_RELEASED,   /* The trip that it was queued behind overran. */
    FF_OFFER_REASSIGNED, /* An operator took the ride from the driver. */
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
    bool offline;                     /* By their own word. */
    double acceptance;                /* A moving share of their offers, 0 to 1. */
    int64_t clock_offset_ms;          /* Added to their phone's stamps. */
    bool suspended;                   /* And so offline. */
    char queue[FF_ZONE_NAME_MAX + 1]; /* The zone in which they hold a place, if any. */
    int64_t queued_ms;
} ff_standing;

enum { FF_PASS_HASH_LENGTH = 64 };

/* A person's access, if Flagfall has invited them or revoked it. Its times are the system's. */
typedef struct {
    ff_person person;
    char invitation[FF_PASS_HASH_LENGTH + 1]; /* The hash of the code that is open, if one is. */
    char redemption[FF_PASS_HASH_LENGTH + 1]; /* Of the call that used it, which may be repeated. */
    int64_t invited_ms, expires_ms, joined_ms;
    int64_t revoked_ms; /* Tokens that were issued until then are void. */
} ff_pass;

static inline bool ff_ride_is_live(ff_ride_status status) {
    return status >= FF_RIDE_SEARCHING && status <= FF_RIDE_IN_PROGRESS;
}

static inline bool ff_ride_has_ended(ff_ride_status status) {
    return status >= FF_RIDE_COMPLETED && status <= FF_RIDE_NO_DRIVERS_FOUND;
}

/* Whether the ride or its fare may yet change by itself. */
static inline bool ff_ride_is_open(const ff_ride *ride) {
    return ff_ride_is_live(ride->status) || ride->status == FF_RIDE_SCHEDULED ||
           ride->final_by_ms != 0;
}

static inline const char *ff_fare_status_name(const ff_ride *ride) {
    return ff_ride_is_open(ride) ? "provisional" : "final";
}

/* From when its driver waits at the rider's cost. Zero until they have arrived. */
static inline int64_t ff_ride_waiting_from_ms(const ff_ride *ride) {
    return ride->arrived_ms != 0 ? MAX(ride->arrived_ms, ride->wishes.pickup_at_ms) : 0;
}

static inline bool ff_ride_wants_pin(const ff_ride *ride) {
    return (ride->pin[0] != '\0' || ride->pin_failures > 0) && ride->picked_up_ms == 0 &&
           !ff_ride_has_ended(ride->status);
}

bool ff_stops_equal(const ff_stops *a, const ff_stops *b);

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
extern const char *const ff_payment_names[FF_PAYMENT_COUNT + 1];
extern const char *const ff_source_names[FF_SOURCE_COUNT + 1];

/* Returns the name's place in such a list, or -1. */
int ff_name_find(const char *const *names, const char *name);

#endif

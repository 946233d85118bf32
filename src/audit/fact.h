/* What the audit needs to know of an event, read from its type and its JSON. Any thread. */
#ifndef FF_AUDIT_FACT_H
#define FF_AUDIT_FACT_H

#include "wire/event.h"

#include <yyjson.h>

/* Hashes of what must not change. */
typedef struct {
    guint quote;         /* The price that the rider was shown. */
    guint terms;         /* All that they agreed to. Zero if the event does not spell it out. */
    guint tariff, rates; /* The parts of those two that not even a change of way may touch. */
    guint trip, fare;    /* Zero while the ride is live. */
} ff_ride_digests;

typedef struct {
    ff_id id, rider_id, driver_id;
    int64_t version;
    int64_t replaces; /* The version that a restored ride follows, if any. */
    ff_ride_status status;
    bool queued;
    int64_t give_up_ms;   /* While searching. */
    int64_t pickup_at_ms; /* While scheduled. */
    ff_news news;
    ff_ride_digests digests;
    int64_t fare_cents, lines_cents; /* The total as stated, and as the receipt adds up. */
    int64_t final_by_ms;             /* While the fare is provisional. */
    uint8_t stars_by_rider, stars_by_driver;
} ff_ride_fact;

typedef struct {
    ff_id id, ride_id, driver_id;
    ff_offer_state state; /* A promotion has none. */
    /* Only the event that opens it has these. */
    int64_t expires_ms;
    bool queued;
    bool restored; /* It opens already accepted. */
    bool by_hand;  /* Its author is no matcher, and may choose a driver who refused. */
    bool adrift;   /* Has been reported as queued behind nothing. */
} ff_offer_fact;

typedef struct {
    enum {
        FF_FACT_UNREADABLE,
        FF_FACT_EPOCH,
        FF_FACT_RIDE,
        FF_FACT_OFFER,
        FF_FACT_PROMOTION,
        FF_FACT_PERSON
    } kind;
    union {
        ff_ride_fact ride;
        ff_offer_fact offer;
    };
} ff_fact;

ff_fact ff_fact_read(const ff_event *event);

/* Returns false unless the object has an id under the key. */
bool ff_fact_read_id(yyjson_val *object, const char *key, ff_id *out);

#endif

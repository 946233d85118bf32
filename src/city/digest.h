/* What a driver's phone holds of its trip, signed by a gateway: enough to rebuild the ride in a
 * store that never heard of it. A plain value. */
#ifndef FF_CITY_DIGEST_H
#define FF_CITY_DIGEST_H

#include "city/model.h"

/* The fields of an ff_ride of the same names. */
typedef struct {
    ff_id id;
    uint32_t version;
    ff_ride_status status; /* Matched, arrived or in progress. */
    ff_id rider_id, driver_id, quote_id;
    char product[FF_NAME_MAX + 1];
    char idempotency_key[FF_KEY_MAX + 1];
    ff_point pickup, destination;
    int64_t requested_ms, matched_ms, promoted_ms, arrived_ms, picked_up_ms;
    ff_terms terms;
    ff_wishes wishes;
    int64_t booked_ms, stops_made;
    ff_source source;
    ff_payment payment;
    bool open_ended;
} ff_digest;

/* Returns false unless the ride is its driver's current trip. */
bool ff_digest_of(const ff_ride *ride, ff_digest *out);

ff_ride ff_digest_ride(const ff_digest *digest); /* Its other fields are zero. */

/* Since when the trip has held its rider, or its driver. */
static inline int64_t ff_digest_held_since_ms(const ff_digest *digest, ff_role role) {
    return role == FF_RIDER ? digest->requested_ms : digest->matched_ms;
}

#endif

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
    int64_t requested_ms, matched_ms, arrived_ms, picked_up_ms;
    ff_terms terms;
    int64_t epoch; /* In which the driver was told of it. */
} ff_digest;

#endif

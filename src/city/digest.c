#include "city/digest.h"

#define COPY_FIELDS(to, from)                                                                      \
    do {                                                                                           \
        (to)->id = (from)->id;                                                                     \
        (to)->version = (from)->version;                                                           \
        (to)->status = (from)->status;                                                             \
        (to)->rider_id = (from)->rider_id;                                                         \
        (to)->driver_id = (from)->driver_id;                                                       \
        (to)->quote_id = (from)->quote_id;                                                         \
        memcpy((to)->product, (from)->product, sizeof(to)->product);                               \
        memcpy((to)->idempotency_key, (from)->idempotency_key, sizeof(to)->idempotency_key);       \
        (to)->pickup = (from)->pickup;                                                             \
        (to)->destination = (from)->destination;                                                   \
        (to)->requested_ms = (from)->requested_ms;                                                 \
        (to)->matched_ms = (from)->matched_ms;                                                     \
        (to)->promoted_ms = (from)->promoted_ms;                                                   \
        (to)->arrived_ms = (from)->arrived_ms;                                                     \
        (to)->picked_up_ms = (from)->picked_up_ms;                                                 \
        (to)->wishes = (from)->wishes;                                                             \
        (to)->booked_ms = (from)->booked_ms;                                                       \
        (to)->stops_made = (from)->stops_made;                                                     \
        (to)->source = (from)->source;                                                             \
        (to)->payment = (from)->payment;                                                           \
        (to)->open_ended = (from)->open_ended;                                                     \
        (to)->terms = (from)->terms;                                                               \
    } while (0)

bool ff_digest_of(const ff_ride *ride, ff_digest *out) {
    if (ride->status < FF_RIDE_MATCHED || ride->status > FF_RIDE_IN_PROGRESS || ride->queued) {
        return false;
    }
    *out = (ff_digest){0};
    COPY_FIELDS(out, ride);
    return true;
}

ff_ride ff_digest_ride(const ff_digest *digest) {
    ff_ride ride = {0};
    COPY_FIELDS(&ride, digest);
    return ride;
}

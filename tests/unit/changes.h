/* Changes as a city makes them, for tests of what stores, logs and audits them. */
#ifndef FF_CHANGES_H
#define FF_CHANGES_H

#include "city/change.h"

#include <glib.h>

#define START_MS INT64_C(1700000000000)
enum { OFFER_TIMEOUT_MS = 15000, GIVE_UP_MS = 300000 };

static const ff_terms usual_terms = {
    .tariff = {.currency = "EUR", .decimals = 2, .base = 300, .per_km = 50, .per_min = 20},
    .surge = FF_NO_SURGE,
    .distance_m = 10000,
    .duration_s = 900,
    .fare_cents = 1100,
};

/* The driver may be empty. */
static inline ff_change ride_change(const char *id, uint32_t version, ff_ride_status status,
                                    const char *rider, const char *driver) {
    return (ff_change){
        .kind = FF_CHANGE_RIDE,
        .at_ms = START_MS,
        .author = {FF_RIDER, ff_id_of(rider)},
        .ride = {.id = ff_id_of(id),
                 .version = version,
                 .status = status,
                 .rider_id = ff_id_of(rider),
                 .driver_id = ff_id_of(driver),
                 .product = "standard",
                 .pickup = {41.1486, -8.5855},
                 .destination = {41.2421, -8.6786},
                 .requested_ms = START_MS,
                 .give_up_ms = START_MS + GIVE_UP_MS,
                 .terms = usual_terms},
    };
}

static inline ff_change booking(const char *id, const char *rider) {
    return ride_change(id, 1, FF_RIDE_SEARCHING, rider, "");
}

static inline ff_change offer_change(const char *id, ff_offer_state state, const char *ride,
                                     const char *driver) {
    return (ff_change){
        .kind = FF_CHANGE_OFFER,
        .at_ms = START_MS,
        .offer = {.id = ff_id_of(id),
                  .ride_id = ff_id_of(ride),
                  .driver_id = ff_id_of(driver),
                  .state = state,
                  .eta_ms = 90000,
                  .made_ms = START_MS,
                  .expires_ms = START_MS + OFFER_TIMEOUT_MS},
    };
}

/* The same ride or offer, behind a trip. */
static inline ff_change queued(ff_change change) {
    *(change.kind == FF_CHANGE_RIDE ? &change.ride.queued : &change.offer.queued) = true;
    return change;
}

static inline ff_change promoted(ff_change change) {
    change.news = FF_NEWS_PROMOTED;
    return change;
}

/* The same ride or offer, rebuilt from a digest. A ride follows that version, if it is not zero. */
static inline ff_change restored(uint32_t replaces, ff_change change) {
    change.news = FF_NEWS_RESTORED;
    change.replaces = replaces;
    return change;
}

/* The same change, this long after the start. */
static inline ff_change after(int64_t ms, ff_change change) {
    change.at_ms = START_MS + ms;
    return change;
}

/* Expands to an array and its length. */
#define CHANGES(...) (ff_change[]){__VA_ARGS__}, G_N_ELEMENTS(((ff_change[]){__VA_ARGS__}))

#endif

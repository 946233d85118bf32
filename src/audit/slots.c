#include "audit/slots.h"

typedef struct {
    ff_id current, queued; /* Offers. */
    int64_t trip_until_ms;
} driver_model;

void ff_slots_init(ff_slots *slots, ff_findings *findings) {
    *slots = (ff_slots){findings, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void ff_slots_clear(ff_slots *slots) {
    g_hash_table_destroy(slots->drivers);
}

static driver_model *find_driver(ff_slots *slots, const ff_id *id) {
    driver_model *driver = g_hash_table_lookup(slots->drivers, id->text);
    if (driver == NULL) {
        driver = g_new0(driver_model, 1);
        g_hash_table_insert(slots->drivers, g_strdup(id->text), driver);
    }
    return driver;
}

static ff_id *slot_of(driver_model *driver, const ff_offer_fact *claim) {
    return claim->queued ? &driver->queued : &driver->current;
}

void ff_slots_take(ff_slots *slots, const ff_offer_fact *claim) {
    driver_model *driver = find_driver(slots, &claim->driver_id);
    /* Nothing may come before an offer that is queued already. */
    const ff_id *other = ff_id_is_set(&driver->queued) ? &driver->queued : slot_of(driver, claim);
    if (ff_id_is_set(other)) {
        ff_violate(slots->findings, FF_DRIVER_HELD_TWICE,
                   "driver %s is held by the offers %s and %s", claim->driver_id.text, other->text,
                   claim->id.text);
    } else {
        *slot_of(driver, claim) = claim->id;
    }
}

void ff_slots_free(ff_slots *slots, const ff_offer_fact *claim) {
    ff_id *slot = slot_of(find_driver(slots, &claim->driver_id), claim);
    if (ff_id_equal(slot, &claim->id)) {
        *slot = (ff_id){0};
    }
}

void ff_slots_promote(ff_slots *slots, ff_offer_fact *claim) {
    if (!claim->queued) {
        ff_violate(slots->findings, FF_ILLEGAL_TRANSITION,
                   "offer %s was promoted, and was not queued", claim->id.text);
        return;
    }
    ff_slots_free(slots, claim);
    claim->queued = false;
    ff_slots_take(slots, claim);
}

void ff_slots_note_trip(ff_slots *slots, const ff_id *driver_id, int64_t until_ms) {
    find_driver(slots, driver_id)->trip_until_ms = until_ms;
}

void ff_slots_check_queued(ff_slots *slots, ff_offer_fact *claim, int64_t at_ms) {
    if (claim->queued && !claim->adrift &&
        find_driver(slots, &claim->driver_id)->trip_until_ms < at_ms) {
        claim->adrift = true;
        ff_violate(slots->findings, FF_QUEUED_WITHOUT_TRIP,
                   "offer %s is queued, and driver %s has no trip in progress", claim->id.text,
                   claim->driver_id.text);
    }
}

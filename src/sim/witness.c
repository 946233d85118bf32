#include "sim/witness.h"

#include <glib.h>

/* Far more than are ever live at once, and a bound on the memory of an endless run. */
enum { RIDES_REMEMBERED = 100000 };

typedef struct {
    uint32_t version;
    ff_ride_status status;
    ff_id driver_id;
    ff_bill bill;
    int64_t history;
} sighting;

struct ff_witness {
    GHashTable *sightings; /* Ride id -> an array with one for each version. */
    GQueue ride_ids;       /* The table's keys, oldest first. */
};

ff_witness *ff_witness_create(void) {
    ff_witness *witness = g_new0(ff_witness, 1);
    witness->sightings =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    return witness;
}

void ff_witness_destroy(ff_witness *witness) {
    if (witness == NULL) {
        return;
    }
    g_queue_clear(&witness->ride_ids);
    g_hash_table_unref(witness->sightings);
    g_free(witness);
}

static GArray *sightings_of(ff_witness *witness, const ff_id *ride_id) {
    GArray *sightings = g_hash_table_lookup(witness->sightings, ride_id->text);
    if (sightings == NULL) {
        if (witness->ride_ids.length == RIDES_REMEMBERED) {
            g_hash_table_remove(witness->sightings, g_queue_pop_head(&witness->ride_ids));
        }
        char *key = g_strdup(ride_id->text);
        sightings = g_array_new(false, false, sizeof(sighting));
        g_hash_table_insert(witness->sightings, key, sightings);
        g_queue_push_tail(&witness->ride_ids, key);
    }
    return sightings;
}

static const char *compare(const sighting *earlier, const sighting *later) {
    uint32_t steps = later->version - earlier->version;
    bool under_way = earlier->status == FF_RIDE_IN_PROGRESS;
    /* A ride changes hands only by way of searching, which takes a version of its own. */
    if ((steps <= 1 || under_way) && ff_id_is_set(&earlier->driver_id) &&
        ff_id_is_set(&later->driver_id) && !ff_id_equal(&earlier->driver_id, &later->driver_id)) {
        return "a ride had two drivers";
    }
    if (earlier->status == later->status) {
        bool kept = later->bill.status == FF_BILL_FINAL &&
                    later->bill.fare_cents == earlier->bill.fare_cents;
        return earlier->bill.status == FF_BILL_FINAL && !kept ? "a final fare changed" : NULL;
    }
    if (steps == 0) {
        return "one version of a ride had two statuses";
    }
    if (!ff_ride_is_live(earlier->status)) {
        return "a ride changed after it had ended";
    }
    return under_way && ff_ride_is_live(later->status) ? "a trip went back to before its pickup"
                                                       : NULL;
}

const char *ff_witness_see_ride(ff_witness *witness, const ff_ride_news *ride) {
    GArray *sightings = sightings_of(witness, &ride->id);
    sighting seen = {ride->version, ride->status, ride->driver_id, ride->bill, ride->history};
    const char *broken = NULL;
    bool known = false;
    for (size_t i = 0; i < sightings->len && broken == NULL; i++) {
        const sighting *other = &g_array_index(sightings, sighting, i);
        if (other->history != seen.history) {
            continue;
        }
        known |= other->version == seen.version;
        broken = other->version <= seen.version ? compare(other, &seen) : compare(&seen, other);
    }
    if (!known && broken == NULL) {
        g_array_append_val(sightings, seen);
    }
    return broken;
}

uint32_t ff_witness_version(const ff_witness *witness, const ff_id *ride_id) {
    const GArray *sightings = g_hash_table_lookup(witness->sightings, ride_id->text);
    uint32_t version = 0;
    for (size_t i = 0; sightings != NULL && i < sightings->len; i++) {
        version = MAX(version, g_array_index(sightings, sighting, i).version);
    }
    return version;
}

static bool holds_another(const ff_id *held, const ff_id *id) {
    return ff_id_is_set(held) && !ff_id_equal(held, id);
}

const char *ff_holdings_see_offer(ff_holdings *holdings, const ff_id *offer_id, bool queued) {
    bool second = holds_another(&holdings->offer_id, offer_id);
    holdings->offer_id = *offer_id;
    if (second) {
        return "a driver held two offers";
    }
    if (ff_id_is_set(&holdings->next_id)) {
        return "a driver was made an offer with a ride already queued";
    }
    return ff_id_is_set(&holdings->ride_id) && !queued ? "a driver was made an offer during a ride"
                                                       : NULL;
}

void ff_holdings_see_offer_closed(ff_holdings *holdings, const ff_id *offer_id) {
    if (ff_id_equal(&holdings->offer_id, offer_id)) {
        holdings->offer_id = (ff_id){0};
    }
}

const char *ff_holdings_see_ride(ff_holdings *holdings, const ff_ride_news *ride) {
    if (ff_ride_has_driver(ride->status) && ride->queued) {
        bool second = holds_another(&holdings->next_id, &ride->id);
        holdings->next_id = ride->id;
        return second ? "a driver held two queued rides" : NULL;
    }
    if (ff_id_equal(&holdings->next_id, &ride->id)) {
        holdings->next_id = (ff_id){0};
    }
    bool second = holds_another(&holdings->ride_id, &ride->id);
    if (ff_ride_has_driver(ride->status)) {
        holdings->ride_id = ride->id;
        return second ? "a driver held two rides" : NULL;
    }
    if (!second) {
        holdings->ride_id = (ff_id){0};
    }
    return NULL;
}

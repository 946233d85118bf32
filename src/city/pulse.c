/* Takes the city's pulse: counts what it stores, and keeps a short history of its figures. */
#include "city/state.h"

enum { INTERVAL_MS = 1000 * FF_FIGURES_INTERVAL_S };

/* With more free cars than this for each booking of the window, a car waits most of an hour. */
enum { QUIET_CARS_PER_BOOKING = 10 };

void ff_pulse_init(ff_city *city) {
    ff_window_init(&city->pulse.window);
    city->pulse.history = g_array_new(false, false, sizeof(ff_figures));
    city->counts.match_latency.scale = city->counts.ingestion_lag.scale = FF_SCALE_SECONDS;
}

void ff_pulse_clear(ff_city *city) {
    ff_window_clear(&city->pulse.window);
    g_array_unref(city->pulse.history);
}

/* Counting. A ride is still in memory when its changes are counted. */

static const ff_live_ride *ride_named(const ff_city *city, const ff_id *id) {
    const ff_live_ride *ride = g_hash_table_lookup(city->rides_by_id, id->text);
    FF_CHECK(ride != NULL);
    return ride;
}

static void time_search(ff_city *city, const ff_ride *ride, int64_t until_ms) {
    /* A hail had no search, and that of a scheduled ride may begin long before a car is near. */
    if (ride->source != FF_FROM_HAIL && ride->wishes.pickup_at_ms == 0) {
        ff_histogram_add(&city->counts.match_latency,
                         FF_NS_PER_MS * (until_ms - ride->requested_ms));
    }
}

static void count_offer(ff_city *city, const ff_offer *offer) {
    city->counts.offers[offer->state]++;
    city->counts.queued_offers += offer->queued && offer->state == FF_OFFER_OPEN;
    if (offer->state == FF_OFFER_OPEN) {
        const ff_live_ride *ride = ride_named(city, &offer->ride_id);
        const ff_claim *first = g_ptr_array_index(ride->claims, 0);
        if (ff_id_equal(&first->offer.id, &offer->id)) {
            time_search(city, &ride->ride, offer->made_ms);
        }
    } else if (offer->state == FF_OFFER_ACCEPTED) {
        ff_window_note(&city->pulse.window, FF_SEEN_ACCEPTANCE);
    } else if (offer->state == FF_OFFER_REJECTED || offer->state == FF_OFFER_EXPIRED) {
        ff_window_note(&city->pulse.window, FF_SEEN_REFUSAL);
    }
}

static void count_ride(ff_city *city, const ff_ride *ride) {
    ff_window *window = &city->pulse.window;
    if (ride->status == FF_RIDE_SCHEDULED ||
        (ride->status == FF_RIDE_SEARCHING && ride->reason != FF_NO_REASON)) {
        return;
    }
    city->counts.rides[ride->status]++;
    if (ride->status == FF_RIDE_SEARCHING) {
        ff_window_note(window, FF_SEEN_BOOKING);
    } else if (ride->status == FF_RIDE_MATCHED) {
        ff_window_note(window, FF_SEEN_MATCH);
    } else if (ride->status == FF_RIDE_IN_PROGRESS) {
        int64_t wanted_ms = MAX(ride->requested_ms, ride->wishes.pickup_at_ms);
        if (ride->source != FF_FROM_HAIL) {
            ff_window_note_wait(window, MAX(ride->picked_up_ms - wanted_ms, 0));
        }
    } else if (ride->status == FF_RIDE_COMPLETED) {
        ff_window_note(window, FF_SEEN_COMPLETION);
    } else if (ride->matched_ms == 0 && ride->requested_ms != ride->booked_ms) {
        ff_window_note(window, FF_SEEN_VAIN_SEARCH);
        /* Or a matcher that offers nothing would look as quick as ever. */
        if (ride_named(city, &ride->id)->claims->len == 0) {
            time_search(city, ride, ride->ended_ms);
        }
    }
}

void ff_pulse_count_stored(ff_city *city, const GArray *changes) {
    for (guint i = 0; i < changes->len; i++) {
        const ff_change *change = &g_array_index(changes, ff_change, i);
        city->counts.restored += change->news == FF_NEWS_RESTORED && change->kind == FF_CHANGE_RIDE;
        if (change->news != FF_NEWS_STATUS) {
            continue;
        }
        if (change->kind == FF_CHANGE_OFFER) {
            count_offer(city, &change->offer);
        } else if (change->kind == FF_CHANGE_RIDE) {
            count_ride(city, &change->ride);
        }
    }
}

/* Who are in the roster, and yet no drivers of this city. They are among the silent. */
static uint32_t count_outsiders(const ff_city *city, uint64_t silent) {
    uint32_t count = 0;
    for (uint32_t number = 0; city->realm != NULL && silent > 0; number++) {
        const ff_driver *driver = ff_roster_at(&city->drivers, number);
        if (driver->state == FF_STATE_SILENT) {
            silent--;
            count += driver->stranger || !ff_driver_is_known(driver);
        }
    }
    return count;
}

void ff_city_count(const ff_city *city, ff_city_counts *out) {
    *out = city->counts;
    out->claims = out->offers[FF_OFFER_OPEN] + out->claim_conflicts;
    out->drivers[FF_STATE_SILENT] = city->drivers.count;
    for (int state = 0; state < FF_STATE_SILENT; state++) {
        out->drivers[state] = city->census.drivers[state];
        out->drivers[FF_STATE_SILENT] -= out->drivers[state];
    }
    out->drivers[FF_STATE_SILENT] -= count_outsiders(city, out->drivers[FF_STATE_SILENT]);
    out->searching = city->matching.searching.length;
    out->is_quiet = city->pulse.is_quiet;
    out->strangers = ff_city_count_strangers(city);
    ff_gate_count(&city->gate, out);
    out->traffic = city->census.traffic;
}

/* Figures. */

typedef struct {
    ff_figures *figures;
    uint64_t last_cell; /* A cell's products come in a row. */
} surge_summary;

static void sum_up_surge(void *context, const ff_surge_cell *cell) {
    surge_summary *summary = context;
    if (cell->multiplier > FF_NO_SURGE) {
        summary->figures->surge_max = MAX(summary->figures->surge_max, cell->multiplier);
        summary->figures->surged_cells += cell->cell != summary->last_cell;
        summary->last_cell = cell->cell;
    }
}

static ff_figures figures_at(const ff_city *city, int64_t at_ms) {
    ff_figures figures = {
        .at_ms = at_ms, .searching = city->matching.searching.length, .surge_max = FF_NO_SURGE};
    memcpy(figures.drivers, city->census.drivers, sizeof figures.drivers);
    ff_window_read(&city->pulse.window, &figures);
    ff_surge_visit(city->surge.cells, sum_up_surge, &(surge_summary){.figures = &figures});
    return figures;
}

/* It needs no timer: the city cannot have changed since it was last called, so the points that have
 * fallen due meanwhile can still be taken now. */
void ff_pulse_catch_up(ff_city *city) {
    int64_t *due_ms = &city->pulse.due_ms, latest_ms = city->now_ms / INTERVAL_MS * INTERVAL_MS;
    int64_t of_any_effect_ms = latest_ms - (FF_FIGURES_HISTORY + FF_WINDOW_STEPS) * INTERVAL_MS;
    *due_ms = *due_ms == 0 ? latest_ms + INTERVAL_MS : MAX(*due_ms, of_any_effect_ms);
    GArray *history = city->pulse.history;
    for (; *due_ms <= city->now_ms; *due_ms += INTERVAL_MS) {
        if (history->len == FF_FIGURES_HISTORY) {
            g_array_remove_index(history, 0);
        }
        ff_figures figures = figures_at(city, *due_ms);
        g_array_append_val(history, figures);
        city->pulse.is_quiet =
            figures.drivers[FF_STATE_FREE] > (uint64_t)QUIET_CARS_PER_BOOKING * figures.booked;
        ff_window_slide(&city->pulse.window);
        ff_census_end_interval(&city->census);
    }
}

ff_status ff_handle_get_figures(ff_city *city, G_GNUC_UNUSED const ff_command *command,
                                G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                                G_GNUC_UNUSED ff_error *error) {
    reply->kind = FF_MESSAGE_FIGURES;
    reply->figures.now = figures_at(city, city->now_ms);
    reply->figures.history = (const ff_figures *)city->pulse.history->data;
    reply->figures.history_count = city->pulse.history->len;
    return FF_OK;
}

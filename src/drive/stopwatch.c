#include "drive/stopwatch.h"

#include "base/quantile.h"

/* Offers of other people's rides are never ended, and must not pile up. */
enum { OFFERS_REMEMBERED = 100000 };

void ff_gap_start(ff_gap *gap, int64_t now_us) {
    gap->last_us = now_us;
}

void ff_gap_note(ff_gap *gap, int64_t now_us) {
    if (gap->last_us != 0) {
        gap->longest_us = MAX(gap->longest_us, now_us - gap->last_us);
        gap->last_us = now_us;
    }
}

void ff_gap_stop(ff_gap *gap) {
    gap->last_us = 0;
}

void ff_match_watch_init(ff_match_watch *watch) {
    watch->offered_us = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    watch->latencies_ms = g_array_new(false, false, sizeof(double));
}

void ff_match_watch_clear(ff_match_watch *watch) {
    g_hash_table_unref(watch->offered_us);
    g_array_unref(watch->latencies_ms);
}

void ff_match_watch_offer(ff_match_watch *watch, const ff_id *ride_id, int64_t now_us) {
    if (g_hash_table_size(watch->offered_us) == OFFERS_REMEMBERED) {
        g_hash_table_remove_all(watch->offered_us);
    }
    if (!g_hash_table_contains(watch->offered_us, ride_id->text)) {
        g_hash_table_insert(watch->offered_us, g_strdup(ride_id->text),
                            g_memdup2(&now_us, sizeof now_us));
    }
}

void ff_match_watch_end(ff_match_watch *watch, const ff_id *ride_id, int64_t booked_us,
                        int64_t matched_us) {
    const int64_t *offered_us = g_hash_table_lookup(watch->offered_us, ride_id->text);
    int64_t found_us = offered_us != NULL ? *offered_us : matched_us;
    if (found_us != 0) {
        double latency_ms = (double)(found_us - booked_us) / 1000;
        g_array_append_val(watch->latencies_ms, latency_ms);
    }
    g_hash_table_remove(watch->offered_us, ride_id->text);
}

double ff_match_watch_quantile_ms(ff_match_watch *watch, double share) {
    return watch->latencies_ms->len > 0 ? ff_quantile(watch->latencies_ms, share) : 0;
}

/* What a run measures in real time: how long matches take, and how long service stops. One thread
 * only. Times are g_get_monotonic_time()'s. */
#ifndef FF_DRIVE_STOPWATCH_H
#define FF_DRIVE_STOPWATCH_H

#include "base/id.h"

#include <glib.h>
#include <stdint.h>

/* The longest time between acknowledgements. Starts zeroed. */
typedef struct {
    int64_t last_us; /* Zero unless it is running. */
    int64_t longest_us;
} ff_gap;

void ff_gap_start(ff_gap *gap, int64_t now_us);
void ff_gap_note(ff_gap *gap, int64_t now_us);
void ff_gap_stop(ff_gap *gap); /* The time since the last note does not count. */

typedef struct {
    /* Ride id -> when a driver first heard of it, which may be before its rider does. */
    GHashTable *offered_us;
    GArray *latencies_ms;
} ff_match_watch;

void ff_match_watch_init(ff_match_watch *watch);
void ff_match_watch_clear(ff_match_watch *watch);

void ff_match_watch_offer(ff_match_watch *watch, const ff_id *ride_id, int64_t now_us);

/* Once for each ride, when its search is over. `matched_us` is zero if it found nobody. */
void ff_match_watch_end(ff_match_watch *watch, const ff_id *ride_id, int64_t booked_us,
                        int64_t matched_us);

double ff_match_watch_quantile_ms(ff_match_watch *watch, double share); /* Zero without any. */

#endif

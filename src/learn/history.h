/* Past trips, from a CSV file or from the server's log. Any thread. */
#ifndef FF_LEARN_HISTORY_H
#define FF_LEARN_HISTORY_H

#include "pricing/trail.h"
#include "trips/trips.h"

/* Bounds the time and the memory of a fit. */
enum { FF_HISTORY_MAX = 50000 };

typedef struct {
    ff_point pickup, destination;
    int64_t depart_ms, duration_ms;
    uint32_t line; /* Zero in the log. */
    GArray *trail; /* May be empty. */
} ff_past_trip;

typedef struct {
    GArray *trips;      /* At most FF_HISTORY_MAX, spread evenly over those that were found. */
    size_t found;       /* Without the skipped ones. */
    bool has_wall_time; /* Some times came without a zone. */
    ff_trips skipped;   /* Only its counts are used. */
} ff_history;

/* The caller clears *out, also after a failure, which is FF_BAD_FILE or FF_IO_FAILED. */
ff_status ff_history_read_csv(const char *path, GTimeZone *zone, ff_progress *progress,
                              ff_history *out, ff_error *error);
ff_status ff_history_read_log(const char *data_dir, const char *city, ff_progress *progress,
                              ff_history *out, ff_error *error);
void ff_history_clear(ff_history *history);

/* Whether the trip at this place among all that were found is one to keep. */
static inline bool ff_history_keeps(size_t index, size_t found) {
    return found <= FF_HISTORY_MAX ||
           (index + 1) * FF_HISTORY_MAX / found > index * FF_HISTORY_MAX / found;
}

#endif

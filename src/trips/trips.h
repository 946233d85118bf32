/* Reads trips from a CSV file, finding the columns by their names. Any thread. */
#ifndef FF_TRIPS_TRIPS_H
#define FF_TRIPS_TRIPS_H

#include "base/progress.h"
#include "base/status.h"
#include "geo/geo.h"

typedef struct {
    ff_point pickup, destination;
    int64_t depart_ms;   /* Unix time; a time without a zone is read as UTC. */
    int64_t duration_ms; /* Zero if unknown. */
    uint32_t line;
    bool has_zone; /* The file said which instant the departure is. */
    /* The way that the car went, as a stretch of the trail points, where the file has it. */
    uint32_t trail_start, trail_count;
} ff_trip;

enum { FF_TRAIL_STEP_MS = 15000 }; /* Between a trail's points. */

/* Rows that were left out for one reason. */
typedef struct {
    const char *reason; /* A literal such as "the coordinates are zero". */
    size_t count;
    uint32_t first_line;
} ff_skipped;

typedef struct {
    const char *reason;
    uint32_t line;
} ff_skipped_row;

enum { FF_SKIP_REASONS_MAX = 16 };

typedef struct {
    ff_trip *items; /* By departure, then by line. */
    size_t count;
    ff_point *trail_points;
    ff_skipped skipped[FF_SKIP_REASONS_MAX];
    size_t reason_count;
    size_t skipped_rows;
    ff_skipped_row *left_out; /* Every skipped row, in the order of skipping. */
} ff_trips;

/* The caller clears *out, which holds at least one trip. Fails with FF_BAD_FILE or FF_IO_FAILED. */
ff_status ff_trips_read(const char *path, ff_progress *progress, ff_trips *out, ff_error *error);

/* The same, but the file must have trails, and every trip comes with its own. */
ff_status ff_trips_read_trails(const char *path, ff_progress *progress, ff_trips *out,
                               ff_error *error);

/* The same, but every trip has a duration, and comes with its trail if it has one. A duration that
 * the file states holds for a trail too, whose points are then spread evenly over it. */
ff_status ff_trips_read_timed(const char *path, ff_progress *progress, ff_trips *out,
                              ff_error *error);
void ff_trips_clear(ff_trips *trips);

/* Reads the times that have no zone as this zone's, instead of UTC. */
void ff_trips_localize(ff_trips *trips, GTimeZone *zone);

/* Counts a row as skipped. For the reader, and for callers that leave out more. The line
 * is 0 for a trip that came from no row. */
void ff_trips_skip(ff_trips *trips, const char *reason, uint32_t line);

/* Tells the operator how many rows were skipped, with a line for each reason. */
void ff_trips_say_skipped(const ff_trips *trips);

#endif

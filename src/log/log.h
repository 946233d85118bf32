/* The seam to the log of every ping and event. Writing never blocks: what the log cannot keep up
 * with is dropped, counted and said. One thread writes. */
#ifndef FF_LOG_LOG_H
#define FF_LOG_LOG_H

#include "base/status.h"
#include "city/change.h"
#include "city/message.h"

typedef struct ff_log ff_log;

typedef struct {
    const char *url; /* `kafka://...`, or empty for files in data_dir. */
    const char *data_dir;
    int64_t retention_days; /* Zero keeps files for ever. */
    const char *city;       /* Among many cities each has a log of its own; otherwise NULL. */
    const char *ping_topic, *event_topic;
} ff_log_options;

/* Since the log was opened. What is in neither count is still on its way. */
typedef struct {
    uint64_t pings_written, pings_dropped;
    uint64_t events_written, events_dropped;
} ff_log_counters;

/* Whether ride events are left to a relay (relay.h), which each city then needs. */
bool ff_log_needs_relay(const ff_log_options *options);

/* The caller owns *out. */
ff_status ff_log_open(const ff_log_options *options, ff_log **out, ff_error *error);
void ff_log_close(ff_log *log); /* Writes what is queued. Accepts NULL. */

/* The city's name follows FF_ID_RULE, and the points are valid. */
void ff_log_pings(ff_log *log, const char *city, int64_t now_ms, const ff_ping *pings,
                  const uint8_t *verdicts, size_t count);

/* Logs the ride events of a group that has been stored, unless a relay does. */
void ff_log_events(ff_log *log, const char *city, const ff_group *group);

ff_log_counters ff_log_count(const ff_log *log); /* From any thread. */

#endif

/* Pings and events as they wait in the log's queue, and the lines that they become. Any thread. */
#ifndef FF_LOG_RECORD_H
#define FF_LOG_RECORD_H

#include "log/sink.h"

/* Pings that came together. Their points are valid. */
typedef struct {
    const char *city;
    int64_t received_ms;
    const ff_ping *pings;
    const uint8_t *verdicts;
    size_t count;
} ff_ping_run;

extern const size_t ff_event_record_size;

/* Each writes a record, which needs no alignment, and returns its size. Of a run it takes as many
 * pings as there is room for, and leaves their number in its count. */
size_t ff_ping_record_pack(char *out, size_t room, ff_ping_run *run);
size_t ff_event_record_pack(char *out, const char *city, const ff_group *group, size_t index);

/* Gives the sink the record's lines, and returns the record's size. */
size_t ff_record_deliver(const char *record, ff_log_series series, ff_log_sink *sink);

#endif

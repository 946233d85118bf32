/* Pings and events as they wait in the log's queue, and the lines that they become. Any thread. */
#ifndef FF_LOG_RECORD_H
#define FF_LOG_RECORD_H

#include "log/sink.h"

/* No record of its kind is longer. */
enum { FF_PING_RECORD_MAX = 32 + FF_NAME_MAX + 1 + FF_ID_MAX + 1 };
extern const size_t ff_event_record_size;

/* Each writes a record, which needs no alignment, and returns its size. */
size_t ff_ping_record_pack(char *out, const char *city, int64_t now_ms, const ff_ping *ping,
                           uint8_t verdict);
size_t ff_event_record_pack(char *out, const char *city, const ff_group *group, size_t index);

/* Gives the sink the record's line, and returns the record's size. */
size_t ff_record_deliver(const char *record, ff_log_series series, ff_log_sink *sink);

#endif

/* Where the log's lines go. Once the log has started, only its writer thread uses the sink. */
#ifndef FF_LOG_SINK_H
#define FF_LOG_SINK_H

#include "log/log.h"

#include <stdatomic.h>

/* The lines of one series share a schema. */
typedef enum { FF_LOG_PINGS, FF_LOG_EVENTS, FF_LOG_SERIES_COUNT } ff_log_series;

/* A JSON object, without a line end. */
typedef struct {
    const char *key; /* The driver or ride whose lines must stay in order. */
    const char *text;
    size_t length;
} ff_log_line;

/* The first member of each sink's own state. Its calls may block. It counts each line that it is
 * given, sooner or later, as written or lost, and says why it loses any. */
typedef struct ff_log_sink ff_log_sink;
struct ff_log_sink {
    void (*add)(ff_log_sink *sink, ff_log_series series, ff_log_line line);
    void (*tick)(ff_log_sink *sink, int64_t wall_ms); /* Several times a second. */
    void (*flush)(ff_log_sink *sink);                 /* Leaves no line uncounted. */
    void (*close)(ff_log_sink *sink);
    const char *excuse; /* For dropped lines, as in "its disk is slow or full". */
    bool leaves_events; /* To a relay, so it is given none. */
    _Atomic uint64_t written[FF_LOG_SERIES_COUNT], lost[FF_LOG_SERIES_COUNT];
};

/* The log takes the sink over. Each series may have queue_bytes of records waiting. */
ff_log *ff_log_start(ff_log_sink *sink, size_t queue_bytes);

#endif

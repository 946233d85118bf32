/* The queue and its writer thread. The caller packs records into one buffer while the writer
 * formats those in another, and the lock is never held across I/O. */
#include "log/log.h"

#include "log/files.h"
#include "log/kafka_sink.h"
#include "log/kafka_url.h"
#include "log/record.h"
#include "sys/clock.h"
#include "sys/say.h"

#include <inttypes.h>

enum {
    QUEUE_BYTES = 32 * 1024 * 1024, /* Over half a million pings. Untouched pages cost nothing. */
    KAFKA_QUEUE_BYTES = 4 * 1024 * 1024, /* The producer has a queue of its own behind it. */
    WAKE_BYTES = 256 * 1024,             /* Less than this waits for the next tick. */
    TICK_US = 200 * 1000,
    COMPLAINT_GAP_US = 10 * G_USEC_PER_SEC,
};

typedef struct {
    char *bytes;
    size_t size;
} buffer;

/* Each series has a queue of its own, so that a flood of pings drops no event. */
typedef struct {
    buffer filling;  /* Under the lock. */
    buffer draining; /* The writer's. */
    _Atomic uint64_t overflowed;
} lane;

struct ff_log {
    ff_log_sink *sink;
    size_t queue_bytes;
    GThread *writer, *watcher;
    GAsyncQueue *written; /* Tells the watcher that the writer has ended. */
    GMutex lock;
    GCond wake;
    bool due, closing; /* Under the lock. */
    lane lanes[FF_LOG_SERIES_COUNT];
};

/* Returns false once it has taken the last records. */
static bool take_records(ff_log *log) {
    int64_t deadline_us = g_get_monotonic_time() + TICK_US;
    g_mutex_lock(&log->lock);
    while (!log->due && g_cond_wait_until(&log->wake, &log->lock, deadline_us)) {
    }
    for (size_t i = 0; i < FF_LOG_SERIES_COUNT; i++) {
        lane *queue = &log->lanes[i];
        buffer taken = queue->filling;
        queue->filling = (buffer){.bytes = queue->draining.bytes};
        queue->draining = taken;
    }
    log->due = false;
    bool more = !log->closing;
    g_mutex_unlock(&log->lock);
    return more;
}

static void *run_writer(void *context) {
    ff_log *log = context;
    for (bool more = true; more;) {
        more = take_records(log);
        for (ff_log_series series = 0; series < FF_LOG_SERIES_COUNT; series++) {
            const buffer *records = &log->lanes[series].draining;
            for (size_t done = 0; done < records->size;) {
                done += ff_record_deliver(records->bytes + done, series, log->sink);
            }
        }
        log->sink->tick(log->sink, ff_wall_ms());
    }
    log->sink->flush(log->sink);
    return NULL;
}

/* Returns whether there were new drops to tell of. */
static bool say_drops(const ff_log *log, uint64_t *said) {
    ff_log_counters counters = ff_log_count(log);
    uint64_t dropped = counters.pings_dropped + counters.events_dropped;
    if (dropped == *said) {
        return false;
    }
    ff_say(FF_WARNING, "log_dropped",
           "the log has dropped %" PRIu64 " pings and %" PRIu64
           " events so far, as %s; dispatch is unaffected",
           counters.pings_dropped, counters.events_dropped, log->sink->excuse);
    *said = dropped;
    return true;
}

/* A thread of its own: the writer may hang on the disk, and the caller must not wait for stderr. */
static void *run_watcher(void *context) {
    ff_log *log = context;
    uint64_t said = 0;
    for (guint64 wait_us = TICK_US; g_async_queue_timeout_pop(log->written, wait_us) == NULL;) {
        wait_us = say_drops(log, &said) ? COMPLAINT_GAP_US : TICK_US;
    }
    say_drops(log, &said);
    return NULL;
}

ff_log *ff_log_start(ff_log_sink *sink, size_t queue_bytes) {
    ff_log *log = g_new0(ff_log, 1);
    log->sink = sink;
    log->queue_bytes = queue_bytes;
    for (size_t i = 0; i < FF_LOG_SERIES_COUNT; i++) {
        log->lanes[i].filling.bytes = g_malloc(queue_bytes);
        log->lanes[i].draining.bytes = g_malloc(queue_bytes);
    }
    g_mutex_init(&log->lock);
    g_cond_init(&log->wake);
    log->writer = g_thread_new("log", run_writer, log);
    log->written = g_async_queue_new();
    log->watcher = g_thread_new("log watch", run_watcher, log);
    return log;
}

bool ff_log_needs_relay(const ff_log_options *options) {
    return ff_is_kafka_url(options->url);
}

ff_status ff_log_open(const ff_log_options *options, ff_log **out, ff_error *error) {
    ff_log_sink *sink;
    if (ff_is_kafka_url(options->url)) {
        FF_TRY(ff_log_kafka_open(options, &sink, error));
        *out = ff_log_start(sink, KAFKA_QUEUE_BYTES);
        return FF_OK;
    }
    if (options->url[0] != '\0') {
        /* The rest of the URL may hold a password. */
        const char *scheme = g_uri_peek_scheme(options->url);
        return FF_FAIL(error, FF_BAD_USAGE,
                       "log.url: there is no log for the scheme \"%s\"; use kafka://host:port, or "
                       "leave log.url empty to use files in the data folder",
                       scheme != NULL ? scheme : "");
    }
    g_autofree char *folder = g_build_filename(options->data_dir, "log", NULL);
    ff_log_file_rules rules = ff_log_file_rules_for(options->retention_days);
    rules.city = options->city;
    FF_TRY(ff_log_files_open(folder, rules, &sink, error));
    *out = ff_log_start(sink, QUEUE_BYTES);
    return FF_OK;
}

void ff_log_close(ff_log *log) {
    if (log == NULL) {
        return;
    }
    g_mutex_lock(&log->lock);
    log->due = log->closing = true;
    g_cond_signal(&log->wake);
    g_mutex_unlock(&log->lock);
    g_thread_join(log->writer);
    g_async_queue_push(log->written, log);
    g_thread_join(log->watcher);
    g_async_queue_unref(log->written);

    log->sink->close(log->sink);
    for (size_t i = 0; i < FF_LOG_SERIES_COUNT; i++) {
        g_free(log->lanes[i].filling.bytes);
        g_free(log->lanes[i].draining.bytes);
    }
    g_cond_clear(&log->wake);
    g_mutex_clear(&log->lock);
    g_free(log);
}

/* Returns where the next record goes, or counts it as dropped and returns NULL. */
static char *find_room(const ff_log *log, lane *queue, size_t size) {
    if (log->queue_bytes - queue->filling.size < size) {
        queue->overflowed++;
        return NULL;
    }
    return queue->filling.bytes + queue->filling.size;
}

static void unlock_and_wake(ff_log *log, const lane *queue) {
    bool wake = !log->due && queue->filling.size >= WAKE_BYTES;
    log->due |= wake;
    g_mutex_unlock(&log->lock);
    if (wake) {
        g_cond_signal(&log->wake);
    }
}

void ff_log_pings(ff_log *log, const char *city, int64_t now_ms, const ff_ping *pings,
                  const uint8_t *verdicts, size_t count) {
    lane *queue = &log->lanes[FF_LOG_PINGS];
    ff_ping_run run = {city, now_ms, pings, verdicts, count};
    g_mutex_lock(&log->lock);
    buffer *filling = &queue->filling;
    filling->size +=
        ff_ping_record_pack(filling->bytes + filling->size, log->queue_bytes - filling->size, &run);
    if (run.count < count) {
        queue->overflowed += count - run.count;
    }
    unlock_and_wake(log, queue);
}

void ff_log_events(ff_log *log, const char *city, const ff_group *group) {
    if (log->sink->leaves_events) {
        return;
    }
    lane *queue = &log->lanes[FF_LOG_EVENTS];
    g_mutex_lock(&log->lock);
    for (size_t i = 0; i < group->change_count; i++) {
        if (group->changes[i].kind != FF_CHANGE_RIDE) {
            continue;
        }
        char *room = find_room(log, queue, ff_event_record_size);
        if (room != NULL) {
            queue->filling.size += ff_event_record_pack(room, city, group, i);
        }
    }
    unlock_and_wake(log, queue);
}

ff_log_counters ff_log_count(const ff_log *log) {
    const ff_log_sink *sink = log->sink;
    return (ff_log_counters){
        .pings_written = sink->written[FF_LOG_PINGS],
        .pings_dropped = sink->lost[FF_LOG_PINGS] + log->lanes[FF_LOG_PINGS].overflowed,
        .events_written = sink->written[FF_LOG_EVENTS],
        .events_dropped = sink->lost[FF_LOG_EVENTS] + log->lanes[FF_LOG_EVENTS].overflowed,
    };
}

#include "audit/replay.h"

/* A long read would keep a running server from trimming its write-ahead log. */
enum { EVENTS_PER_READ = 10000 };

const char *ff_audit_check_code(ff_audit_check check) {
    static const char *const codes[] = {
#define X(name, code) [name] = (code),
        FF_AUDIT_CHECKS(X)
#undef X
    };
    return codes[check];
}

typedef struct {
    ff_store *store;
    ff_store_head head;
    ff_replay *replay;
} database;

/* Where cities write side by side, a group that was in flight at the head may lie below it. */
static bool is_within_head(const database *source, const char *city, int64_t position) {
    for (size_t i = 0; i < source->head.lease_count; i++) {
        if (strcmp(source->head.leases[i].city, city) == 0) {
            return position <= source->head.leases[i].position;
        }
    }
    return !ff_store_is_shared(source->store);
}

static void replay_event(void *context, int64_t position, const ff_event *event) {
    const database *source = context;
    if (is_within_head(source, event->city, position)) {
        ff_replay_event(source->replay, position, event);
    }
}

static ff_status replay_events(database *source, ff_progress *progress, ff_error *error) {
    int64_t last = source->head.position;
    for (int64_t done = 0, until; done < last; done = until) {
        ff_progress_report(progress, "replaying events", done, last);
        until = done + MIN(last - done, EVENTS_PER_READ);
        FF_TRY(ff_store_read_events(source->store, done, until, replay_event, source, error));
    }
    return FF_OK;
}

static ff_status audit_database(ff_store *store, const ff_audit_options *options,
                                ff_crossings *crossings, ff_audit_counts *counts, ff_error *error) {
    database source = {.store = store};
    FF_TRY(ff_store_read_head(store, &source.head, error));
    source.replay = ff_replay_create(options, crossings, counts);
    ff_status status = replay_events(&source, options->progress, error);
    for (size_t i = 0; i < source.head.lease_count && status == FF_OK; i++) {
        ff_replay_finish(source.replay, &source.head.leases[i]);
    }
    ff_replay_destroy(source.replay);
    g_free(source.head.leases);
    return status;
}

static ff_status find_latest_time(ff_store *const *stores, size_t count, int64_t *latest_ms,
                                  ff_error *error) {
    for (size_t i = 0; i < count; i++) {
        ff_store_head head;
        FF_TRY(ff_store_read_head(stores[i], &head, error));
        for (size_t j = 0; j < head.lease_count; j++) {
            *latest_ms = MAX(*latest_ms, head.leases[j].now_ms);
        }
        g_free(head.leases);
    }
    return FF_OK;
}

ff_status ff_audit_run(ff_store *const *stores, size_t count, const ff_audit_options *options,
                       ff_audit_counts *out, ff_error *error) {
    *out = (ff_audit_counts){0};
    ff_crossings *crossings = NULL;
    if (count > 1) {
        int64_t latest_ms = 0;
        FF_TRY(find_latest_time(stores, count, &latest_ms, error));
        crossings = ff_crossings_create(latest_ms);
    }
    ff_status status = FF_OK;
    for (size_t i = 0; i < count && status == FF_OK; i++) {
        ff_crossings_next_database(crossings);
        status = audit_database(stores[i], options, crossings, out, error);
    }
    if (status == FF_OK) {
        ff_crossings_check(crossings, &(ff_findings){.options = options, .counts = out});
    }
    ff_crossings_destroy(crossings);
    return status;
}

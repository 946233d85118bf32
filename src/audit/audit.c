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

static ff_status replay_events(ff_store *store, int64_t last, ff_replay *replay,
                               ff_progress *progress, ff_error *error) {
    for (int64_t done = 0, until; done < last; done = until) {
        ff_progress_report(progress, "replaying events", done, last);
        until = done + MIN(last - done, EVENTS_PER_READ);
        FF_TRY(ff_store_read_events(store, done, until, ff_replay_event, replay, error));
    }
    return FF_OK;
}

ff_status ff_audit_run(ff_store *store, const ff_audit_options *options, ff_audit_counts *out,
                       ff_error *error) {
    *out = (ff_audit_counts){0};
    ff_store_head head;
    FF_TRY(ff_store_read_head(store, &head, error));
    ff_replay *replay = ff_replay_create(options, out);
    ff_status status = replay_events(store, head.position, replay, options->progress, error);
    for (size_t i = 0; i < head.lease_count && status == FF_OK; i++) {
        ff_replay_finish(replay, &head.leases[i]);
    }
    ff_replay_destroy(replay);
    g_free(head.leases);
    return status;
}

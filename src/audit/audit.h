/* Rechecks the promises from the stored events alone. It shares no logic with the city, so that a
 * fault there is not repeated here. Any thread. */
#ifndef FF_AUDIT_AUDIT_H
#define FF_AUDIT_AUDIT_H

#include "audit/testimony.h"
#include "base/progress.h"
#include "store/store.h"

/* Scripts depend on the codes, so they never change. */
#define FF_AUDIT_CHECKS(X)                                                                         \
    X(FF_DRIVER_HELD_TWICE, "driver_held_twice")                                                   \
    X(FF_RIDE_HELD_TWICE, "ride_held_twice")                                                       \
    X(FF_RIDER_LIVE_TWICE, "rider_live_twice")                                                     \
    X(FF_VERSION_GAP, "version_gap")                                                               \
    X(FF_ILLEGAL_TRANSITION, "illegal_transition")                                                 \
    X(FF_TIME_BACKWARDS, "time_backwards")                                                         \
    X(FF_WRONG_EPOCH, "wrong_epoch")                                                               \
    X(FF_DRIVER_WITHOUT_CLAIM, "driver_without_claim")                                             \
    X(FF_LATE_ACCEPT, "late_accept")                                                               \
    X(FF_REFUSAL_IGNORED, "refusal_ignored")                                                       \
    X(FF_DRIVER_LEFT_HELD, "driver_left_held")                                                     \
    X(FF_QUEUED_WITHOUT_TRIP, "queued_without_trip")                                               \
    X(FF_RIDE_STRANDED, "ride_stranded")                                                           \
    X(FF_OFFER_STRANDED, "offer_stranded")                                                         \
    X(FF_TERMS_CHANGED, "terms_changed")                                                           \
    X(FF_RECEIPT_UNBALANCED, "receipt_unbalanced")                                                 \
    X(FF_FINAL_FARE_CHANGED, "final_fare_changed")                                                 \
    X(FF_FARE_STRANDED, "fare_stranded")                                                           \
    X(FF_UNREADABLE_EVENT, "unreadable_event")

typedef enum {
#define X(name, code) name,
    FF_AUDIT_CHECKS(X)
#undef X
} ff_audit_check;

const char *ff_audit_check_code(ff_audit_check check);

typedef struct {
    ff_audit_check check;
    const char *city;
    int64_t position; /* Of the event at which it showed, in that city's database. */
    const char *detail;
} ff_violation;

typedef struct {
    int64_t ttl_ms; /* How long timers wait after a city is taken. */
    void (*report)(void *context, const ff_violation *violation); /* Borrows it for the call. */
    void *context;
    ff_progress *progress;   /* May be NULL. */
    ff_testimony *testimony; /* May be NULL. It is compared with every event. */
} ff_audit_options;

typedef struct {
    uint64_t events, epochs, rides, offers, restored, violations;
    uint64_t rides_by_status[FF_RIDE_STATUS_COUNT]; /* As they last stood. */
} ff_audit_counts;

/* Replays the events that the databases stored before the call. A violation is a finding, not a
 * failure. */
ff_status ff_audit_run(ff_store *const *stores, size_t count, const ff_audit_options *options,
                       ff_audit_counts *out, ff_error *error);

#endif

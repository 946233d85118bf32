/* What a runner knows of its hold on a city, and so what it does next. It does no I/O and reads no
 * clock; times are real milliseconds that never run backwards. One thread only.
 *
 * Safety never rests on this: the store's fence refuses an owner that has been replaced, and no
 * reply passes the gate without a commit. This keeps pings flowing, and takeovers few and quick. */
#ifndef FF_SERVER_TENANCY_H
#define FF_SERVER_TENANCY_H

#include "base/status.h"
#include "city/tenure.h"

enum { FF_RIVALS_MAX = 16 };

/* Starts zeroed, but for the first two fields. */
typedef struct {
    ff_id node;
    int64_t lease_ms; /* Zero if no other node can take the city. */

    ff_tenure tenure;
    int64_t epoch;    /* The last that this node held. */
    bool is_replaced; /* By another node, since then. */
    bool store_works;
    int64_t works_since_ms;
    int64_t proved_ms; /* When the last write that succeeded was sent. */
    int64_t sent_ms;   /* When the last group was. */
    int64_t awake_ms;  /* When this process was last known to run. */
    int64_t retry_ms;

    struct {
        ff_notice notice;
        int64_t heard_ms;
    } rivals[FF_RIVALS_MAX];
} ff_tenancy;

/* Each takes the outcome of a call to the store, and when it was sent. */
void ff_tenancy_note_bid(ff_tenancy *tenancy, ff_status status, int64_t epoch, int64_t sent_ms,
                         int64_t now_ms);
void ff_tenancy_note_commit(ff_tenancy *tenancy, ff_status status, int64_t sent_ms, int64_t now_ms);

/* Notices a lease that has run out. Call it at least every FF_NOTICE_INTERVAL_MS, and before
 * answering from memory. */
void ff_tenancy_wake(ff_tenancy *tenancy, int64_t now_ms);

/* Returns true if the city has just been left to this node. */
bool ff_tenancy_hear(ff_tenancy *tenancy, const ff_notice *notice, int64_t now_ms);

bool ff_tenancy_wants_renewal(const ff_tenancy *tenancy, int64_t now_ms);

/* Whether to leave the city to an owner that lost the store when this node did: that one has the
 * positions, and needs only a moment to come back. */
bool ff_tenancy_defers(const ff_tenancy *tenancy, int64_t now_ms);

int64_t ff_tenancy_next_bid_ms(ff_tenancy *tenancy); /* How long to wait. */

/* As far as this node knows. */
static inline bool ff_tenancy_was_last_owner(const ff_tenancy *tenancy) {
    return tenancy->epoch != 0 && !tenancy->is_replaced;
}

/* Whether it may yet hold the lease, and so should give it up before it ends. */
static inline bool ff_tenancy_may_hold(const ff_tenancy *tenancy) {
    return tenancy->lease_ms > 0 && ff_tenancy_was_last_owner(tenancy);
}

/* The waiting node that serves the fewest cities, or empty if none waits. */
ff_id ff_tenancy_successor(const ff_tenancy *tenancy, int64_t now_ms);

#endif

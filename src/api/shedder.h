/* Refuses batches of pings, unread, while they would keep a gateway's loop from all else.
 *
 * A loop serves every connection once in a turn, and a booking takes several turns. So once the
 * turns have been long for a while, each takes only a budget of batches. They are drawn by lot, as
 * connections come in the same order each time. It reads no clock. One thread only. */
#ifndef FF_API_SHEDDER_H
#define FF_API_SHEDDER_H

#include "base/random.h"
#include "base/status.h"

enum {
    FF_SHED_BYTES_MIN = 1024,       /* A smaller body costs as much to refuse as to take. */
    FF_SHED_BUDGET_BYTES = 1 << 20, /* About 15 ms of work. */
    FF_SHED_LONG_TURN_MS = 200,
    FF_SHED_PATIENCE_MS = 1000, /* Both to begin and to end. */
};

/* Starts zeroed, but for its dice. */
typedef struct {
    ff_random dice;
    bool is_shedding;
    size_t offered_bytes, last_offered_bytes; /* In this turn, and in the one before. */
    uint64_t turn_began_ms;                   /* With its first batch. */
    uint64_t long_since_ms;                   /* Or zero if the last turn was short. */
    uint64_t over_budget_ms;                  /* When a turn last was. */
} ff_shedder;

/* Fails with FF_UNAVAILABLE if the batch is shed. The time is never zero. */
ff_status ff_shedder_admit(ff_shedder *shedder, size_t bytes, uint64_t now_ms, ff_error *error);

/* Pings are being lost farther on, so there is no more cause for patience. */
void ff_shedder_begin(ff_shedder *shedder, uint64_t now_ms);

/* After each turn in which a batch came, and the next. */
void ff_shedder_end_turn(ff_shedder *shedder, uint64_t now_ms);

#endif

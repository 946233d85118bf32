/* A queue of numbered things by when they are due. There is no cancelling: the owner checks, when
 * a timer fires, whether it still matters. One thread only. */
#ifndef FF_BASE_TIMERS_H
#define FF_BASE_TIMERS_H

#include <stdbool.h>
#include <stdint.h>

#define FF_NEVER INT64_MAX

typedef struct {
    int64_t due_ms;
    uint32_t subject;
} ff_timer;

/* Starts zeroed. */
typedef struct {
    ff_timer *heap;
    uint32_t count, capacity;
} ff_timers;

void ff_timers_clear(ff_timers *timers);
void ff_timers_add(ff_timers *timers, int64_t due_ms, uint32_t subject);

/* Takes the earliest timer if it is due by now_ms. Ties break by subject. */
bool ff_timers_take(ff_timers *timers, int64_t now_ms, ff_timer *out);

static inline int64_t ff_timers_next_ms(const ff_timers *timers) {
    return timers->count > 0 ? timers->heap[0].due_ms : FF_NEVER;
}

#endif

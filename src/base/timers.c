#include "base/timers.h"

#include <glib.h>

/* A 4-ary heap: a node's children share a cache line. */
enum { ARITY = 4 };

static bool earlier(ff_timer a, ff_timer b) {
    return a.due_ms < b.due_ms || (a.due_ms == b.due_ms && a.subject < b.subject);
}

void ff_timers_clear(ff_timers *timers) {
    g_free(timers->heap);
    *timers = (ff_timers){0};
}

void ff_timers_add(ff_timers *timers, int64_t due_ms, uint32_t subject) {
    if (timers->count == timers->capacity) {
        timers->capacity = MAX(64, 2 * timers->capacity);
        timers->heap = g_renew(ff_timer, timers->heap, timers->capacity);
    }
    ff_timer timer = {due_ms, subject};
    uint32_t hole = timers->count++;
    while (hole > 0 && earlier(timer, timers->heap[(hole - 1) / ARITY])) {
        timers->heap[hole] = timers->heap[(hole - 1) / ARITY];
        hole = (hole - 1) / ARITY;
    }
    timers->heap[hole] = timer;
}

bool ff_timers_take(ff_timers *timers, int64_t now_ms, ff_timer *out) {
    ff_timer *heap = timers->heap;
    if (timers->count == 0 || heap[0].due_ms > now_ms) {
        return false;
    }
    *out = heap[0];
    ff_timer last = heap[--timers->count];
    uint32_t hole = 0;
    for (uint32_t first = 1; first < timers->count; first = hole * ARITY + 1) {
        uint32_t best = first;
        for (uint32_t child = first + 1; child < MIN(first + ARITY, timers->count); child++) {
            best = earlier(heap[child], heap[best]) ? child : best;
        }
        if (!earlier(heap[best], last)) {
            break;
        }
        heap[hole] = heap[best];
        hole = best;
    }
    heap[hole] = last;
    return true;
}

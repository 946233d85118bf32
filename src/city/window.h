/* What has become of rides and offers over the last few minutes, which slide by in steps. One
 * thread only. */
#ifndef FF_CITY_WINDOW_H
#define FF_CITY_WINDOW_H

#include "city/fleet.h"

#include <glib.h>

enum {
    FF_WINDOW_STEPS = FF_FIGURES_WINDOW_S / FF_FIGURES_INTERVAL_S,
    FF_WAIT_MAX_S = 2 * 60 * 60, /* A longer one counts as this in the percentile. */
};

typedef enum {
    FF_SEEN_BOOKING,
    FF_SEEN_COMPLETION,
    FF_SEEN_MATCH,
    FF_SEEN_VAIN_SEARCH,
    FF_SEEN_ACCEPTANCE,
    FF_SEEN_REFUSAL,
    FF_SEEN_COUNT
} ff_seen;

typedef struct {
    uint32_t seen[FF_SEEN_COUNT];
    int64_t waited_ms;
    GArray *waits_s; /* uint16_t. */
} ff_window_step;

typedef struct {
    ff_window_step steps[FF_WINDOW_STEPS]; /* A ring. */
    size_t latest;
    uint32_t waits_by_second[FF_WAIT_MAX_S + 1]; /* Of all the steps. */
} ff_window;

void ff_window_init(ff_window *window);
void ff_window_clear(ff_window *window);

void ff_window_note(ff_window *window, ff_seen what);
void ff_window_note_wait(ff_window *window, int64_t wait_ms);

/* Begins a new step, and forgets the oldest. */
void ff_window_slide(ff_window *window);

/* Fills in the counts of events, the waits and the rates. */
void ff_window_read(const ff_window *window, ff_figures *figures);

#endif

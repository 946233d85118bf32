#include "city/window.h"

void ff_window_init(ff_window *window) {
    memset(window, 0, sizeof *window);
    for (size_t i = 0; i < FF_WINDOW_STEPS; i++) {
        window->steps[i].waits_s = g_array_new(false, false, sizeof(uint16_t));
    }
}

void ff_window_clear(ff_window *window) {
    for (size_t i = 0; i < FF_WINDOW_STEPS; i++) {
        g_array_unref(window->steps[i].waits_s);
    }
}

void ff_window_note(ff_window *window, ff_seen what) {
    window->steps[window->latest].seen[what]++;
}

void ff_window_note_wait(ff_window *window, int64_t wait_ms) {
    ff_window_step *step = &window->steps[window->latest];
    uint16_t wait_s = (uint16_t)CLAMP((wait_ms + 500) / 1000, 0, FF_WAIT_MAX_S);
    step->waited_ms += wait_ms;
    g_array_append_val(step->waits_s, wait_s);
    window->waits_by_second[wait_s]++;
}

void ff_window_slide(ff_window *window) {
    window->latest = (window->latest + 1) % FF_WINDOW_STEPS;
    ff_window_step *oldest = &window->steps[window->latest];
    for (guint i = 0; i < oldest->waits_s->len; i++) {
        window->waits_by_second[g_array_index(oldest->waits_s, uint16_t, i)]--;
    }
    *oldest = (ff_window_step){.waits_s = g_array_set_size(oldest->waits_s, 0)};
}

/* By nearest rank. */
static double wait_p95_s(const ff_window *window, uint64_t count) {
    uint64_t rank = (95 * count + 99) / 100, reached = 0;
    for (int wait_s = 0; count > 0 && wait_s <= FF_WAIT_MAX_S; wait_s++) {
        reached += window->waits_by_second[wait_s];
        if (reached >= rank) {
            return wait_s;
        }
    }
    return NAN;
}

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : NAN;
}

void ff_window_read(const ff_window *window, ff_figures *figures) {
    uint32_t seen[FF_SEEN_COUNT] = {0}, waits = 0;
    int64_t waited_ms = 0;
    for (size_t i = 0; i < FF_WINDOW_STEPS; i++) {
        const ff_window_step *step = &window->steps[i];
        for (int what = 0; what < FF_SEEN_COUNT; what++) {
            seen[what] += step->seen[what];
        }
        waits += step->waits_s->len;
        waited_ms += step->waited_ms;
    }
    figures->booked = seen[FF_SEEN_BOOKING];
    figures->completed = seen[FF_SEEN_COMPLETION];
    figures->wait_mean_s = ratio((double)waited_ms / 1000, waits);
    figures->wait_p95_s = wait_p95_s(window, waits);
    figures->match_rate =
        ratio(seen[FF_SEEN_MATCH], seen[FF_SEEN_MATCH] + seen[FF_SEEN_VAIN_SEARCH]);
    figures->accept_rate =
        ratio(seen[FF_SEEN_ACCEPTANCE], seen[FF_SEEN_ACCEPTANCE] + seen[FF_SEEN_REFUSAL]);
}

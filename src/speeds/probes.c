#include "speeds/probes.h"

/* Fixes any closer say little more about a link, and each costs a search. */
enum { SPACING_MS = 9000 };

/* A car that has not moved this far in this time is parked, whatever the traffic. */
static const double MOVED_M = 60;
enum { LOOK_BACK_MS = 10 * 60 * 1000, LOOK_BACK_FIXES = 600 };

ff_probes *ff_probes_create(int64_t now_ms) {
    ff_probes *probes = g_new(ff_probes, 1);
    *probes = (ff_probes){now_ms, g_array_new(false, false, sizeof(ff_probe)), ff_trail_create()};
    return probes;
}

void ff_probes_destroy(ff_probes *probes) {
    if (probes != NULL) {
        g_array_unref(probes->cars);
        g_array_unref(probes->fixes);
        g_free(probes);
    }
}

static bool has_moved(const ff_fix *from, const ff_fix *to) {
    return !ff_is_within(ff_fix_point(*from), ff_fix_point(*to), MOVED_M);
}

/* The latest earlier fix that was somewhere else, or NULL. */
static const ff_fix *find_lead_in(const ff_fix *oldest, const ff_fix *first) {
    for (const ff_fix *fix = first; fix > oldest && fix[-1].at_ms >= first->at_ms - LOOK_BACK_MS;) {
        if (has_moved(--fix, first)) {
            return fix;
        }
    }
    return NULL;
}

static void copy_thinned(GArray *to, const ff_fix *first, const ff_fix *last) {
    int64_t due_ms = first->at_ms;
    for (const ff_fix *fix = first; fix <= last; fix++) {
        if (fix->at_ms >= due_ms || fix == last) {
            g_array_append_vals(to, fix, 1);
            due_ms = fix->at_ms + SPACING_MS;
        }
    }
}

void ff_probes_add(ff_probes *probes, uint32_t car, const GArray *trail) {
    if (trail->len == 0) {
        return;
    }
    const ff_fix *last = &g_array_index(trail, ff_fix, trail->len - 1);
    const ff_fix *oldest = last - MIN(trail->len - 1, LOOK_BACK_FIXES);
    while (last > oldest && last->at_ms > probes->now_ms) {
        last--;
    }
    /* The fix with which the interval before this one ended. */
    const ff_fix *first = last;
    while (first > oldest && first->at_ms > probes->now_ms - FF_SPEEDS_INTERVAL_MS) {
        first--;
    }
    if (first == last) {
        return;
    }
    const ff_fix *lead_in = find_lead_in(oldest, first);
    if (lead_in == NULL) {
        for (lead_in = first; first < last && !has_moved(lead_in, first);) {
            first++;
        }
    }
    if (first < last) {
        ff_probe probe = {.car = car, .first = probes->fixes->len};
        g_array_append_vals(probes->fixes, lead_in, 1);
        copy_thinned(probes->fixes, first, last);
        probe.count = probes->fixes->len - probe.first;
        g_array_append_val(probes->cars, probe);
    }
}

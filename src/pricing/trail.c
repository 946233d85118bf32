#include "pricing/trail.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_fixes(const void *left, const void *right) {
    const ff_fix *a = left, *b = right;
    return a->at_ms != b->at_ms     ? ORDER(a->at_ms, b->at_ms)
           : a->lat_e7 != b->lat_e7 ? ORDER(a->lat_e7, b->lat_e7)
                                    : ORDER(a->lng_e7, b->lng_e7);
}

static ff_fix *fix_at(const GArray *fixes, size_t place) {
    return &g_array_index(fixes, ff_fix, place);
}

GArray *ff_trail_create(void) {
    return g_array_new(false, false, sizeof(ff_fix));
}

static bool comes_last(const GArray *fixes, size_t count, const ff_fix *fix) {
    return count == 0 || compare_fixes(fix_at(fixes, count - 1), fix) < 0;
}

static void keep_new(GArray *trail, GArray *fixes) {
    guint kept = 0;
    for (guint i = 0; i < fixes->len && trail->len + kept < FF_TRAIL_MAX; i++) {
        const ff_fix *fix = fix_at(fixes, i);
        if (comes_last(fixes, kept, fix) &&
            (comes_last(trail, trail->len, fix) ||
             !g_array_binary_search(trail, fix, compare_fixes, NULL))) {
            *fix_at(fixes, kept++) = *fix;
        }
    }
    g_array_set_size(fixes, kept);
}

/* From the back, so a fix that is the latest moves nothing. */
void ff_trail_merge(GArray *trail, GArray *fixes) {
    g_array_sort(fixes, compare_fixes);
    keep_new(trail, fixes);
    size_t old = trail->len, new = fixes->len;
    g_array_set_size(trail, trail->len + fixes->len);
    for (size_t hole = trail->len; new > 0; hole--) {
        bool is_last = comes_last(trail, old, fix_at(fixes, new - 1));
        *fix_at(trail, hole - 1) = is_last ? *fix_at(fixes, --new) : *fix_at(trail, --old);
    }
}

int64_t ff_trail_gap_ms(const GArray *trail, int64_t from_ms, int64_t to_ms) {
    int64_t longest_ms = 0, last_ms = from_ms;
    for (guint i = 0; i < trail->len; i++) {
        int64_t at_ms = CLAMP(fix_at(trail, i)->at_ms, from_ms, to_ms);
        longest_ms = MAX(longest_ms, at_ms - last_ms);
        last_ms = at_ms;
    }
    return MAX(longest_ms, to_ms - last_ms);
}

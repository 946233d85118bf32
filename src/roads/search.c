#include "roads/search.h"

#include "base/check.h"

#include <string.h>

#define UNSEEN UINT32_MAX

/* Times to the goal for a set of vertices that holds all of its own ancestors. */
typedef struct {
    uint32_t *time_ms;  /* By vertex. UNSEEN outside the set. */
    uint32_t *vertices; /* Each comes after its ancestors. */
    uint32_t count;
} labels;

struct ff_search {
    const uint32_t *parent;
    const ff_metric *metric;
    const ff_arcs *up, *down; /* The metric's. A search from a start has them swapped. */
    labels descent;           /* By downward arcs alone. */
    labels fastest;
};

static labels create_labels(size_t vertex_count) {
    labels set = {.time_ms = g_new(uint32_t, vertex_count),
                  .vertices = g_new(uint32_t, vertex_count)};
    memset(set.time_ms, 0xff, vertex_count * sizeof *set.time_ms);
    return set;
}

static void forget(labels *set) {
    for (uint32_t i = 0; i < set->count; i++) {
        set->time_ms[set->vertices[i]] = UNSEEN;
    }
    set->count = 0;
}

static void include(labels *set, const uint32_t *parent, uint32_t vertex) {
    uint32_t *first = set->vertices + set->count, *end = first;
    for (; vertex != FF_NONE && set->time_ms[vertex] == UNSEEN; vertex = parent[vertex]) {
        set->time_ms[vertex] = FF_NEVER_MS;
        *end++ = vertex;
    }
    set->count = (uint32_t)(end - set->vertices);
    for (; end - first > 1; first++) {
        uint32_t swapped = *first;
        *first = *--end;
        *end = swapped;
    }
}

ff_search *ff_search_create(const ff_hierarchy *hierarchy) {
    ff_search *search = g_new(ff_search, 1);
    *search = (ff_search){.parent = hierarchy->parent,
                          .descent = create_labels(hierarchy->vertex_count),
                          .fastest = create_labels(hierarchy->vertex_count)};
    return search;
}

void ff_search_destroy(ff_search *search) {
    if (search == NULL) {
        return;
    }
    g_free(search->descent.time_ms);
    g_free(search->descent.vertices);
    g_free(search->fastest.time_ms);
    g_free(search->fastest.vertices);
    g_free(search);
}

void ff_search_reset(ff_search *search, const ff_metric *metric, ff_search_way way) {
    search->metric = metric;
    search->up = way == FF_TO_GOAL ? &metric->up : &metric->down;
    search->down = way == FF_TO_GOAL ? &metric->down : &metric->up;
    forget(&search->descent);
    forget(&search->fastest);
}

void ff_search_seed(ff_search *search, uint32_t vertex, uint32_t time_ms) {
    include(&search->descent, search->parent, vertex);
    search->descent.time_ms[vertex] = MIN(search->descent.time_ms[vertex], time_ms);
}

void ff_search_spread(ff_search *search) {
    const ff_arcs *down = search->down;
    uint32_t *times_ms = search->descent.time_ms;
    for (uint32_t i = search->descent.count; i-- > 0;) {
        uint32_t vertex = search->descent.vertices[i], time_ms = times_ms[vertex];
        if (time_ms == FF_NEVER_MS) {
            continue;
        }
        const ff_arc *end = down->arcs + down->first[vertex + 1];
        for (const ff_arc *arc = down->arcs + down->first[vertex]; arc < end; arc++) {
            times_ms[arc->upper] = MIN(times_ms[arc->upper], time_ms + arc->time_ms);
        }
    }
}

void ff_search_prefetch(const ff_search *search, uint32_t vertex) {
    const ff_arcs *up = search->up;
    __builtin_prefetch(&search->parent[vertex]);
    __builtin_prefetch(&search->descent.time_ms[vertex]);
    __builtin_prefetch(&search->fastest.time_ms[vertex]);
    __builtin_prefetch(&up->arcs[up->first[vertex]]);
}

uint32_t ff_search_time_ms(ff_search *search, uint32_t vertex) {
    const ff_arcs *up = search->up;
    uint32_t *times_ms = search->fastest.time_ms;
    uint32_t known = search->fastest.count;
    include(&search->fastest, search->parent, vertex);
    for (uint32_t i = known; i < search->fastest.count; i++) {
        uint32_t at = search->fastest.vertices[i];
        uint32_t best_ms = MIN(search->descent.time_ms[at], FF_NEVER_MS);
        const ff_arc *end = up->arcs + up->first[at + 1];
        for (const ff_arc *arc = up->arcs + up->first[at]; arc < end; arc++) {
            best_ms = MIN(best_ms, arc->time_ms + times_ms[arc->upper]);
        }
        times_ms[at] = best_ms;
    }
    return times_ms[vertex];
}

/* FF_NONE if there is none. */
static uint32_t find_arc(const ff_arcs *arcs, uint32_t lower, uint32_t upper) {
    for (uint32_t i = arcs->first[lower]; i < arcs->first[lower + 1]; i++) {
        if (arcs->arcs[i].upper >= upper) {
            return arcs->arcs[i].upper == upper ? i : FF_NONE;
        }
    }
    return FF_NONE;
}

/* Appends what the arc between two vertices stands for, without `from`. Both halves of a useful
 * shortcut are useful too. The recursion is no deeper than the elimination tree. */
static void unpack(const ff_metric *metric, uint32_t from, uint32_t to, GArray *path) {
    const ff_arcs *arcs = from < to ? &metric->up : &metric->down;
    uint32_t arc = find_arc(arcs, MIN(from, to), MAX(from, to));
    FF_CHECK(arc != FF_NONE);
    if (arcs->via[arc] == FF_NONE) {
        g_array_append_val(path, to);
    } else {
        unpack(metric, from, arcs->via[arc], path);
        unpack(metric, arcs->via[arc], to, path);
    }
}

/* The searches keep no predecessors, which would slow every query for the sake of few. The path is
 * found again from the arcs whose times add up. */
void ff_search_path(const ff_search *search, uint32_t vertex, GArray *path) {
    const ff_arcs *up = search->up, *down = search->down;
    const uint32_t *fastest_ms = search->fastest.time_ms, *descent_ms = search->descent.time_ms;
    FF_CHECK(up == &search->metric->up && fastest_ms[vertex] < FF_NEVER_MS);
    g_array_append_val(path, vertex);
    while (fastest_ms[vertex] != descent_ms[vertex]) {
        const ff_arc *arc = up->arcs + up->first[vertex];
        while (arc->time_ms + fastest_ms[arc->upper] != fastest_ms[vertex]) {
            arc++;
        }
        unpack(search->metric, vertex, arc->upper, path);
        vertex = arc->upper;
    }
    for (uint32_t i = 0; i < search->descent.count; i++) {
        uint32_t lower = search->descent.vertices[i];
        if (lower < vertex && descent_ms[lower] < descent_ms[vertex]) {
            uint32_t arc = find_arc(down, lower, vertex);
            if (arc != FF_NONE &&
                down->arcs[arc].time_ms + descent_ms[lower] == descent_ms[vertex]) {
                unpack(search->metric, vertex, lower, path);
                vertex = lower;
            }
        }
    }
}

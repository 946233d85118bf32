/* Works out the times of a hierarchy's arcs. Both passes walk the tree depth first, and keep the
 * times between the ancestors of the vertex in hand in a square table, indexed by their depths. */
#include "roads/metric.h"

#include <string.h>

enum { UP, DOWN };

/* A time, above one plus the vertex that is skipped. So of two equally fast ways the lesser is a
 * turn, or else skips the lower vertex. */
typedef uint64_t way;
#define NO_WAY UINT64_MAX

typedef struct {
    const ff_graph *graph;
    const ff_hierarchy *hierarchy;
    const ff_costs *costs;
    size_t side; /* Of a table. Odd, so that a column does not fall into few sets of the cache. */
    ff_arcs arcs[2];
} workshop;

static way way_of(uint32_t time_ms, uint32_t via) {
    return (way)time_ms << 32 | (uint32_t)(via + 1);
}

static void offer_turn(const workshop *shop, way *ways, uint32_t from, uint32_t turn) {
    const ff_depth *depth = shop->hierarchy->depth;
    uint32_t time_ms =
        shop->costs->link_ms[shop->graph->link_of[from]] + shop->costs->turn_ms[turn];
    way *known = &ways[depth[from] * shop->side + depth[shop->graph->turns[turn].to]];
    *known = MIN(*known, way_of(time_ms, FF_NONE));
}

static void offer_turns(const workshop *shop, way *ways, uint32_t vertex) {
    const ff_graph *graph = shop->graph;
    for (uint32_t turn = graph->first_turn[vertex]; turn < graph->first_turn[vertex + 1]; turn++) {
        if (graph->turns[turn].to > vertex) {
            offer_turn(shop, ways, vertex, turn);
        }
    }
    ff_members entries = ff_groups_at(&shop->hierarchy->entries, vertex);
    for (const uint32_t *from = entries.begin; from < entries.end; from++) {
        offer_turn(shop, ways, *from, ff_graph_turn(graph, *from, vertex));
    }
}

/* Empties a row or a column of the table into the vertex's arcs. Where one-ways leave no way, as
 * they do for about half of the neighbours, there is no arc. */
static void take_arcs(const ff_hierarchy *hierarchy, uint32_t vertex, way *line, size_t step,
                      ff_arcs out) {
    uint32_t count = out.first[vertex], end = hierarchy->first_upper[vertex + 1];
    for (uint32_t i = hierarchy->first_upper[vertex]; i < end; i++) {
        ff_depth upper = hierarchy->uppers[i];
        way found = line[upper * step];
        line[upper * step] = NO_WAY;
        out.arcs[count] = (ff_arc){(uint32_t)(found >> 32), upper};
        out.via[count] = (uint32_t)found - 1;
        count += found >> 32 < FF_NEVER_MS;
    }
    out.first[vertex + 1] = count;
}

static void offer_shortcuts(const workshop *shop, way *ways, uint32_t via) {
    const ff_arcs *down = &shop->arcs[DOWN], *up = &shop->arcs[UP];
    const ff_arc *first_out = up->arcs + up->first[via], *end = up->arcs + up->first[via + 1];
    for (uint32_t in = down->first[via]; in < down->first[via + 1]; in++) {
        way *row = ways + down->arcs[in].upper * shop->side;
        way so_far = way_of(down->arcs[in].time_ms, via);
        for (const ff_arc *out = first_out; out < end; out++) {
            row[out->upper] = MIN(row[out->upper], so_far + ((way)out->time_ms << 32));
        }
    }
}

/* From the bottom up, gives each arc the time of the fastest path through lower vertices. */
static void add_shortcuts(const workshop *shop) {
    const ff_hierarchy *hierarchy = shop->hierarchy;
    g_autofree way *ways = g_new(way, shop->side * shop->side);
    memset(ways, 0xff, shop->side * shop->side * sizeof *ways);
    for (uint32_t vertex = 0; vertex < hierarchy->vertex_count; vertex++) {
        size_t depth = hierarchy->depth[vertex];
        offer_turns(shop, ways, vertex);
        take_arcs(hierarchy, vertex, ways + depth * shop->side, 1, shop->arcs[UP]);
        take_arcs(hierarchy, vertex, ways + depth, shop->side, shop->arcs[DOWN]);
        offer_shortcuts(shop, ways, vertex);
    }
}

/* Fills in the vertex's row with the time of the fastest path of all to each upper neighbour, and
 * its column in the table of the other direction. An arc that is slower gets FF_NEVER_MS. */
static void make_exact(const workshop *shop, uint32_t vertex, ff_arcs arcs, uint32_t *times_ms,
                       uint32_t *mirrored_ms) {
    const ff_hierarchy *hierarchy = shop->hierarchy;
    const ff_depth *first = hierarchy->uppers + hierarchy->first_upper[vertex];
    const ff_depth *end = hierarchy->uppers + hierarchy->first_upper[vertex + 1];
    ff_arc *first_arc = arcs.arcs + arcs.first[vertex];
    ff_arc *arcs_end = arcs.arcs + arcs.first[vertex + 1];
    size_t side = shop->side, depth = hierarchy->depth[vertex];
    uint32_t *row = times_ms + depth * side;
    for (const ff_depth *upper = first; upper < end; upper++) {
        row[*upper] = FF_NEVER_MS;
    }
    for (const ff_arc *arc = first_arc; arc < arcs_end; arc++) {
        uint32_t time_ms = arc->time_ms;
        if (time_ms < row[arc->upper]) {
            const uint32_t *onward_ms = times_ms + arc->upper * side;
            for (const ff_depth *upper = first; upper < end; upper++) {
                row[*upper] = MIN(row[*upper], time_ms + onward_ms[*upper]);
            }
        }
    }
    for (ff_arc *arc = first_arc; arc < arcs_end; arc++) {
        arc->time_ms = arc->time_ms == row[arc->upper] ? arc->time_ms : FF_NEVER_MS;
    }
    for (const ff_depth *upper = first; upper < end; upper++) {
        mirrored_ms[*upper * side + depth] = row[*upper];
    }
}

/* Perfect customization, from the top down. An arc that some path through higher vertices beats is
 * on no fastest route, so queries need not see it. */
static void mark_useless(const workshop *shop) {
    /* Zeroed for the sake of their diagonals. */
    g_autofree uint32_t *up_ms = g_new0(uint32_t, shop->side * shop->side);
    g_autofree uint32_t *down_ms = g_new0(uint32_t, shop->side * shop->side);
    for (uint32_t vertex = shop->hierarchy->vertex_count; vertex-- > 0;) {
        make_exact(shop, vertex, shop->arcs[UP], up_ms, down_ms);
        make_exact(shop, vertex, shop->arcs[DOWN], down_ms, up_ms);
    }
}

/* With room for every arc. Pages that are never written cost nothing. */
static ff_arcs create_arcs(const ff_hierarchy *hierarchy) {
    size_t room = (size_t)hierarchy->first_upper[hierarchy->vertex_count] + 1;
    return (ff_arcs){.first = g_new0(uint32_t, (size_t)hierarchy->vertex_count + 1),
                     .arcs = g_new(ff_arc, room),
                     .via = g_new(uint32_t, room)};
}

static ff_arcs keep_useful(ff_arcs all, uint32_t vertex_count) {
    uint32_t count = 0;
    for (uint32_t vertex = 0, arc = 0; vertex < vertex_count; vertex++) {
        for (uint32_t end = all.first[vertex + 1]; arc < end; arc++) {
            all.arcs[count] = all.arcs[arc];
            all.via[count] = all.via[arc];
            count += all.arcs[arc].time_ms < FF_NEVER_MS;
        }
        all.first[vertex + 1] = count;
    }
    return (ff_arcs){all.first, g_renew(ff_arc, all.arcs, (size_t)count + 1),
                     g_renew(uint32_t, all.via, (size_t)count + 1)};
}

ff_metric ff_metric_of(const ff_graph *graph, const ff_hierarchy *hierarchy, ff_costs costs) {
    workshop shop = {.graph = graph,
                     .hierarchy = hierarchy,
                     .costs = &costs,
                     .side = hierarchy->height | 1,
                     .arcs = {create_arcs(hierarchy), create_arcs(hierarchy)}};
    add_shortcuts(&shop);
    mark_useless(&shop);
    return (ff_metric){.costs = costs,
                       .up = keep_useful(shop.arcs[UP], hierarchy->vertex_count),
                       .down = keep_useful(shop.arcs[DOWN], hierarchy->vertex_count)};
}

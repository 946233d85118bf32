#include "roads/hierarchy.h"

#include "base/check.h"

enum { WORD_BITS = 64 };

static ff_groups find_entries(const ff_graph *graph) {
    GArray *pairs = ff_pairs_create();
    for (uint32_t from = 0; from < graph->vertex_count; from++) {
        for (uint32_t i = graph->first_turn[from]; i < graph->first_turn[from + 1]; i++) {
            if (graph->turns[i].to < from) {
                ff_pairs_add(pairs, graph->turns[i].to, from);
            }
        }
    }
    return ff_groups_of(pairs, graph->vertex_count);
}

/* By vertex: its lowest neighbour, or itself. */
static uint32_t *find_lowest(const ff_graph *graph) {
    uint32_t *lowest = g_new(uint32_t, graph->vertex_count);
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        lowest[vertex] = vertex;
    }
    for (uint32_t from = 0; from < graph->vertex_count; from++) {
        for (uint32_t i = graph->first_turn[from]; i < graph->first_turn[from + 1]; i++) {
            uint32_t to = graph->turns[i].to;
            lowest[MAX(from, to)] = MIN(lowest[MAX(from, to)], MIN(from, to));
        }
    }
    return lowest;
}

/* A vertex adopts the trees before it, back to the one that holds its lowest neighbour. */
static void grow_tree(const ff_graph *graph, ff_hierarchy *hierarchy) {
    uint32_t *lowest = find_lowest(graph);
    uint32_t *roots = g_new(uint32_t, graph->vertex_count);
    uint32_t root_count = 0;
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        while (root_count > 0 && roots[root_count - 1] >= lowest[vertex]) {
            hierarchy->parent[roots[--root_count]] = vertex;
        }
        hierarchy->parent[vertex] = FF_NONE;
        roots[root_count++] = vertex;
    }
    for (uint32_t vertex = graph->vertex_count; vertex-- > 0;) {
        uint32_t parent = hierarchy->parent[vertex];
        uint32_t depth = parent == FF_NONE ? 0 : hierarchy->depth[parent] + 1U;
        FF_CHECK(depth <= UINT16_MAX);
        hierarchy->depth[vertex] = (ff_depth)depth;
        hierarchy->height = MAX(hierarchy->height, depth + 1);
    }
    g_free(lowest);
    g_free(roots);
}

static void add_depth(uint64_t *set, uint32_t depth) {
    set[depth / WORD_BITS] |= UINT64_C(1) << depth % WORD_BITS;
}

/* A vertex's upper neighbours are its own and its children's. They gather in a set of bits for each
 * depth. */
static void contract(const ff_graph *graph, ff_hierarchy *hierarchy) {
    size_t words = hierarchy->height / WORD_BITS + 1, count = 0, room = 0;
    g_autofree uint64_t *sets = g_new0(uint64_t, words * hierarchy->height);
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        uint32_t depth = hierarchy->depth[vertex];
        uint64_t *set = sets + depth * words;
        for (uint32_t i = graph->first_turn[vertex]; i < graph->first_turn[vertex + 1]; i++) {
            if (graph->turns[i].to > vertex) {
                add_depth(set, hierarchy->depth[graph->turns[i].to]);
            }
        }
        ff_members entries = ff_groups_at(&hierarchy->entries, vertex);
        for (const uint32_t *from = entries.begin; from < entries.end; from++) {
            add_depth(set, hierarchy->depth[*from]);
        }
        if (count + depth >= room) {
            room = 2 * (count + hierarchy->height);
            hierarchy->uppers = g_renew(ff_depth, hierarchy->uppers, room);
        }
        for (uint32_t word = depth / WORD_BITS + 1; word-- > 0;) {
            while (set[word] != 0) {
                uint32_t bit = WORD_BITS - 1 - __builtin_clzll(set[word]);
                uint32_t upper = word * WORD_BITS + bit;
                set[word] ^= UINT64_C(1) << bit;
                hierarchy->uppers[count++] = (ff_depth)upper;
                if (upper + 1 < depth) {
                    add_depth(set - words, upper);
                }
            }
        }
        FF_CHECK(count < FF_NONE);
        hierarchy->first_upper[vertex + 1] = (uint32_t)count;
    }
}

ff_hierarchy ff_hierarchy_of(const ff_graph *graph) {
    size_t count = graph->vertex_count;
    ff_hierarchy hierarchy = {.vertex_count = graph->vertex_count,
                              .parent = g_new(uint32_t, count),
                              .depth = g_new(ff_depth, count),
                              .entries = find_entries(graph),
                              .first_upper = g_new0(uint32_t, count + 1)};
    grow_tree(graph, &hierarchy);
    contract(graph, &hierarchy);
    return hierarchy;
}

void ff_hierarchy_clear(ff_hierarchy *hierarchy) {
    g_free(hierarchy->parent);
    g_free(hierarchy->depth);
    ff_groups_clear(&hierarchy->entries);
    g_free(hierarchy->first_upper);
    g_free(hierarchy->uppers);
    *hierarchy = (ff_hierarchy){0};
}

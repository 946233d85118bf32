#include "roads/hierarchy.h"

#include "base/check.h"

#include <metis.h>

/* Each vertex's neighbours by a turn in either direction, once each. */
static ff_groups find_neighbours(const ff_graph *graph) {
    GArray *pairs = ff_pairs_create();
    for (uint32_t from = 0; from < graph->vertex_count; from++) {
        for (uint32_t i = graph->first_turn[from]; i < graph->first_turn[from + 1]; i++) {
            uint32_t to = graph->turns[i].to;
            bool is_covered = to == from;
            for (uint32_t j = graph->first_turn[to]; j < graph->first_turn[to + 1]; j++) {
                is_covered |= to < from && graph->turns[j].to == from;
            }
            if (!is_covered) {
                ff_pairs_add(pairs, from, to);
                ff_pairs_add(pairs, to, from);
            }
        }
    }
    return ff_groups_of(pairs, graph->vertex_count);
}

static idx_t *metis_copy(const uint32_t *numbers, size_t count) {
    idx_t *copy = g_new(idx_t, count);
    for (size_t i = 0; i < count; i++) {
        copy[i] = (idx_t)numbers[i];
    }
    return copy;
}

ff_status ff_hierarchy_order(ff_graph *graph, ff_error *error) {
    uint32_t count = graph->vertex_count;
    if (count < 2) {
        return FF_OK;
    }
    ff_groups neighbours = find_neighbours(graph);
    idx_t *first = metis_copy(neighbours.first, (size_t)count + 1);
    idx_t *adjacent = metis_copy(neighbours.items, neighbours.first[count]);
    ff_groups_clear(&neighbours);
    idx_t *vertices = g_new(idx_t, count);
    idx_t *ranks = g_new0(idx_t, count);

    idx_t options[METIS_NOPTIONS];
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = 1;
    /* The best of three separators: on Porto, a tenth less work per query than the first found. */
    options[METIS_OPTION_NSEPS] = 3;
    /* METIS seeds and draws from the process's one rand(). */
    static GMutex rand_lock;
    g_mutex_lock(&rand_lock);
    int result =
        METIS_NodeND(&(idx_t){(idx_t)count}, first, adjacent, NULL, options, vertices, ranks);
    g_mutex_unlock(&rand_lock);
    if (result == METIS_OK) {
        uint32_t *numbers = g_new(uint32_t, count);
        for (uint32_t vertex = 0; vertex < count; vertex++) {
            numbers[vertex] = (uint32_t)ranks[vertex];
        }
        ff_graph_renumber(graph, numbers, count);
        g_free(numbers);
    }
    g_free(first);
    g_free(adjacent);
    g_free(vertices);
    g_free(ranks);
    if (result != METIS_OK) {
        return FF_FAIL(error, FF_UNAVAILABLE,
                       "ordering the graph was interrupted or ran out of memory; try again, or use "
                       "a smaller extract");
    }
    return FF_OK;
}

/* Symbolic Cholesky factorisation: a vertex is an upper neighbour of everything on the tree paths
 * from its lower neighbours up to itself. Calls with `heads` NULL build the tree and count each
 * vertex's arcs into `ends`; with it, they write the arcs at `ends`, which therefore ascend. */
static void eliminate(const ff_groups *neighbours, ff_hierarchy *hierarchy, uint32_t *ends,
                      uint32_t *heads) {
    uint32_t *joined_to = g_new0(uint32_t, hierarchy->vertex_count);
    for (uint32_t high = 0; high < hierarchy->vertex_count; high++) {
        hierarchy->parent[high] = FF_NONE;
        ff_members group = ff_groups_at(neighbours, high);
        for (const uint32_t *neighbour = group.begin; neighbour < group.end; neighbour++) {
            for (uint32_t low = *neighbour; low < high && joined_to[low] != high;
                 low = hierarchy->parent[low]) {
                joined_to[low] = high;
                hierarchy->parent[low] = MIN(hierarchy->parent[low], high);
                if (heads != NULL) {
                    heads[ends[low]] = high;
                }
                ends[low]++;
            }
        }
    }
    g_free(joined_to);
}

ff_hierarchy ff_hierarchy_of(const ff_graph *graph) {
    size_t count = graph->vertex_count;
    ff_hierarchy hierarchy = {.vertex_count = graph->vertex_count,
                              .upper.first = g_new0(uint32_t, count + 1),
                              .parent = g_new(uint32_t, count)};
    ff_groups neighbours = find_neighbours(graph);
    uint32_t *ends = hierarchy.upper.first + 1;
    eliminate(&neighbours, &hierarchy, ends, NULL);
    uint64_t arc_count = 0;
    for (size_t vertex = 0; vertex < count; vertex++) {
        uint32_t degree = ends[vertex];
        ends[vertex] = (uint32_t)arc_count;
        arc_count += degree;
    }
    FF_CHECK(arc_count < FF_NONE);
    hierarchy.upper.items = g_new(uint32_t, arc_count + 1);
    eliminate(&neighbours, &hierarchy, ends, hierarchy.upper.items);
    ff_groups_clear(&neighbours);
    return hierarchy;
}

void ff_hierarchy_clear(ff_hierarchy *hierarchy) {
    ff_groups_clear(&hierarchy->upper);
    g_clear_pointer(&hierarchy->parent, g_free);
}

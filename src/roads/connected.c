/* Cuts a graph down to its longest strongly connected component, so that every route exists. */
#include "base/check.h"
#include "roads/import.h"

#include <string.h>

typedef struct {
    uint32_t order; /* When it was reached, from 1. */
    uint32_t low;   /* The earliest unfinished vertex that it is known to reach. */
    uint32_t next_turn;
    uint32_t caller;
    uint32_t below;     /* On the stack of vertices that await their component. */
    uint32_t component; /* Its root, or FF_NONE while on the stack. */
} visit;

/* Tarjan's algorithm, with both of its stacks threaded through the visits. */
static visit *find_components(const ff_graph *graph, bool with_local_roads) {
    visit *visits = g_new0(visit, graph->vertex_count);
    for (uint32_t vertex = 0; !with_local_roads && vertex < graph->vertex_count; vertex++) {
        if (ff_link_segment(graph, graph->link_of[vertex])->is_local) {
            visits[vertex] = (visit){.order = FF_NONE, .component = vertex};
        }
    }
    uint32_t reached = 0, top = FF_NONE;
    for (uint32_t root = 0; root < graph->vertex_count; root++) {
        uint32_t at = visits[root].order == 0 ? root : FF_NONE, caller = FF_NONE;
        while (at != FF_NONE) {
            visit *here = &visits[at];
            if (here->order == 0) {
                reached++;
                *here = (visit){reached, reached, graph->first_turn[at], caller, top, FF_NONE};
                top = at;
            }
            if (here->next_turn == graph->first_turn[at + 1]) {
                while (here->low == here->order && here->component == FF_NONE) {
                    visits[top].component = at;
                    top = visits[top].below;
                }
                at = here->caller;
                continue;
            }
            uint32_t to = graph->turns[here->next_turn].to;
            if (visits[to].order == 0) {
                caller = at; /* The same turn is looked at again on the way back. */
                at = to;
                continue;
            }
            if (visits[to].component == FF_NONE) {
                here->low = MIN(here->low, visits[to].low);
            }
            here->next_turn++;
        }
    }
    return visits;
}

/* FF_NONE if no component has a cycle. */
static uint32_t longest_component(const ff_graph *graph, const visit *visits) {
    double *lengths_m = g_new0(double, graph->vertex_count);
    uint32_t longest = FF_NONE;
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        uint32_t component = visits[vertex].component;
        for (uint32_t i = graph->first_turn[vertex]; i < graph->first_turn[vertex + 1]; i++) {
            if (visits[graph->turns[i].to].component == component) {
                lengths_m[component] += ff_link_segment(graph, graph->link_of[vertex])->length_m;
                break;
            }
        }
        if (lengths_m[component] > (longest == FF_NONE ? 0 : lengths_m[longest])) {
            longest = component;
        }
    }
    g_free(lengths_m);
    return longest;
}

/* Closes the links that have no vertex, and drops the segments that have no link. */
static void drop_unused_segments(ff_graph *graph) {
    FF_CHECK(graph->segment_count > 0);
    for (uint32_t i = 0; i < graph->segment_count; i++) {
        graph->segments[i].directions = 0;
    }
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        uint32_t link = graph->link_of[vertex];
        graph->segments[link / 2].directions |= (uint8_t)(1 << ff_link_direction(link));
    }
    uint32_t *numbers = g_new0(uint32_t, graph->segment_count);
    uint32_t kept = 0;
    graph->point_count = 0;
    for (uint32_t i = 0; i < graph->segment_count; i++) {
        ff_segment segment = graph->segments[i];
        if (segment.directions != 0) {
            uint32_t count = segment.last_point - segment.first_point + 1;
            memmove(&graph->points[graph->point_count], &graph->points[segment.first_point],
                    count * sizeof *graph->points);
            segment.first_point = graph->point_count;
            graph->point_count += count;
            segment.last_point = graph->point_count - 1;
            numbers[i] = kept;
            graph->segments[kept++] = segment;
        }
    }
    graph->segment_count = kept;
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        uint32_t link = graph->link_of[vertex];
        graph->link_of[vertex] = ff_link(numbers[link / 2], ff_link_direction(link));
    }
    g_free(numbers);
}

static void drop_unused_junctions(ff_graph *graph) {
    uint32_t *numbers = g_new0(uint32_t, graph->junction_count); /* Plus one. */
    graph->junction_count = 0;
    for (uint32_t link = 0; link < 2 * graph->segment_count; link++) {
        uint32_t *junction = &graph->segments[link / 2].start[ff_link_direction(link)];
        if (numbers[*junction] == 0) {
            numbers[*junction] = ++graph->junction_count;
        }
        *junction = numbers[*junction] - 1;
    }
    g_free(numbers);
}

bool *ff_import_find_connected(const ff_graph *graph, bool with_local_roads) {
    visit *visits = find_components(graph, with_local_roads);
    uint32_t longest = longest_component(graph, visits);
    bool *is_in = longest != FF_NONE ? g_new(bool, graph->vertex_count) : NULL;
    for (uint32_t vertex = 0; is_in != NULL && vertex < graph->vertex_count; vertex++) {
        is_in[vertex] = visits[vertex].component == longest;
    }
    g_free(visits);
    return is_in;
}

bool ff_import_keep_connected(ff_graph *graph) {
    bool *is_kept = ff_import_find_connected(graph, true);
    if (is_kept == NULL) {
        return false;
    }
    uint32_t *numbers = g_new(uint32_t, graph->vertex_count);
    uint32_t kept = 0;
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        numbers[vertex] = is_kept[vertex] ? kept++ : FF_NONE;
    }
    ff_graph_renumber(graph, numbers, kept);
    g_free(is_kept);
    g_free(numbers);
    drop_unused_segments(graph);
    drop_unused_junctions(graph);
    return true;
}

/* Bars through traffic from local roads. A vertex outside the connected public roads is split in
 * two: cars that come from those roads can only go farther in, and cars that set out there may
 * leave. So there is still a route from every link to every other. */
#include "roads/import.h"

typedef struct {
    const ff_graph *whole;
    const bool *is_public;
    const uint32_t *outbound; /* By vertex: its twin, or itself if it is public. */
    ff_graph *split;
} splitter;

static void add_vertex(const splitter *cut, uint32_t old, bool is_outbound) {
    const ff_graph *whole = cut->whole;
    ff_graph *split = cut->split;
    bool is_inbound = !is_outbound && !cut->is_public[old];
    for (uint32_t i = whole->first_turn[old]; i < whole->first_turn[old + 1]; i++) {
        ff_turn turn = whole->turns[i];
        if (!is_inbound || !cut->is_public[turn.to]) {
            turn.to = is_outbound ? cut->outbound[turn.to] : turn.to;
            split->turns[split->turn_count++] = turn;
        }
    }
    split->link_of[split->vertex_count] = whole->link_of[old];
    split->is_inbound[split->vertex_count] = is_inbound;
    split->first_turn[++split->vertex_count] = split->turn_count;
}

void ff_import_bar_through_traffic(ff_graph *graph) {
    g_autofree bool *is_public = ff_import_find_connected(graph, false);
    if (is_public == NULL) {
        return;
    }
    uint32_t *outbound = g_new(uint32_t, graph->vertex_count);
    uint32_t count = graph->vertex_count;
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        outbound[vertex] = is_public[vertex] ? vertex : count++;
    }
    ff_graph whole = *graph;
    graph->vertex_count = graph->turn_count = 0;
    graph->link_of = g_new(uint32_t, count);
    graph->is_inbound = g_new(uint8_t, count);
    graph->first_turn = g_new0(uint32_t, (size_t)count + 1);
    graph->turns = g_new(ff_turn, 2 * (size_t)whole.turn_count);
    splitter cut = {&whole, is_public, outbound, graph};
    for (uint32_t vertex = 0; vertex < whole.vertex_count; vertex++) {
        add_vertex(&cut, vertex, false);
    }
    for (uint32_t vertex = 0; vertex < whole.vertex_count; vertex++) {
        if (!is_public[vertex]) {
            add_vertex(&cut, vertex, true);
        }
    }
    g_free(outbound);
    g_free(whole.link_of);
    g_free(whole.is_inbound);
    g_free(whole.first_turn);
    g_free(whole.turns);
}

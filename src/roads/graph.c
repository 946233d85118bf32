#include "roads/graph.h"

void ff_graph_clear(ff_graph *graph) {
    g_free(graph->points);
    g_free(graph->segments);
    g_free(graph->names);
    g_free(graph->link_of);
    g_free(graph->is_inbound);
    g_free(graph->first_turn);
    g_free(graph->turns);
    *graph = (ff_graph){0};
}

void ff_graph_renumber(ff_graph *graph, const uint32_t *numbers, uint32_t new_count) {
    g_autofree uint32_t *old_numbers = g_new0(uint32_t, new_count);
    for (uint32_t old = 0; old < graph->vertex_count; old++) {
        if (numbers[old] != FF_NONE) {
            old_numbers[numbers[old]] = old;
        }
    }
    g_autofree uint32_t *link_of = graph->link_of;
    g_autofree uint8_t *is_inbound = graph->is_inbound;
    g_autofree uint32_t *first_turn = graph->first_turn;
    g_autofree ff_turn *turns = graph->turns;
    graph->link_of = g_new(uint32_t, new_count);
    graph->is_inbound = g_new(uint8_t, new_count);
    graph->first_turn = g_new0(uint32_t, (size_t)new_count + 1);
    graph->turns = g_new(ff_turn, graph->turn_count);
    graph->vertex_count = new_count;
    graph->turn_count = 0;
    for (uint32_t vertex = 0; vertex < new_count; vertex++) {
        uint32_t old = old_numbers[vertex];
        graph->link_of[vertex] = link_of[old];
        graph->is_inbound[vertex] = is_inbound[old];
        for (uint32_t i = first_turn[old]; i < first_turn[old + 1]; i++) {
            ff_turn turn = {.to = numbers[turns[i].to], .delay_ms = turns[i].delay_ms};
            if (turn.to != FF_NONE) {
                graph->turns[graph->turn_count++] = turn;
            }
        }
        graph->first_turn[vertex + 1] = graph->turn_count;
    }
}

ff_groups ff_graph_exits(const ff_graph *graph) {
    GArray *pairs = ff_pairs_create();
    for (uint32_t link = 0; link < 2 * graph->segment_count; link++) {
        ff_pairs_add(pairs, ff_link_end(graph, ff_link_reversed(link)), link);
    }
    return ff_groups_of(pairs, graph->junction_count);
}

ff_point ff_graph_point(const ff_graph *graph, ff_shape_point point) {
    return (ff_point){.lat = point.north / FF_UNITS_PER_DEGREE,
                      .lng = ff_wrap_degrees(graph->meridian + point.east / FF_UNITS_PER_DEGREE)};
}

ff_point ff_link_point(const ff_graph *graph, uint32_t link, double along_m) {
    const ff_segment *segment = ff_link_segment(graph, link);
    along_m = ff_link_direction(link) == FF_FORWARD ? along_m : segment->length_m - along_m;
    const ff_shape_point *ends = &graph->points[segment->first_point];
    while (ends + 1 < &graph->points[segment->last_point] && ends[1].along_m < along_m) {
        ends++;
    }
    double length_m = ends[1].along_m - ends[0].along_m;
    return ff_point_between(ff_graph_point(graph, ends[0]), ff_graph_point(graph, ends[1]),
                            length_m > 0 ? (along_m - ends[0].along_m) / length_m : 0);
}

ff_plane ff_plane_around(const ff_graph *graph, ff_point origin) {
    return (ff_plane){.north = origin.lat * FF_UNITS_PER_DEGREE,
                      .east = ff_wrap_degrees(origin.lng - graph->meridian) * FF_UNITS_PER_DEGREE,
                      .metres_per_unit_east = FF_METRES_PER_UNIT * cos(ff_radians(origin.lat))};
}

/* Builds the turn graph: which link may follow which, and how long the turn takes. */
#include "roads/import.h"
#include "roads/restrictions.h"

/* The bearing at which each link sets out. */
static float *measure_bearings(const ff_graph *graph) {
    float *bearings = g_new(float, 2 * (size_t)graph->segment_count);
    for (uint32_t link = 0; link < 2 * graph->segment_count; link++) {
        const ff_segment *segment = ff_link_segment(graph, link);
        bool is_forward = ff_link_direction(link) == FF_FORWARD;
        const ff_shape_point *first = &graph->points[segment->first_point];
        const ff_shape_point *last = &graph->points[segment->last_point];
        const ff_shape_point *from = is_forward ? first : last, *to = from;
        while (to != (is_forward ? last : first) && to->along_m == from->along_m) {
            to += is_forward ? 1 : -1;
        }
        bearings[link] =
            (float)ff_bearing_deg(ff_graph_point(graph, *from), ff_graph_point(graph, *to));
    }
    return bearings;
}

static bool *find_signalled_junctions(const ff_osm *osm, const ff_graph *graph) {
    bool *has_signal = g_new0(bool, graph->junction_count);
    for (guint i = 0; i < osm->nodes->len; i++) {
        const ff_import_node *node = &g_array_index(osm->nodes, ff_import_node, i);
        if (node->junction != FF_NONE) {
            has_signal[node->junction] = node->profile.signals != 0;
        }
    }
    return has_signal;
}

/* Whether one way merely continues as another at the end of the link. */
static bool is_mid_road(const ff_graph *graph, ff_members exits, uint32_t link) {
    return ff_members_count(exits) == 2 &&
           ff_link_is_open(graph, exits.begin[exits.begin[0] == ff_link_reversed(link)]);
}

void ff_import_turns(const ff_osm *osm, ff_graph *graph) {
    ff_groups all_exits = ff_graph_exits(graph);
    ff_restrictions *restrictions = ff_restrictions_create(osm, graph, &all_exits);
    float *bearings = measure_bearings(graph);
    bool *has_signal = find_signalled_junctions(osm, graph);
    GArray *turns = g_array_new(false, false, sizeof(ff_turn));

    graph->vertex_count = ff_restrictions_state_count(restrictions);
    graph->link_of = g_new(uint32_t, graph->vertex_count);
    graph->first_turn = g_new0(uint32_t, (size_t)graph->vertex_count + 1);
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        uint32_t link = ff_restrictions_link(restrictions, vertex), back = ff_link_reversed(link);
        uint32_t junction = ff_link_end(graph, link);
        ff_members exits = ff_groups_at(&all_exits, junction);
        bool needs_three_points = is_mid_road(graph, exits, link);
        bool can_turn_round = !needs_three_points || ff_link_segment(graph, link)->can_stop;
        for (const uint32_t *next = exits.begin; next < exits.end; next++) {
            ff_turn turn = {.to = ff_restrictions_follow(restrictions, vertex, *next),
                            .delay_ms = has_signal[junction] ? FF_SIGNAL_DELAY_MS : 0};
            if (turn.to == FF_NONE || !ff_link_is_open(graph, link) ||
                !ff_link_is_open(graph, *next) || (*next == back && !can_turn_round)) {
                continue;
            }
            if (*next == back) {
                turn.delay_ms +=
                    needs_three_points ? FF_THREE_POINT_TURN_DELAY_MS : FF_U_TURN_DELAY_MS;
            } else if (ff_members_count(exits) > 2) {
                double angle_deg = ff_wrap_degrees(bearings[*next] - bearings[back] + 180.0);
                turn.delay_ms += ff_profile_turn_delay_ms(angle_deg);
            }
            g_array_append_val(turns, turn);
        }
        graph->link_of[vertex] = link;
        graph->first_turn[vertex + 1] = turns->len;
    }
    graph->turn_count = turns->len;
    graph->turns = (void *)g_array_free(turns, false);
    g_free(bearings);
    g_free(has_signal);
    ff_restrictions_destroy(restrictions);
    ff_groups_clear(&all_exits);
}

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

static ff_node_profile *profile_junctions(const ff_osm *osm, const ff_graph *graph) {
    ff_node_profile *junctions = g_new0(ff_node_profile, graph->junction_count);
    for (guint i = 0; i < osm->nodes->len; i++) {
        const ff_import_node *node = &g_array_index(osm->nodes, ff_import_node, i);
        if (node->junction != FF_NONE) {
            junctions[node->junction] = node->profile;
        }
    }
    return junctions;
}

/* A car at the end of a link. */
typedef struct {
    const ff_graph *graph;
    const float *bearings;
    uint32_t link;
    ff_node_profile junction;
    ff_members exits;
} arrival;

static bool goes_farther(const arrival *car) {
    for (const uint32_t *next = car->exits.begin; next < car->exits.end; next++) {
        if (*next != ff_link_reversed(car->link) && ff_link_is_open(car->graph, *next)) {
            return true;
        }
    }
    return false;
}

static bool may_take(const arrival *car, uint32_t next) {
    const ff_segment *road = ff_link_segment(car->graph, car->link);
    bool is_fast_road = !road->can_stop || road->road_class == FF_ROAD_TRUNK;
    return ff_link_is_open(car->graph, car->link) && ff_link_is_open(car->graph, next) &&
           !(next == ff_link_reversed(car->link) && is_fast_road && goes_farther(car));
}

static uint32_t delay_ms(const arrival *car, uint32_t next) {
    /* Only where one way continues as another does a light's direction mean anything. */
    bool is_crossing = ff_members_count(car->exits) > 2;
    unsigned facing = is_crossing ? FF_BOTH_WAYS : 1U << ff_link_direction(car->link);
    uint32_t light_ms = car->junction.signals & facing ? FF_SIGNAL_DELAY_MS : 0;
    uint32_t back = ff_link_reversed(car->link);
    if (next == back) {
        bool is_mid_road = !is_crossing && goes_farther(car);
        return light_ms + (is_mid_road ? FF_THREE_POINT_TURN_DELAY_MS : FF_U_TURN_DELAY_MS);
    }
    /* A gate across a main road stands open, but for a train or a flood. */
    bool is_gated =
        car->junction.is_gate && ff_link_segment(car->graph, next)->road_class >= FF_ROAD_STREET;
    double angle_deg = ff_wrap_degrees(car->bearings[next] - car->bearings[back] + 180.0);
    return light_ms + (is_gated ? FF_GATE_DELAY_MS : 0) +
           (is_crossing ? ff_profile_turn_delay_ms(angle_deg) : 0);
}

void ff_import_turns(const ff_osm *osm, ff_graph *graph) {
    ff_groups exits = ff_graph_exits(graph);
    ff_restrictions *restrictions = ff_restrictions_create(osm, graph, &exits);
    float *bearings = measure_bearings(graph);
    ff_node_profile *junctions = profile_junctions(osm, graph);
    GArray *turns = g_array_new(false, false, sizeof(ff_turn));

    graph->vertex_count = ff_restrictions_state_count(restrictions);
    graph->link_of = g_new(uint32_t, graph->vertex_count);
    graph->is_inbound = g_new0(uint8_t, graph->vertex_count);
    graph->first_turn = g_new0(uint32_t, (size_t)graph->vertex_count + 1);
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        uint32_t link = ff_restrictions_link(restrictions, vertex), end = ff_link_end(graph, link);
        arrival car = {graph, bearings, link, junctions[end], ff_groups_at(&exits, end)};
        for (const uint32_t *next = car.exits.begin; next < car.exits.end; next++) {
            uint32_t to = ff_restrictions_follow(restrictions, vertex, *next);
            if (to != FF_NONE && may_take(&car, *next)) {
                g_array_append_vals(turns, &(ff_turn){to, delay_ms(&car, *next)}, 1);
            }
        }
        graph->link_of[vertex] = link;
        graph->first_turn[vertex + 1] = turns->len;
    }
    graph->turn_count = turns->len;
    graph->turns = (void *)g_array_free(turns, false);
    g_free(bearings);
    g_free(junctions);
    ff_restrictions_destroy(restrictions);
    ff_groups_clear(&exits);
}

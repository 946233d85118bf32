/* Cuts ways into segments: at junctions, at gates and closed barriers, and where the extract ends.
 */
#include "roads/import.h"

typedef struct {
    ff_graph *graph;
    GArray *points, *segments;
} cutter;

/* The node for each of the ways' references, or NULL where the extract lacks it. */
static ff_import_node **resolve_refs(ff_osm *osm) {
    for (guint i = 0; i < osm->nodes->len; i++) {
        ff_import_node *node = &g_array_index(osm->nodes, ff_import_node, i);
        node->junction = FF_NONE;
        node->visits = 0;
    }
    ff_import_node **nodes = g_new0(ff_import_node *, osm->refs->len);
    for (guint i = 0; i < osm->ways->len; i++) {
        const ff_import_way *way = &g_array_index(osm->ways, ff_import_way, i);
        for (uint32_t ref = way->first_ref; ref < way->first_ref + way->ref_count; ref++) {
            nodes[ref] = ff_osm_find_node(osm, g_array_index(osm->refs, int64_t, ref));
            if (nodes[ref] != NULL && nodes[ref]->visits < 2) {
                nodes[ref]->visits++;
            }
        }
    }
    return nodes;
}

/* Each road that meets a closed barrier gets a junction of its own, and so is a dead end. */
static uint32_t junction_at(ff_graph *graph, ff_import_node *node) {
    if (node->junction == FF_NONE || node->profile.is_closed) {
        node->junction = graph->junction_count++;
    }
    return node->junction;
}

static ff_point point_of(const ff_import_node *node) {
    return (ff_point){node->lat_e7 / FF_UNITS_PER_DEGREE, node->lng_e7 / FF_UNITS_PER_DEGREE};
}

static void add_segment(cutter *cut, const ff_import_way *way, ff_import_node *const *nodes,
                        uint32_t count) {
    if (cut->points->len == 0) {
        /* Greenwich keeps every coordinate exact, and serves for all maps far from its opposite. */
        cut->graph->meridian = fabs(point_of(nodes[0]).lng) > 150 ? 180 : 0;
    }
    ff_segment segment = {
        .first_point = cut->points->len,
        .last_point = cut->points->len + count - 1,
        .speed_kmh = {way->profile.speed_kmh[FF_FORWARD], way->profile.speed_kmh[FF_BACKWARD]},
        .name = way->name,
        .road_class = (uint8_t)way->profile.road_class,
        .directions = way->profile.directions,
        .can_stop = way->profile.can_stop,
        .is_local = way->profile.is_local,
    };
    segment.start[FF_FORWARD] = junction_at(cut->graph, nodes[0]);
    segment.start[FF_BACKWARD] = junction_at(cut->graph, nodes[count - 1]);
    double along_m = 0;
    for (uint32_t i = 0; i < count; i++) {
        ff_point here = point_of(nodes[i]);
        along_m += i == 0 ? 0 : ff_distance_m(point_of(nodes[i - 1]), here);
        double east_deg = ff_wrap_degrees(here.lng - cut->graph->meridian);
        ff_shape_point point = {.north = nodes[i]->lat_e7,
                                .east = (int32_t)lround(east_deg * FF_UNITS_PER_DEGREE),
                                .along_m = (float)along_m};
        g_array_append_val(cut->points, point);
        for (unsigned direction = FF_FORWARD; direction <= FF_BACKWARD; direction++) {
            if (i > 0 && i < count - 1 && (nodes[i]->profile.signals & 1 << direction)) {
                segment.signals[direction]++;
            }
        }
    }
    segment.length_m = (float)along_m;
    g_array_append_val(cut->segments, segment);
}

static void cut_way(cutter *cut, ff_import_way *way, ff_import_node *const *nodes) {
    way->first_segment = cut->segments->len;
    uint32_t start = 0;
    for (uint32_t i = 0; i < way->ref_count; i++) {
        if (nodes[i] == NULL) {
            start = i + 1;
            continue;
        }
        bool is_last = i + 1 == way->ref_count || nodes[i + 1] == NULL;
        bool is_barred = nodes[i]->profile.is_closed || nodes[i]->profile.is_gate;
        if (i > start && (is_last || nodes[i]->visits > 1 || is_barred)) {
            add_segment(cut, way, nodes + start, i - start + 1);
            start = i;
        }
    }
    way->segment_count = cut->segments->len - way->first_segment;
}

void ff_import_segments(ff_osm *osm, ff_graph *graph) {
    if (osm->refs->len == 0) {
        return;
    }
    cutter cut = {.graph = graph,
                  .points = g_array_new(false, false, sizeof(ff_shape_point)),
                  .segments = g_array_new(false, false, sizeof(ff_segment))};
    ff_import_node **nodes = resolve_refs(osm);
    for (guint i = 0; i < osm->ways->len; i++) {
        ff_import_way *way = &g_array_index(osm->ways, ff_import_way, i);
        cut_way(&cut, way, nodes + way->first_ref);
    }
    g_free(nodes);
    graph->point_count = cut.points->len;
    graph->points = (void *)g_array_free(cut.points, false);
    graph->segment_count = cut.segments->len;
    graph->segments = (void *)g_array_free(cut.segments, false);
    graph->names_size = (uint32_t)osm->names->len;
    graph->names = g_memdup2(osm->names->str, osm->names->len);
}

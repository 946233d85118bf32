#include "roads/roads.h"

#include "base/check.h"
#include "roads/network.h"

ff_roads *ff_roads_create_straight(ff_road_options options) {
    FF_CHECK(options.speed_factor > 0);
    ff_roads *roads = g_new0(ff_roads, 1);
    roads->options = options;
    return roads;
}

static ff_groups group_vertices(const ff_graph *graph) {
    GArray *pairs = ff_pairs_create();
    for (int is_inbound = false; is_inbound <= true; is_inbound++) {
        for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
            if ((graph->is_inbound[vertex] != 0) == is_inbound) {
                ff_pairs_add(pairs, graph->link_of[vertex], vertex);
            }
        }
    }
    return ff_groups_of(pairs, 2 * graph->segment_count);
}

static double *sum_kerbs(const ff_graph *graph) {
    double *kerb_m = g_new(double, graph->segment_count);
    double sum_m = 0;
    for (uint32_t i = 0; i < graph->segment_count; i++) {
        sum_m += graph->segments[i].can_stop ? graph->segments[i].length_m : 0;
        kerb_m[i] = sum_m;
    }
    return kerb_m;
}

ff_roads *ff_roads_create(ff_graph *graph, ff_road_options options, ff_progress *progress) {
    ff_roads *roads = ff_roads_create_straight(options);
    roads->graph = *graph;
    *graph = (ff_graph){0};
    graph = &roads->graph;

    ff_progress_report(progress, "computing road times", 0, 0);
    roads->exits = ff_graph_exits(graph);
    roads->vertices_of_link = group_vertices(graph);
    roads->grid = ff_grid_of(graph);
    roads->hierarchy = ff_hierarchy_of(graph);
    roads->edition = ff_edition_create(
        ff_metric_of(graph, &roads->hierarchy, ff_costs_of(graph, options.speed_factor)));
    roads->kerb_m = sum_kerbs(graph);

    roads->margin_north = options.snap_m / FF_METRES_PER_DEGREE * FF_UNITS_PER_DEGREE;
    double poleward = fmax(roads->grid.north, -roads->grid.south) + roads->margin_north;
    roads->margin_east =
        roads->margin_north / cos(ff_radians(fmin(90, poleward / FF_UNITS_PER_DEGREE)));
    return roads;
}

ff_roads *ff_roads_create_twin(const ff_roads *original) {
    ff_roads *twin = g_memdup2(original, sizeof *original);
    twin->is_twin = true;
    twin->edition = ff_roads_have_map(original) ? ff_edition_fork(original->edition) : NULL;
    return twin;
}

void ff_roads_destroy(ff_roads *roads) {
    if (roads == NULL) {
        return;
    }
    ff_edition_destroy(roads->edition);
    if (!roads->is_twin) {
        ff_graph_clear(&roads->graph);
        ff_groups_clear(&roads->exits);
        ff_groups_clear(&roads->vertices_of_link);
        ff_hierarchy_clear(&roads->hierarchy);
        ff_grid_clear(&roads->grid);
        g_free(roads->kerb_m);
    }
    g_free(roads);
}

void ff_roads_set_costs(ff_roads *roads, ff_costs costs) {
    FF_CHECK(ff_roads_have_map(roads));
    ff_edition_replace(roads->edition, ff_metric_of(&roads->graph, &roads->hierarchy, costs));
}

ff_bounds ff_roads_bounds(const ff_roads *roads) {
    if (!ff_roads_have_map(roads)) {
        return (ff_bounds){.south_west = {-90, -180}, .north_east = {90, 180}};
    }
    ff_shape_point south_west = {.north = roads->grid.south, .east = roads->grid.west};
    ff_shape_point north_east = {.north = roads->grid.north, .east = roads->grid.east};
    return (ff_bounds){ff_graph_point(&roads->graph, south_west),
                       ff_graph_point(&roads->graph, north_east)};
}

bool ff_roads_cover(const ff_roads *roads, ff_point point) {
    if (!ff_point_is_valid(point) || !ff_roads_have_map(roads)) {
        return ff_point_is_valid(point);
    }
    const ff_grid *grid = &roads->grid;
    double north = point.lat * FF_UNITS_PER_DEGREE;
    double east = ff_wrap_degrees(point.lng - roads->graph.meridian) * FF_UNITS_PER_DEGREE;
    return north >= grid->south - roads->margin_north &&
           north <= grid->north + roads->margin_north && east >= grid->west - roads->margin_east &&
           east <= grid->east + roads->margin_east;
}

bool ff_roads_snap(const ff_roads *roads, ff_pose pose, ff_snap_kind kind, ff_place *out) {
    if (!ff_roads_cover(roads, pose.point)) {
        return false;
    }
    if (!ff_roads_have_map(roads)) {
        *out = (ff_place){.point = pose.point};
        return true;
    }
    return ff_grid_snap(&roads->grid, &roads->graph, pose, kind, roads->options.snap_m, out);
}

bool ff_roads_pick(const ff_roads *roads, uint64_t bits, ff_place *out) {
    if (!ff_roads_have_map(roads)) {
        return false;
    }
    uint32_t low = 0, high = roads->graph.segment_count - 1;
    double wanted_m = ldexp((double)(bits >> 12), -52) * roads->kerb_m[high];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (roads->kerb_m[middle] > wanted_m) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    *out = ff_place_along(&roads->graph, low, wanted_m - (low == 0 ? 0 : roads->kerb_m[low - 1]));
    return roads->graph.segments[low].can_stop;
}

#include "speeds/model_overlay.h"

#include "roads/network.h"

/* A piece is looked for at steps of this length, and may have moved sideways by this much. */
static const double STEP_M = 25, MOVED_M = 12;

ff_overlay ff_overlay_begin(const ff_roads *roads, ff_speed_model *model) {
    return (ff_overlay){.roads = roads,
                        .model = model,
                        .covered_m = g_new0(float, 2 * (size_t)roads->graph.segment_count)};
}

/* FF_NONE unless a road there runs the way of the heading. */
static uint32_t find_link(const ff_roads *roads, ff_pose pose) {
    ff_place place;
    if (!ff_roads_cover(roads, pose.point) ||
        !ff_grid_snap(&roads->grid, &roads->graph, pose, FF_SNAP_CAR, MOVED_M, &place) ||
        (place.directions & FF_ANY_ROAD)) {
        return FF_NONE;
    }
    return ff_link(place.segment, place.directions == FF_FORWARD_ONLY ? FF_FORWARD : FF_BACKWARD);
}

void ff_overlay_add(ff_overlay *overlay, ff_point from, ff_point to, float slowness) {
    double length_m = ff_distance_m(from, to);
    ff_heading heading = ff_heading_of(ff_bearing_deg(from, to));
    int steps = (int)ceil(length_m / STEP_M);
    for (int i = 0; i < steps; i++) {
        float step_m = (float)(length_m / steps);
        ff_point middle = ff_point_between(from, to, (i + 0.5) / steps);
        uint32_t link = find_link(overlay->roads, (ff_pose){middle, heading});
        if (link != FF_NONE) {
            overlay->model->own[link] += slowness * step_m;
            overlay->covered_m[link] += step_m;
            overlay->found_m += step_m;
        }
    }
    overlay->laid_m += length_m;
}

void ff_overlay_end(ff_overlay *overlay) {
    const ff_graph *graph = &overlay->roads->graph;
    for (uint32_t link = 0; link < 2 * graph->segment_count; link++) {
        if (overlay->covered_m[link] > 0) {
            overlay->model->own[link] /=
                fmaxf(overlay->covered_m[link], ff_link_segment(graph, link)->length_m);
        }
    }
    g_clear_pointer(&overlay->covered_m, g_free);
    ff_speed_model_complete(overlay->model, graph);
}

/* The distance to the nearest road, by looking at every piece of every road: the oracle of snapping
 * in the tests, and its peer in the benchmark. Any thread. */
#ifndef FF_TESTS_SCAN_H
#define FF_TESTS_SCAN_H

#include "roads/network.h"

static inline double scan_nearest_m(const ff_roads *roads, ff_point point, ff_snap_kind kind) {
    const ff_graph *graph = &roads->graph;
    double narrowing = cos(ff_radians(point.lat)), nearest = INFINITY;
    for (uint32_t i = 0; i < graph->segment_count; i++) {
        const ff_segment *segment = &graph->segments[i];
        if (kind == FF_SNAP_STOP && !segment->can_stop) {
            continue;
        }
        for (uint32_t piece = segment->first_point; piece < segment->last_point; piece++) {
            ff_point from = ff_graph_point(graph, graph->points[piece]);
            ff_point to = ff_graph_point(graph, graph->points[piece + 1]);
            double x = ff_wrap_degrees(point.lng - from.lng) * narrowing, y = point.lat - from.lat;
            double dx = ff_wrap_degrees(to.lng - from.lng) * narrowing, dy = to.lat - from.lat;
            double share = dx == 0 && dy == 0 ? 0 : (x * dx + y * dy) / (dx * dx + dy * dy);
            x -= CLAMP(share, 0, 1) * dx;
            y -= CLAMP(share, 0, 1) * dy;
            nearest = MIN(nearest, x * x + y * y);
        }
    }
    return sqrt(nearest) * FF_METRES_PER_DEGREE;
}

#endif

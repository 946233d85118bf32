/* One set of travel times, customized into a hierarchy. Several may share a graph and hierarchy.
 * Any number of threads may read one. */
#ifndef FF_ROADS_METRIC_H
#define FF_ROADS_METRIC_H

#include "roads/correction.h"
#include "roads/hierarchy.h"

/* About twelve days. Three such times can be added without overflow. */
#define FF_NEVER_MS (UINT32_C(1) << 30)

/* The most that one link or turn may cost. */
#define FF_COST_MAX_MS (FF_NEVER_MS >> 2)

/* The time from the start of one vertex to the start of the next is its link's plus the turn's. */
typedef struct ff_costs {
    uint32_t *link_ms; /* At least 1. */
    uint32_t *turn_ms;
    ff_correction correction;
} ff_costs;

/* Packed, as arcs are the largest part of a map, and a query waits for them to come from memory. */
typedef struct __attribute__((packed)) {
    uint32_t time_ms;
    ff_depth upper; /* Of the higher of its two vertices. */
} ff_arc;

/* Arcs by their lower vertex. */
typedef struct {
    uint32_t *first;
    ff_arc *arcs;
    uint32_t *via; /* The vertex that a shortcut skips, or FF_NONE for a turn. */
} ff_arcs;

typedef struct {
    ff_costs costs;
    ff_arcs up, down; /* Driven towards their upper vertex, and away from it. */
} ff_metric;

/* The profile's times, all divided by the factor. */
ff_costs ff_costs_of(const ff_graph *graph, double speed_factor);
ff_costs ff_costs_copy(const ff_graph *graph, const ff_costs *costs);
void ff_costs_clear(ff_costs *costs);

/* Takes over the costs. */
ff_metric ff_metric_of(const ff_graph *graph, const ff_hierarchy *hierarchy, ff_costs costs);
void ff_metric_clear(ff_metric *metric);

#endif

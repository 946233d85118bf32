/* The part of a customizable contraction hierarchy (Dibbelt, Strasser and Wagner) that holds for
 * all travel times. Any number of threads may read one. */
#ifndef FF_ROADS_HIERARCHY_H
#define FF_ROADS_HIERARCHY_H

#include "base/status.h"
#include "roads/graph.h"

typedef struct {
    uint32_t vertex_count;
    /* By vertex, its higher neighbours once all lower vertices are contracted, ascending. All are
     * its ancestors in the elimination tree, and the first is its parent. */
    ff_groups upper;
    uint32_t *parent; /* FF_NONE at the root. */
} ff_hierarchy;

/* Renumbers the vertices by nested dissection, so that a higher number is a higher rank. This is
 * the slow step. The same graph always gets the same order. Any thread; calls take turns. */
ff_status ff_hierarchy_order(ff_graph *graph, ff_error *error);

/* Contracts the vertices of an ordered graph. */
ff_hierarchy ff_hierarchy_of(const ff_graph *graph);
void ff_hierarchy_clear(ff_hierarchy *hierarchy);

#endif

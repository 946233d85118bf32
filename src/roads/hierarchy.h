/* The part of a customizable contraction hierarchy (Dibbelt, Strasser and Wagner) that holds for
 * all travel times. Any number of threads may read one.
 *
 * Its vertices form a tree, in which every turn and every shortcut joins a vertex to one of its
 * ancestors. So the ancestor is named by its depth alone, and work on a vertex needs only arrays as
 * long as the tree is high: about a thousand entries for a million junctions, which stay in cache.
 */
#ifndef FF_ROADS_HIERARCHY_H
#define FF_ROADS_HIERARCHY_H

#include "roads/graph.h"

typedef uint16_t ff_depth; /* Zero at a root. */

typedef struct {
    uint32_t vertex_count;
    uint32_t height; /* The number of depths. */
    /* By vertex. The vertices of a subtree are consecutive, and its root is the last. */
    uint32_t *parent; /* FF_NONE at a root. */
    ff_depth *depth;
    ff_groups entries; /* The ancestors that turn into it. */
    /* Its neighbours once all lower vertices are contracted, nearest ancestor first, run from
     * uppers[first_upper[vertex]] up to those of the next vertex. */
    uint32_t *first_upper;
    ff_depth *uppers;
} ff_hierarchy;

/* Contracts the vertices in the order of their numbers, which ff_graph_order() has chosen. */
ff_hierarchy ff_hierarchy_of(const ff_graph *graph);
void ff_hierarchy_clear(ff_hierarchy *hierarchy);

#endif

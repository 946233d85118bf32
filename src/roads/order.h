/* Chooses the order in which a graph's vertices are contracted. Any thread; calls take turns. */
#ifndef FF_ROADS_ORDER_H
#define FF_ROADS_ORDER_H

#include "base/progress.h"
#include "base/status.h"
#include "roads/graph.h"

/* Renumbers the vertices by nested dissection, so that a higher number is a higher rank. This is
 * the slow step of preparing a map. The same graph always gets the same order. */
ff_status ff_graph_order(ff_graph *graph, ff_progress *progress, ff_error *error);

#endif

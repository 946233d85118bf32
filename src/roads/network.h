/* What an ff_roads is made of, for this folder, its tests and its benchmark. Any number of threads
 * may read one. */
#ifndef FF_ROADS_NETWORK_H
#define FF_ROADS_NETWORK_H

#include "base/progress.h"
#include "roads/edition.h"
#include "roads/grid.h"
#include "roads/roads.h"

struct ff_roads {
    ff_road_options options;
    bool is_twin;   /* It owns only its edition. */
    ff_graph graph; /* Empty without a map, as is everything below. */
    ff_groups exits;
    ff_groups vertices_of_link; /* The first is not inbound. */
    ff_hierarchy hierarchy;
    ff_edition *edition;
    ff_grid grid;
    double margin_north, margin_east; /* The snapping distance, in the grid's units. */
    double *kerb_m; /* By segment: the length of road to stop on, up to and including it. */
};

/* Takes what the ordered graph holds, and leaves it empty. The caller owns the result. */
ff_roads *ff_roads_create(ff_graph *graph, ff_road_options options, ff_progress *progress);

/* Takes over the costs, customizes them on the calling thread, and puts them in force. Queries go
 * on meanwhile, and each sees the old costs or the new throughout. The roads have a map. */
void ff_roads_set_costs(ff_roads *roads, ff_costs costs);

static inline bool ff_roads_have_map(const ff_roads *roads) {
    return roads->graph.segment_count > 0;
}

#endif

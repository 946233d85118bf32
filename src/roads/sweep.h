/* Cheapest paths over the turn graph from many starts towards one point (A*). Unlike a search of
 * the hierarchy, it looks only at the roads in between, and takes new costs each time. One thread
 * per sweep. */
#ifndef FF_ROADS_SWEEP_H
#define FF_ROADS_SWEEP_H

#include "roads/graph.h"

typedef struct ff_sweep ff_sweep;

/* Seconds are those of the profile: the speed limit, and the delays of lights and turns. */
typedef struct {
    double per_m, per_s, per_u_turn;
} ff_prices;

/* A car on a link, and what it took to get there. */
typedef struct {
    uint32_t vertex;
    uint32_t start; /* The caller's number for where the path began. */
    float along_m;
    float rolling_s; /* At the speed limits, without delays. */
    double cost;
} ff_scout;

/* The graph must outlive the sweep. */
ff_sweep *ff_sweep_create(const ff_graph *graph);
void ff_sweep_destroy(ff_sweep *sweep); /* Accepts NULL. */

/* Forgets every path. Returns the least that a metre can cost at these prices. */
double ff_sweep_reset(ff_sweep *sweep, ff_point goal, ff_prices prices);

/* The car, farther along its link. */
ff_scout ff_sweep_advance(const ff_sweep *sweep, ff_scout car, float along_m);

/* Starts paths through every turn at the end of the car's link. */
void ff_sweep_add(ff_sweep *sweep, ff_scout car);

/* Gives the cheapest way into one more vertex. Returns false once every path that is left would
 * cost more than the limit by the time it reached the goal. */
bool ff_sweep_next(ff_sweep *sweep, double limit, ff_scout *out);

/* Appends the links of the path to a vertex that was given, last first, without the start's own. */
void ff_sweep_path(const ff_sweep *sweep, uint32_t vertex, GArray *links);

#endif

/* Fastest routes over a road network. One router per thread. */
#ifndef FF_ROADS_ROUTER_H
#define FF_ROADS_ROUTER_H

#include "roads/roads.h"

#define FF_UNREACHABLE UINT32_MAX

typedef struct ff_router ff_router;
typedef struct ff_costs ff_costs;

typedef struct {
    ff_point point;
    uint32_t elapsed_ms; /* Since the start of the route; never decreases. */
} ff_waypoint;

typedef struct {
    uint32_t duration_ms;
    uint32_t trip_ms; /* The same, corrected by what was learned of whole trips. */
    double distance_m;
    const ff_waypoint *waypoints; /* At least two. The router's, until its next call. */
    size_t waypoint_count;
    const uint32_t *vertices; /* Of the turn graph, as driven. The router's too. */
    size_t vertex_count;      /* Zero without a map, or from a junction to itself. */
    /* Of the first link, the part behind the start; of the last, the part behind the end. */
    float first_share, last_share;
} ff_route;

/* The roads must outlive the router. */
ff_router *ff_router_create(const ff_roads *roads);
void ff_router_destroy(ff_router *router); /* Accepts NULL. */

/* Returns false if there is no route. */
bool ff_router_route(ff_router *router, const ff_place *from, const ff_place *to, ff_route *out);

/* The same way, with the times that other costs give it, unless those are NULL. */
bool ff_router_route_timed(ff_router *router, const ff_place *from, const ff_place *to,
                           const ff_costs *timing, ff_route *out);

/* Writes the time from each of `count` places to one, or FF_UNREACHABLE. The times equal those of
 * ff_router_route(). */
void ff_router_times_to(ff_router *router, const ff_place *from, size_t count, const ff_place *to,
                        uint32_t *durations_ms);

/* Likewise, from one place to each of `count`. */
void ff_router_times_from(ff_router *router, const ff_place *from, const ff_place *to, size_t count,
                          uint32_t *durations_ms);

#endif

/* A prepared road network, and places on it. Any number of threads may read one. */
#ifndef FF_ROADS_ROADS_H
#define FF_ROADS_ROADS_H

#include "geo/geo.h"

#include <stddef.h>

typedef struct ff_roads ff_roads;

typedef struct {
    double speed_factor; /* On all speeds. */
    double snap_m;       /* A point farther than this from a usable road is off the map. */
} ff_road_options;

typedef enum {
    FF_SNAP_CAR,  /* Any road that a car can be on. */
    FF_SNAP_STOP, /* A road where a car can stop: no motorway, no tunnel. */
} ff_snap_kind;

/* A point along a road, and the directions in which a car may leave it. */
typedef struct {
    ff_point point;
    /* The rest is the roads' own business. */
    uint32_t segment;
    float fraction;
    uint8_t directions;
} ff_place;

/* No map: the whole globe, crossed in straight lines at 30 km/h times the speed factor. */
ff_roads *ff_roads_create_straight(ff_road_options options);

/* The same network with the same times, until either's costs are set. It copies nothing, and
 * places hold for both. The original must outlive it. */
ff_roads *ff_roads_create_twin(const ff_roads *original);
void ff_roads_destroy(ff_roads *roads); /* Accepts NULL. */

ff_bounds ff_roads_bounds(const ff_roads *roads);

/* Whether the point is inside the bounds, widened by the snapping distance. Cheap. */
bool ff_roads_cover(const ff_roads *roads, ff_point point);

/* Whether the point is off the map, and on it with lat and lng exchanged. */
static inline bool ff_roads_look_swapped(const ff_roads *roads, ff_point point) {
    ff_point swapped = ff_point_swapped(point);
    return !ff_roads_cover(roads, point) && ff_point_is_valid(swapped) &&
           ff_roads_cover(roads, swapped);
}

/* Finds the nearest place on the connected network, preferring roads that run the way of the
 * heading. Returns false if the pose is off the map. Never allocates. */
bool ff_roads_snap(const ff_roads *roads, ff_pose pose, ff_snap_kind kind, ff_place *out);

/* A place to stop, chosen by `bits` so that every metre of street is as likely as another. Returns
 * false if there is no map. */
bool ff_roads_pick(const ff_roads *roads, uint64_t bits, ff_place *out);

#endif

/* Finds the road nearest to a point. Any number of threads may read a grid. */
#ifndef FF_ROADS_GRID_H
#define FF_ROADS_GRID_H

#include "roads/graph.h"
#include "roads/roads.h"

/* In a place's directions: the car's heading is unknown, so at a junction it may take any road. */
enum { FF_ANY_ROAD = 1 << 2 };

/* A piece is the straight line from one point of a segment to the next. */
typedef struct {
    int32_t south, west, north, east; /* The bounds, in the units of ff_shape_point. */
    double cell_height, cell_width;   /* In the same units. */
    int rows, columns;
    ff_groups pieces;     /* By cell, the first point of each piece that crosses it. */
    uint32_t *segment_of; /* By point. */
} ff_grid;

ff_grid ff_grid_of(const ff_graph *graph);
void ff_grid_clear(ff_grid *grid);

/* As ff_roads_snap(), for a valid point. */
bool ff_grid_snap(const ff_grid *grid, const ff_graph *graph, ff_pose pose, ff_snap_kind kind,
                  double radius_m, ff_place *out);

/* Where a segment comes closer to a point than it does just before or after. */
typedef struct {
    uint32_t segment;
    float along_m, distance_m;
} ff_approach;

/* Writes the approaches within the radius of a valid point, nearest first, and returns how many. */
size_t ff_grid_approaches(const ff_grid *grid, const ff_graph *graph, ff_point point,
                          double radius_m, ff_approach *out, size_t capacity);

/* The place at a distance from the segment's first point, for a car whose heading is unknown. */
ff_place ff_place_along(const ff_graph *graph, uint32_t segment, double along_m);

#endif

/* The outline of one H3 cell, which tells in a few multiplications that a point is still inside.
 * Any thread. */
#ifndef FF_INDEX_CELL_H
#define FF_INDEX_CELL_H

#include "geo/geo.h"

#include <h3api.h>

enum { FF_CELL_RESOLUTION = 8, FF_CELL_SIDES = 6 };

typedef struct {
    H3Index id;
    ff_point centre;
    /* For a point's offset from the centre, in degrees, north * lat + east * lng is 1 on a side. */
    struct {
        float north, east;
    } sides[FF_CELL_SIDES];
} ff_cell;

typedef struct {
    char text[16 + 1];
} ff_cell_name;

/* These take an id of any resolution. */
ff_cell_name ff_cell_name_of(H3Index id);
ff_point ff_cell_centre(H3Index id);
unsigned ff_cell_id_hash(const void *id); /* For GLib, whose own ignores the bits that differ. */

H3Index ff_cell_id_at(ff_point point);
ff_cell ff_cell_outline(H3Index id);

/* True only if ff_cell_id_at() would name this cell. Also false within half a metre of a side, and
 * within ten degrees of a pole. */
bool ff_cell_surely_holds(const ff_cell *cell, ff_point point);

/* The side through which a straight line from the centre to the point leaves the cell. */
int ff_cell_side_towards(const ff_cell *cell, ff_point point);

#endif

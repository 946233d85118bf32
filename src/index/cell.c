#include "index/cell.h"

#include "base/check.h"

/* A side is an arc of a great circle, which we take to be straight in latitude and longitude. Up to
 * this latitude it strays by less than 10 cm, and a thousandth of the way to the centre is more. */
#define STRAIGHT_UP_TO_DEG 80
#define SURELY_INSIDE 0.999F

static ff_point point_of(LatLng radians) {
    return (ff_point){.lat = ff_degrees(radians.lat), .lng = ff_degrees(radians.lng)};
}

static ff_point offset_of(const ff_cell *cell, ff_point point) {
    return (ff_point){.lat = point.lat - cell->centre.lat,
                      .lng = ff_wrap_degrees(point.lng - cell->centre.lng)};
}

ff_cell_name ff_cell_name_of(H3Index id) {
    ff_cell_name name;
    FF_CHECK(h3ToString(id, name.text, sizeof name.text) == E_SUCCESS);
    return name;
}

ff_point ff_cell_centre(H3Index id) {
    LatLng centre;
    FF_CHECK(cellToLatLng(id, &centre) == E_SUCCESS);
    return point_of(centre);
}

unsigned ff_cell_id_hash(const void *id) {
    return (unsigned)(*(const H3Index *)id * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

H3Index ff_cell_id_at(ff_point point) {
    LatLng radians = {.lat = ff_radians(point.lat), .lng = ff_radians(point.lng)};
    H3Index id;
    FF_CHECK(latLngToCell(&radians, FF_CELL_RESOLUTION, &id) == E_SUCCESS);
    return id;
}

ff_cell ff_cell_outline(H3Index id) {
    LatLng centre;
    CellBoundary boundary;
    FF_CHECK(cellToLatLng(id, &centre) == E_SUCCESS);
    FF_CHECK(cellToBoundary(id, &boundary) == E_SUCCESS);
    /* Only at odd resolutions does an edge of the icosahedron bend a side. */
    FF_CHECK(boundary.numVerts <= FF_CELL_SIDES);

    ff_cell cell = {.id = id, .centre = point_of(centre)};
    /* A pentagon's sixth side stays zero, which excludes nothing. */
    for (int i = 0; i < boundary.numVerts; i++) {
        ff_point from = offset_of(&cell, point_of(boundary.verts[i]));
        ff_point to = offset_of(&cell, point_of(boundary.verts[(i + 1) % boundary.numVerts]));
        double cross = from.lat * to.lng - from.lng * to.lat;
        cell.sides[i].north = (float)((to.lng - from.lng) / cross);
        cell.sides[i].east = (float)((from.lat - to.lat) / cross);
    }
    return cell;
}

/* Zero at the centre, and one on the side. */
static float way_to_side(const ff_cell *cell, int side, ff_point offset) {
    return cell->sides[side].north * (float)offset.lat + cell->sides[side].east * (float)offset.lng;
}

bool ff_cell_surely_holds(const ff_cell *cell, ff_point point) {
    ff_point offset = offset_of(cell, point);
    bool inside = fabs(cell->centre.lat) <= STRAIGHT_UP_TO_DEG;
    for (int i = 0; i < FF_CELL_SIDES; i++) {
        inside &= way_to_side(cell, i, offset) < SURELY_INSIDE;
    }
    return inside;
}

int ff_cell_side_towards(const ff_cell *cell, ff_point point) {
    ff_point offset = offset_of(cell, point);
    int side = 0;
    float farthest = 0;
    for (int i = 0; i < FF_CELL_SIDES; i++) {
        float way = way_to_side(cell, i, offset);
        side = way > farthest ? i : side;
        farthest = MAX(farthest, way);
    }
    return side;
}

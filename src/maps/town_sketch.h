/* A drawing of streets on flat ground, in metres east and north of the town's centre, which can say
 * what a new street would run into. One thread only. */
#ifndef FF_MAPS_TOWN_SKETCH_H
#define FF_MAPS_TOWN_SKETCH_H

#include "geo/geo.h"

#include <glib.h>

#define FF_SKETCH_NONE UINT32_MAX

/* The river is drawn first, so a search of this many lines finds nothing else. */
enum { FF_SKETCH_RIVER_LINES = 1 };

/* The centre is at 46.5 north, 18.5 west, where a degree of longitude is 0.688 of one of latitude.
 */
#define FF_SKETCH_POINT(x_m, y_m)                                                                  \
    {46.5 + (y_m) / FF_METRES_PER_DEGREE, -18.5 + (x_m) / (0.68835458 * FF_METRES_PER_DEGREE)}

typedef struct {
    double x, y;
} ff_xy;

typedef enum {
    FF_LINE_RIVER,
    FF_LINE_PARK,
    FF_LINE_AIRFIELD,
    FF_LINE_ROUNDABOUT, /* Roads start here. */
    FF_LINE_PRIMARY,
    FF_LINE_SECONDARY,
    FF_LINE_RAMP,
    FF_LINE_TERTIARY,
    FF_LINE_RESIDENTIAL,
    FF_LINE_OLD_LANE,
    FF_LINE_KIND_COUNT
} ff_line_kind;

/* A street, a river or a boundary. Its edges all point the same way, and may leave gaps. */
typedef struct {
    ff_line_kind kind;
    const char *name; /* Or NULL. */
    bool is_one_way;
} ff_sketch_line;

typedef struct {
    uint32_t from, to, line;
    bool is_raised; /* Nothing joins a bridge, and nothing runs into one. */
} ff_sketch_edge;

typedef struct {
    GArray *nodes; /* Of ff_xy. */
    GArray *edges;
    GArray *lines;
    GStringChunk *names;
    GHashTable *cells; /* The edges that may touch each square of a grid. */
} ff_sketch;

/* A place on an edge. */
typedef struct {
    uint32_t edge;
    ff_xy at;
} ff_sketch_spot;

static inline ff_xy ff_xy_between(ff_xy from, ff_xy to, double fraction) {
    return (ff_xy){from.x + (to.x - from.x) * fraction, from.y + (to.y - from.y) * fraction};
}

static inline double ff_xy_distance_m(ff_xy from, ff_xy to) {
    return hypot(to.x - from.x, to.y - from.y);
}

static inline ff_xy ff_sketch_node_at(const ff_sketch *sketch, uint32_t node) {
    return g_array_index(sketch->nodes, ff_xy, node);
}

static inline ff_sketch_edge ff_sketch_edge_at(const ff_sketch *sketch, uint32_t edge) {
    return g_array_index(sketch->edges, ff_sketch_edge, edge);
}

static inline ff_sketch_line ff_sketch_line_of(const ff_sketch *sketch, uint32_t edge) {
    return g_array_index(sketch->lines, ff_sketch_line, ff_sketch_edge_at(sketch, edge).line);
}

static inline bool ff_line_is_road(ff_line_kind kind) {
    return kind >= FF_LINE_ROUNDABOUT;
}

ff_sketch *ff_sketch_create(void);
void ff_sketch_destroy(ff_sketch *sketch);

uint32_t ff_sketch_add_node(ff_sketch *sketch, ff_xy at);
uint32_t ff_sketch_add_line(ff_sketch *sketch, ff_sketch_line line); /* Copies the name. */
void ff_sketch_add_edge(ff_sketch *sketch, ff_sketch_edge edge);

/* These two look at edges on the ground that belong to the first `line_count` lines. The ray
 * ignores those that meet at its own start. */
bool ff_sketch_nearest(const ff_sketch *sketch, ff_xy from, double radius_m, uint32_t line_count,
                       ff_sketch_spot *out);
bool ff_sketch_cast_ray(const ff_sketch *sketch, uint32_t from, ff_xy to, uint32_t line_count,
                        ff_sketch_spot *out);

/* The node for a junction there: one that is close by, or a new one that splits the edge. */
uint32_t ff_sketch_junction(ff_sketch *sketch, ff_sketch_spot spot);

/* The town's three stages, in order. The caller frees the XML. */
void ff_town_draw_outline(ff_sketch *sketch);
void ff_town_draw_districts(ff_sketch *sketch);
GString *ff_town_to_xml(const ff_sketch *sketch);

#endif

/* The streets of a road network, cut into map tiles for drawing. Any number of threads may read
 * them. */
#ifndef FF_ATLAS_STREETS_H
#define FF_ATLAS_STREETS_H

#include "roads/graph.h"
#include "roads/roads.h"

enum {
    FF_TILE_ZOOM_MAX = 20,
    FF_TILE_EXTENT = 4096, /* Units along a tile's side, which is drawn about 512 pixels long. */
    FF_TILE_MARGIN = 256,  /* Lines run on this far past its edges, so that wide ones meet. */
    FF_TILE_TOLERANCE = 3, /* How far a line may stray from its street, before rounding. */
};

typedef struct ff_streets ff_streets;

/* A square of the Web Mercator world, as slippy maps number them. */
typedef struct {
    uint32_t zoom, x, y;
} ff_tile;

/* East and south of the tile's north-western corner. */
typedef struct {
    int32_t x, y;
} ff_tile_point;

typedef struct {
    ff_road_class road_class;
    const char *name;            /* Empty if it has none, or the zoom is too low to show it. */
    const ff_tile_point *points; /* At least two. Borrowed for the call. */
    size_t count;
} ff_tile_line;

typedef void ff_line_receiver(void *context, const ff_tile_line *line);

/* The roads must outlive the result. Without a map, every tile is empty. */
ff_streets *ff_streets_create(const ff_roads *roads);
void ff_streets_destroy(ff_streets *streets); /* Accepts NULL. */

/* Hands over the lines that the tile's zoom shows, greatest roads first and then the longest, and
 * stops before they pass `points_max` in all. Never allocates. */
void ff_streets_draw(const ff_streets *streets, ff_tile tile, size_t points_max,
                     ff_line_receiver *receive, void *context);

#endif

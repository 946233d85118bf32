/* Small maps for tests, drawn in metres, with nodes and ways named by letters. */
#ifndef FF_TESTS_SKETCH_H
#define FF_TESTS_SKETCH_H

#include "roads/osm.h"
#include "roads/router.h"

/* 36 km/h, so that 100 m take 10 s. */
#define STREET "highway=residential,maxspeed=36"
#define ONE_WAY STREET ",oneway=yes"

#define SKETCH_SNAP_M 200.0
enum { SKETCH_TAGS_MAX = 8 };

typedef struct {
    ff_osm *osm;
    ff_point origin;
    ff_point nodes[128];
    ff_roads *roads;
    ff_router *router;
    char passed[128];
} sketch;

/* Parses "key=value,key=value". The result lasts until the next call. */
typedef struct {
    ff_osm_tag items[SKETCH_TAGS_MAX];
    size_t count;
} sketch_tags;
const sketch_tags *tags_of(const char *text);

sketch sketch_begin(void);
void sketch_end(sketch *map);

ff_point sketch_point(const sketch *map, double east_m, double north_m);
void sketch_node(sketch *map, char name, double east_m, double north_m, const char *tags);
void sketch_way(sketch *map, char name, const char *nodes, const char *tags);

/* Ways have capital letters and nodes small ones, so "AbC" is via a node and "ABC" via a way. */
void sketch_restriction(sketch *map, const char *members, const char *tags);

void sketch_build(sketch *map);

ff_place sketch_snap(const sketch *map, double east_m, double north_m, int heading,
                     ff_snap_kind kind);

/* Also checks the route against its own geometry, and against the many-to-one query. */
ff_route sketch_route(sketch *map, ff_place from, ff_place to);

/* The route between two nodes, and the nodes that it passes. */
ff_route sketch_trip(sketch *map, char from, char to);
const char *sketch_way_from(sketch *map, char from, char to);

#endif

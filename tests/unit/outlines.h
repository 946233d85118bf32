/* Zones made of squares, for tests. */
#ifndef FF_OUTLINES_H
#define FF_OUTLINES_H

#include "pricing/zones.h"

static inline void outline_square(ff_territory *polygon, ff_point centre, double reach_m) {
    ff_point corners[4];
    for (int i = 0; i < 4; i++) {
        corners[i] = ff_point_moved(centre, 45 + 90 * i, reach_m * G_SQRT2);
    }
    ff_territory_add_ring(polygon, corners, G_N_ELEMENTS(corners));
}

/* Returns the new polygon, in which another square is a hole. */
static inline ff_territory *extend_zone(ff_zone *zone, ff_point centre, double reach_m) {
    ff_territory *polygon = ff_territory_create();
    outline_square(polygon, centre, reach_m);
    g_ptr_array_add(zone->polygons, polygon);
    return polygon;
}

static inline ff_zone *add_square_zone(ff_zones *zones, const char *name, ff_point centre,
                                       double reach_m) {
    ff_zone *zone = ff_zones_add(zones, name);
    extend_zone(zone, centre, reach_m);
    return zone;
}

static inline void add_flat_fare(ff_zone *from, const ff_zone *to, int product, int64_t cents) {
    ff_flat_fare fare = {to, product, cents};
    g_array_append_val(from->flat_fares, fare);
}

#endif

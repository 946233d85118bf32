/* A part of the Earth, outlined by rings. Once it is made, any number of threads may read it. */
#ifndef FF_GEO_TERRITORY_H
#define FF_GEO_TERRITORY_H

#include "geo/geo.h"

#include <glib.h>

typedef struct ff_territory ff_territory;

ff_territory *ff_territory_create(void);
ff_territory *ff_territory_of_bounds(ff_bounds bounds);
void ff_territory_destroy(ff_territory *territory); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ff_territory, ff_territory_destroy)

/* Three points or more, joined straight in degrees, the short way round. A ring within another is
 * a hole. All the rings must lie within 180 degrees of longitude of the first point. */
void ff_territory_add_ring(ff_territory *territory, const ff_point *points, size_t count);

ff_bounds ff_territory_bounds(const ff_territory *territory);
bool ff_territory_contains(const ff_territory *territory, ff_point point);

/* Zero inside. */
double ff_territory_distance_m(const ff_territory *territory, ff_point point);

/* The same as ff_territory_distance_m() <= limit_m, but cheap for a point that is far off. */
bool ff_territory_is_within(const ff_territory *territory, ff_point point, double limit_m);

/* Whether the two overlap, or come within the distance of each other. */
bool ff_territory_borders(const ff_territory *a, const ff_territory *b, double limit_m);

#endif

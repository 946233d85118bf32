/* The parts of a city that have rules of their own. Once they are made, any number of threads may
 * read them. Every function takes NULL for a city without zones. */
#ifndef FF_PRICING_ZONES_H
#define FF_PRICING_ZONES_H

#include "geo/territory.h"
#include "pricing/tariff.h"

enum { FF_ZONE_NAME_MAX = 64, FF_EVERY_PRODUCT = -1 };

typedef struct ff_zone ff_zone;

typedef struct {
    const ff_zone *to;
    int product; /* Its place among the city's, or FF_EVERY_PRODUCT. */
    int64_t cents;
} ff_flat_fare;

struct ff_zone {
    char name[FF_ZONE_NAME_MAX + 1];
    GPtrArray *polygons; /* ff_territory. They may overlap. */
    bool is_service_area;
    bool moves_pickups; /* To this point, which counts as inside wherever it lies. */
    ff_point pickup;
    int64_t pickup_surcharge_cents, dropoff_surcharge_cents;
    GArray *flat_fares;       /* They hold the other way too, unless that has its own. */
    const ff_zone *queue_for; /* Cars in this zone queue for the pickups in that; or NULL. */
};

typedef struct {
    GPtrArray *zones; /* In the order of their file, which breaks every tie. */
    char *geojson;    /* As clients are shown them. */
} ff_zones;

ff_zones *ff_zones_create(void);
void ff_zones_destroy(ff_zones *zones);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ff_zones, ff_zones_destroy)

ff_zone *ff_zones_add(ff_zones *zones, const char *name);
ff_zone *ff_zones_find(const ff_zones *zones, const char *name); /* In any letter case, or NULL. */

static inline size_t ff_zones_count(const ff_zones *zones) {
    return zones != NULL ? zones->zones->len : 0;
}

static inline const ff_zone *ff_zones_at(const ff_zones *zones, size_t place) {
    return g_ptr_array_index(zones->zones, place);
}

bool ff_zone_contains(const ff_zone *zone, ff_point point);

/* True everywhere, if no zone is a service area. */
bool ff_zones_serve(const ff_zones *zones, ff_point pickup);

/* The zone whose set point a pickup moves to, or NULL. */
const ff_zone *ff_zones_gather(const ff_zones *zones, ff_point pickup);

/* Sets the surcharge and the flat fare. Only a direct trip has one of those. The destination is
 * NULL if it is not known. */
void ff_zones_price(const ff_zones *zones, ff_point pickup, const ff_point *destination,
                    int product, bool is_direct, ff_terms *terms);

#endif

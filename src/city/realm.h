/* All the cities of an installation, and where each lies. Once it is made, any number of threads
 * may read it. Every node has the same one, but only names travel between them. */
#ifndef FF_CITY_REALM_H
#define FF_CITY_REALM_H

#include "city/model.h"
#include "geo/territory.h"

enum { FF_CITIES_MAX = 64, FF_NO_CITY = -1 };
enum { FF_GATEWAYS_MAX = 64 }; /* Of one node. */

typedef struct {
    char name[FF_NAME_MAX + 1];
    ff_territory *territory; /* May be NULL if it is the only city. */
    uint64_t neighbours;     /* A bit for each city that is near enough to lend it a car. */
} ff_realm_city;

typedef struct {
    ff_realm_city cities[FF_CITIES_MAX];
    size_t count;
} ff_realm;

void ff_realm_clear(ff_realm *realm); /* Destroys the territories. */

/* These return a place in `cities`, or FF_NO_CITY. */
int ff_realm_find(const ff_realm *realm, const char *name);    /* In any letter case. */
int ff_realm_maker_of(const ff_realm *realm, const ff_id *id); /* A ride, an offer or a quote. */
int ff_realm_city_at(const ff_realm *realm, ff_point point);   /* Of several, the first. */

int ff_realm_nearest_city(const ff_realm *realm, ff_point point); /* Never FF_NO_CITY. */

#endif

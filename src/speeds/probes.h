/* Copies of the latest fixes of cars on trips, on their way from a city to its live speeds. One
 * thread at a time. */
#ifndef FF_SPEEDS_PROBES_H
#define FF_SPEEDS_PROBES_H

#include "pricing/trail.h"

enum { FF_SPEEDS_INTERVAL_MS = 60 * 1000 };

typedef struct {
    uint32_t car; /* The same number each time, and no other car's. */
    /* Three or more fixes. The first is only a lead-in: it tells which way a standing car faces. */
    uint32_t first, count;
} ff_probe;

typedef struct {
    int64_t now_ms;
    GArray *cars, *fixes;
} ff_probes;

ff_probes *ff_probes_create(int64_t now_ms);
void ff_probes_destroy(ff_probes *probes); /* Accepts NULL. */

/* Copies the last interval of a trail, unless the car is parked or has yet to set off. */
void ff_probes_add(ff_probes *probes, uint32_t car, const GArray *trail);

static inline const ff_fix *ff_probe_fixes(const ff_probes *probes, const ff_probe *probe) {
    return &g_array_index(probes->fixes, ff_fix, probe->first);
}

#endif

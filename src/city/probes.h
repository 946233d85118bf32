/* What a city gives to its live speeds (speeds/live.h), and takes from them. The city's thread
 * only.
 */
#ifndef FF_CITY_PROBES_H
#define FF_CITY_PROBES_H

#include "city/city.h"
#include "speeds/probes.h"

bool ff_city_has_trips(const ff_city *city); /* Cheap. */

/* The caller owns the probes. */
ff_probes *ff_city_probe(const ff_city *city, int64_t now_ms);

/* Has the ETAs of live rides worked out anew, and queued rides reviewed by them. */
void ff_city_speeds_changed(ff_city *city);

#endif

/* Tells the noise in a trail from the car's movement. The trail has no jumps. Any thread. */
#ifndef FF_PRICING_JITTER_H
#define FF_PRICING_JITTER_H

#include "pricing/sieve.h"

/* An estimate of the standard deviation along each axis. */
double ff_jitter_noise_m(const ff_sighting *fixes, size_t count);

/* The same sightings, but only one for each time that the car stood still. The caller unrefs them.
 */
GArray *ff_jitter_merge_stops(const ff_sighting *fixes, size_t count);

#endif

/* Who wants a ride, when and where: recorded trips, or made-up ones. One thread only. */
#ifndef FF_SIM_DEMAND_H
#define FF_SIM_DEMAND_H

#include "base/random.h"
#include "roads/roads.h"
#include "trips/trips.h"

typedef struct ff_demand ff_demand;

typedef struct {
    int64_t at_ms; /* Since the simulation began. */
    ff_point pickup, destination;
} ff_wish;

/* The cars get this long to come online before anyone books. */
enum { FF_DEMAND_START_MS = 10000 };

/* Takes the trips with an end off the map out, and counts them as skipped. Fails with FF_OFF_MAP if
 * none is left. */
ff_status ff_demand_sift(ff_trips *trips, const ff_roads *roads, ff_error *error);

/* Replays sifted trips. Times that were rounded to the minute are spread over it, and no lull lasts
 * longer than longest_lull_ms. The caller owns the result. */
ff_demand *ff_demand_replay(const ff_trips *trips, const ff_roads *roads, int64_t longest_lull_ms,
                            uint64_t seed);

/* Takes over an array of ff_wish, in any order. Cars start at the spots, an array of ff_point, and
 * cruise toward them. The caller owns the result. */
ff_demand *ff_demand_of_wishes(GArray *wishes, const GArray *spots, int64_t origin_ms,
                               const ff_roads *roads, uint64_t seed);

/* Endless trips around hot spots, enough to keep the drivers busy about half of the time. The roads
 * must be a map, and outlive the demand. */
ff_demand *ff_demand_generate(const ff_roads *roads, uint32_t driver_count, uint64_t seed);

/* The same for a while from a Monday noon, at a rate that may be given instead of 0. */
ff_demand *ff_demand_make_up(const ff_roads *roads, uint32_t driver_count, double per_hour,
                             int64_t duration_ms, uint64_t seed);

/* Has endless demand, of which no wish was taken yet, fill the streets within seconds. A third of
 * these riders leave one place together. */
void ff_demand_open_with_a_rush(ff_demand *demand, uint32_t driver_count);

void ff_demand_destroy(ff_demand *demand); /* Accepts NULL. */

/* Takes the next wish. Returns false after the last. */
bool ff_demand_take(ff_demand *demand, ff_wish *out);

/* Makes up one more wish, with no time, a block or so from the point. False if that is off the map.
 */
bool ff_demand_wish_near(ff_demand *demand, ff_point point, ff_wish *out);

/* The Unix time at which the simulation begins. Zero for endless demand. */
int64_t ff_demand_origin_ms(const ff_demand *demand);

/* How many wishes there are in all, and the time of the last. Zero for endless demand. */
size_t ff_demand_count(const ff_demand *demand);
int64_t ff_demand_last_ms(const ff_demand *demand);

/* A stop on the map, as likely as a pickup is there. */
ff_point ff_demand_spot(const ff_demand *demand, ff_random *random);

#endif

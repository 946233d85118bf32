/* Simulated riders, one for each wish of the demand, who book, wait and sometimes cancel. After a
 * trip they wait for its final fare, and rate it. They do no I/O and read no clock, and one seed
 * gives one behaviour. One thread only. */
#ifndef FF_SIM_RIDERS_H
#define FF_SIM_RIDERS_H

#include "sim/act.h"
#include "sim/demand.h"
#include "sim/habits.h"

typedef struct ff_riders ff_riders;

/* The riders use up the demand, which must outlive them. */
ff_riders *ff_riders_create(ff_demand *demand, const ff_habits *habits, uint64_t seed);
void ff_riders_destroy(ff_riders *riders); /* Accepts NULL. */

/* Takes an act that is due by now_ms, which never decreases from call to call. */
bool ff_riders_act(ff_riders *riders, int64_t now_ms, ff_act *out);

/* Gives the booking of one more rider, near the point. False if that is off the map, or if the last
 * booking has been made. */
bool ff_riders_summon(ff_riders *riders, ff_point near, int64_t now_ms, ff_act *out);

/* No act is due before this. */
int64_t ff_riders_next_ms(const ff_riders *riders);

/* When the next rider comes, or FF_NEVER. */
int64_t ff_riders_next_wish_ms(const ff_riders *riders);

/* Returns whether the rider books at this multiplier. If not, they leave. */
bool ff_riders_hear_quote(ff_riders *riders, uint32_t number, double surge);

/* News of the rider's ride, in any order. NULL says that the booking was refused, or is lost.
 * Returns whether the rider has more to do. */
bool ff_riders_hear_ride(ff_riders *riders, uint32_t number, const ff_ride_news *ride,
                         int64_t now_ms);

/* The store may have gone back, so the rider believes the next news whatever its version. */
void ff_riders_rewind(ff_riders *riders, uint32_t number);

/* From now on nobody books or waits for a final fare, and those who are not yet in a car cancel. */
void ff_riders_wind_up(ff_riders *riders, int64_t now_ms);

/* Whether the last booking has been made, and every rider has left. */
bool ff_riders_are_done(const ff_riders *riders);

typedef struct {
    uint64_t requests; /* The sum of the next six. */
    uint64_t served, cancelled, no_drivers_found, priced_out, failed, live;
    uint64_t wound_up;  /* Of those that ended, how many did after the winding up. */
    int64_t fees_cents; /* Of the cancelled rides. */
    /* Of the served riders who have left. */
    int64_t fares_cents, billed_m;
    uint64_t surged;
    uint64_t fares_late, fares_provisional; /* Were provisional at first; and still at the last. */
} ff_rider_tally;

ff_rider_tally ff_riders_tally(const ff_riders *riders);

/* From request to pickup; zero if there was none. */
typedef struct {
    double mean_s, p95_s;
} ff_waits;

ff_waits ff_riders_waits(ff_riders *riders);

#endif

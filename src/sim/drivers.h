/* Simulated drivers, who ping, answer offers, drive their rides and rate them. They do no I/O and
 * read no clock, and one seed gives one behaviour. One thread only.
 *
 * Drivers go by what is pushed to them, in order, and need no reply to their acts. */
#ifndef FF_SIM_DRIVERS_H
#define FF_SIM_DRIVERS_H

#include "sim/act.h"
#include "sim/demand.h"
#include "sim/habits.h"

typedef struct ff_drivers ff_drivers;

/* The cars start where the demand is. The roads and the demand must outlive the drivers. */
ff_drivers *ff_drivers_create(uint32_t count, const ff_roads *roads, const ff_demand *demand,
                              const ff_habits *habits, uint64_t seed);
void ff_drivers_destroy(ff_drivers *drivers); /* Accepts NULL. */

/* Takes an act that is due by now_ms, which never decreases from call to call. */
bool ff_drivers_act(ff_drivers *drivers, int64_t now_ms, ff_act *out);

/* No act is due before this. */
int64_t ff_drivers_next_ms(const ff_drivers *drivers);

void ff_drivers_hear_offer(ff_drivers *drivers, uint32_t number, const ff_id *offer_id,
                           int64_t now_ms);
void ff_drivers_hear_offer_closed(ff_drivers *drivers, uint32_t number, const ff_id *offer_id);

/* News of a ride that is the driver's, or was until now. NULL says that they have none. */
void ff_drivers_hear_ride(ff_drivers *drivers, uint32_t number, const ff_ride_news *ride,
                          int64_t now_ms);
void ff_drivers_hear_ping_interval(ff_drivers *drivers, uint32_t number, int64_t next_ping_ms);

/* From now on drivers refuse offers, give back rides that have not begun, and end the others. */
void ff_drivers_wind_up(ff_drivers *drivers, int64_t now_ms);

typedef struct {
    uint32_t busy; /* Drivers with a ride. */
    uint64_t offers, refused, ignored, cancelled, outages;
    double empty_m, loaded_m; /* Up to each car's last ping. */
} ff_driver_tally;

ff_driver_tally ff_drivers_tally(const ff_drivers *drivers);

#endif

/* Collects what happens to the people of one run, and sums it up. It goes by what their phones are
 * told, and never looks inside the city. One thread only. */
#ifndef FF_SIMULATE_LEDGER_H
#define FF_SIMULATE_LEDGER_H

#include "sim/drivers.h"
#include "simulate/outcome.h"

typedef struct ff_ledger ff_ledger;

ff_ledger *ff_ledger_create(uint32_t driver_count, int64_t step_ms);

/* Destroys the ledger. Those who are still waiting count as broken promises. */
ff_outcome ff_ledger_close(ff_ledger *ledger, const ff_drivers *drivers, int64_t now_ms);

/* Riders are numbered in the order of their requests. */
void ff_ledger_request(ff_ledger *ledger, ff_wish wish);
void ff_ledger_quote(ff_ledger *ledger, uint32_t number, double surge, double trip_s);
void ff_ledger_leave(ff_ledger *ledger, uint32_t number, ff_fate fate, int64_t now_ms);

typedef struct {
    uint32_t driver;
    ff_point car;
    uint32_t eta_ms;
    bool queued;
} ff_match;

void ff_ledger_match(ff_ledger *ledger, uint32_t number, ff_match match, int64_t now_ms);

/* Takes each version of a ride once, in order. */
void ff_ledger_ride(ff_ledger *ledger, uint32_t number, const ff_ride_news *ride, int64_t now_ms);

void ff_ledger_violation(ff_ledger *ledger, const char *literal);

/* Ends a step, which is to be done when it is due. */
void ff_ledger_sample(ff_ledger *ledger, const ff_drivers *drivers, double surge_max);
int64_t ff_ledger_sample_due_ms(const ff_ledger *ledger);

/* Riders who have asked, and are not yet in a car. */
uint32_t ff_ledger_waiting(const ff_ledger *ledger);

#endif

/* Checks the promises against nothing but what clients were told. One thread only.
 *
 * Each function returns NULL, or a literal that says which promise it has just seen broken. */
#ifndef FF_SIM_WITNESS_H
#define FF_SIM_WITNESS_H

#include "sim/act.h"

typedef struct ff_witness ff_witness;

ff_witness *ff_witness_create(void);
void ff_witness_destroy(ff_witness *witness); /* Accepts NULL. */

/* Takes every sighting of a ride, by anyone and in any order, and compares it with the others. */
const char *ff_witness_see_ride(ff_witness *witness, const ff_ride_news *ride);

/* The highest version that anyone has seen, or 0. A read that begins now may show no lower one. */
uint32_t ff_witness_version(const ff_witness *witness, const ff_id *ride_id);

/* What one stream has told one driver that they hold. Zeroed when the stream opens. */
typedef struct {
    ff_id offer_id, ride_id;
    ff_id next_id; /* Queued behind the ride. */
} ff_holdings;

/* These take that stream's messages, in order. */
const char *ff_holdings_see_offer(ff_holdings *holdings, const ff_id *offer_id, bool queued);
void ff_holdings_see_offer_closed(ff_holdings *holdings, const ff_id *offer_id);
const char *ff_holdings_see_ride(ff_holdings *holdings, const ff_ride_news *ride);

#endif

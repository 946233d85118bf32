/* The riders' phones, which book and then follow the ride on its stream until it ends. The event
 * loop's thread only. */
#ifndef FF_DRIVE_RIDER_PHONES_H
#define FF_DRIVE_RIDER_PHONES_H

#include "drive/run.h"

typedef struct ff_rider_phones ff_rider_phones;

/* The run and the riders must outlive the phones. */
ff_rider_phones *ff_rider_phones_create(ff_run *run, ff_riders *riders);
void ff_rider_phones_destroy(ff_rider_phones *phones); /* Accepts NULL. */

/* Sends the acts that are due. */
void ff_rider_phones_play(ff_rider_phones *phones);

/* Where losses are expected, checks that the rides of those who have left are still over. Call it
 * often at the end of a run. Returns how many are not known to be. */
uint64_t ff_rider_phones_call_roll(ff_rider_phones *phones);

/* Has one more rider book near the point. */
void ff_rider_phones_summon(ff_rider_phones *phones, ff_point near);

#endif

/* A file of what the clients were told, for `flagfall audit --told`: a line of JSON for each
 * distinct thing. One thread only. */
#ifndef FF_DRIVE_TOLD_H
#define FF_DRIVE_TOLD_H

#include "base/status.h"
#include "sim/act.h"

typedef struct ff_told ff_told;

ff_status ff_told_open(const char *path, ff_told **out, ff_error *error);

/* The rest accept NULL, and then do nothing. */
ff_status ff_told_close(ff_told *told, ff_error *error); /* Fails if any write has. */

void ff_told_ride(ff_told *told, const ff_ride_news *ride, const ff_id *rider_id);
void ff_told_offer(ff_told *told, const ff_id *offer_id, const ff_id *ride_id,
                   const ff_id *driver_id);

#endif

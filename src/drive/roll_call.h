/* A store that went back may hold rides as live whose riders were told of their end, and have left.
 * At the end of a run each such rider looks once more, and cancels a ride that has come back. The
 * event loop's thread only. */
#ifndef FF_DRIVE_ROLL_CALL_H
#define FF_DRIVE_ROLL_CALL_H

#include "drive/run.h"

typedef struct ff_roll_call ff_roll_call;

ff_roll_call *ff_roll_call_create(ff_run *run);
void ff_roll_call_destroy(ff_roll_call *roll); /* Along with the link. */

void ff_roll_call_add(ff_roll_call *roll, uint32_t rider, const ff_id *ride_id);

/* Asks about the rides that are not known to have ended. Call it often. */
void ff_roll_call_tend(ff_roll_call *roll);

uint64_t ff_roll_call_unsettled(const ff_roll_call *roll);

#endif

/* Enrols the people whom a city meets in the directory, in batches, and keeps the commands that
 * wait for that. The loop's thread only. */
#ifndef FF_SERVER_RESIDENTS_H
#define FF_SERVER_RESIDENTS_H

#include "server/runner.h"

typedef struct ff_residents ff_residents;

ff_residents *ff_residents_create(ff_runner *runner);
void ff_residents_destroy(ff_residents *residents); /* Once the store's thread is idle. */

/* Sends the next batch to the store, unless one is out. Call it on each pump, even while stopping,
 * and before asking whether the store's thread is idle. */
void ff_residents_tend(ff_runner *runner);

#endif

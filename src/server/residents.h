/* Enrols the people whom a city meets in the directory, in batches, and keeps the commands that
 * wait for that. The loop's thread only. */
#ifndef FF_SERVER_RESIDENTS_H
#define FF_SERVER_RESIDENTS_H

#include "server/errand.h"

typedef struct ff_residents ff_residents;

ff_residents *ff_residents_create(ff_runner *runner);
void ff_residents_destroy(ff_residents *residents); /* Once the store's thread is idle. */

/* Sends the next batch to the store, unless one is out. Call it on each pump, even while stopping,
 * and before asking whether the store's thread is idle. */
void ff_residents_tend(ff_runner *runner);

/* Takes the errand over until its people have been enrolled, and then resumes it with the status of
 * that. Returns false, leaving it to the caller, if too many are waiting. */
bool ff_residents_await(ff_errand *e, const ff_person *people, size_t count,
                        ff_errand_step *resume);

/* How many commands wait, and how many people the directory is being asked about. */
size_t ff_residents_backlog(const ff_residents *residents);

#endif

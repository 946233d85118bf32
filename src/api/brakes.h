/* What a gateway does about more pings than it can take: it asks phones to slow down, and meanwhile
 * sheds batches. The event loop's thread only. */
#ifndef FF_API_BRAKES_H
#define FF_API_BRAKES_H

#include "base/status.h"

#include <uv.h>

typedef struct ff_brakes ff_brakes;

/* It counts together with `first`, unless that is NULL. */
ff_brakes *ff_brakes_create(uv_loop_t *loop, const ff_brakes *first);
void ff_brakes_destroy(ff_brakes *brakes); /* It frees itself as the loop runs on. */

/* Before a batch of that size is parsed. Fails with FF_UNAVAILABLE if it is shed. */
ff_status ff_brakes_admit(ff_brakes *brakes, size_t bytes, ff_error *error);

/* Why a batch that it admitted has failed. */
void ff_brakes_hear(ff_brakes *brakes, const ff_error *error);

uint8_t ff_brakes_strain(ff_brakes *brakes);
uint64_t ff_brakes_count_shed(const ff_brakes *brakes);

#endif

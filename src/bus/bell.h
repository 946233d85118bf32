/* Wakes an event loop from any thread, as a uv_async_t does. With that, a loop that is given the
 * ringer's core spins until the ringer has had it back, which costs more than the rest of a short
 * parcel's way. */
#ifndef FF_BUS_BELL_H
#define FF_BUS_BELL_H

#include <uv.h>

typedef struct ff_bell ff_bell;

/* On the loop's thread. Nobody may be ringing a bell as it closes, and it frees itself. */
ff_bell *ff_bell_open(uv_loop_t *loop, void (*on_ring)(void *context), void *context);
void ff_bell_close(ff_bell *bell);

/* A call of on_ring() begins after this, which may serve several. */
void ff_bell_ring(ff_bell *bell);

#endif

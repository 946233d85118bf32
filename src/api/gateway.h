/* The public API: sockets, tokens and JSON on one side, commands and messages on the other. It
 * holds no ride state. The event loop's thread only. */
#ifndef FF_API_GATEWAY_H
#define FF_API_GATEWAY_H

#include "api/site.h"
#include "bus/bus.h"

#include <uv.h>

typedef struct ff_gateway ff_gateway;

/* Starts listening. The bus must outlive the gateway. */
ff_status ff_gateway_start(uv_loop_t *loop, const ff_site *site, ff_bus *bus, ff_gateway **out,
                           ff_error *error);

/* A further gateway on the same port, for a loop that no other thread is running yet. */
ff_gateway *ff_gateway_join(const ff_gateway *first, uv_loop_t *loop, ff_bus *bus);

/* Such as "http://127.0.0.1:8080". */
const char *ff_gateway_url(const ff_gateway *gateway);

/* From now on /readyz fails, so that a load balancer sends no more. All else goes on.
 * Any thread. */
void ff_gateway_drain(ff_gateway *gateway);

/* Detaches from the bus, sends what is queued as far as the sockets take it, and closes them all.
 * The gateway frees itself as the loop runs on. Accepts NULL. */
void ff_gateway_stop(ff_gateway *gateway);

#endif

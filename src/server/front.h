/* A node's gateways, which share one port. The first runs on the node's loop, and each other on a
 * thread of its own. Call it from the node's thread. */
#ifndef FF_SERVER_FRONT_H
#define FF_SERVER_FRONT_H

#include "api/site.h"
#include "bus/bus.h"

typedef struct ff_front ff_front;

/* Starts listening. With a post, each gateway has a switchboard. Without, there must be only one,
 * whose bus is a function call. The post must outlive the front. */
ff_status ff_front_start(uv_loop_t *loop, const ff_site *site, ff_post *post, ff_front **out,
                         ff_error *error);

/* Lets the threads go. Until then the other gateways, like the first, serve nothing. */
void ff_front_run(ff_front *front);

const char *ff_front_url(const ff_front *front);
ff_bus *ff_front_bus(const ff_front *front); /* The first gateway's, until it is stopped. */

void ff_front_drain(ff_front *front);

/* Each gateway first takes what the cities have sent it. These two accept NULL. */
void ff_front_stop(ff_front *front);
void ff_front_destroy(ff_front *front); /* Once the node's loop has ended. */

#endif

/* A listening TCP socket. The event loop's thread only. */
#ifndef FF_NET_LISTENER_H
#define FF_NET_LISTENER_H

#include "base/status.h"

#include <uv.h>

typedef struct ff_listener ff_listener;

/* The handler owns the descriptor. */
typedef void ff_accept_handler(void *context, int descriptor);

/* While the process is out of descriptors, new clients wait in the kernel's backlog. */
ff_status ff_listener_start(uv_loop_t *loop, const char *host_and_port, ff_accept_handler *handler,
                            void *context, ff_listener **out, ff_error *error);
const char *ff_listener_url(const ff_listener *listener);

/* Calls nothing more, and frees the listener as the loop runs on. */
void ff_listener_stop(ff_listener *listener);

#endif

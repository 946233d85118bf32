/* A listening port that servers on several threads share. Each has a seat, and each new connection
 * goes to the seat that has the fewest. A seat's own thread only, unless it says otherwise. */
#ifndef FF_NET_PORT_H
#define FF_NET_PORT_H

#include "net/listener.h"
#include "net/server.h"

typedef struct ff_seat ff_seat;

/* Opens a port. This first seat's loop accepts for all of them. */
ff_status ff_port_open(uv_loop_t *loop, const char *host_and_port, ff_accept_handler *handler,
                       void *context, ff_seat **out, ff_error *error);

/* Adds a seat, for a loop that no other thread is running yet. */
ff_seat *ff_port_join(const ff_seat *first, uv_loop_t *loop, ff_accept_handler *handler,
                      void *context);

/* These are of the whole port. */
const char *ff_port_url(const ff_seat *seat);
size_t ff_port_seat_count(const ff_seat *seat);
ff_server_counts ff_port_count(const ff_seat *seat);

/* Takes one of `limit` places for a connection, unless all are taken. */
bool ff_port_admit(ff_seat *seat, size_t limit);

/* Once for each descriptor that the handler was given. */
void ff_seat_count_departure(ff_seat *seat, bool was_admitted, bool was_stream);
void ff_seat_count_stream(ff_seat *seat);
void ff_seat_count_reply(ff_seat *seat, int status);

/* The handler is called no more. The first seat also closes the port. */
void ff_seat_close(ff_seat *seat);
void ff_seat_destroy(ff_seat *seat); /* Once it is closed. */

#endif

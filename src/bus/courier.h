/* The thread that carries a node's parcels to and from Valkey. Any thread may call it. */
#ifndef FF_BUS_COURIER_H
#define FF_BUS_COURIER_H

#include "bus/frame.h"
#include "bus/tray.h"

typedef struct ff_courier ff_courier;

/* The node's mailboxes. Called on the courier's thread. */
typedef struct {
    bool (*deliver)(void *context, const ff_parcel *parcel); /* False if there was no room. */
    void (*report_loss)(void *context, const ff_id *node);
    void (*wake)(void *context); /* After any number of the two above. */
    size_t (*list_backlogs)(void *context, ff_frame_backlog out[FF_CITIES_MAX]);
    void *context;
} ff_courier_outlet;

/* Waits for the first attempt to connect, and fails if that was refused. */
ff_status ff_courier_start(const ff_post_options *options, ff_courier_outlet outlet,
                           ff_courier **out, ff_error *error);

/* Sends what is queued and a goodbye, for a second at most. Accepts NULL. */
void ff_courier_stop(ff_courier *courier);

/* Copies the parcel, unless the way is full or down. It may wait until ff_courier_wake(). */
bool ff_courier_send(ff_courier *courier, const ff_parcel *parcel, ff_lane lane);
void ff_courier_wake(ff_courier *courier);

bool ff_courier_hears(ff_courier *courier, const ff_id *node);

/* Whether the process has been paused since a parcel came. If so, a loss is reported after it. */
bool ff_courier_was_paused(const ff_courier *courier, int64_t came_ms);

/* Adds its own to the counts. */
void ff_courier_count(ff_courier *courier, ff_bus_counts *counts);

#endif

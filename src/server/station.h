/* One city on one node: its runner, with the stores, the log and the bus that it needs. With a post
 * it has a thread of its own; without, it shares the gateway's. Call it from the node's. */
#ifndef FF_SERVER_STATION_H
#define FF_SERVER_STATION_H

#include "auth/revocations.h"
#include "server/runner.h"

typedef struct ff_station ff_station;

/* All of these must outlive the station. */
typedef struct {
    uv_loop_t *loop; /* The node's. */
    ff_id node;
    const ff_realm *realm;
    int city;
    ff_roads *roads;
    const ff_speed_model *model; /* Or NULL. */
    ff_post *post;               /* Or NULL, and then the gateway's own bus. */
    ff_bus *bus;
    ff_revocations *revocations; /* Gets those in the store. */
    void (*on_stopped)(void *context);
    void *context;
} ff_station_parts;

/* The settings are the city's. The caller owns *out even if this fails, and must then stop it. */
ff_status ff_station_start(const ff_settings *settings, ff_station_parts parts, ff_station **out,
                           ff_error *error);

void ff_station_reload(ff_station *station); /* Not after it was told to stop. */

/* Calls back from the loop, once the city has sent its last message. */
void ff_station_stop(ff_station *station);

void ff_station_destroy(ff_station *station); /* Once the loop has ended. Accepts NULL. */

ff_log_options ff_log_options_of(const ff_settings *settings); /* They borrow from it. */

#endif

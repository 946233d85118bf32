/* Runs one city on an event loop: gives it a clock and its threads, holds its lease, and connects
 * it to the bus and the log. That loop's thread only. */
#ifndef FF_SERVER_RUNNER_H
#define FF_SERVER_RUNNER_H

#include "bus/bus.h"
#include "hooks/webhooks.h"
#include "log/relay.h"
#include "settings/settings.h"
#include "speeds/model.h"

#include <uv.h>

typedef struct ff_runner ff_runner;

/* All of these must outlive the runner, which alone may use the stores. */
typedef struct {
    uv_loop_t *loop;
    ff_id node;
    const ff_realm *realm;       /* NULL for a city that is the only one. */
    ff_roads *roads;             /* The runner sets their costs. */
    const ff_speed_model *model; /* Or NULL. */
    ff_store *store;
    ff_store *archive; /* Every database, opened again for reading. */
    ff_bus *bus;
    ff_log *log;
    ff_relay *relay;    /* Or NULL. */
    ff_webhooks *hooks; /* Likewise. */
} ff_runner_parts;

/* Takes the city over in the store and loads it; or, if another node has it, waits for its turn.
 * The settings must outlive the runner too. */
ff_status ff_runner_start(const ff_settings *settings, ff_runner_parts parts, ff_runner **out,
                          ff_error *error);

void ff_runner_reload(ff_runner *runner); /* Reads its tariffs and zones again. */

/* Refuses new commands, stores and answers the ones that it has taken, hands the city on, and then
 * calls back. The runner frees itself as the loop runs on. */
void ff_runner_stop(ff_runner *runner, void (*on_stopped)(void *context), void *context);

#endif

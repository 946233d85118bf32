/* Runs one city on an event loop: gives it a clock, a store thread and a matcher thread, and
 * connects it to the bus and the log. That loop's thread only. */
#ifndef FF_SERVER_RUNNER_H
#define FF_SERVER_RUNNER_H

#include "bus/bus.h"
#include "log/log.h"
#include "settings/settings.h"
#include "speeds/model.h"
#include "store/store.h"

#include <uv.h>

typedef struct ff_runner ff_runner;

/* All of these must outlive the runner, which alone may use the store. */
typedef struct {
    uv_loop_t *loop;
    ff_roads *roads;             /* The runner sets their costs. */
    const ff_speed_model *model; /* Or NULL. */
    ff_store *store;
    ff_store *archive; /* The same store, opened again for reading. */
    ff_bus *bus;
    ff_log *log;
} ff_runner_parts;

/* Takes the city over in the store, and loads it. */
ff_status ff_runner_start(const ff_settings *settings, ff_runner_parts parts, ff_runner **out,
                          ff_error *error);

/* Refuses new commands, stores and answers the ones that it has taken, and then calls back. The
 * runner frees itself as the loop runs on. */
void ff_runner_stop(ff_runner *runner, void (*on_stopped)(void *context), void *context);

#endif

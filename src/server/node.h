/* One Flagfall process: a gateway, a city, and their store, bus and log, on one event loop. */
#ifndef FF_SERVER_NODE_H
#define FF_SERVER_NODE_H

#include "settings/settings.h"
#include "speeds/model.h"

typedef struct ff_node ff_node;

/* Opens the data folder and starts listening. The arguments must outlive the node. The model may
 * be NULL. The roads keep their costs: the node's live speeds go into a twin. */
ff_status ff_node_start(const ff_settings *settings, const ff_roads *roads,
                        const ff_speed_model *model, GBytes *secret, ff_node **out,
                        ff_error *error);

const char *ff_node_url(const ff_node *node);

/* Serves on the calling thread until ff_node_stop(), and then finishes what it has accepted. */
void ff_node_run(ff_node *node);

/* From any thread, or a signal handler. */
void ff_node_stop(ff_node *node);

void ff_node_destroy(ff_node *node); /* Not while it runs. Accepts NULL. */

#endif

/* The metric in force, which one thread may replace while others query it. A query holds the metric
 * that it began with, and the last holder frees it. Any thread. */
#ifndef FF_ROADS_EDITION_H
#define FF_ROADS_EDITION_H

#include "roads/metric.h"

typedef struct ff_edition ff_edition;

/* Takes over the metric. */
ff_edition *ff_edition_create(ff_metric metric);

/* Starts with the other's metric, without copying it, and is replaced on its own from then on. */
ff_edition *ff_edition_fork(ff_edition *other);
void ff_edition_destroy(ff_edition *edition); /* Accepts NULL. */

/* Takes over the metric. Waits for no holder. */
void ff_edition_replace(ff_edition *edition, ff_metric metric);

/* The metric stays as it is until it is released. Neither call allocates. */
const ff_metric *ff_edition_hold(ff_edition *edition);
void ff_metric_release(const ff_metric *metric);

#endif

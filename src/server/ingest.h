/* Takes pings from an operator's own Kafka topic, and sends them down the bus as an operator would.
 * The event loop's thread only. */
#ifndef FF_SERVER_INGEST_H
#define FF_SERVER_INGEST_H

#include "bus/bus.h"
#include "log/log.h"

typedef struct ff_ingest ff_ingest;

typedef struct {
    const char *url;
    const char *topic;
    const char *group;         /* The nodes of one share the topic's partitions. */
    const ff_log_options *log; /* Whose topics it refuses to read. May be NULL. */
    ff_ingest_counts *counts;  /* Which it adds to, until it is stopped. */
} ff_ingest_options;

/* The bus must outlive it. Fails only for bad options: brokers that are down are tried for ever. */
ff_status ff_ingest_start(uv_loop_t *loop, const ff_ingest_options *options, ff_bus *bus,
                          ff_ingest **out, ff_error *error);

/* It sends nothing more, and frees itself as the loop runs on. Accepts NULL. */
void ff_ingest_stop(ff_ingest *ingest);

#endif

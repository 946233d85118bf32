/* The sink that sends pings to a Kafka topic, keyed by driver. Events are the relay's to send. */
#ifndef FF_LOG_KAFKA_SINK_H
#define FF_LOG_KAFKA_SINK_H

#include "log/sink.h"

/* The caller closes *out. */
ff_status ff_log_kafka_open(const ff_log_options *options, ff_log_sink **out, ff_error *error);

#endif

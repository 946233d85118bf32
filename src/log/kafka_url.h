/* Reads kafka://[user:password@]host:port[,host:port][?property=value&...] into librdkafka's
 * configuration. Errors never repeat a part of the URL that could be a password. Any thread. */
#ifndef FF_LOG_KAFKA_URL_H
#define FF_LOG_KAFKA_URL_H

#include "base/status.h"

#include <librdkafka/rdkafka.h>
#include <stdbool.h>

bool ff_is_kafka_url(const char *url);

/* These fail with FF_BAD_USAGE, and an error that starts with the setting's name. */
ff_status ff_kafka_url_apply(const char *setting, const char *url, rd_kafka_conf_t *conf,
                             ff_error *error);
ff_status ff_kafka_topic_check(const char *setting, const char *topic, ff_error *error);

#endif

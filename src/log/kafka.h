/* A client of Kafka, which says its troubles without flooding. One thread at a time. */
#ifndef FF_LOG_KAFKA_H
#define FF_LOG_KAFKA_H

#include "log/kafka_url.h"

typedef struct ff_kafka ff_kafka;

typedef struct {
    const char *name, *value;
} ff_kafka_property;

/* What became of a record that was sent. It is called from the functions below. */
typedef void ff_kafka_receipt(void *context, void *tag, bool acknowledged);

typedef struct {
    const char *setting, *url;
    const char *topic;
    const ff_kafka_property *defaults; /* Up to one without a name. The URL overrides them. */
    ff_kafka_receipt *on_receipt;      /* NULL makes a consumer. */
    void *context;
} ff_kafka_options;

/* Fails only for bad options, with FF_BAD_USAGE: brokers that are down are tried for ever. */
ff_status ff_kafka_open(const ff_kafka_options *options, ff_kafka **out, ff_error *error);

/* A consumer first gets a moment to leave its group. Accepts NULL. */
void ff_kafka_close(ff_kafka *kafka);

/* How long a stop should wait for the brokers: not long if they are known to be away. */
int ff_kafka_grace_ms(ff_kafka *kafka);

typedef enum { FF_KAFKA_QUEUED, FF_KAFKA_FULL, FF_KAFKA_REFUSED } ff_kafka_outcome;

/* Copies the record, and never blocks. A queued one gets a receipt, sooner or later. Records with
 * one key arrive in order, in the partition that a Java producer would choose. */
ff_kafka_outcome ff_kafka_send(ff_kafka *kafka, const char *key, const char *text, size_t length,
                               void *tag);

/* Hands out the receipts that have come, waiting so long for the first. */
void ff_kafka_poll(ff_kafka *kafka, int wait_ms);

/* Waits so long for the receipts that are due, and then gives up on the rest, which get theirs. */
void ff_kafka_settle(ff_kafka *kafka, int wait_ms);

/* A consumer's next record, or NULL for now. The caller destroys it. */
rd_kafka_message_t *ff_kafka_receive(ff_kafka *kafka);

#endif

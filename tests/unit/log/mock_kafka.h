/* librdkafka's mock cluster on loopback, and a client of it that is not the log's. */
#ifndef FF_MOCK_KAFKA_H
#define FF_MOCK_KAFKA_H

#include "log/log.h"
#include "testing.h"

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

enum { PARTITIONS = 7, PRODUCE_REQUEST = 0, PATIENCE_MS = 30000 };

/* It has the topics "pings", "events" and "fleet". */
typedef struct {
    rd_kafka_t *producer;
    rd_kafka_mock_cluster_t *cluster;
    char *url;
    ff_log_options options;
} mock_kafka;

#define KAFKA_TEST(name) cmocka_unit_test_setup_teardown(name, start_kafka, stop_kafka)

int start_kafka(void **state);
int stop_kafka(void **state);

void set_kafka_up(const mock_kafka *kafka, bool up);

/* The key and the text may be NULL. It waits for the acknowledgement. */
void produce(const mock_kafka *kafka, const char *key, const char *text, int64_t stamp_ms);

typedef struct {
    int32_t partition;
    char *key, *text;
} record;

/* All that the topic holds, each partition's in order. The caller unrefs it. */
GPtrArray *consume(const mock_kafka *kafka, const char *topic);

#define wait_until(condition)                                                                      \
    for (int waited_ms = 0; !(condition); waited_ms++) {                                           \
        assert_true(waited_ms < PATIENCE_MS);                                                      \
        g_usleep(1000);                                                                            \
    }

#endif

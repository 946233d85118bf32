#include "mock_kafka.h"

static rd_kafka_t *new_client(rd_kafka_type_t type) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "log_level", "0", NULL, 0);
    rd_kafka_conf_set(conf, "fetch.wait.max.ms", "10", NULL, 0);
    rd_kafka_conf_set(conf, "enable.partition.eof", "true", NULL, 0);
    rd_kafka_t *client = rd_kafka_new(type, conf, NULL, 0);
    assert_non_null(client);
    return client;
}

int start_kafka(void **state) {
    mock_kafka *kafka = *state = g_new(mock_kafka, 1);
    kafka->producer = new_client(RD_KAFKA_PRODUCER);
    kafka->cluster = rd_kafka_mock_cluster_new(kafka->producer, 1);
    rd_kafka_mock_topic_create(kafka->cluster, "pings", PARTITIONS, 1);
    rd_kafka_mock_topic_create(kafka->cluster, "events", PARTITIONS, 1);
    rd_kafka_mock_topic_create(kafka->cluster, "fleet", 1, 1);
    const char *address = rd_kafka_mock_cluster_bootstraps(kafka->cluster);
    rd_kafka_brokers_add(kafka->producer, address);
    kafka->url = g_strconcat("kafka://", address, "?reconnect.backoff.max.ms=100", NULL);
    kafka->options =
        (ff_log_options){.url = kafka->url, .ping_topic = "pings", .event_topic = "events"};
    return 0;
}

int stop_kafka(void **state) {
    mock_kafka *kafka = *state;
    rd_kafka_mock_cluster_destroy(kafka->cluster);
    rd_kafka_destroy(kafka->producer);
    g_free(kafka->url);
    g_free(kafka);
    return 0;
}

void set_kafka_up(const mock_kafka *kafka, bool up) {
    (up ? rd_kafka_mock_broker_set_up : rd_kafka_mock_broker_set_down)(kafka->cluster, 1);
}

void produce(const mock_kafka *kafka, const char *key, const char *text, int64_t stamp_ms) {
    const rd_kafka_vu_t parts[] = {
        {.vtype = RD_KAFKA_VTYPE_TOPIC, .u.cstr = "fleet"},
        {.vtype = RD_KAFKA_VTYPE_KEY, .u.mem = {(char *)key, key != NULL ? strlen(key) : 0}},
        {.vtype = RD_KAFKA_VTYPE_VALUE, .u.mem = {(char *)text, text != NULL ? strlen(text) : 0}},
        {.vtype = RD_KAFKA_VTYPE_TIMESTAMP, .u.i64 = stamp_ms},
    };
    assert_null(rd_kafka_produceva(kafka->producer, parts, G_N_ELEMENTS(parts)));
    assert_int_equal(rd_kafka_flush(kafka->producer, PATIENCE_MS), RD_KAFKA_RESP_ERR_NO_ERROR);
}

static void free_record(void *context) {
    record *each = context;
    g_free(each->key);
    g_free(each->text);
    g_free(each);
}

GPtrArray *consume(const mock_kafka *kafka, const char *topic) {
    rd_kafka_t *consumer = new_client(RD_KAFKA_CONSUMER);
    rd_kafka_brokers_add(consumer, rd_kafka_mock_cluster_bootstraps(kafka->cluster));
    rd_kafka_topic_t *handle = rd_kafka_topic_new(consumer, topic, NULL);
    /* Or the consumer would wait a second before it asked again for a leader. */
    const struct rd_kafka_metadata *metadata;
    assert_int_equal(rd_kafka_metadata(consumer, 0, handle, &metadata, PATIENCE_MS), 0);
    rd_kafka_metadata_destroy(metadata);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(consumer);
    for (int32_t i = 0; i < PARTITIONS; i++) {
        rd_kafka_consume_start_queue(handle, i, 0, queue);
    }
    GPtrArray *records = g_ptr_array_new_with_free_func(free_record);
    for (int ended = 0; ended < PARTITIONS;) {
        rd_kafka_message_t *message = rd_kafka_consume_queue(queue, PATIENCE_MS);
        assert_non_null(message);
        if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
            ended++;
        } else {
            assert_int_equal(message->err, RD_KAFKA_RESP_ERR_NO_ERROR);
            record each = {message->partition, g_strndup(message->key, message->key_len),
                           g_strndup(message->payload, message->len)};
            g_ptr_array_add(records, g_memdup2(&each, sizeof each));
        }
        rd_kafka_message_destroy(message);
    }
    for (int32_t i = 0; i < PARTITIONS; i++) {
        rd_kafka_consume_stop(handle, i);
    }
    rd_kafka_queue_destroy(queue);
    rd_kafka_topic_destroy(handle);
    rd_kafka_destroy(consumer);
    return records;
}

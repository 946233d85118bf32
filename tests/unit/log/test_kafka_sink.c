#include "changes.h"
#include "mock_kafka.h"

#include <yyjson.h>

enum { DRIVERS = 20 };

static ff_log *open_log(const mock_kafka *kafka) {
    ff_log *log;
    ff_error error;
    assert_true(ff_log_needs_relay(&kafka->options));
    assert_int_equal(ff_log_open(&kafka->options, &log, &error), FF_OK);
    return log;
}

/* Their times count up from `first`. */
static void log_pings(ff_log *log, int first, int count) {
    for (int i = first; i < first + count; i++) {
        ff_ping ping = {.ts_ms = i};
        g_snprintf(ping.driver_id.text, sizeof ping.driver_id.text, "%d", i % DRIVERS);
        ff_log_pings(log, "porto", START_MS, &ping, (uint8_t[]){FF_PING_ACCEPTED}, 1);
    }
}

static void assert_in_order(const mock_kafka *kafka, size_t count) {
    g_autoptr(GPtrArray) records = consume(kafka, "pings");
    assert_int_equal(records->len, count);
    int64_t last_ms[DRIVERS] = {0};
    for (guint i = 0; i < records->len; i++) {
        const record *each = records->pdata[i];
        yyjson_doc *doc = yyjson_read(each->text, strlen(each->text), YYJSON_READ_NOFLAG);
        assert_true(yyjson_equals_str(yyjson_doc_ptr_get(doc, "/driver_id"), each->key));
        int64_t ts_ms = yyjson_get_sint(yyjson_doc_ptr_get(doc, "/ts_ms"));
        assert_true(ts_ms > last_ms[ts_ms % DRIVERS]);
        last_ms[ts_ms % DRIVERS] = ts_ms;
        yyjson_doc_free(doc);
    }
}

static void a_ping_is_the_files_line_in_the_partition_that_java_would_choose(void **state) {
    ff_log *log = open_log(*state);
    const ff_ping ping = {{"foobar"}, {{41.1486, -8.5855}, 359}, START_MS - 1};
    ff_log_pings(log, "porto", START_MS, &ping, (uint8_t[]){FF_PING_ACCEPTED}, 1);
    ff_log_events(log, "porto", &(ff_group){1, 1, START_MS, CHANGES(booking("r1", "ana"))});
    ff_log_close(log);

    g_autoptr(GPtrArray) records = consume(*state, "pings");
    assert_int_equal(records->len, 1);
    const record *only = records->pdata[0];
    assert_string_equal(only->text, "{\"driver_id\":\"foobar\",\"lat\":41.1486000,"
                                    "\"lng\":-8.5855000,\"heading\":359,\"ts_ms\":1699999999999,"
                                    "\"received_ms\":1700000000000,\"verdict\":\"accepted\","
                                    "\"city\":\"porto\"}");
    const int32_t murmur2_of_key = -790332482;
    assert_int_equal(only->partition, (murmur2_of_key & INT32_MAX) % PARTITIONS);
}

static void pings_keep_their_order_through_an_outage_and_retries(void **state) {
    const mock_kafka *kafka = *state;
    ff_log *log = open_log(kafka);
    log_pings(log, 1, 1000);
    wait_until(ff_log_count(log).pings_written == 1000);
    set_kafka_up(kafka, false);
    log_pings(log, 1001, 1000);
    rd_kafka_mock_push_request_errors(kafka->cluster, PRODUCE_REQUEST, 1,
                                      RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS);
    set_kafka_up(kafka, true);
    wait_until(ff_log_count(log).pings_written == 2000);
    ff_log_close(log);
    assert_in_order(kafka, 2000);
}

static void a_long_outage_drops_and_counts_what_does_not_fit(void **state) {
    enum { COUNT = 150000, HELD_MAX = 100000 };
    set_kafka_up(*state, false);
    ff_log *log = open_log(*state);
    log_pings(log, 1, COUNT);
    wait_until(ff_log_count(log).pings_dropped >= COUNT - HELD_MAX);
    assert_int_equal(ff_log_count(log).pings_written, 0);
    ff_log_close(log);
}

static void a_producer_that_has_failed_for_good_is_replaced(void **state) {
    const mock_kafka *kafka = *state;
    rd_kafka_mock_push_request_errors(kafka->cluster, PRODUCE_REQUEST, 1,
                                      RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED);
    ff_log *log = open_log(kafka);
    log_pings(log, 1, 1);
    wait_until(ff_log_count(log).pings_dropped == 1);
    log_pings(log, 2, 1);
    wait_until(ff_log_count(log).pings_written == 1);
    ff_log_close(log);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        KAFKA_TEST(a_ping_is_the_files_line_in_the_partition_that_java_would_choose),
        KAFKA_TEST(pings_keep_their_order_through_an_outage_and_retries),
        KAFKA_TEST(a_long_outage_drops_and_counts_what_does_not_fit),
        KAFKA_TEST(a_producer_that_has_failed_for_good_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

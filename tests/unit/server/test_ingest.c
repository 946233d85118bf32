#include "changes.h"
#include "log/mock_kafka.h"
#include "server/ingest.h"

static void collect(void *context, const ff_command *command) {
    assert_int_equal(command->kind, FF_COMMAND_PINGS);
    assert_int_equal(command->ticket, 0);
    assert_false(command->pings.is_backlog);
    assert_in_range(command->pings.count, 1, FF_PINGS_MAX);
    g_array_append_vals(context, command->pings.items, (guint)command->pings.count);
}

static void assert_ping(const GArray *pings, size_t index, const char *driver, int64_t ts_ms) {
    assert_string_equal(g_array_index(pings, ff_ping, index).driver_id.text, driver);
    assert_int_equal(g_array_index(pings, ff_ping, index).ts_ms, ts_ms);
}

static char *largest_batch(void) {
    GString *json = g_string_new("{\"pings\":[");
    for (int i = 0; i < FF_PINGS_MAX; i++) {
        g_string_append_printf(json, "%s{\"lat\":1,\"lng\":2}", i > 0 ? "," : "");
    }
    return g_string_free(g_string_append(json, "]}"), false);
}

static void records_become_pings_and_bad_ones_are_counted(void **state) {
    const mock_kafka *kafka = *state;
    produce(kafka, "key",
            "{\"driver_id\":\"rui\",\"lat\":41,\"lng\":-8,\"heading\":90,\"ts\":1700000001.5}",
            START_MS);
    produce(kafka, "eva", "{\"lat\":41,\"lng\":-8}", START_MS);
    const char *const bad[][2] = {
        {"eva", "not JSON"},
        {"eva", NULL},
        {"eva", "{\"lat\":-120,\"lng\":41}"},
        {"eva", "{\"pings\":[{\"lat\":41,\"lng\":-8},7]}"},
        {NULL, "{\"lat\":41,\"lng\":-8}"},
        {"no id", "{\"lat\":41,\"lng\":-8}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        produce(kafka, bad[i][0], bad[i][1], START_MS);
    }
    g_autofree char *batch = largest_batch();
    produce(kafka, "bus", batch, START_MS + 1);

    uv_loop_t loop;
    uv_loop_init(&loop);
    ff_bus *bus = ff_bus_create_local();
    g_autoptr(GArray) pings = g_array_new(false, false, sizeof(ff_ping));
    ff_bus_attach_city(bus, collect, pings);
    g_autofree char *url = g_strconcat(kafka->url, "&auto.offset.reset=earliest", NULL);
    ff_ingest *ingest;
    ff_error error;
    ff_ingest_counts counts = {0};
    ff_ingest_options options = {url, "fleet", "flagfall", &kafka->options, &counts};
    assert_int_equal(ff_ingest_start(&loop, &options, bus, &ingest, &error), FF_OK);
    wait_until(uv_run(&loop, UV_RUN_NOWAIT) && pings->len >= 2 + FF_PINGS_MAX);

    assert_int_equal(counts.pings, 2 + FF_PINGS_MAX);
    assert_int_equal(counts.bad_records, G_N_ELEMENTS(bad));
    assert_ping(pings, 0, "rui", START_MS + 1500);
    assert_int_equal(g_array_index(pings, ff_ping, 0).pose.heading, 90);
    assert_ping(pings, 1, "eva", START_MS);
    assert_ping(pings, 1 + FF_PINGS_MAX, "bus", START_MS + 1);

    ff_ingest_stop(ingest);
    wait_until(uv_run(&loop, UV_RUN_NOWAIT) == 0);
    assert_int_equal(uv_loop_close(&loop), 0);
    ff_bus_destroy(bus);
}

static void our_own_topics_are_refused(void **state) {
    const mock_kafka *kafka = *state;
    const char *const topics[][2] = {{"pings", "log.ping_topic"}, {"events", "log.event_topic"}};
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
        ff_ingest *ingest;
        ff_error error;
        ff_ingest_options options = {kafka->url, topics[i][0], "flagfall", &kafka->options, NULL};
        assert_int_equal(ff_ingest_start(NULL, &options, NULL, &ingest, &error), FF_BAD_USAGE);
        assert_contains(error.detail, topics[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        KAFKA_TEST(records_become_pings_and_bad_ones_are_counted),
        KAFKA_TEST(our_own_topics_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

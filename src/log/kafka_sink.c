#include "log/kafka_sink.h"

#include "log/kafka.h"

enum { ROOM_WAIT_MS = 250 };

/* What waits here is all that an outage costs in memory. */
static const ff_kafka_property defaults[] = {
    {"queue.buffering.max.messages", "100000"},
    {"queue.buffering.max.kbytes", "16384"},
    {"linger.ms", "20"},
    {NULL, NULL},
};

typedef struct {
    ff_log_sink base;
    ff_kafka *kafka;
    bool is_stalled; /* Waiting made no room, and nothing has been acknowledged since. */
} kafka_sink;

static void on_receipt(void *context, G_GNUC_UNUSED void *tag, bool acknowledged) {
    kafka_sink *sink = context;
    (acknowledged ? sink->base.written : sink->base.lost)[FF_LOG_PINGS]++;
    sink->is_stalled &= !acknowledged;
}

/* A burst waits for brokers that keep up. For others nothing does, or a stop would be slow. */
static void add(ff_log_sink *base, ff_log_series series, ff_log_line line) {
    kafka_sink *sink = (kafka_sink *)base;
    ff_kafka_outcome outcome = ff_kafka_send(sink->kafka, line.key, line.text, line.length, NULL);
    if (outcome == FF_KAFKA_FULL && !sink->is_stalled) {
        sink->is_stalled = true;
        ff_kafka_poll(sink->kafka, ROOM_WAIT_MS);
        outcome = ff_kafka_send(sink->kafka, line.key, line.text, line.length, NULL);
    }
    if (outcome != FF_KAFKA_QUEUED) {
        base->lost[series]++;
    }
}

static void tick(ff_log_sink *base, G_GNUC_UNUSED int64_t wall_ms) {
    ff_kafka_poll(((kafka_sink *)base)->kafka, 0);
}

static void flush(ff_log_sink *base) {
    ff_kafka *kafka = ((kafka_sink *)base)->kafka;
    ff_kafka_settle(kafka, ff_kafka_grace_ms(kafka));
}

static void close_sink(ff_log_sink *base) {
    ff_kafka_close(((kafka_sink *)base)->kafka);
    g_free(base);
}

ff_status ff_log_kafka_open(const ff_log_options *options, ff_log_sink **out, ff_error *error) {
    FF_TRY(ff_kafka_topic_check("log.ping_topic", options->ping_topic, error));
    g_autofree kafka_sink *sink = g_new(kafka_sink, 1);
    *sink = (kafka_sink){.base = {.add = add,
                                  .tick = tick,
                                  .flush = flush,
                                  .close = close_sink,
                                  .excuse = "Kafka is slow, down or refusing them",
                                  .leaves_events = true}};
    ff_kafka_options client = {.setting = "log.url",
                               .url = options->url,
                               .topic = options->ping_topic,
                               .defaults = defaults,
                               .on_receipt = on_receipt,
                               .context = sink};
    FF_TRY(ff_kafka_open(&client, &sink->kafka, error));
    *out = &g_steal_pointer(&sink)->base;
    return FF_OK;
}

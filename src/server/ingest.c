#include "server/ingest.h"

#include "api/readers.h"
#include "log/kafka.h"
#include "sys/say.h"

#include <inttypes.h>

enum {
    /* A turn takes so many, so that a backlog leaves the loop and the bus to others too. */
    TURN_MS = 10,
    TURN_PINGS = 2500,
    COMPLAINT_GAP_MS = 10 * 1000,
};

/* Any later one is as absurd, and could overflow the city's sums. */
#define LATEST_STAMP_MS (INT64_C(1) << 46)

struct ff_ingest {
    uv_timer_t turn;
    uv_work_t leaving;
    ff_bus *bus;
    ff_kafka *kafka;
    ff_ingest_counts *counts;
    uint64_t quiet_until_ms;
    ff_ping pings[TURN_PINGS + FF_PINGS_MAX];
};

static const ff_person ingester = {FF_OPERATOR, {"ingest"}};

/* As the API reads what an operator sends, for the driver whom the key names if it names one. */
static ff_status read_record(const rd_kafka_message_t *record, ff_ping *pings, size_t *count,
                             ff_error *error) {
    ff_question question = {.caller.person = ingester, .subject = ingester};
    if (record->key != NULL && ff_id_parse(record->key, record->key_len, &question.subject.id)) {
        question.subject.role = FF_DRIVER;
    }
    ff_input input = {.question = &question, .pings = pings, .error = error};
    ff_command command = {.kind = FF_COMMAND_PINGS};
    yyjson_doc *doc;
    ff_status status =
        ff_fields_parse((ff_text){record->payload, record->len}, NULL, &doc, &input.body, error);
    if (status == FF_OK) {
        status =
            (ff_fields_has(&input.body, "pings") ? ff_read_pings : ff_read_ping)(&input, &command);
    }
    yyjson_doc_free(doc);
    FF_TRY(status);

    *count = command.pings.count;
    int64_t stamp_ms = rd_kafka_message_timestamp(record, NULL);
    for (size_t i = 0; i < *count; i++) {
        if (pings[i].ts_ms == 0 && stamp_ms > 0) {
            pings[i].ts_ms = MIN(stamp_ms, LATEST_STAMP_MS);
        }
    }
    return FF_OK;
}

static void refuse(ff_ingest *ingest, const rd_kafka_message_t *record, const ff_error *why) {
    ingest->counts->bad_records++;
    uint64_t now_ms = uv_now(ingest->turn.loop);
    if (now_ms >= ingest->quiet_until_ms) {
        ingest->quiet_until_ms = now_ms + COMPLAINT_GAP_MS;
        ff_say(FF_WARNING, "ingest_refused",
               "skipped the record at offset %" PRId64 " of %s, partition %d (%" PRIu64
               " so far): %s",
               record->offset, rd_kafka_topic_name(record->rkt), (int)record->partition,
               ingest->counts->bad_records, why->detail);
    }
}

static void take_turn(uv_timer_t *turn) {
    ff_ingest *ingest = turn->data;
    size_t count = 0;
    for (size_t records = 0; records < TURN_PINGS && count < TURN_PINGS; records++) {
        rd_kafka_message_t *record = ff_kafka_receive(ingest->kafka);
        if (record == NULL) {
            break;
        }
        size_t added;
        ff_error error;
        if (read_record(record, ingest->pings + count, &added, &error) == FF_OK) {
            count += added;
        } else {
            refuse(ingest, record, &error);
        }
        rd_kafka_message_destroy(record);
    }
    ingest->counts->pings += count;
    for (size_t sent = 0; sent < count; sent += FF_PINGS_MAX) {
        ff_command command = {
            .kind = FF_COMMAND_PINGS,
            .author = ingester,
            .subject = ingester,
            .pings = {.items = ingest->pings + sent, .count = MIN(count - sent, FF_PINGS_MAX)}};
        ff_bus_send(ingest->bus, &command);
    }
}

/* By name alone, as two URLs may well lead to one cluster. */
static ff_status check_for_loop(const ff_ingest_options *options, ff_error *error) {
    const ff_log_options *log = options->log;
    if (log == NULL || !ff_is_kafka_url(log->url)) {
        return FF_OK;
    }
    if (strcmp(options->topic, log->ping_topic) == 0) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "ingest.topic is also log.ping_topic, so every ping would go round for "
                       "ever; give one of them another name");
    }
    if (strcmp(options->topic, log->event_topic) == 0) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "ingest.topic is also log.event_topic; give one of them another name");
    }
    return FF_OK;
}

ff_status ff_ingest_start(uv_loop_t *loop, const ff_ingest_options *options, ff_bus *bus,
                          ff_ingest **out, ff_error *error) {
    FF_TRY(ff_kafka_topic_check("ingest.topic", options->topic, error));
    FF_TRY(check_for_loop(options, error));
    if (options->group[0] == '\0') {
        return FF_FAIL(error, FF_BAD_USAGE, "ingest.group: name a consumer group");
    }
    /* A dead node's partitions must move well before their drivers count as silent. */
    const ff_kafka_property defaults[] = {
        {"group.id", options->group},
        {"auto.offset.reset", "latest"},
        {"auto.commit.interval.ms", "1000"},
        {"session.timeout.ms", "6000"},
        {"heartbeat.interval.ms", "1000"},
        {"fetch.wait.max.ms", "100"},
        {"queued.max.messages.kbytes", "16384"},
        {NULL, NULL},
    };
    ff_kafka_options client = {.setting = "ingest.url",
                               .url = options->url,
                               .topic = options->topic,
                               .defaults = defaults};
    ff_kafka *kafka;
    FF_TRY(ff_kafka_open(&client, &kafka, error));

    ff_ingest *ingest = g_new0(ff_ingest, 1);
    ingest->bus = bus;
    ingest->kafka = kafka;
    ingest->counts = options->counts;
    uv_timer_init(loop, &ingest->turn);
    ingest->turn.data = ingest->leaving.data = ingest;
    uv_timer_start(&ingest->turn, take_turn, TURN_MS, TURN_MS);
    *out = ingest;
    return FF_OK;
}

/* On libuv's pool, as it waits for the brokers. */
static void leave(uv_work_t *leaving) {
    const ff_ingest *ingest = leaving->data;
    ff_kafka_close(ingest->kafka);
}

static void free_ingest(uv_handle_t *turn) {
    g_free(turn->data);
}

static void on_left(uv_work_t *leaving, G_GNUC_UNUSED int status) {
    ff_ingest *ingest = leaving->data;
    uv_close((uv_handle_t *)&ingest->turn, free_ingest);
}

void ff_ingest_stop(ff_ingest *ingest) {
    if (ingest != NULL) {
        uv_timer_stop(&ingest->turn);
        uv_queue_work(ingest->turn.loop, &ingest->leaving, leave, on_left);
    }
}

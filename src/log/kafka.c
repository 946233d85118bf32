#include "log/kafka.h"

#include "base/check.h"
#include "sys/say.h"

#include <syslog.h>

enum {
    COMPLAINT_GAP_US = 30 * G_USEC_PER_SEC,
    RELAPSE_GAP_US = 5 * G_USEC_PER_SEC,
    REVIVAL_GAP_US = G_USEC_PER_SEC,
    GRACE_MS = 2000,
    GRACE_WHILE_AWAY_MS = 200,
    CAUSE_MAX = 256,
};

/* librdkafka's own take up to 10 s to find a broker back, and 5 minutes to find a new topic. */
static const ff_kafka_property common_defaults[] = {
    {"client.id", "flagfall"},
    {"reconnect.backoff.max.ms", "2000"},
    {"topic.metadata.refresh.interval.ms", "30000"},
    {"socket.keepalive.enable", "true"},
    {"log.connection.close", "false"},
    {"log.thread.name", "false"},
    {NULL, NULL},
};

static const ff_kafka_property producer_defaults[] = {
    {"enable.idempotence", "true"},
    {"partitioner", "murmur2_random"},
    {"compression.type", "lz4"},
    {NULL, NULL},
};

struct ff_kafka {
    rd_kafka_conf_t *conf;
    char *topic_name;
    ff_kafka_receipt *on_receipt;
    void *context;

    /* A producer that has failed for good, or was given up on, has neither until it is revived. */
    rd_kafka_t *handle;
    rd_kafka_topic_t *topic;
    int64_t revive_us;
    GAsyncQueue *left; /* Is told when a consumer has left its group. */

    _Atomic bool is_away;    /* No broker has answered since all were down. */
    _Atomic bool complained; /* Since it last worked. */
    GMutex lock;             /* librdkafka logs from its own threads. */
    int64_t quiet_until_us;
};

static void complain(ff_kafka *kafka, const char *cause) {
    int64_t now_us = g_get_monotonic_time();
    g_mutex_lock(&kafka->lock);
    bool is_due = now_us >= kafka->quiet_until_us;
    if (is_due) {
        kafka->quiet_until_us = now_us + COMPLAINT_GAP_US;
    }
    g_mutex_unlock(&kafka->lock);
    if (is_due) {
        kafka->complained = true;
        ff_say(FF_WARNING, "kafka_failed", "Kafka, topic %s: %s", kafka->topic_name, cause);
    }
}

static void note_success(ff_kafka *kafka) {
    if (kafka->is_away) {
        kafka->is_away = false;
    }
    if (kafka->complained) {
        kafka->complained = false;
        g_mutex_lock(&kafka->lock);
        kafka->quiet_until_us = g_get_monotonic_time() + RELAPSE_GAP_US;
        g_mutex_unlock(&kafka->lock);
        ff_say(FF_INFO, "kafka_recovered", "Kafka, topic %s: records are flowing",
               kafka->topic_name);
    }
}

/* These would crowd out real troubles. CONFWARN is of a producer's property in a consumer's URL or
 * the reverse, and they share one; GETPID is of a retry that every new cluster asks for. */
static const char *const harmless_facilities[] = {"CONFWARN", "GETPID", NULL};

static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text) {
    if (level == LOG_DEBUG) { /* Only with debug= in the URL. */
        ff_say(FF_INFO, "kafka_debug", "%s: %s", facility, text);
    } else if (level <= LOG_WARNING && handle != NULL &&
               !g_strv_contains(harmless_facilities, facility)) {
        complain(rd_kafka_opaque(handle), text);
    }
}

static void on_error(G_GNUC_UNUSED rd_kafka_t *handle, int code, const char *cause, void *context) {
    ff_kafka *kafka = context;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        kafka->is_away = true;
    }
    complain(kafka, cause);
}

static void on_delivery(G_GNUC_UNUSED rd_kafka_t *handle, const rd_kafka_message_t *record,
                        void *context) {
    ff_kafka *kafka = context;
    if (record->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
        note_success(kafka);
    } else if (record->err != RD_KAFKA_RESP_ERR__PURGE_QUEUE &&
               record->err != RD_KAFKA_RESP_ERR__PURGE_INFLIGHT) {
        complain(kafka, rd_kafka_err2str(record->err));
    }
    kafka->on_receipt(kafka->context, record->_private, record->err == RD_KAFKA_RESP_ERR_NO_ERROR);
}

static void set_defaults(rd_kafka_conf_t *conf, const ff_kafka_property *properties) {
    for (const ff_kafka_property *each = properties; each->name != NULL; each++) {
        FF_CHECK(rd_kafka_conf_set(conf, each->name, each->value, NULL, 0) == RD_KAFKA_CONF_OK);
    }
}

static rd_kafka_resp_err_t subscribe(ff_kafka *kafka) {
    rd_kafka_poll_set_consumer(kafka->handle);
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, kafka->topic_name, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(kafka->handle, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    return code;
}

static void drop_handle(ff_kafka *kafka) {
    g_clear_pointer(&kafka->topic, rd_kafka_topic_destroy);
    g_clear_pointer(&kafka->handle, rd_kafka_destroy);
}

static bool make_handle(ff_kafka *kafka, char cause[CAUSE_MAX]) {
    bool produces = kafka->on_receipt != NULL;
    rd_kafka_conf_t *conf = rd_kafka_conf_dup(kafka->conf);
    kafka->handle =
        rd_kafka_new(produces ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER, conf, cause, CAUSE_MAX);
    if (kafka->handle == NULL) {
        rd_kafka_conf_destroy(conf);
        return false;
    }
    rd_kafka_resp_err_t code;
    if (produces) {
        kafka->topic = rd_kafka_topic_new(kafka->handle, kafka->topic_name, NULL);
        code = kafka->topic != NULL ? RD_KAFKA_RESP_ERR_NO_ERROR : rd_kafka_last_error();
    } else {
        code = subscribe(kafka);
    }
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        g_strlcpy(cause, rd_kafka_err2str(code), CAUSE_MAX);
        drop_handle(kafka);
    }
    return kafka->handle != NULL;
}

static ff_status configure(ff_kafka *kafka, const ff_kafka_options *options, ff_error *error) {
    rd_kafka_conf_set_opaque(kafka->conf, kafka);
    rd_kafka_conf_set_log_cb(kafka->conf, on_log);
    rd_kafka_conf_set_error_cb(kafka->conf, on_error);
    set_defaults(kafka->conf, common_defaults);
    if (kafka->on_receipt != NULL) {
        rd_kafka_conf_set_dr_msg_cb(kafka->conf, on_delivery);
        set_defaults(kafka->conf, producer_defaults);
    }
    set_defaults(kafka->conf, options->defaults);
    FF_TRY(ff_kafka_url_apply(options->setting, options->url, kafka->conf, error));
    char cause[CAUSE_MAX];
    return make_handle(kafka, cause)
               ? FF_OK
               : FF_FAIL(error, FF_BAD_USAGE, "%s: %s", options->setting, cause);
}

ff_status ff_kafka_open(const ff_kafka_options *options, ff_kafka **out, ff_error *error) {
    ff_kafka *kafka = g_new0(ff_kafka, 1);
    kafka->conf = rd_kafka_conf_new();
    kafka->topic_name = g_strdup(options->topic);
    kafka->on_receipt = options->on_receipt;
    kafka->context = options->context;
    g_mutex_init(&kafka->lock);
    ff_status status = configure(kafka, options, error);
    if (status == FF_OK) {
        *out = kafka;
    } else {
        ff_kafka_close(kafka);
    }
    return status;
}

int ff_kafka_grace_ms(ff_kafka *kafka) {
    return kafka->is_away ? GRACE_WHILE_AWAY_MS : GRACE_MS;
}

static void destroy(ff_kafka *kafka) {
    if (kafka->handle != NULL) {
        drop_handle(kafka);
    }
    rd_kafka_conf_destroy(kafka->conf);
    g_mutex_clear(&kafka->lock);
    g_free(kafka->topic_name);
    g_free(kafka);
}

static void *leave_group(void *context) {
    ff_kafka *kafka = context;
    g_autoptr(GAsyncQueue) left = kafka->left;
    rd_kafka_consumer_close(kafka->handle);
    destroy(kafka);
    g_async_queue_push(left, left);
    return NULL;
}

/* However it is closed, a consumer waits for its last commit, even from brokers that are down. So
 * it leaves on a thread that need not be waited for. */
void ff_kafka_close(ff_kafka *kafka) {
    if (kafka == NULL) {
        return;
    }
    if (kafka->handle == NULL || kafka->on_receipt != NULL) {
        destroy(kafka);
        return;
    }
    guint64 grace_us = (guint64)ff_kafka_grace_ms(kafka) * 1000;
    g_autoptr(GAsyncQueue) left = g_async_queue_new();
    kafka->left = g_async_queue_ref(left);
    GThread *thread = g_thread_new("kafka leave", leave_group, kafka);
    if (g_async_queue_timeout_pop(left, grace_us) != NULL) {
        g_thread_join(thread);
    } else {
        g_thread_unref(thread);
    }
}

/* An idempotent producer cannot be trusted to go on once records in flight were purged. */
static void abandon(ff_kafka *kafka) {
    rd_kafka_purge(kafka->handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    rd_kafka_flush(kafka->handle, GRACE_MS);
    drop_handle(kafka);
}

static bool revive(ff_kafka *kafka) {
    int64_t now_us = g_get_monotonic_time();
    if (now_us < kafka->revive_us) {
        return false;
    }
    kafka->revive_us = now_us + REVIVAL_GAP_US;
    char cause[CAUSE_MAX];
    if (!make_handle(kafka, cause)) {
        complain(kafka, cause);
    }
    return kafka->handle != NULL;
}

ff_kafka_outcome ff_kafka_send(ff_kafka *kafka, const char *key, const char *text, size_t length,
                               void *tag) {
    if (kafka->handle == NULL && !revive(kafka)) {
        return FF_KAFKA_REFUSED;
    }
    /* The text is only read, as it is to be copied. */
    if (rd_kafka_produce(kafka->topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, (char *)text,
                         length, key, strlen(key), tag) == 0) {
        return FF_KAFKA_QUEUED;
    }
    rd_kafka_resp_err_t code = rd_kafka_last_error();
    if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        return FF_KAFKA_FULL;
    }
    complain(kafka, rd_kafka_err2str(code));
    return FF_KAFKA_REFUSED;
}

void ff_kafka_poll(ff_kafka *kafka, int wait_ms) {
    if (kafka->handle == NULL) {
        return;
    }
    rd_kafka_poll(kafka->handle, wait_ms);
    if (rd_kafka_fatal_error(kafka->handle, NULL, 0) != RD_KAFKA_RESP_ERR_NO_ERROR) {
        abandon(kafka);
    }
}

void ff_kafka_settle(ff_kafka *kafka, int wait_ms) {
    if (kafka->handle != NULL &&
        rd_kafka_flush(kafka->handle, wait_ms) != RD_KAFKA_RESP_ERR_NO_ERROR) {
        abandon(kafka);
    }
}

rd_kafka_message_t *ff_kafka_receive(ff_kafka *kafka) {
    rd_kafka_message_t *record = rd_kafka_consumer_poll(kafka->handle, 0);
    if (record != NULL && record->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
        complain(kafka, rd_kafka_message_errstr(record));
        g_clear_pointer(&record, rd_kafka_message_destroy);
    } else if (record != NULL) {
        note_success(kafka);
    }
    return record;
}

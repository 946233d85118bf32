/* One batch is under way at a time: read after the bookmark, send, wait for the receipts, and move
 * the bookmark over those that came without a gap. */
#include "log/relay.h"

#include "log/kafka.h"
#include "store/landmark.h"
#include "sys/say.h"

#include <stdlib.h>

enum {
    BATCH_MAX = 1000,
    GATHER_US = 100 * 1000,   /* Between batches that are not full, to spare the store. */
    LOOK_US = G_USEC_PER_SEC, /* Without a nudge, and after a failure. */
    RECEIPT_WAIT_MS = 50,
};

/* A record waits for as long as Kafka is away, so that none overtakes it. */
static const ff_kafka_property defaults[] = {{"message.timeout.ms", "0"}, {NULL, NULL}};

typedef struct {
    ff_landmark event;
    bool acknowledged;
} parcel;

typedef enum { CAUGHT_UP, BEHIND, FAILED } standing;

struct ff_relay {
    ff_store *store;
    ff_kafka *kafka;
    char *city, *reader;
    GThread *thread;
    _Atomic uint64_t acknowledged;

    GMutex lock;
    GCond wake;
    bool active, nudged, stopping; /* Under the lock. */

    /* The thread's own. */
    parcel batch[BATCH_MAX];
    size_t count, awaited;
    bool is_cut_short;   /* The producer refused an event, so the later ones were not sent. */
    ff_landmark reached; /* Acknowledged, but not yet in the bookmark. */
    bool store_is_failing;
    int64_t leave_us; /* Zero, or when to give up, having been told to stop or to stand by. */
};

static void on_receipt(void *context, void *tag, bool acknowledged) {
    ff_relay *relay = context;
    ((parcel *)tag)->acknowledged = acknowledged;
    relay->acknowledged += acknowledged;
    relay->awaited--;
}

static void send_event(void *context, int64_t position, const ff_event *event) {
    ff_relay *relay = context;
    if (relay->is_cut_short) {
        return;
    }
    parcel *next = &relay->batch[relay->count];
    *next = (parcel){.event = ff_landmark_of(position, event)};
    ff_id key = ff_event_ride_id(event);
    size_t length;
    char *text = ff_event_to_json(event, &length);
    if (ff_kafka_send(relay->kafka, key.text, text, length, next) == FF_KAFKA_QUEUED) {
        relay->count++;
        relay->awaited++;
    } else {
        relay->is_cut_short = true;
    }
    free(text);
}

static bool must_leave(ff_relay *relay) {
    g_mutex_lock(&relay->lock);
    bool is_wanted = relay->active && !relay->stopping;
    g_mutex_unlock(&relay->lock);
    int64_t now_us = g_get_monotonic_time();
    if (is_wanted) {
        relay->leave_us = 0;
    } else if (relay->leave_us == 0) {
        relay->leave_us = now_us + (int64_t)ff_kafka_grace_ms(relay->kafka) * 1000;
    }
    return !is_wanted && now_us >= relay->leave_us;
}

/* Returns whether the whole batch arrived. What is given up on must not be sent later, behind what
 * the next owner has sent. */
static bool await_receipts(ff_relay *relay) {
    while (relay->awaited > 0 && !must_leave(relay)) {
        ff_kafka_poll(relay->kafka, RECEIPT_WAIT_MS);
    }
    if (relay->awaited > 0) {
        ff_kafka_settle(relay->kafka, 0);
        relay->awaited = 0;
    }
    size_t arrived = 0;
    for (; arrived < relay->count && relay->batch[arrived].acknowledged; arrived++) {
        relay->reached = relay->batch[arrived].event;
    }
    return arrived == relay->count && !relay->is_cut_short;
}

static ff_status move_bookmark(ff_relay *relay, ff_error *error) {
    const ff_landmark *reached = &relay->reached;
    if (reached->position == 0) {
        return FF_OK;
    }
    bool stands;
    FF_TRY(ff_landmark_check(relay->store, relay->city, reached, &stands, error));
    if (stands) {
        FF_TRY(ff_store_set_bookmark(relay->store, relay->city, relay->reader, reached->position,
                                     error));
    }
    relay->reached.position = 0;
    return FF_OK;
}

/* The bookmark is read each time, as another owner or a failover may have changed it. */
static ff_status send_batch(ff_relay *relay, ff_error *error) {
    FF_TRY(move_bookmark(relay, error));
    int64_t after;
    FF_TRY(ff_store_get_bookmark(relay->store, relay->city, relay->reader, &after, error));
    return ff_store_read_city_events(relay->store, relay->city, after, BATCH_MAX, send_event, relay,
                                     error);
}

static standing relay_batch(ff_relay *relay) {
    relay->count = 0;
    relay->is_cut_short = false;
    ff_error error;
    ff_status status = send_batch(relay, &error);
    bool is_whole = await_receipts(relay);
    if (status == FF_OK) {
        status = move_bookmark(relay, &error);
    }
    if (status != FF_OK && !relay->store_is_failing) {
        ff_say(FF_WARNING, "relay_failed", "the events of %s wait for the store: %s", relay->city,
               error.detail);
    } else if (status == FF_OK && relay->store_is_failing) {
        ff_say(FF_INFO, "relay_recovered", "the events of %s are being read again", relay->city);
    }
    relay->store_is_failing = status != FF_OK;
    if (status != FF_OK || !is_whole) {
        return FAILED;
    }
    return relay->count == BATCH_MAX ? BEHIND : CAUGHT_UP;
}

typedef struct {
    bool active, stopping;
} orders;

static orders await_turn(ff_relay *relay, standing last) {
    int64_t began_us = g_get_monotonic_time();
    g_mutex_lock(&relay->lock);
    while (!relay->stopping && last != BEHIND) {
        int64_t wait_us = relay->nudged && last == CAUGHT_UP ? GATHER_US : LOOK_US;
        if (!g_cond_wait_until(&relay->wake, &relay->lock, began_us + wait_us)) {
            break;
        }
    }
    relay->nudged = false;
    orders given = {relay->active, relay->stopping};
    g_mutex_unlock(&relay->lock);
    return given;
}

static void *run(void *context) {
    ff_relay *relay = context;
    standing last = CAUGHT_UP;
    orders given;
    while (!(given = await_turn(relay, last)).stopping) {
        ff_kafka_poll(relay->kafka, 0);
        relay->leave_us = 0;
        last = given.active ? relay_batch(relay) : CAUGHT_UP;
    }
    /* A store that is down could keep the stop waiting. */
    bool has_more = given.active && !relay->store_is_failing;
    while (has_more && !must_leave(relay)) {
        has_more = relay_batch(relay) == BEHIND;
    }
    return NULL;
}

static void destroy(ff_relay *relay) {
    ff_kafka_close(relay->kafka);
    ff_store_close(relay->store);
    g_cond_clear(&relay->wake);
    g_mutex_clear(&relay->lock);
    g_free(relay->city);
    g_free(relay->reader);
    g_free(relay);
}

static ff_status open_producer(ff_relay *relay, const ff_log_options *options, ff_error *error) {
    FF_TRY(ff_kafka_topic_check("log.event_topic", options->event_topic, error));
    ff_kafka_options client = {.setting = "log.url",
                               .url = options->url,
                               .topic = options->event_topic,
                               .defaults = defaults,
                               .on_receipt = on_receipt,
                               .context = relay};
    return ff_kafka_open(&client, &relay->kafka, error);
}

ff_status ff_relay_start(const ff_log_options *options, const char *city, ff_store *store,
                         ff_relay **out, ff_error *error) {
    ff_relay *relay = g_new0(ff_relay, 1);
    relay->store = store;
    relay->city = g_strdup(city);
    relay->reader = g_strconcat("kafka:", options->event_topic, NULL);
    g_mutex_init(&relay->lock);
    g_cond_init(&relay->wake);
    ff_status status = open_producer(relay, options, error);
    if (status != FF_OK) {
        destroy(relay);
        return status;
    }
    relay->thread = g_thread_new("relay", run, relay);
    *out = relay;
    return FF_OK;
}

void ff_relay_stop(ff_relay *relay) {
    if (relay == NULL) {
        return;
    }
    g_mutex_lock(&relay->lock);
    relay->stopping = true;
    g_cond_signal(&relay->wake);
    g_mutex_unlock(&relay->lock);
    g_thread_join(relay->thread);
    destroy(relay);
}

void ff_relay_set_active(ff_relay *relay, bool active) {
    if (relay == NULL) {
        return;
    }
    g_mutex_lock(&relay->lock);
    bool begins = active && !relay->active;
    relay->active = active;
    g_mutex_unlock(&relay->lock);
    if (begins) {
        ff_relay_nudge(relay);
    }
}

void ff_relay_nudge(ff_relay *relay) {
    if (relay == NULL) {
        return;
    }
    g_mutex_lock(&relay->lock);
    if (!relay->nudged) {
        relay->nudged = true;
        g_cond_signal(&relay->wake);
    }
    g_mutex_unlock(&relay->lock);
}

uint64_t ff_relay_count(const ff_relay *relay) {
    return relay->acknowledged;
}

/* A city's end of the bus: commands in from any gateway, and messages out to those who wait for
 * them. The city's thread only. */
#include "bus/bus.h"
#include "bus/envelope.h"
#include "bus/followers.h"
#include "sys/clock.h"

enum {
    TICK_MS = 100,
    CALLER_LIFE_MS = 15000, /* Longer than a switchboard waits. */
    CALLERS_MAX = 100000,
};

/* Who waits for the reply that the runner will publish under a ticket. */
typedef struct {
    ff_ticket ticket; /* First, as the key of `callers`. */
    ff_ticket theirs;
    ff_command_kind kind;
    ff_post_address gateway;
    ff_topic topic; /* That they follow from the reply on. */
    uint64_t due_ms;
    GList link;
} caller;

typedef struct {
    ff_bus bus;
    const char *city;
    ff_id node;
    const ff_post *post;
    ff_mailbox *mailbox;
    uv_timer_t tick;
    uint64_t now_ms; /* Counted in ticks, so that a stall expires nobody. */
    ff_decoder *decoder;
    GByteArray *parcel;

    ff_notice notice; /* The runner's last. Its city is empty until there is one. */
    ff_clock clock;   /* As that read. */
    uint32_t load;

    ff_ticket latest;
    GHashTable *callers;
    GQueue by_age;
    ff_followers *followers;
    GHashTable *owed; /* Nodes whose gateways have yet to be sent FF_PARCEL_LOST. */
} desk;

static const ff_post_address every_gateway;

/* Sending. */

/* A node that has gone is owed nothing: few come back, and the post tells those that do. */
static gboolean pay(void *node, G_GNUC_UNUSED void *value, void *context) {
    const desk *d = context;
    ff_post_address to = ff_address_of(node, "");
    return !ff_post_hears(d->post, node) || ff_envelope_signal(d->mailbox, &to, FF_PARCEL_LOST, 0);
}

/* Its switchboards will fail what they wait for, and ask anew for what they follow. */
static void owe(desk *d, const ff_id *node) {
    if (!g_hash_table_contains(d->owed, node)) {
        ff_followers_remove_all(d->followers, &(ff_post_address){.node = *node});
        g_hash_table_add(d->owed, g_memdup2(node, sizeof *node));
    }
}

/* Nothing may overtake the news of a gap. */
static bool is_square_with(desk *d, const ff_id *node) {
    void *debt = g_hash_table_size(d->owed) > 0 ? g_hash_table_lookup(d->owed, node) : NULL;
    return debt == NULL || (pay(debt, NULL, d) && g_hash_table_remove(d->owed, node));
}

static void wrap(desk *d, ff_ticket ticket, const ff_message *message) {
    ff_envelope_start(d->parcel, FF_PARCEL_MESSAGE, ticket);
    ff_encode_message(d->parcel, message);
}

static bool send_parcel(const desk *d, const ff_post_address *to, ff_lane lane) {
    return ff_mailbox_send(d->mailbox, to, lane, d->parcel->data, d->parcel->len);
}

static bool tell(desk *d, const ff_post_address *gateway) {
    bool told = is_square_with(d, &gateway->node) && send_parcel(d, gateway, FF_LANE_MAIN);
    if (!told) {
        owe(d, &gateway->node);
    }
    return told;
}

static void tell_each(desk *d, const GArray *gateways) {
    for (guint i = 0; i < gateways->len; i++) {
        tell(d, &g_array_index(gateways, ff_post_address, i));
    }
}

static void answer(desk *d, const ff_post_address *from, ff_ticket ticket,
                   const ff_message *reply) {
    if (ticket != 0) {
        wrap(d, ticket, reply);
        tell(d, from);
    }
}

static void refuse(desk *d, const ff_post_address *from, ff_ticket ticket, const char *cause) {
    ff_message refusal;
    ff_word_refusal(&refusal, d->city, cause);
    answer(d, from, ticket, &refusal);
}

/* Callers. */

static ff_ticket admit(desk *d, const ff_post_address *from, ff_ticket theirs,
                       const ff_command *command) {
    caller *c = g_new(caller, 1);
    *c = (caller){.ticket = ++d->latest,
                  .theirs = theirs,
                  .kind = command->kind,
                  .gateway = *from,
                  .due_ms = d->now_ms + CALLER_LIFE_MS,
                  .link.data = c};
    if (command->follows) {
        c->topic = ff_topic_of_command(command, d->city);
    }
    if (ff_topic_is_set(&c->topic)) {
        ff_followers_expect(d->followers, &c->topic, &c->gateway);
    }
    g_hash_table_add(d->callers, c);
    g_queue_push_tail_link(&d->by_age, &c->link);
    return c->ticket;
}

static void dismiss(desk *d, caller *c, bool follows) {
    if (ff_topic_is_set(&c->topic)) {
        ff_followers_settle(d->followers, &c->topic, &c->gateway, follows);
    }
    g_queue_unlink(&d->by_age, &c->link);
    g_hash_table_remove(d->callers, c);
}

static void on_tick(uv_timer_t *tick) {
    desk *d = tick->data;
    d->now_ms += TICK_MS;
    for (caller *c; (c = g_queue_peek_head(&d->by_age)) != NULL && c->due_ms <= d->now_ms;) {
        dismiss(d, c, false);
    }
    g_hash_table_foreach_remove(d->owed, pay, d);
}

/* What the runner publishes. */

static void reply(desk *d, const ff_message *message) {
    caller *c = g_hash_table_lookup(d->callers, &message->ticket);
    if (c == NULL) {
        return;
    }
    wrap(d, c->theirs, message);
    bool told = tell(d, &c->gateway);
    if (!told || ff_reply_is_last(c->kind, message)) {
        dismiss(d, c, told && ff_reply_is_success(message));
    }
}

static void push(desk *d, const ff_message *message) {
    ff_topic topics[FF_PUSH_TOPICS_MAX];
    const GArray *gateways =
        ff_followers_list(d->followers, topics, ff_topics_of_push(message, d->city, topics));
    if (gateways->len > 0) {
        wrap(d, 0, message);
    }
    /* A position is shed first, and its loss is no cause for a resync: the next one replaces it. */
    bool is_position =
        message->kind == FF_MESSAGE_DRIVER_LOCATION || message->kind == FF_MESSAGE_RIDER_LOCATION;
    for (guint i = 0; i < gateways->len; i++) {
        const ff_post_address *gateway = &g_array_index(gateways, ff_post_address, i);
        if (is_position) {
            send_parcel(d, gateway, FF_LANE_PINGS);
        } else {
            tell(d, gateway);
        }
    }
}

/* To others it is only a hint, but those who follow the driver here must not miss it. */
static void announce_move(desk *d, const ff_message *moved) {
    wrap(d, 0, moved);
    if (send_parcel(d, &every_gateway, FF_LANE_MAIN) || moved->residence.person.role != FF_DRIVER) {
        return;
    }
    ff_topic topic = ff_topic_of(FF_TOPIC_DRIVER, moved->residence.person.id.text);
    tell_each(d, ff_followers_list(d->followers, &topic, 1));
}

static void announce_resync(desk *d, const ff_message *resync) {
    wrap(d, 0, resync);
    tell_each(d, ff_followers_list_all(d->followers));
}

static void wrap_notice(desk *d) {
    ff_message message = {.kind = FF_MESSAGE_NOTICE, .notice = d->notice};
    message.notice.now_ms = ff_clock_now_ms(&d->clock);
    if (message.notice.load == 0) {
        message.notice.load = d->load;
    }
    wrap(d, 0, &message);
}

static void announce_notice(desk *d, const ff_notice *notice) {
    if (notice->epoch != d->notice.epoch || notice->tenure == FF_TENURE_GONE) {
        /* They ask anew when they hear of it. */
        ff_followers_remove_all(d->followers, &every_gateway);
    }
    d->notice = *notice;
    d->notice.node = d->node;
    g_strlcpy(d->notice.city, d->city, sizeof d->notice.city);
    d->clock = ff_clock_start(notice->now_ms, notice->clock_rate);
    wrap_notice(d);
    send_parcel(d, &every_gateway, FF_LANE_MAIN);
    ff_post_address peers = ff_address_of(NULL, d->city);
    send_parcel(d, &peers, FF_LANE_MAIN);
}

/* Only a switchboard knows who owns another city. */
static void refer(desk *d, const ff_message *message) {
    const ff_command *command = &message->referral.command;
    ff_post_address to;
    if (ff_id_is_set(&message->referral.node)) {
        to = ff_address_of(&message->referral.node, message->referral.city);
        ff_envelope_start(d->parcel, FF_PARCEL_COMMAND, 0);
        ff_encode_command(d->parcel, command);
    } else {
        to = ff_address_of_gateway(&d->node, 0);
        wrap(d, 0, message);
    }
    send_parcel(d, &to, command->kind == FF_COMMAND_PINGS ? FF_LANE_PINGS : FF_LANE_MAIN);
}

static void publish(ff_bus *bus, const ff_message *message) {
    desk *d = (desk *)bus;
    if (message->ticket != 0) {
        reply(d, message);
    } else if (message->kind == FF_MESSAGE_NOTICE) {
        announce_notice(d, &message->notice);
    } else if (message->kind == FF_MESSAGE_MOVED) {
        announce_move(d, message);
    } else if (message->kind == FF_MESSAGE_RESYNC) {
        announce_resync(d, message);
    } else if (message->kind == FF_MESSAGE_REFERRAL) {
        refer(d, message);
    } else if (message->kind == FF_MESSAGE_PASS) {
        wrap(d, 0, message);
        send_parcel(d, &every_gateway, FF_LANE_MAIN); /* One that misses it soon asks. */
    } else {
        push(d, message);
    }
}

/* What arrives. */

static void hand_to_runner(ff_bus *bus, const ff_command *command) {
    if (bus->on_command != NULL) {
        bus->on_command(bus->city, command);
    }
}

static bool takes(const desk *d, ff_command_kind kind) {
    return d->bus.on_command != NULL &&
           (ff_tenure_takes_commands(d->notice.tenure) || kind == FF_COMMAND_POSITIONS ||
            kind == FF_COMMAND_GET_VITALS || kind == FF_COMMAND_RELOAD);
}

/* A driver who has reconnected through another gateway is not cut off. */
static bool is_still_followed(desk *d, const ff_post_address *from, const ff_command *dropped) {
    ff_topic topic = ff_topic_of_command(dropped, d->city);
    ff_followers_remove(d->followers, &topic, from);
    return ff_followers_want(d->followers, &topic, from);
}

static void take_command(desk *d, const ff_post_address *from, const ff_envelope *envelope) {
    ff_ticket theirs = envelope->number;
    ff_command command;
    if (!ff_decode_command(d->decoder, envelope->body, envelope->length, &command)) {
        refuse(d, from, theirs, "is on a node that cannot read this request, as in an upgrade");
    } else if (command.kind == FF_COMMAND_STREAM_DROPPED && is_still_followed(d, from, &command)) {
        answer(d, from, theirs, &(ff_message){.kind = FF_MESSAGE_DONE});
    } else if (!takes(d, command.kind)) {
        if (theirs != 0) {
            ff_envelope_start(d->parcel, FF_PARCEL_BOUNCE, theirs);
            tell(d, from);
        }
    } else if (theirs != 0 && d->by_age.length >= CALLERS_MAX) {
        refuse(d, from, theirs, "has too many requests waiting");
    } else {
        command.ticket = theirs != 0 ? admit(d, from, theirs, &command) : 0;
        hand_to_runner(&d->bus, &command);
    }
}

static void take_notice(desk *d, const ff_id *node, const ff_envelope *envelope) {
    ff_message message;
    if (!ff_id_equal(node, &d->node) &&
        ff_decode_message(d->decoder, envelope->body, envelope->length, &message) &&
        message.kind == FF_MESSAGE_NOTICE) {
        hand_to_runner(&d->bus, &(ff_command){FF_COMMAND_NOTICE, .notice = message.notice});
    }
}

static void unfollow(desk *d, const ff_post_address *from, const ff_envelope *envelope) {
    ff_topic topic = {0};
    memcpy(topic.text, envelope->body, MIN(envelope->length, sizeof topic.text - 1));
    ff_followers_remove(d->followers, &topic, from);
}

static void forget(desk *d, const ff_post_address *which) {
    ff_followers_remove_all(d->followers, which);
    for (GList *link = d->by_age.head; link != NULL;) {
        caller *c = link->data;
        link = link->next;
        if (ff_address_covers(which, &c->gateway)) {
            dismiss(d, c, false);
        }
    }
}

static void on_parcel(void *context, const ff_post_address *from, const uint8_t *bytes,
                      size_t length) {
    desk *d = context;
    ff_envelope envelope;
    if (!ff_envelope_open(bytes, length, &envelope)) {
        return;
    }
    switch (envelope.kind) {
    case FF_PARCEL_COMMAND:
        take_command(d, from, &envelope);
        break;
    case FF_PARCEL_MESSAGE:
        take_notice(d, &from->node, &envelope);
        break;
    case FF_PARCEL_HELLO:
        if (d->notice.city[0] != '\0') {
            wrap_notice(d);
            send_parcel(d, from, FF_LANE_MAIN);
        }
        break;
    case FF_PARCEL_GOODBYE:
        forget(d, from);
        break;
    case FF_PARCEL_UNFOLLOW:
        unfollow(d, from, &envelope);
        break;
    case FF_PARCEL_LOAD:
        d->load = (uint32_t)envelope.number;
        break;
    default:
        break;
    }
}

/* The other side may not have noticed, and it may wait for a command that never came. */
static void on_loss(void *context, const ff_id *node) {
    desk *d = context;
    forget(d, &(ff_post_address){.node = *node});
    owe(d, node);
    is_square_with(d, node);
}

/* Its life. */

static void on_closed(uv_handle_t *tick) {
    desk *d = tick->data;
    g_hash_table_unref(d->owed);
    ff_followers_destroy(d->followers);
    g_hash_table_unref(d->callers);
    g_byte_array_unref(d->parcel);
    ff_decoder_destroy(d->decoder);
    g_free(d);
}

static void destroy(ff_bus *bus) {
    desk *d = (desk *)bus;
    ff_envelope_start(d->parcel, FF_PARCEL_GOODBYE, 0);
    send_parcel(d, &every_gateway, FF_LANE_MAIN);
    ff_mailbox_close(d->mailbox);
    uv_close((uv_handle_t *)&d->tick, on_closed);
}

ff_bus *ff_bus_create_desk(uv_loop_t *loop, ff_post *post, const ff_realm *realm, int city) {
    desk *d = g_new(desk, 1);
    *d = (desk){.bus = {.send = hand_to_runner, .publish = publish, .destroy = destroy},
                .city = realm->cities[city].name,
                .node = *ff_post_node(post),
                .post = post,
                .decoder = ff_decoder_create(),
                .parcel = g_byte_array_new(),
                .callers = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                .followers = ff_followers_create(),
                .owed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    d->mailbox = ff_mailbox_open(post, loop, d->city, (ff_mailbox_handlers){on_parcel, on_loss, d});
    uv_timer_init(loop, &d->tick);
    d->tick.data = d;
    uv_timer_start(&d->tick, on_tick, TICK_MS, TICK_MS);
    ff_post_address peers = ff_address_of(NULL, d->city);
    ff_envelope_signal(d->mailbox, &peers, FF_PARCEL_HELLO, 0);
    return &d->bus;
}

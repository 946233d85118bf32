/* What the gateway follows and in which city, so that it can be told just which streams may have
 * missed something. */
#include "bus/board.h"

typedef struct {
    ff_topic topic; /* First, as the key. */
    uint64_t
        serial;    /* Tells it from an earlier one of the topic. Zero if nobody has asked for it. */
    int city;      /* Whose desk sends its pushes. None while its state is being asked for. */
    bool is_stale; /* It waits for its resync. */
    GList link;
} subscription;

void ff_subscriptions_init(ff_board *board) {
    board->subscriptions.by_topic = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void ff_subscriptions_clear(ff_board *board) {
    g_hash_table_unref(board->subscriptions.by_topic);
}

static subscription *find(const ff_board *board, const ff_topic *topic) {
    return g_hash_table_lookup(board->subscriptions.by_topic, topic);
}

static subscription *find_or_add(ff_board *board, const ff_topic *topic) {
    subscription *s = find(board, topic);
    if (s == NULL) {
        s = g_new(subscription, 1);
        *s = (subscription){.topic = *topic, .city = FF_NO_CITY, .link.data = s};
        g_hash_table_add(board->subscriptions.by_topic, s);
    }
    return s;
}

/* If this is lost, the next push that nobody wants has it sent again. */
static void unfollow(ff_board *board, const ff_topic *topic, int city) {
    if (city == FF_NO_CITY || !ff_id_is_set(&board->owners[city].desk.node) ||
        board->mailbox == NULL) {
        return;
    }
    GByteArray *parcel = board->calls.scratch;
    ff_envelope_start(parcel, FF_PARCEL_UNFOLLOW, 0);
    g_byte_array_append(parcel, (const uint8_t *)topic->text, (guint)strlen(topic->text));
    ff_mailbox_send(board->mailbox, &board->owners[city].desk, FF_LANE_MAIN, parcel->data,
                    parcel->len);
}

static void drop(ff_board *board, subscription *s) {
    if (s->is_stale) {
        g_queue_unlink(&board->subscriptions.stale, &s->link);
    }
    g_hash_table_remove(board->subscriptions.by_topic, s);
}

static void make_stale(ff_board *board, subscription *s) {
    s->city = FF_NO_CITY;
    if (!s->is_stale) {
        s->is_stale = true;
        g_queue_push_tail_link(&board->subscriptions.stale, &s->link);
        ff_board_wake(board);
    }
}

ff_subscribing ff_subscriptions_ask(ff_board *board, const ff_command *command, int city) {
    ff_subscribing asked = {0};
    if (command->follows) {
        asked.topic = ff_topic_of_command(command, ff_board_name_of(board, city));
    }
    if (ff_topic_is_set(&asked.topic)) {
        subscription *s = find_or_add(board, &asked.topic);
        s->serial = s->serial != 0 ? s->serial : ++board->subscriptions.latest;
        asked.serial = s->serial;
    }
    return asked;
}

void ff_subscriptions_settle(ff_board *board, const ff_subscribing *asked, int city,
                             ff_follow_outcome outcome) {
    if (!ff_topic_is_set(&asked->topic)) {
        return;
    }
    subscription *s = find(board, &asked->topic);
    if (outcome == FF_FOLLOW_FAILED) {
        if (s != NULL && s->city == FF_NO_CITY && !s->is_stale) {
            drop(board, s);
        }
    } else if (s == NULL || s->serial != asked->serial) {
        /* Its last stream closed meanwhile, but this reply may open another. */
        if (s == NULL) {
            unfollow(board, &asked->topic, city);
        }
        make_stale(board, find_or_add(board, &asked->topic));
    } else {
        if (s->city != FF_NO_CITY && s->city != city) {
            unfollow(board, &s->topic, s->city);
        }
        s->city = city;
        board->subscriptions.put_off |= outcome == FF_FOLLOW_PUT_OFF ? ff_only(city) : 0;
    }
}

/* The city is the likeliest to be sending the pushes, in case the subscription cannot say. */
static void end(ff_board *board, const ff_topic *topic, int city) {
    subscription *s = find(board, topic);
    unfollow(board, topic, s != NULL && s->city != FF_NO_CITY ? s->city : city);
    if (s != NULL) {
        drop(board, s);
    }
}

void ff_subscriptions_end(ff_board *board, const ff_command *command) {
    if (command->kind == FF_COMMAND_STREAM_DROPPED || ff_id_is_set(&command->target)) {
        ff_topic topic = ff_topic_of_command(command, "");
        end(board, &topic, ff_realm_maker_of(board->realm, &command->target));
        return;
    }
    int named = ff_city_named(board, command);
    for (int city = 0; city < ff_board_city_count(board); city++) {
        if (named == FF_NO_CITY || named == city) {
            ff_topic fleet = ff_topic_of(FF_TOPIC_FLEET, ff_board_name_of(board, city));
            end(board, &fleet, city);
        }
    }
}

bool ff_subscriptions_want(ff_board *board, int city, const ff_message *push) {
    ff_topic topics[FF_PUSH_TOPICS_MAX];
    size_t count = ff_topics_of_push(push, ff_board_name_of(board, city), topics);
    for (size_t i = 0; i < count; i++) {
        if (find(board, &topics[i]) != NULL) {
            return true;
        }
    }
    for (size_t i = 0; i < count; i++) {
        unfollow(board, &topics[i], city);
    }
    return false;
}

void ff_subscriptions_renew(ff_board *board, int city) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, board->subscriptions.by_topic);
    for (void *s; g_hash_table_iter_next(&all, &s, NULL);) {
        if (((subscription *)s)->city == city) {
            make_stale(board, s);
        }
    }
}

void ff_subscriptions_move(ff_board *board, const ff_id *driver_id, int city) {
    ff_topic topic = ff_topic_of(FF_TOPIC_DRIVER, driver_id->text);
    subscription *s = find(board, &topic);
    if (s != NULL && s->city != FF_NO_CITY && s->city != city) {
        unfollow(board, &topic, s->city);
        make_stale(board, s);
    }
}

void ff_subscriptions_resync(ff_board *board) {
    bool fleet = false;
    for (subscription *s; (s = g_queue_peek_head(&board->subscriptions.stale)) != NULL;) {
        ff_topic topic = s->topic;
        g_queue_unlink(&board->subscriptions.stale, &s->link);
        s->is_stale = false;
        if (s->serial == 0) {
            drop(board, s);
        }
        if (topic.text[0] == FF_TOPIC_FLEET) {
            fleet = true;
            continue;
        }
        ff_message resync = {.kind = FF_MESSAGE_RESYNC};
        *(topic.text[0] == FF_TOPIC_DRIVER ? &resync.resync.driver_id : &resync.resync.ride_id) =
            ff_id_of(topic.text + 1);
        ff_bus_publish(&board->bus, &resync);
    }
    if (fleet) {
        ff_bus_publish(&board->bus, &(ff_message){.kind = FF_MESSAGE_RESYNC, .resync.fleet = true});
    }
}

void ff_subscriptions_tick(ff_board *board) {
    for (int city = 0; city < ff_board_city_count(board); city++) {
        if ((board->subscriptions.put_off & ff_only(city)) == 0 ||
            !ff_owners_is_serving(board, city)) {
            continue;
        }
        board->subscriptions.put_off &= ~ff_only(city);
        ff_topic fleet = ff_topic_of(FF_TOPIC_FLEET, ff_board_name_of(board, city));
        subscription *s = find(board, &fleet);
        if (s != NULL && s->city == city) {
            make_stale(board, s);
        }
    }
}

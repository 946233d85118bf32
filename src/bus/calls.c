/* One command on its way to one city. It is parked while the city has no owner, and is sent again
 * only if it cannot have run, or changes nothing. */
#include "bus/board.h"

enum {
    BYTES_MAX = 128 << 20,
    PING_BYTES_MAX = 32 << 20, /* Of those, for live pings, which are thus the first to be shed. */
    HURRY_MS = 500,
    SENDS_MAX = 8,
};

static const bool only_reads[FF_COMMAND_COUNT] = {
    [FF_COMMAND_NEARBY] = true,
    [FF_COMMAND_GET_STATE] = true,
    [FF_COMMAND_GET_RIDE] = true,
    [FF_COMMAND_GET_PROFILE] = true,
    [FF_COMMAND_LIST_RIDES] = true,
    [FF_COMMAND_EXPORT_RIDES] = true,
    [FF_COMMAND_GET_TIMELINE] = true,
    [FF_COMMAND_GET_EARNINGS] = true,
    [FF_COMMAND_LIST_LIVE] = true,
    [FF_COMMAND_GET_ROUTE] = true,
    [FF_COMMAND_GET_SURGE] = true,
    [FF_COMMAND_LIST_PRODUCTS] = true,
    [FF_COMMAND_VIEW] = true,
    [FF_COMMAND_LIST_DRIVERS] = true,
    [FF_COMMAND_GET_FIGURES] = true,
    [FF_COMMAND_LIST_UPCOMING] = true,
    [FF_COMMAND_LIST_RANKS] = true,
    [FF_COMMAND_GET_ZONES] = true,
    [FF_COMMAND_GET_WEBHOOKS] = true,
    [FF_COMMAND_GET_STATEMENT] = true,
    [FF_COMMAND_EXPORT_STATEMENT] = true,
    [FF_COMMAND_EXPORT_RIDER] = true,
    [FF_COMMAND_LIST_REVOCATIONS] = true,
    [FF_COMMAND_LIST_PASSES] = true,
};

/* Nothing that came before these need be seen first, whereas a step of a trip follows its pings. */
static const bool is_express[FF_COMMAND_COUNT] = {
    [FF_COMMAND_QUOTE] = true,
    [FF_COMMAND_BOOK] = true,
    [FF_COMMAND_RESPOND] = true,
    [FF_COMMAND_RELEASE] = true,
};

typedef struct {
    /* First, as the key. New with each sending, so that no two attempts can be confused. */
    ff_ticket ticket;
    int city;
    ff_command_kind kind;
    ff_lane lane;
    ff_call_options options;
    ff_id node; /* That it was sent to; empty while it is parked. */
    unsigned sends;
    uint64_t due_ms;
    GList link;
    size_t weight, length;
    uint8_t parcel[];
} call;

static const char no_owner[] = "is not being served by any node";

/* No two gateways of a node use the same ticket, so a reply may safely go to them all. */
void ff_calls_init(ff_board *board, unsigned gateway) {
    board->calls.latest = UINT64_MAX / FF_GATEWAYS_MAX * gateway;
    board->calls.by_ticket = g_hash_table_new(g_int64_hash, g_int64_equal);
    board->calls.scratch = g_byte_array_new();
}

static bool is_parked(const call *c) {
    return !ff_id_is_set(&c->node);
}

/* Its maker is likely to keep the command too. */
static size_t weight_of(const ff_command *command, size_t length) {
    size_t ping_count = command->kind == FF_COMMAND_PINGS ? command->pings.count : 0;
    return sizeof(call) + length + sizeof *command + ping_count * sizeof(ff_ping);
}

static void refuse(const ff_board *board, int city, ff_call_options options, const char *cause) {
    if (options.on_reply != NULL) {
        ff_message refusal;
        ff_word_refusal(&refusal, ff_board_name_of(board, city), cause);
        options.on_reply(options.context, city, &refusal);
    }
}

static void release(ff_board *board, call *c) {
    board->calls.parked -= is_parked(c);
    board->calls.bytes -= c->weight;
    board->calls.ping_bytes -= c->lane == FF_LANE_PINGS ? c->weight : 0;
    g_hash_table_remove(board->calls.by_ticket, c);
    g_queue_unlink(&board->calls.by_age, &c->link);
    g_free(c);
}

static void fail(ff_board *board, call *c, const char *cause) {
    int city = c->city;
    ff_call_options options = c->options;
    release(board, c);
    refuse(board, city, options, cause);
}

static void transmit(ff_board *board, call *c, const ff_post_address *desk) {
    ff_envelope_renumber(c->parcel, c->options.on_reply != NULL ? c->ticket : 0);
    if (!ff_mailbox_send(board->mailbox, desk, c->lane, c->parcel, c->length)) {
        fail(board, c, "is overloaded or cannot be reached");
    } else if (c->options.on_reply == NULL) {
        release(board, c);
    } else {
        c->node = desk->node;
        c->sends++;
        board->calls.parked--;
    }
}

/* Sends a parked call, or fails it, or leaves it. */
static void attempt(ff_board *board, call *c) {
    const ff_owner *owner = &board->owners[c->city];
    if (c->options.is_local) {
        ff_post_address desk =
            ff_address_of(ff_post_node(board->post), ff_board_name_of(board, c->city));
        transmit(board, c, &desk);
    } else if (owner->is_up) {
        transmit(board, c, &owner->desk);
    } else if (c->options.is_optional ||
               board->now_ms >= MIN(owner->fallen_ms + FF_PARKING_MS, c->due_ms)) {
        fail(board, c, no_owner);
    }
}

static void park_again(ff_board *board, call *c) {
    if (c->sends == SENDS_MAX || c->options.is_local) {
        fail(board, c, no_owner);
        return;
    }
    g_hash_table_remove(board->calls.by_ticket, c);
    c->ticket = ++board->calls.latest;
    g_hash_table_add(board->calls.by_ticket, c);
    c->node.text[0] = '\0';
    board->calls.parked++;
    attempt(board, c);
}

void ff_call(ff_board *board, int city, const ff_command *command, ff_call_options options) {
    if (board->mailbox == NULL) {
        refuse(board, city, options, "cannot be reached from a node that is stopping");
        return;
    }
    /* It must not overtake pings that came before it. A search may, or it would break up bundles.
     */
    if (command->kind != FF_COMMAND_NEARBY) {
        ff_pings_flush(board, city);
    }
    GByteArray *parcel = board->calls.scratch;
    ff_envelope_start(parcel, FF_PARCEL_COMMAND, 0);
    ff_encode_command(parcel, command);
    size_t weight = weight_of(command, parcel->len);
    bool is_live = command->kind == FF_COMMAND_PINGS && !command->pings.is_backlog;
    ff_lane lane = is_live                     ? FF_LANE_PINGS
                   : is_express[command->kind] ? FF_LANE_EXPRESS
                                               : FF_LANE_MAIN;
    if (board->calls.bytes + weight > BYTES_MAX ||
        (is_live && board->calls.ping_bytes + weight > PING_BYTES_MAX)) {
        refuse(board, city, options, "has too many requests waiting");
        return;
    }
    uint64_t patience_ms = options.patience_ms != 0 ? options.patience_ms : FF_PATIENCE_MS;
    call *c = g_malloc(sizeof *c + parcel->len);
    *c = (call){.ticket = ++board->calls.latest,
                .city = city,
                .kind = command->kind,
                .lane = lane,
                .options = options,
                .due_ms = board->now_ms + patience_ms,
                .link.data = c,
                .weight = weight,
                .length = parcel->len};
    memcpy(c->parcel, parcel->data, parcel->len);
    board->calls.parked++;
    board->calls.bytes += weight;
    board->calls.ping_bytes += is_live ? weight : 0;
    g_hash_table_add(board->calls.by_ticket, c);
    g_queue_push_tail_link(&board->calls.by_age, &c->link);
    if (!options.is_delayed) {
        attempt(board, c);
    }
}

/* What comes back. */

static call *find(const ff_board *board, const ff_id *node, ff_ticket ticket) {
    call *c = g_hash_table_lookup(board->calls.by_ticket, &ticket);
    return c != NULL && ff_id_equal(&c->node, node) ? c : NULL;
}

void ff_calls_answer(ff_board *board, const ff_id *node, ff_ticket ticket, ff_message *reply) {
    call *c = find(board, node, ticket);
    if (c == NULL) {
        return;
    }
    int city = c->city;
    ff_call_options options = c->options;
    const ff_owner *owner = &board->owners[city];
    bool is_owner = ff_id_equal(node, &owner->desk.node);
    if (reply == NULL) {
        fail(board, c, "gave an answer that this node cannot read, as in an upgrade");
        return;
    }
    /* One that handed over in good order had stored all that it says before its successor began. */
    if (!is_owner && !options.is_local && !ff_id_equal(node, &owner->leaver)) {
        fail(board, c, "has passed to another node, so this may or may not have happened");
        return;
    }
    if (is_owner) {
        ff_owners_read_clock(board, city, reply->now_ms);
    }
    if (ff_reply_is_last(c->kind, reply)) {
        release(board, c);
    }
    options.on_reply(options.context, city, reply);
}

void ff_calls_bounce(ff_board *board, const ff_id *node, ff_ticket ticket) {
    call *c = find(board, node, ticket);
    if (c != NULL) {
        ff_owners_doubt(board, c->city, node);
        park_again(board, c);
    }
}

/* Going through them all, oldest first. */

typedef void visitor(ff_board *board, call *c);

/* Visits those of a city, or of any, that were sent to a node, or with an empty one are parked.
 * A visit may make and end other calls, so they are picked beforehand. */
static void visit(ff_board *board, int city, const ff_id *node, visitor *function) {
    g_autoptr(GArray) tickets = g_array_new(false, false, sizeof(ff_ticket));
    for (const GList *link = board->calls.by_age.head; link != NULL; link = link->next) {
        const call *c = link->data;
        if ((city == FF_NO_CITY || c->city == city) &&
            (node == NULL || ff_id_equal(&c->node, node))) {
            g_array_append_val(tickets, c->ticket);
        }
    }
    for (guint i = 0; i < tickets->len; i++) {
        call *c =
            g_hash_table_lookup(board->calls.by_ticket, &g_array_index(tickets, ff_ticket, i));
        if (c != NULL) {
            function(board, c);
        }
    }
}

static void abandon(ff_board *board, call *c) {
    if (only_reads[c->kind]) {
        park_again(board, c);
    } else {
        fail(board, c, "was cut off, so this may or may not have happened");
    }
}

void ff_calls_abandon(ff_board *board, int city, const ff_id *node) {
    visit(board, city, node, abandon);
}

static void hurry(ff_board *board, call *c) {
    if (only_reads[c->kind]) {
        park_again(board, c);
    } else {
        c->due_ms = MIN(c->due_ms, board->now_ms + HURRY_MS);
    }
}

void ff_calls_hurry(ff_board *board, int city, const ff_id *node) {
    if (ff_id_is_set(node)) {
        visit(board, city, node, hurry);
    }
}

void ff_calls_resume(ff_board *board, int city) {
    visit(board, city, &(ff_id){0}, attempt);
}

static void tend(ff_board *board, call *c) {
    if (is_parked(c)) {
        attempt(board, c);
    } else if (board->now_ms >= c->due_ms) {
        fail(board, c, "did not answer in time, so this may or may not have happened");
    }
}

void ff_calls_tick(ff_board *board) {
    visit(board, FF_NO_CITY, NULL, tend);
}

void ff_calls_clear(ff_board *board) {
    for (call *c; (c = g_queue_peek_head(&board->calls.by_age)) != NULL;) {
        fail(board, c, "had not answered when this node stopped");
    }
    g_hash_table_unref(board->calls.by_ticket);
    g_byte_array_unref(board->calls.scratch);
}

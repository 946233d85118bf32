/* A gateway's end of the bus: its life, and where each command and each parcel goes. */
#include "base/check.h"
#include "bus/board.h"

enum { RESIDENCE_BITS = 22 }; /* 32 MB, of which only the pages in use are real. */

static void publish(ff_bus *bus, const ff_message *message) {
    if (bus->on_message != NULL) {
        bus->on_message(bus->gateway, message);
    }
}

void ff_board_reply(ff_board *board, ff_ticket ticket, ff_message *reply) {
    if (ticket != 0) {
        reply->ticket = ticket;
        publish(&board->bus, reply);
    }
}

/* From the gateway. */

static void send_command(ff_bus *bus, const ff_command *command) {
    ff_board *board = (ff_board *)bus;
    switch (command->kind) {
    case FF_COMMAND_PINGS:
        (command->pings.is_backlog ? ff_pursue : ff_pings_send)(board, command);
        break;
    case FF_COMMAND_NEARBY:
        ff_merge_nearby(board, command);
        break;
    case FF_COMMAND_VIEW:
        ff_merge_view(board, command);
        break;
    case FF_COMMAND_GET_VITALS:
        ff_merge_vitals(board, command);
        break;
    case FF_COMMAND_LIST_LIVE:
        ff_list_live(board, command);
        break;
    case FF_COMMAND_LIST_DRIVERS:
        ff_list_drivers(board, command);
        break;
    case FF_COMMAND_GET_STATUS:
        ff_owners_report(board, command);
        break;
    case FF_COMMAND_UNFOLLOW:
        ff_subscriptions_end(board, command);
        ff_board_reply(board, command->ticket, &(ff_message){.kind = FF_MESSAGE_DONE});
        break;
    case FF_COMMAND_STREAM_DROPPED:
        ff_subscriptions_end(board, command);
        G_GNUC_FALLTHROUGH;
    default:
        ff_pursue(board, command);
    }
}

/* From the desks. */

static void take_push(ff_board *board, int city, const ff_id *node, ff_message *push) {
    const ff_owner *owner = &board->owners[city];
    if (!ff_id_equal(node, &owner->desk.node) || (push->epoch != 0 && push->epoch < owner->epoch)) {
        return;
    }
    if (push->kind == FF_MESSAGE_RESYNC) {
        ff_subscriptions_renew(board, city);
    } else if (ff_subscriptions_want(board, city, push)) {
        push->ticket = 0;
        publish(&board->bus, push);
        ff_list_live_amend(board, city, push);
    }
}

static void refer(ff_board *board, const ff_message *referral) {
    int city = ff_realm_find(board->realm, referral->referral.city);
    if (referral->referral.command.kind == FF_COMMAND_DISPATCH) {
        ff_pursue(board, &referral->referral.command);
    } else if (city != FF_NO_CITY) {
        ff_call(board, city, &referral->referral.command, (ff_call_options){0});
    }
}

static void take_message(ff_board *board, int city, const ff_id *node,
                         const ff_envelope *envelope) {
    ff_message message;
    bool is_read = ff_decode_message(board->decoder, envelope->body, envelope->length, &message);
    if (envelope->number != 0) {
        ff_calls_answer(board, node, envelope->number, is_read ? &message : NULL);
    } else if (!is_read) {
        return; /* News of a later version. */
    } else if (message.kind == FF_MESSAGE_NOTICE) {
        ff_owners_hear(board, city, node, &message.notice);
    } else if (message.kind == FF_MESSAGE_MOVED) {
        ff_learn_of_move(board, city, &message);
    } else if (message.kind == FF_MESSAGE_REFERRAL) {
        refer(board, &message);
    } else if (message.kind == FF_MESSAGE_PASS) {
        publish(&board->bus, &message);
    } else {
        take_push(board, city, node, &message);
    }
}

static void greet(const ff_board *board, const ff_id *node, int city, ff_parcel_kind kind) {
    ff_post_address desk = ff_address_of(node, ff_board_name_of(board, city));
    ff_envelope_signal(board->mailbox, &desk, kind, 0);
}

static void lose(ff_board *board, int city, const ff_id *node) {
    ff_owners_lose(board, city, node);
    if (ff_id_equal(node, &board->owners[city].desk.node)) {
        greet(board, node, city, FF_PARCEL_HELLO);
    }
}

static void on_parcel(void *context, const ff_post_address *from, const uint8_t *bytes,
                      size_t length) {
    ff_board *board = context;
    int city = ff_realm_find(board->realm, from->box);
    ff_envelope envelope;
    if (city == FF_NO_CITY || !ff_envelope_open(bytes, length, &envelope)) {
        return;
    }
    switch (envelope.kind) {
    case FF_PARCEL_MESSAGE:
        take_message(board, city, &from->node, &envelope);
        break;
    case FF_PARCEL_BOUNCE:
        ff_calls_bounce(board, &from->node, envelope.number);
        break;
    case FF_PARCEL_LOST:
        lose(board, city, &from->node);
        break;
    case FF_PARCEL_GOODBYE:
        if (ff_id_equal(&from->node, ff_post_node(board->post))) {
            board->local_desks &= ~ff_only(city);
        }
        ff_owners_lose(board, city, &from->node);
        break;
    default:
        break;
    }
}

static void on_loss(void *context, const ff_id *node) {
    for (int city = 0; city < ff_board_city_count(context); city++) {
        lose(context, city, node);
    }
}

/* The loop. */

static void flush_pings(ff_board *board) {
    for (int city = 0; city < ff_board_city_count(board); city++) {
        ff_pings_flush(board, city);
    }
}

static void on_soon(uv_idle_t *soon) {
    uv_idle_stop(soon);
    flush_pings(soon->data);
    ff_subscriptions_resync(soon->data);
}

void ff_board_wake(ff_board *board) {
    if (board->mailbox != NULL) {
        uv_idle_start(&board->soon, on_soon);
    }
}

static void on_tick(uv_timer_t *tick) {
    ff_board *board = tick->data;
    board->now_ms += FF_BOARD_TICK_MS;
    ff_owners_tick(board);
    ff_calls_tick(board);
    ff_subscriptions_tick(board);
    ff_mailbox_note_parked(board->mailbox, board->calls.parked);
}

static void on_soon_closed(uv_handle_t *soon) {
    g_free(soon->data);
}

static void on_tick_closed(uv_handle_t *tick) {
    ff_board *board = tick->data;
    ff_subscriptions_clear(board);
    ff_residences_destroy(board->residences);
    ff_pings_clear(board);
    ff_decoder_destroy(board->decoder);
    uv_close((uv_handle_t *)&board->soon, on_soon_closed);
}

/* The desks forget what it followed without telling their cities, whose drivers will reconnect. */
static void destroy(ff_bus *bus) {
    ff_board *board = (ff_board *)bus;
    flush_pings(board);
    for (int city = 0; city < ff_board_city_count(board); city++) {
        greet(board, NULL, city, FF_PARCEL_GOODBYE);
    }
    g_clear_pointer(&board->mailbox, ff_mailbox_close);
    ff_calls_clear(board);
    uv_idle_stop(&board->soon);
    uv_close((uv_handle_t *)&board->tick, on_tick_closed);
}

ff_bus *ff_bus_create_switchboard(uv_loop_t *loop, ff_post *post, const ff_realm *realm,
                                  unsigned number) {
    FF_CHECK(number < FF_GATEWAYS_MAX);
    ff_board *board = g_new(ff_board, 1);
    *board = (ff_board){.bus = {.send = send_command, .publish = publish, .destroy = destroy},
                        .post = post,
                        .realm = realm,
                        .decoder = ff_decoder_create(),
                        .residences = ff_residences_create(RESIDENCE_BITS)};
    ff_calls_init(board, number);
    ff_pings_init(board);
    ff_subscriptions_init(board);
    uv_idle_init(loop, &board->soon);
    uv_timer_init(loop, &board->tick);
    board->soon.data = board->tick.data = board;
    uv_timer_start(&board->tick, on_tick, FF_BOARD_TICK_MS, FF_BOARD_TICK_MS);
    ff_post_address own = ff_address_of_gateway(ff_post_node(post), number);
    board->mailbox =
        ff_mailbox_open(post, loop, own.box, (ff_mailbox_handlers){on_parcel, on_loss, board});
    for (int city = 0; city < ff_board_city_count(board); city++) {
        greet(board, NULL, city, FF_PARCEL_HELLO);
    }
    return &board->bus;
}

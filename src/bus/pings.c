/* Live pings. A batch is split among the drivers' cities, and its verdicts are put back in order.
 * The single pings of one turn of the loop travel to each city as one bundle. */
#include "bus/board.h"

/* In real time. A ping this old may be one that its reply must vouch for, so it travels alone. */
enum { LATE_MS = 10000 };

/* A command whose pings are in several bundles. */
typedef struct {
    ff_ticket ticket;
    unsigned awaited;
    ff_message reply;
    uint8_t verdicts[];
} batch;

typedef struct {
    uint64_t mark; /* The ping's place in its batch, or else its own ticket. */
    bool is_guess; /* It goes by its position, as its driver's city is not known. */
} slot;

struct ff_bundle {
    ff_board *board;
    batch *batch; /* NULL for single pings. */
    GArray *pings, *slots;
};

static ff_bundle *create_bundle(ff_board *board, batch *whole) {
    ff_bundle *bundle = g_new(ff_bundle, 1);
    *bundle = (ff_bundle){board, whole, g_array_new(false, false, sizeof(ff_ping)),
                          g_array_new(false, false, sizeof(slot))};
    return bundle;
}

static void add(ff_bundle *bundle, const ff_ping *ping, slot place) {
    g_array_append_vals(bundle->pings, ping, 1);
    g_array_append_val(bundle->slots, place);
}

static int city_of(ff_board *board, const ff_command *command, const ff_ping *ping,
                   bool *is_guess) {
    int city = ff_city_of_person(board, FF_DRIVER, &ping->driver_id);
    *is_guess = city == FF_NO_CITY;
    if (*is_guess) {
        city = ff_city_named(board, command);
    }
    return city != FF_NO_CITY ? city : ff_city_for_point(board, ping->pose.point);
}

/* Replies. */

/* The city may have said meanwhile that the driver is another's. */
static void confirm_guesses(const ff_bundle *bundle, int city, const uint8_t *verdicts) {
    for (guint i = 0; i < bundle->slots->len; i++) {
        const ff_id *id = &g_array_index(bundle->pings, ff_ping, i).driver_id;
        if (g_array_index(bundle->slots, slot, i).is_guess && verdicts[i] == FF_PING_ACCEPTED &&
            ff_city_of_person(bundle->board, FF_DRIVER, id) == FF_NO_CITY) {
            ff_learn_city(bundle->board, &(ff_person){FF_DRIVER, *id}, city, 0);
        }
    }
}

static void answer_singles(const ff_bundle *bundle, ff_message *reply) {
    bool failed = reply->kind == FF_MESSAGE_ERROR;
    const uint8_t *verdicts = failed ? NULL : reply->verdicts.items;
    for (guint i = 0; i < bundle->slots->len; i++) {
        if (!failed) {
            reply->verdicts.items = &verdicts[i];
            reply->verdicts.count = 1;
        }
        ff_board_reply(bundle->board, g_array_index(bundle->slots, slot, i).mark, reply);
    }
}

static void leave_batch(ff_board *board, batch *whole) {
    if (--whole->awaited == 0) {
        ff_board_reply(board, whole->ticket, &whole->reply);
        g_free(whole);
    }
}

/* If one city fails the others keep their pings, and the batch is safe to send again. */
static void answer_batch(const ff_bundle *bundle, const ff_message *reply) {
    batch *whole = bundle->batch;
    ff_message *sum = &whole->reply;
    if (reply->kind == FF_MESSAGE_ERROR) {
        *sum = *reply;
    } else if (sum->kind != FF_MESSAGE_ERROR) {
        for (guint i = 0; i < bundle->slots->len; i++) {
            whole->verdicts[g_array_index(bundle->slots, slot, i).mark] = reply->verdicts.items[i];
        }
        sum->now_ms = reply->now_ms;
        sum->epoch = reply->epoch;
        sum->verdicts.next_ping_ms = MIN(sum->verdicts.next_ping_ms, reply->verdicts.next_ping_ms);
        sum->verdicts.in_trail += reply->verdicts.in_trail;
        sum->verdicts.vouches |= reply->verdicts.vouches;
    }
    leave_batch(bundle->board, whole);
}

static void on_verdicts(void *context, int city, ff_message *reply) {
    ff_bundle *bundle = context;
    if (reply->kind == FF_MESSAGE_VERDICTS && reply->verdicts.count == bundle->slots->len) {
        confirm_guesses(bundle, city, reply->verdicts.items);
    } else if (reply->kind != FF_MESSAGE_ERROR) {
        ff_word_refusal(reply, ff_board_name_of(bundle->board, city), "did not judge the pings");
    }
    if (bundle->batch != NULL) {
        answer_batch(bundle, reply);
    } else {
        answer_singles(bundle, reply);
    }
    g_array_unref(bundle->pings);
    g_array_unref(bundle->slots);
    g_free(bundle);
}

/* Sending. */

static void send_bundle(ff_bundle *bundle, int city, ff_command command) {
    command.pings.items = (const ff_ping *)bundle->pings->data;
    command.pings.count = bundle->pings->len;
    ff_call(bundle->board, city, &command, (ff_call_options){on_verdicts, .context = bundle});
}

void ff_pings_flush(ff_board *board, int city) {
    if (board->bundles[city] != NULL) {
        send_bundle(g_steal_pointer(&board->bundles[city]), city,
                    (ff_command){FF_COMMAND_PINGS, .pings.is_gathered = true});
    }
}

static void gather(ff_board *board, int city, const ff_ping *ping, slot place) {
    if (board->bundles[city] == NULL) {
        board->bundles[city] = create_bundle(board, NULL);
        ff_board_wake(board);
    }
    add(board->bundles[city], ping, place);
    if (board->bundles[city]->pings->len == FF_PINGS_MAX) {
        ff_pings_flush(board, city);
    }
}

static void split(ff_board *board, const ff_command *command) {
    batch *whole = g_malloc(sizeof *whole + command->pings.count);
    *whole =
        (batch){.ticket = command->ticket,
                .awaited = 1,
                .reply = {FF_MESSAGE_VERDICTS, .verdicts = {whole->verdicts, command->pings.count,
                                                            .next_ping_ms = INT64_MAX}}};
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    g_ptr_array_set_size(parts, ff_board_city_count(board));
    for (size_t i = 0; i < command->pings.count; i++) {
        slot place = {.mark = i};
        int city = city_of(board, command, &command->pings.items[i], &place.is_guess);
        if (parts->pdata[city] == NULL) {
            parts->pdata[city] = create_bundle(board, whole);
            whole->awaited++;
        }
        add(parts->pdata[city], &command->pings.items[i], place);
    }
    for (int city = 0; city < ff_board_city_count(board); city++) {
        if (parts->pdata[city] != NULL) {
            send_bundle(parts->pdata[city], city, *command);
        }
    }
    leave_batch(board, whole);
}

static bool is_late(const ff_owner *owner, const ff_ping *ping) {
    return ping->ts_ms != 0 &&
           (double)(ff_clock_now_ms(&owner->clock) - ping->ts_ms) > LATE_MS * owner->clock_rate;
}

void ff_pings_send(ff_board *board, const ff_command *command) {
    const ff_ping *pings = command->pings.items;
    bool is_single = command->pings.count == 1 && command->subject.role == FF_DRIVER;
    if (command->pings.count == 0) {
        ff_pursue(board, command);
        return;
    }
    if (!is_single && command->ticket != 0) {
        split(board, command);
        return;
    }
    for (size_t i = 0; i < command->pings.count; i++) {
        slot place = {.mark = command->ticket};
        int city = city_of(board, command, &pings[i], &place.is_guess);
        if (command->ticket != 0 && is_late(&board->owners[city], &pings[i])) {
            split(board, command);
        } else {
            gather(board, city, &pings[i], place);
        }
    }
}

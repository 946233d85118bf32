/* Live pings. A batch is split among the drivers' cities, and its verdicts are put back in order.
 * The single pings of one turn of the loop travel to each city as one bundle. */
#include "base/check.h"
#include "bus/board.h"

enum {
    /* In real time. A ping this old may be one that its reply must vouch for, so it travels alone.
     */
    LATE_MS = 10000,
    BUNDLE_MAX = 1000, /* A booking may have to wait for one. */
};

/* A ping that goes by its position, as its driver's city is not known. */
typedef struct {
    ff_id driver_id;
    uint16_t place; /* Among its batch's or its bundle's verdicts. */
    int8_t city;
} guess;

/* A command whose pings may be with several cities. */
typedef struct {
    ff_board *board;
    ff_ticket ticket;
    unsigned awaited;
    ff_message reply;
    GArray *guesses; /* NULL for none. */
    uint8_t *verdicts;
    uint16_t starts[FF_CITIES_MAX + 1]; /* Of each city's part of the places. */
    uint16_t places[];                  /* The pings', city by city. */
} batch;

G_STATIC_ASSERT(FF_PINGS_MAX <= UINT16_MAX);

struct ff_bundle {
    ff_board *board;
    GArray *pings, *tickets;
    GArray *guesses; /* NULL for none. */
};

/* Guesses. */

static int8_t guess_city(const ff_board *board, const ff_command *command, const ff_ping *ping) {
    int city = ff_city_named(board, command);
    return (int8_t)(city != FF_NO_CITY ? city : ff_city_for_point(board, ping->pose.point));
}

static void note_guess(GArray **guesses, const ff_ping *ping, size_t place, int8_t city) {
    if (*guesses == NULL) {
        *guesses = g_array_new(false, false, sizeof(guess));
    }
    g_array_append_vals(*guesses, &(guess){ping->driver_id, (uint16_t)place, city}, 1);
}

/* A city may have said meanwhile that the driver is another's. */
static void confirm_guesses(ff_board *board, const GArray *guesses, const uint8_t *verdicts) {
    for (guint i = 0; guesses != NULL && i < guesses->len; i++) {
        const guess *made = &g_array_index(guesses, guess, i);
        if (verdicts[made->place] == FF_PING_ACCEPTED &&
            ff_city_of_person(board, FF_DRIVER, &made->driver_id) == FF_NO_CITY) {
            ff_learn_city(board, &(ff_person){FF_DRIVER, made->driver_id}, made->city, 0);
        }
    }
}

/* If not, the reply is left as an error. */
static bool has_verdicts(const ff_board *board, int city, ff_message *reply, size_t count) {
    if (reply->kind != FF_MESSAGE_ERROR &&
        (reply->kind != FF_MESSAGE_VERDICTS || reply->verdicts.count != count)) {
        ff_word_refusal(reply, ff_board_name_of(board, city), "did not judge the pings");
    }
    return reply->kind != FF_MESSAGE_ERROR;
}

/* Bundles. */

static void answer_singles(void *context, int city, ff_message *reply) {
    ff_bundle *bundle = context;
    const uint8_t *verdicts = NULL;
    if (has_verdicts(bundle->board, city, reply, bundle->tickets->len)) {
        verdicts = reply->verdicts.items;
        confirm_guesses(bundle->board, bundle->guesses, verdicts);
    }
    for (guint i = 0; i < bundle->tickets->len; i++) {
        if (verdicts != NULL) {
            reply->verdicts.items = &verdicts[i];
            reply->verdicts.count = 1;
        }
        ff_board_reply(bundle->board, g_array_index(bundle->tickets, ff_ticket, i), reply);
    }
    g_array_unref(bundle->tickets);
    g_clear_pointer(&bundle->guesses, g_array_unref);
    g_free(bundle);
}

void ff_pings_flush(ff_board *board, int city) {
    ff_bundle *bundle = g_steal_pointer(&board->bundles[city]);
    if (bundle != NULL) {
        g_autoptr(GArray) pings = g_steal_pointer(&bundle->pings);
        ff_command command = {FF_COMMAND_PINGS, .pings = {(const ff_ping *)pings->data, pings->len,
                                                          .is_gathered = true}};
        ff_call(board, city, &command, (ff_call_options){answer_singles, .context = bundle});
    }
}

static ff_bundle *bundle_for(ff_board *board, int city) {
    enum { USUAL_COUNT = 32 };
    if (board->bundles[city] == NULL) {
        board->bundles[city] = g_new(ff_bundle, 1);
        *board->bundles[city] =
            (ff_bundle){.board = board,
                        .pings = g_array_sized_new(false, false, sizeof(ff_ping), USUAL_COUNT),
                        .tickets = g_array_sized_new(false, false, sizeof(ff_ticket), USUAL_COUNT)};
        ff_board_wake(board);
    }
    return board->bundles[city];
}

static void gather(ff_board *board, const ff_command *command, const ff_ping *ping, int8_t known) {
    int8_t city = known;
    if (known == FF_NO_CITY) {
        city = guess_city(board, command, ping);
    }
    ff_bundle *bundle = bundle_for(board, city);
    if (known == FF_NO_CITY) {
        note_guess(&bundle->guesses, ping, bundle->pings->len, city);
    }
    g_array_append_vals(bundle->pings, ping, 1);
    g_array_append_vals(bundle->tickets, &command->ticket, 1);
    if (bundle->pings->len == BUNDLE_MAX) {
        ff_pings_flush(board, city);
    }
}

/* Batches. */

static void leave_batch(batch *whole) {
    if (--whole->awaited == 0) {
        confirm_guesses(whole->board, whole->guesses, whole->verdicts);
        ff_board_reply(whole->board, whole->ticket, &whole->reply);
        g_clear_pointer(&whole->guesses, g_array_unref);
        g_free(whole);
    }
}

/* If one city fails the others keep their pings, and the batch is safe to send again. */
static void answer_part(void *context, int city, ff_message *reply) {
    batch *whole = context;
    ff_message *sum = &whole->reply;
    size_t first = whole->starts[city], count = whole->starts[city + 1] - first;
    bool is_judged = has_verdicts(whole->board, city, reply, count);
    for (size_t i = 0; i < count; i++) {
        whole->verdicts[whole->places[first + i]] =
            is_judged ? reply->verdicts.items[i] : FF_PING_VERDICT_COUNT;
    }
    if (!is_judged) {
        *sum = *reply;
    } else if (sum->kind != FF_MESSAGE_ERROR) {
        sum->now_ms = reply->now_ms;
        sum->epoch = reply->epoch;
        sum->verdicts.next_ping_ms = MIN(sum->verdicts.next_ping_ms, reply->verdicts.next_ping_ms);
        sum->verdicts.in_trail += reply->verdicts.in_trail;
        sum->verdicts.vouches |= reply->verdicts.vouches;
    }
    leave_batch(whole);
}

static batch *create_batch(ff_board *board, const ff_command *command) {
    size_t count = command->pings.count;
    batch *whole = g_malloc0(sizeof *whole + count * (sizeof *whole->places + 1));
    whole->board = board;
    whole->ticket = command->ticket;
    whole->awaited = 1;
    whole->verdicts = (uint8_t *)&whole->places[count];
    whole->reply.kind = FF_MESSAGE_VERDICTS;
    whole->reply.verdicts.items = whole->verdicts;
    whole->reply.verdicts.count = count;
    whole->reply.verdicts.next_ping_ms = INT64_MAX;
    return whole;
}

/* A counting sort. Returns the pings city by city, which needs no copy if there is only one. */
static const ff_ping *sort_by_city(batch *whole, const ff_ping *pings, const int8_t *cities,
                                   size_t count) {
    uint16_t next[FF_CITIES_MAX] = {0};
    for (size_t i = 0; i < count; i++) {
        next[cities[i]]++;
    }
    bool is_mixed = next[cities[0]] < count;
    for (int city = 0; city < ff_board_city_count(whole->board); city++) {
        whole->starts[city + 1] = whole->starts[city] + next[city];
        next[city] = whole->starts[city];
    }
    for (size_t i = 0; i < count; i++) {
        whole->places[next[cities[i]]++] = (uint16_t)i;
    }
    if (!is_mixed) {
        return pings;
    }
    ff_ping *sorted = (ff_ping *)g_array_set_size(whole->board->sorted_pings, (guint)count)->data;
    for (size_t i = 0; i < count; i++) {
        sorted[i] = pings[whole->places[i]];
    }
    return sorted;
}

static void split(ff_board *board, const ff_command *command, int8_t *cities) {
    batch *whole = create_batch(board, command);
    const ff_ping *pings = command->pings.items;
    for (size_t i = 0; i < command->pings.count; i++) {
        if (cities[i] == FF_NO_CITY) {
            cities[i] = guess_city(board, command, &pings[i]);
            note_guess(&whole->guesses, &pings[i], i, cities[i]);
        }
    }
    const ff_ping *sorted = sort_by_city(whole, pings, cities, command->pings.count);
    ff_command part = *command;
    for (int city = 0; city < ff_board_city_count(board); city++) {
        part.pings.items = &sorted[whole->starts[city]];
        part.pings.count = whole->starts[city + 1] - whole->starts[city];
        if (part.pings.count > 0) {
            whole->awaited++;
            ff_call(board, city, &part, (ff_call_options){answer_part, .context = whole});
        }
    }
    leave_batch(whole);
}

/* Whether it is one phone's ping, on time by its city's clock. */
static bool is_single(const ff_board *board, const ff_command *command, int8_t city) {
    const ff_ping *ping = command->pings.items;
    if (command->pings.count != 1 || command->subject.role != FF_DRIVER) {
        return false;
    }
    if (ping->ts_ms == 0) {
        return true;
    }
    const ff_owner *owner =
        &board->owners[city != FF_NO_CITY ? city : guess_city(board, command, ping)];
    return (double)(ff_clock_now_ms(&owner->clock) - ping->ts_ms) <= LATE_MS * owner->clock_rate;
}

void ff_pings_send(ff_board *board, const ff_command *command) {
    if (command->pings.count == 0) {
        ff_pursue(board, command);
        return;
    }
    int8_t cities[FF_PINGS_MAX];
    FF_CHECK(command->pings.count <= FF_PINGS_MAX);
    ff_cities_of_senders(board, command->pings.items, command->pings.count, cities);
    if (command->ticket != 0 && !is_single(board, command, cities[0])) {
        split(board, command, cities);
        return;
    }
    for (size_t i = 0; i < command->pings.count; i++) {
        gather(board, command, &command->pings.items[i], cities[i]);
    }
}

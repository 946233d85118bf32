/* Live pings. The single ones of a turn of the loop travel to each city as one bundle, whose reply
 * vouches for nothing. A batch that is scattered over cities joins those bundles if it is no more
 * than a heap of single pings, and is otherwise split into a command for each city. */
#include "base/check.h"
#include "bus/board.h"

enum {
    LATE_MS = 10000,   /* In real time. A ping this old may be one that its reply must vouch for. */
    BUNDLE_MAX = 1000, /* A booking may have to wait for one. */
    HEAP_MAX = 1024,   /* The parts of a greater batch are worth a command each. */
};

/* A command whose pings are in several bundles. */
typedef struct {
    ff_ticket ticket;
    size_t awaited; /* Pings. */
    ff_error error;
    int64_t now_ms, epoch;
    ff_pace pace;
    size_t count, in_trail;
    bool vouches;
    uint8_t verdicts[];
} batch;

/* Where a ping's verdict goes. */
typedef struct {
    batch *whole;  /* NULL for a single ping. */
    uint64_t mark; /* The ping's place in its batch, or else its own ticket. */
} slot;

/* Which city a ping goes to. */
typedef struct {
    uint8_t city;
    bool is_guess; /* By its position, as its driver's is not known. */
} route;

typedef struct {
    ff_id driver_id;
    guint place; /* In its bundle. */
} guess;

/* What is being gathered for a city. Every ping passes through one, so it keeps its memory, and is
 * filled without a call into GLib. */
struct ff_bundle {
    ff_ping *pings;
    slot *slots;
    size_t count, capacity;
    GArray *guesses; /* NULL for none. */
};

/* What is kept of a bundle until its verdicts come. */
typedef struct {
    ff_board *board;
    GArray *guesses;
    size_t count;
    slot slots[];
} receipt;

/* Replies. */

/* The city may have said meanwhile that the driver is another's. */
static void confirm_guesses(const receipt *sent, int city, const uint8_t *verdicts) {
    for (guint i = 0; sent->guesses != NULL && i < sent->guesses->len; i++) {
        const guess *made = &g_array_index(sent->guesses, guess, i);
        if (verdicts[made->place] == FF_PING_ACCEPTED &&
            ff_city_of_person(sent->board, FF_DRIVER, &made->driver_id) == FF_NO_CITY) {
            ff_learn_city(sent->board, &(ff_person){FF_DRIVER, made->driver_id}, city, 0);
        }
    }
}

static void answer_batch(ff_board *board, batch *whole) {
    ff_message reply = {FF_MESSAGE_VERDICTS, .now_ms = whole->now_ms, .epoch = whole->epoch,
                        .verdicts = {whole->verdicts, whole->count, whole->pace, whole->in_trail,
                                     .vouches = whole->vouches}};
    if (whole->error.status != FF_OK) {
        reply.kind = FF_MESSAGE_ERROR;
        reply.error = whole->error;
    }
    ff_board_reply(board, whole->ticket, &reply);
    g_free(whole);
}

/* Slow enough for the most strained city, as far as the strictest allows. */
static void share_pace(ff_pace *all, const ff_pace *city) {
    all->usual_ms = MIN(all->usual_ms, city->usual_ms);
    all->longest_ms = MIN(all->longest_ms, city->longest_ms);
    all->strain = MAX(all->strain, city->strain);
}

/* Takes the verdicts on a batch's pings, which lie in a row from `first`, and returns how many. If
 * one city fails the others keep their pings, and the batch is safe to send again. */
static size_t answer_part(const receipt *sent, size_t first, const ff_message *reply) {
    batch *whole = sent->slots[first].whole;
    bool failed = reply->kind == FF_MESSAGE_ERROR;
    size_t end = first;
    for (; end < sent->count && sent->slots[end].whole == whole; end++) {
        whole->verdicts[sent->slots[end].mark] = failed ? 0 : reply->verdicts.items[end];
    }
    whole->now_ms = reply->now_ms;
    whole->epoch = reply->epoch;
    if (failed) {
        whole->error = reply->error;
    } else {
        share_pace(&whole->pace, &reply->verdicts.pace);
        whole->in_trail += reply->verdicts.in_trail;
        whole->vouches |= reply->verdicts.vouches;
    }
    whole->awaited -= end - first;
    if (whole->awaited == 0) {
        answer_batch(sent->board, whole);
    }
    return end - first;
}

static void answer_single(const receipt *sent, size_t place, ff_message *reply) {
    ff_ticket ticket = sent->slots[place].mark;
    if (reply->kind == FF_MESSAGE_ERROR) {
        ff_board_reply(sent->board, ticket, reply);
        return;
    }
    ff_verdicts all = reply->verdicts;
    reply->verdicts.items += place;
    reply->verdicts.count = 1;
    reply->verdicts.idle_count = place < all.idle_count;
    reply->verdicts.idle = place < all.idle_count ? &all.idle[place] : NULL;
    ff_board_reply(sent->board, ticket, reply);
    reply->verdicts = all;
}

static void on_verdicts(void *context, int city, ff_message *reply) {
    receipt *sent = context;
    if (reply->kind == FF_MESSAGE_VERDICTS && reply->verdicts.count == sent->count) {
        confirm_guesses(sent, city, reply->verdicts.items);
    } else if (reply->kind != FF_MESSAGE_ERROR) {
        ff_word_refusal(reply, ff_board_name_of(sent->board, city), "did not judge the pings");
    }
    for (size_t place = 0; place < sent->count;) {
        if (sent->slots[place].whole != NULL) {
            place += answer_part(sent, place, reply);
        } else {
            answer_single(sent, place++, reply);
        }
    }
    g_clear_pointer(&sent->guesses, g_array_unref);
    g_free(sent);
}

/* Bundles. */

void ff_pings_init(ff_board *board) {
    board->bundles = g_new0(ff_bundle, board->realm->count);
}

void ff_pings_clear(ff_board *board) {
    for (int city = 0; city < ff_board_city_count(board); city++) {
        g_free(board->bundles[city].pings);
        g_free(board->bundles[city].slots);
        g_clear_pointer(&board->bundles[city].guesses, g_array_unref);
    }
    g_free(board->bundles);
}

static void add(ff_board *board, route way, const ff_ping *ping, slot place) {
    ff_bundle *bundle = &board->bundles[way.city];
    if (bundle->count == bundle->capacity) {
        bundle->capacity = 2 * bundle->capacity + 1;
        bundle->pings = g_renew(ff_ping, bundle->pings, bundle->capacity);
        bundle->slots = g_renew(slot, bundle->slots, bundle->capacity);
    }
    if (way.is_guess) {
        if (bundle->guesses == NULL) {
            bundle->guesses = g_array_new(false, false, sizeof(guess));
        }
        g_array_append_vals(bundle->guesses, &(guess){ping->driver_id, (guint)bundle->count}, 1);
    }
    if (bundle->count + 3 < bundle->capacity) {
        /* Among many cities there are more of these streams than the processor follows. */
        __builtin_prefetch(&bundle->pings[bundle->count + 2].pose, 1);
        __builtin_prefetch(&bundle->pings[bundle->count + 3], 1);
    }
    bundle->pings[bundle->count] = *ping;
    bundle->slots[bundle->count++] = place;
}

static void send_bundle(ff_board *board, int city, ff_command command) {
    ff_bundle *bundle = &board->bundles[city];
    receipt *sent = g_malloc(sizeof *sent + bundle->count * sizeof(slot));
    *sent = (receipt){board, g_steal_pointer(&bundle->guesses), bundle->count};
    memcpy(sent->slots, bundle->slots, bundle->count * sizeof(slot));
    command.pings.items = bundle->pings;
    command.pings.count = bundle->count;
    bundle->count = 0;
    ff_call(board, city, &command, (ff_call_options){on_verdicts, .context = sent});
}

void ff_pings_flush(ff_board *board, int city) {
    if (board->bundles[city].count > 0) {
        send_bundle(board, city, (ff_command){FF_COMMAND_PINGS, .pings.is_gathered = true});
    }
}

/* Sending. */

/* Returns the cities that they go to. */
static ff_city_set find_routes(ff_board *board, const ff_command *command, route *out) {
    int8_t known[FF_PINGS_MAX];
    ff_cities_of_senders(board, command->pings.items, command->pings.count, known);
    int named = ff_city_named(board, command);
    ff_city_set cities = 0;
    for (size_t i = 0; i < command->pings.count; i++) {
        int city = known[i] != FF_NO_CITY ? known[i]
                   : named != FF_NO_CITY
                       ? named
                       : ff_city_for_point(board, command->pings.items[i].pose.point);
        out[i] = (route){(uint8_t)city, known[i] == FF_NO_CITY};
        cities |= ff_only(city);
    }
    return cities;
}

static bool has_late_ping(const ff_board *board, const ff_command *command, const route *routes) {
    int64_t now_ms[FF_CITIES_MAX];
    ff_city_set timed = 0;
    for (size_t i = 0; i < command->pings.count; i++) {
        int city = routes[i].city;
        const ff_owner *owner = &board->owners[city];
        int64_t ts_ms = command->pings.items[i].ts_ms;
        if (ts_ms != 0 && (timed & ff_only(city)) == 0) {
            timed |= ff_only(city);
            now_ms[city] = ff_clock_now_ms(&owner->clock);
        }
        if (ts_ms != 0 && (double)(now_ms[city] - ts_ms) > LATE_MS * owner->clock_rate) {
            return true;
        }
    }
    return false;
}

/* Two pings of one driver are a piece of a trail. Goes by hashes, and may err on that side. */
static bool may_repeat_a_driver(const ff_ping *pings, size_t count) {
    uint32_t seen[4 * HEAP_MAX], mask = (2U << g_bit_storage(count)) - 1;
    memset(seen, 0, (mask + 1) * sizeof *seen);
    for (size_t i = 0; i < count; i++) {
        uint32_t hash = ff_id_hash(pings[i].driver_id.text), at = hash;
        while (seen[at & mask] != 0 && seen[at & mask] != hash) {
            at++;
        }
        if (seen[at & mask] == hash) {
            return true;
        }
        seen[at & mask] = hash;
    }
    return false;
}

static bool can_be_gathered(const ff_board *board, const ff_command *command, const route *routes,
                            ff_city_set cities) {
    size_t count = command->pings.count;
    bool is_single = count == 1 && command->subject.role == FF_DRIVER;
    bool is_heap = cities != ff_only(routes[0].city) && count <= HEAP_MAX &&
                   !may_repeat_a_driver(command->pings.items, count);
    return (is_single || is_heap) && !has_late_ping(board, command, routes);
}

static batch *open_batch(const ff_command *command) {
    size_t count = command->pings.count;
    batch *whole = g_malloc(sizeof *whole + count);
    *whole = (batch){command->ticket, .awaited = count,
                     .pace = {.usual_ms = INT32_MAX, .longest_ms = INT32_MAX}, .count = count};
    return whole;
}

static void gather(ff_board *board, const ff_command *command, const route *routes) {
    batch *whole = command->ticket != 0 && command->pings.count > 1 ? open_batch(command) : NULL;
    for (size_t i = 0; i < command->pings.count; i++) {
        add(board, routes[i], &command->pings.items[i],
            (slot){whole, whole != NULL ? i : command->ticket});
        if (board->bundles[routes[i].city].count == BUNDLE_MAX) {
            ff_pings_flush(board, routes[i].city);
        }
    }
    ff_board_wake(board);
}

static void split(ff_board *board, const ff_command *command, const route *routes,
                  ff_city_set cities) {
    for (int city = 0; city < ff_board_city_count(board); city++) {
        if ((cities & ff_only(city)) != 0) {
            ff_pings_flush(board, city);
        }
    }
    batch *whole = open_batch(command);
    for (size_t i = 0; i < command->pings.count; i++) {
        add(board, routes[i], &command->pings.items[i], (slot){whole, i});
    }
    for (int city = 0; city < ff_board_city_count(board); city++) {
        if ((cities & ff_only(city)) != 0) {
            send_bundle(board, city, *command);
        }
    }
}

void ff_pings_send(ff_board *board, const ff_command *command) {
    FF_CHECK(command->pings.count <= FF_PINGS_MAX);
    if (command->pings.count == 0) {
        ff_pursue(board, command);
        return;
    }
    route routes[FF_PINGS_MAX];
    ff_city_set cities = find_routes(board, command, routes);
    if (command->ticket == 0 || can_be_gathered(board, command, routes, cities)) {
        gather(board, command, routes);
    } else {
        split(board, command, routes, cities);
    }
}

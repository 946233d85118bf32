/* A command that one city answers. If that says ELSEWHERE, the command follows the person, or the
 * person is sent to the command. */
#include "bus/board.h"

enum {
    HOPS_MAX = 10,
    QUICK_HOPS = 3, /* More mean that a move is under way, so each further one waits a tick. */
};

typedef struct {
    ff_board *board;
    ff_command command;
    ff_ping *pings; /* That the command borrows. */
    ff_subscribing subscribing;
    int city;           /* That the command was last sent to. */
    ff_person stranger; /* Who is being released to it. */
    unsigned hops;
} pursuit;

static void finish(pursuit *p, ff_message *reply) {
    bool succeeded = ff_reply_is_success(reply);
    ff_subscriptions_settle(p->board, &p->subscribing, p->city,
                            succeeded ? FF_FOLLOW_BEGUN : FF_FOLLOW_FAILED);
    if (succeeded) {
        ff_learn_from_success(p->board, &p->command, p->city);
    }
    ff_board_reply(p->board, p->command.ticket, reply);
    g_free(p->pings);
    g_free(p);
}

static void ask(pursuit *p, int city, const ff_command *command, ff_answerer *on_reply) {
    ff_call(p->board, city, command,
            (ff_call_options){on_reply, p, .is_delayed = p->hops > QUICK_HOPS});
}

/* Returns the city that an ELSEWHERE names. If the pursuit cannot go on, it returns FF_NO_CITY and
 * makes the reply a refusal. */
static int heed(pursuit *p, int from, ff_message *elsewhere) {
    int city = ff_realm_find(p->board->realm, elsewhere->residence.city);
    if (city == FF_NO_CITY || ++p->hops > HOPS_MAX) {
        ff_word_refusal(elsewhere, ff_board_name_of(p->board, from),
                        city == FF_NO_CITY
                            ? "has this person in a city that this node's settings lack"
                            : "is handing this person over");
        return FF_NO_CITY;
    }
    ff_learn_city(p->board, &elsewhere->residence.person, city, elsewhere->residence.version);
    return city;
}

static ff_answerer on_reply, on_released;

static void send_to(pursuit *p, int city) {
    p->city = city;
    ask(p, city, &p->command, on_reply);
}

static void release_from(pursuit *p, int city) {
    ff_command command = {FF_COMMAND_RELEASE, .author = p->command.author, .subject = p->stranger,
                          .release = {.lost_trip_ms = 0}};
    memcpy(command.release.to, ff_board_name_of(p->board, p->city), sizeof command.release.to);
    if (p->command.kind == FF_COMMAND_RESTORE) {
        command.release.lost_trip_ms =
            ff_digest_held_since_ms(&p->command.digest, p->stranger.role);
    }
    ask(p, city, &command, on_released);
}

static void on_released(void *context, int from, ff_message *reply) {
    pursuit *p = context;
    int city = reply->kind == FF_MESSAGE_ELSEWHERE ? heed(p, from, reply) : p->city;
    if (reply->kind == FF_MESSAGE_ERROR) {
        finish(p, reply);
    } else if (city != p->city) {
        release_from(p, city);
    } else {
        ff_learn_city(p->board, &p->stranger, city, 0);
        send_to(p, city);
    }
}

static void on_reply(void *context, int from, ff_message *reply) {
    pursuit *p = context;
    int city = reply->kind == FF_MESSAGE_ELSEWHERE ? heed(p, from, reply) : FF_NO_CITY;
    if (city == FF_NO_CITY) {
        finish(p, reply);
    } else if (ff_moves_person(&p->command) && city != from) {
        p->stranger = reply->residence.person;
        release_from(p, city);
    } else {
        send_to(p, city);
    }
}

/* Any city will say where a person is when it is asked for their state. */
static void on_located(void *context, int from, ff_message *reply) {
    pursuit *p = context;
    int city = reply->kind == FF_MESSAGE_ELSEWHERE ? heed(p, from, reply) : FF_NO_CITY;
    send_to(p, city != FF_NO_CITY ? city : from);
}

void ff_pursue(ff_board *board, const ff_command *command) {
    pursuit *p = g_new(pursuit, 1);
    *p = (pursuit){.board = board, .command = *command};
    if (command->kind == FF_COMMAND_PINGS) {
        p->pings = g_memdup2(command->pings.items, command->pings.count * sizeof *p->pings);
        p->command.pings.items = p->pings;
    }
    int city = ff_city_for(board, command);
    p->subscribing = ff_subscriptions_ask(board, command, city);
    if (ff_needs_locating(board, command)) {
        ff_command state = {FF_COMMAND_GET_STATE, .author = command->author,
                            .subject = command->subject};
        ask(p, city, &state, on_located);
    } else {
        send_to(p, city);
    }
}

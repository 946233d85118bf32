/* The state of a switchboard, and what its files ask of each other. The gateway's thread only.
 *
 *   switchboard.c    takes the gateway's commands and the mailbox's parcels
 *   owners.c         which node has each city
 *   calls.c          one command to one city: parked, sent, bounced, answered
 *   addressing.c     which city a command is for
 *   pursuit.c        a command that follows a person from city to city
 *   subscriptions.c  what the gateway follows, and when it must ask again
 *   pings.c  merging.c  listing.c    commands that several cities answer */
#ifndef FF_BUS_BOARD_H
#define FF_BUS_BOARD_H

#include "bus/bus.h"
#include "bus/envelope.h"
#include "bus/residences.h"
#include "bus/topic.h"
#include "sys/clock.h"

enum {
    FF_BOARD_TICK_MS = 100,
    FF_PARKING_MS = 4000, /* Outlasts a takeover. A city that is down for longer refuses at once. */
    FF_PATIENCE_MS = 12000, /* For a reply. The gateway itself waits longer. */
};

typedef uint64_t ff_city_set; /* A bit for each. */

static inline ff_city_set ff_only(int city) {
    return (ff_city_set)1 << city;
}

/* The node that has, or last had, a city. */
typedef struct {
    ff_post_address desk; /* Its node is empty if there never was one. */
    bool is_local;
    ff_tenure tenure;
    int64_t epoch;
    bool is_up;         /* Commands go to it. */
    bool is_cut_off;    /* Since its last notice, parcels were lost or it went silent. */
    uint64_t held_ms;   /* When it last said that it had the city. */
    uint64_t fallen_ms; /* When it ceased to be up. */
    ff_id leaver;       /* The last node to hand the city over in good order. */
    ff_clock clock;     /* Its rate is zero until some node has been heard. */
    double clock_rate;
} ff_owner;

typedef struct ff_bundle ff_bundle;

typedef struct {
    ff_bus bus;
    ff_post *post;
    const ff_realm *realm;
    ff_mailbox *mailbox; /* NULL once it is closing. */
    ff_decoder *decoder;
    uv_timer_t tick;
    uv_idle_t soon;
    /* Counted in ticks, so that a stall of this thread is not taken for the silence of others. */
    uint64_t now_ms;

    ff_owner owners[FF_CITIES_MAX];
    ff_city_set local_desks;
    ff_residences *residences;
    ff_bundle *bundles; /* By city: the pings of this turn of the loop. */

    struct {
        ff_ticket latest;
        GHashTable *by_ticket;
        GQueue by_age;
        GByteArray *scratch;
        size_t bytes, ping_bytes, parked;
    } calls;

    struct {
        uint64_t latest;
        GHashTable *by_topic;
        GQueue stale;
        ff_city_set put_off; /* Left out of a list of live rides. */
        GQueue lists;        /* Of live rides, that wait for some city. */
    } subscriptions;
} ff_board;

static inline const char *ff_board_name_of(const ff_board *board, int city) {
    return board->realm->cities[city].name;
}

static inline int ff_board_city_count(const ff_board *board) {
    return (int)board->realm->count;
}

/* switchboard.c */

void ff_board_reply(ff_board *board, ff_ticket ticket, ff_message *reply); /* Unless zero. */
void ff_board_wake(ff_board *board); /* Sends the bundles and the resyncs once this turn is over. */

/* owners.c */

void ff_owners_hear(ff_board *board, int city, const ff_id *node, const ff_notice *notice);
void ff_owners_tick(ff_board *board);

/* Its desk has bounced a command, or parcels may have been lost. Its next notice undoes either. */
void ff_owners_doubt(ff_board *board, int city, const ff_id *node);
void ff_owners_lose(ff_board *board, int city, const ff_id *node);

void ff_owners_read_clock(ff_board *board, int city, int64_t now_ms); /* As its owner gave it. */
bool ff_owners_is_serving(const ff_board *board, int city);
void ff_owners_report(ff_board *board, const ff_command *command);

/* calls.c */

/* Called once, except that the items of a list of live rides come first. It may be called before
 * ff_call() returns, may call again, and may change the reply. */
typedef void ff_answerer(void *context, int city, ff_message *reply);

typedef struct {
    ff_answerer *on_reply; /* NULL asks for no reply. */
    void *context;
    uint64_t patience_ms; /* Zero for FF_PATIENCE_MS. */
    bool is_optional;     /* Fails rather than wait for an owner. */
    bool is_local;        /* To this node's desk, owner or not. */
    bool is_delayed;      /* Until the next tick. */
} ff_call_options;

void ff_calls_init(ff_board *board, unsigned gateway);
void ff_calls_clear(ff_board *board); /* Fails those that are left. */
void ff_call(ff_board *board, int city, const ff_command *command, ff_call_options options);

/* A NULL reply could not be read. */
void ff_calls_answer(ff_board *board, const ff_id *node, ff_ticket ticket, ff_message *reply);
void ff_calls_bounce(ff_board *board, const ff_id *node, ff_ticket ticket);

/* No reply will come from that node's desk. */
void ff_calls_abandon(ff_board *board, int city, const ff_id *node);

/* That node has the city no longer, but may yet bounce what it was sent. */
void ff_calls_hurry(ff_board *board, int city, const ff_id *node);

void ff_calls_resume(ff_board *board, int city); /* It is up. */
void ff_calls_tick(ff_board *board);

/* addressing.c */

int ff_city_for(ff_board *board, const ff_command *command);
int ff_city_for_point(const ff_board *board, ff_point point);
int ff_city_named(const ff_board *board, const ff_command *command);   /* Or FF_NO_CITY. */
int ff_city_of_person(ff_board *board, ff_role role, const ff_id *id); /* Or FF_NO_CITY. */

/* Likewise for the driver of each ping. */
void ff_cities_of_senders(ff_board *board, const ff_ping *pings, size_t count, int8_t *cities);

/* Whether the subject's city is wanted and not known, and no city would say ELSEWHERE. */
bool ff_needs_locating(ff_board *board, const ff_command *command);

/* Whether the person must come to the command's city, rather than the command go to theirs. */
bool ff_moves_person(const ff_command *command);

/* Learns where a person is: from a reply, and from a MOVED that the sender published. */
void ff_learn_city(ff_board *board, const ff_person *person, int city, int64_t version);
void ff_learn_from_success(ff_board *board, const ff_command *command, int city);
void ff_learn_of_move(ff_board *board, int sender, const ff_message *moved);

/* pursuit.c */

void ff_pursue(ff_board *board, const ff_command *command);

/* subscriptions.c */

typedef struct {
    ff_topic topic; /* Empty if the command follows nothing. */
    uint64_t serial;
} ff_subscribing;

typedef enum {
    FF_FOLLOW_FAILED,
    FF_FOLLOW_BEGUN,
    FF_FOLLOW_PUT_OFF, /* The gateway was not told that it failed. */
} ff_follow_outcome;

void ff_subscriptions_init(ff_board *board);
void ff_subscriptions_clear(ff_board *board);

/* Before a command is sent, and before its reply is passed on. */
ff_subscribing ff_subscriptions_ask(ff_board *board, const ff_command *command, int city);
void ff_subscriptions_settle(ff_board *board, const ff_subscribing *asked, int city,
                             ff_follow_outcome outcome);

/* Takes a STREAM_DROPPED or an UNFOLLOW. */
void ff_subscriptions_end(ff_board *board, const ff_command *command);

/* Whether any stream wants the push. If none does, the desk is told so. */
bool ff_subscriptions_want(ff_board *board, int city, const ff_message *push);

/* These have the gateway ask anew. */
void ff_subscriptions_renew(ff_board *board, int city);
void ff_subscriptions_move(ff_board *board, const ff_id *driver_id, int city);
void ff_subscriptions_tick(ff_board *board);
void ff_subscriptions_resync(ff_board *board); /* Tells it of those that are due. */

/* pings.c */

void ff_pings_init(ff_board *board);
void ff_pings_clear(ff_board *board);
void ff_pings_send(ff_board *board, const ff_command *command); /* Not a backlog. */
void ff_pings_flush(ff_board *board, int city);

/* merging.c */

void ff_merge_nearby(ff_board *board, const ff_command *command);
void ff_merge_view(ff_board *board, const ff_command *command);
void ff_merge_vitals(ff_board *board, const ff_command *command);

/* listing.c */

void ff_list_live(ff_board *board, const ff_command *command);
void ff_list_live_amend(ff_board *board, int city, ff_message *push);
void ff_list_drivers(ff_board *board, const ff_command *command);

#endif

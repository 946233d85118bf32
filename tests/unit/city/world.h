/* Three cities in a row, in virtual time, with what stands between them: each one's queue to a
 * shared store, a post that carries referrals, and a switchboard. Nothing moves until a test lets
 * it. Places are metres east, as in the rig; the borders are at 0 and at MID_ENDS_M. */
#ifndef FF_TEST_WORLD_H
#define FF_TEST_WORLD_H

#include "ledger.h"
#include "rig.h"

enum { WEST, MID, EAST, TOWN_COUNT, MID_ENDS_M = 8000 };

typedef struct world world;

typedef struct {
    world *world;
    const char *name;
    ff_city *city;
    GQueue jobs;  /* For the store, in order. */
    bool is_down; /* Takes no referrals. */
    enum { STORES, FAILS_BEFORE, FAILS_AFTER } next_commit;
    size_t witnessed;
} town;

struct world {
    ff_rules rules;
    ff_zones *(*make_zones)(void); /* For each city that restarts; may be NULL. */
    ff_realm realm;
    ff_roads *roads;
    ff_matcher *matcher;
    ff_meter *meter;
    ledger ledger;
    town towns[TOWN_COUNT];
    int64_t now_ms, epoch;
    GQueue post;          /* Referrals, hints and replies on their way. */
    bool loses_post;      /* All but replies. */
    GHashTable *contacts; /* The switchboard's: the last hint of each driver. */
    GPtrArray *calls;     /* By ticket. */
    size_t hints, referrals;
};

#define WORLD_TEST(name)                                                                           \
    static void name##_in(world *w);                                                               \
    TEST(name) {                                                                                   \
        world *w = world_create();                                                                 \
        name##_in(w);                                                                              \
        world_destroy(w);                                                                          \
    }                                                                                              \
    static void name##_in(world *w)

world *world_create(void);
void world_destroy(world *w);
void world_restart(world *w, int place); /* With the world's rules, and nothing in memory. */

/* One step at a time. Those that return a bool say whether there was anything to do. */
ff_ticket world_send(world *w, int place, ff_command command); /* To that city alone. */
ff_ticket world_route(world *w, int place,
                      ff_command command); /* And on, as a switchboard would. */
const ff_message *world_reply(const world *w, ff_ticket ticket); /* NULL until it has come. */
void world_pump(world *w, int place);  /* Matches, and queues what is for the store. */
bool world_store(world *w, int place); /* Runs the next job, or else hands its result back. */
bool world_carry(world *w, guint place_in_post);

/* These also let everything else happen that can. */
void world_settle(world *w);
void world_wait(world *w, int64_t ms);
ff_message world_ask(world *w, int place, ff_command command);
ff_message world_call(world *w, int place, ff_command command); /* By the switchboard. */

/* These do not. */
ff_ping_verdict world_ping_at(world *w, int place, const char *driver, double metres);
ff_ping_verdict world_ping(world *w, const char *driver, double metres); /* By the switchboard. */
int world_place_at(const world *w, double metres);
size_t world_count_cars(world *w, int place); /* That a search for nearby cars finds. */
ff_city_counts world_counts(const world *w, int place);

#endif

/* A city's drivers: by id, by number, and by when they were last heard. One thread only.
 *
 * A ping's time goes to cache misses, so this is written by hand: one probe of a small table gives
 * a driver's number, and the number gives the address of everything else about them. */
#ifndef FF_CITY_ROSTER_H
#define FF_CITY_ROSTER_H

#include "city/track.h"
#include "index/index.h"

#include <glib.h>

enum { FF_ROSTER_BLOCK = 1024, FF_ROSTER_LOOK_AHEAD = 16 };

typedef struct ff_claim ff_claim;
typedef struct ff_tract ff_tract;

/* Never moves, and lasts as long as the roster. */
typedef struct {
    ff_track track;
    const char *id;
    ff_claim *claim; /* The offer or trip that they hold. */
    ff_tract *tract; /* Where the census has them; NULL unless they are working and were seen. */
    uint32_t number; /* Their place in the roster and in the index. */
    int8_t product;
    uint8_t state;      /* An ff_driver_state, as the census has it. */
    bool heard : 1;     /* Within driver.ttl_ms. */
    bool offline : 1;   /* By their own word. */
    bool cut_off : 1;   /* Their stream dropped, and they have not pinged since. */
    bool unsettled : 1; /* A ride of theirs has no stored final fare yet. */
    bool finishing : 1; /* In the city's index of that name. */
    /* These three are only ever set among many cities. */
    bool stranger : 1; /* Not known to be of this city. */
    bool away : 1;     /* A stranger who is known to be of another. */
    bool unmet : 1;    /* Entered for the directory's sake, and has no standing. */
    uint32_t version;  /* Of their availability. */
    float acceptance;
    int64_t idle_since_ms;
    ff_profile *profile; /* NULL until they have one. */
    ff_claim *next;      /* Queued behind their trip in progress. */
} ff_driver;

typedef struct {
    uint32_t count, heard_count;
    GPtrArray *blocks; /* Of FF_ROSTER_BLOCK drivers each. */
    GStringChunk *ids;
    /* Linear probing. Under the mask a cell holds a number plus one, and above it the rest of that
     * driver's hash. */
    uint32_t *cells, mask;
    GArray *turns; /* A ring through those who are heard. Driver n is at n + 1, its head at 0. */
} ff_roster;

void ff_roster_init(ff_roster *roster);
void ff_roster_clear(ff_roster *roster);

static inline ff_driver *ff_roster_at(const ff_roster *roster, uint32_t number) {
    ff_driver *block = g_ptr_array_index(roster->blocks, number / FF_ROSTER_BLOCK);
    return &block[number % FF_ROSTER_BLOCK];
}

ff_driver *ff_roster_find(const ff_roster *roster, const char *id); /* Or NULL. */
ff_driver *ff_roster_add(ff_roster *roster, const char *id);        /* The id must be new. */

/* Starts to fetch into the cache what the first FF_ROSTER_LOOK_AHEAD pings will touch. Lists the
 * claims that their senders seem to hold, and returns how many. */
size_t ff_roster_expect(const ff_roster *roster, const ff_index *index, const ff_ping *pings,
                        size_t count, const ff_claim **claims);

void ff_roster_hear(ff_roster *roster, ff_driver *driver);
void ff_roster_lose(ff_roster *roster, ff_driver *driver);
void ff_roster_hold(ff_roster *roster,
                    ff_driver *driver); /* Heard, and never the longest silent. */
ff_driver *ff_roster_longest_silent(const ff_roster *roster); /* Of those heard, or NULL. */
ff_driver *ff_roster_heard_after(const ff_roster *roster, const ff_driver *driver); /* Or NULL. */

#endif

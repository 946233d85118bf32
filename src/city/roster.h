/* A city's drivers, by id and by number. One thread only.
 *
 * A ping's time goes to cache misses, so this is written by hand: one probe of a small table gives
 * a driver's number, and the number gives the address of everything else about them. */
#ifndef FF_CITY_ROSTER_H
#define FF_CITY_ROSTER_H

#include "base/timers.h"
#include "city/packed_profile.h"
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
    uint32_t number; /* Their place in the roster and in the index. */
    int8_t product;
    uint8_t state;      /* An ff_driver_state, as the census has it. */
    bool heard : 1;     /* Within driver.ttl_ms. */
    bool held : 1;      /* Heard, and not to fall silent before their next ping. */
    bool offline : 1;   /* By their own word. */
    bool cut_off : 1;   /* Their stream dropped, and they have not pinged since. */
    bool unsettled : 1; /* A ride of theirs has no stored final fare yet. */
    bool finishing : 1; /* In the city's index of that name. */
    bool profiled : 1;  /* Their annex has a profile. */
    bool suspended : 1;
    bool ranked : 1;    /* Has a place in a zone's queue. */
    uint8_t traits : 4; /* In an index, for their car's attributes. */
    /* These three are only ever set among many cities. */
    bool stranger : 1; /* Not known to be of this city. */
    bool away : 1;     /* A stranger who is known to be of another. */
    bool unmet : 1;    /* Entered for the directory's sake, and has no standing. */
    ff_claim *claim;   /* The offer or trip that they hold. */
    ff_tract *tract;   /* Where the census has them; NULL unless they are working and were seen. */
    uint32_t version;  /* Of their availability. */
    float acceptance;
    int64_t idle_since_ms;
} ff_driver;

/* What neither a ping nor a search needs, and some fleets never have. */
typedef struct {
    ff_packed_profile *profile; /* NULL until they have one. */
    ff_claim *next;             /* Queued behind their trip in progress. */
    uint32_t features;          /* Of their profile, packed. */
} ff_annex;

/* Linear probing. Under the mask a cell holds a number plus one, and above it the rest of that
 * driver's hash. */
typedef struct {
    uint32_t *cells, mask;
    uint32_t count; /* It holds the drivers below this number. */
} ff_id_table;

typedef struct {
    uint32_t count, heard_count;
    GPtrArray *blocks; /* Of FF_ROSTER_BLOCK drivers each. */
    GStringChunk *ids;
    GArray *annexes; /* By number, as far as the last that was written to. */
    ff_id_table table;
    ff_id_table successor; /* Twice as large, and filled bit by bit before it is needed. */
    /* A ping writes nothing but its own driver. Those who may be silent are found through a bound
     * for each squad of neighbouring numbers: none of it was last seen before that. */
    GArray *bounds_ms;
    ff_timers squads; /* By their bounds. */
} ff_roster;

void ff_roster_init(ff_roster *roster);
void ff_roster_clear(ff_roster *roster);

static inline ff_driver *ff_roster_at(const ff_roster *roster, uint32_t number) {
    ff_driver *block = g_ptr_array_index(roster->blocks, number / FF_ROSTER_BLOCK);
    return &block[number % FF_ROSTER_BLOCK];
}

static inline ff_annex ff_roster_annex(const ff_roster *roster, const ff_driver *driver) {
    return driver->number < roster->annexes->len
               ? g_array_index(roster->annexes, ff_annex, driver->number)
               : (ff_annex){0};
}

/* To write to, before the next call. */
ff_annex *ff_roster_open_annex(ff_roster *roster, const ff_driver *driver);

/* Keeps a copy of the profile, which may be NULL. */
void ff_roster_set_profile(ff_roster *roster, ff_driver *driver, const ff_profile *profile);

ff_driver *ff_roster_find(const ff_roster *roster, const char *id); /* Or NULL. */
ff_driver *ff_roster_add(ff_roster *roster, const char *id);        /* The id must be new. */

/* Finds the senders of up to FF_ROSTER_LOOK_AHEAD pings, or NULL for each that is unknown, and
 * starts to fetch their places in the index into the cache. */
void ff_roster_find_senders(const ff_roster *roster, const ff_index *index, const ff_ping *pings,
                            size_t count, ff_driver **senders);

/* After their track's seen_ms has been set. It may be left out if they are heard and not held, and
 * that time has not gone back. */
void ff_roster_hear(ff_roster *roster, ff_driver *driver);
void ff_roster_lose(ff_roster *roster, ff_driver *driver);

/* None who is heard and not held was last seen before this. May be FF_NEVER. */
static inline int64_t ff_roster_seen_since_ms(const ff_roster *roster) {
    return ff_timers_next_ms(&roster->squads);
}

/* Loses and returns one who was last seen at or before that time, or else returns NULL. */
ff_driver *ff_roster_take_silent(ff_roster *roster, int64_t seen_by_ms);

#endif

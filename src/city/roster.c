#include "city/roster.h"

enum { FIRST_CELL_COUNT = 64, ID_CHUNK_BYTES = 16 * 1024 };

typedef struct {
    uint32_t earlier, later;
} turn;

static turn *turn_at(const ff_roster *roster, uint32_t place) {
    return &g_array_index(roster->turns, turn, place);
}

void ff_roster_init(ff_roster *roster) {
    *roster = (ff_roster){.blocks = g_ptr_array_new_with_free_func(g_free),
                          .ids = g_string_chunk_new(ID_CHUNK_BYTES),
                          .cells = g_new0(uint32_t, FIRST_CELL_COUNT),
                          .mask = FIRST_CELL_COUNT - 1,
                          .turns = g_array_new(false, true, sizeof(turn))};
    g_array_set_size(roster->turns, 1);
}

void ff_roster_clear(ff_roster *roster) {
    for (uint32_t number = 0; number < roster->count; number++) {
        ff_driver *driver = ff_roster_at(roster, number);
        ff_track_clear(&driver->track);
        g_free(driver->profile);
    }
    g_ptr_array_unref(roster->blocks);
    g_string_chunk_free(roster->ids);
    g_free(roster->cells);
    g_array_unref(roster->turns);
}

/* Fibonacci hashing spreads out ids that count up. */
static uint32_t hash_of(const char *id) {
    return (uint32_t)(g_str_hash(id) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* The first place from `at` on that is empty or agrees with the hash. */
static uint32_t probe(const ff_roster *roster, uint32_t hash, uint32_t at) {
    for (;; at++) {
        uint32_t cell = roster->cells[at & roster->mask];
        if (cell == 0 || (cell ^ hash) <= roster->mask) {
            return at & roster->mask;
        }
    }
}

static uint32_t number_in(const ff_roster *roster, uint32_t at) {
    return (roster->cells[at] & roster->mask) - 1;
}

ff_driver *ff_roster_find(const ff_roster *roster, const char *id) {
    uint32_t hash = hash_of(id);
    for (uint32_t at = probe(roster, hash, hash); roster->cells[at] != 0;
         at = probe(roster, hash, at + 1)) {
        ff_driver *driver = ff_roster_at(roster, number_in(roster, at));
        if (strcmp(driver->id, id) == 0) {
            return driver;
        }
    }
    return NULL;
}

static void file_driver(ff_roster *roster, const ff_driver *driver) {
    uint32_t hash = hash_of(driver->id), at = hash;
    while (roster->cells[at & roster->mask] != 0) {
        at++;
    }
    roster->cells[at & roster->mask] = (hash & ~roster->mask) | (driver->number + 1);
}

static void double_cells(ff_roster *roster) {
    roster->mask = 2 * roster->mask + 1;
    g_free(roster->cells);
    roster->cells = g_new0(uint32_t, (size_t)roster->mask + 1);
    for (uint32_t number = 0; number < roster->count; number++) {
        file_driver(roster, ff_roster_at(roster, number));
    }
}

ff_driver *ff_roster_add(ff_roster *roster, const char *id) {
    if (roster->count >= roster->mask / 4 * 3) {
        double_cells(roster);
    }
    if (roster->count % FF_ROSTER_BLOCK == 0) {
        g_ptr_array_add(roster->blocks, g_new(ff_driver, FF_ROSTER_BLOCK));
    }
    ff_driver *driver = ff_roster_at(roster, roster->count);
    *driver = (ff_driver){.id = g_string_chunk_insert(roster->ids, id),
                          .number = roster->count++,
                          .state = FF_STATE_SILENT,
                          .acceptance = 1};
    g_array_set_size(roster->turns, roster->count + 1);
    file_driver(roster, driver);
    return driver;
}

/* Each loop asks for what the next one reads, so that the misses overlap. */
size_t ff_roster_expect(const ff_roster *roster, const ff_index *index, const ff_ping *pings,
                        size_t count, const ff_claim **claims) {
    uint32_t hashes[FF_ROSTER_LOOK_AHEAD], numbers[FF_ROSTER_LOOK_AHEAD] = {0};
    count = MIN(count, FF_ROSTER_LOOK_AHEAD);
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_of(pings[i].driver_id.text);
        __builtin_prefetch(&roster->cells[hashes[i] & roster->mask]);
    }
    for (size_t i = 0; i < count; i++) {
        numbers[i] = number_in(roster, probe(roster, hashes[i], hashes[i]));
        if (numbers[i] < roster->count) {
            const ff_driver *driver = ff_roster_at(roster, numbers[i]);
            __builtin_prefetch(driver);
            __builtin_prefetch(&driver->tract);
            __builtin_prefetch(&driver->state);
            __builtin_prefetch(turn_at(roster, numbers[i] + 1));
        }
    }
    ff_index_expect(index, numbers, count);
    size_t claim_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (numbers[i] < roster->count) {
            const ff_driver *driver = ff_roster_at(roster, numbers[i]);
            const turn *own = turn_at(roster, numbers[i] + 1);
            __builtin_prefetch(driver->id);
            __builtin_prefetch(driver->tract, 1);
            __builtin_prefetch(turn_at(roster, own->earlier), 1);
            __builtin_prefetch(turn_at(roster, own->later), 1);
            claims[claim_count] = driver->claim;
            claim_count += driver->claim != NULL;
        }
    }
    return claim_count;
}

void ff_roster_lose(ff_roster *roster, ff_driver *driver) {
    if (driver->heard) {
        turn own = *turn_at(roster, driver->number + 1);
        turn_at(roster, own.earlier)->later = own.later;
        turn_at(roster, own.later)->earlier = own.earlier;
        driver->heard = false;
        roster->heard_count--;
    }
}

void ff_roster_hear(ff_roster *roster, ff_driver *driver) {
    ff_roster_lose(roster, driver);
    uint32_t place = driver->number + 1, latest = turn_at(roster, 0)->earlier;
    *turn_at(roster, place) = (turn){.earlier = latest};
    turn_at(roster, latest)->later = turn_at(roster, 0)->earlier = place;
    driver->heard = true;
    roster->heard_count++;
}

/* A ring of their own, which they can leave like any other. */
void ff_roster_hold(ff_roster *roster, ff_driver *driver) {
    ff_roster_lose(roster, driver);
    uint32_t place = driver->number + 1;
    *turn_at(roster, place) = (turn){place, place};
    driver->heard = true;
    roster->heard_count++;
}

static ff_driver *driver_after(const ff_roster *roster, uint32_t place) {
    uint32_t later = turn_at(roster, place)->later;
    return later != 0 ? ff_roster_at(roster, later - 1) : NULL;
}

ff_driver *ff_roster_longest_silent(const ff_roster *roster) {
    return driver_after(roster, 0);
}

ff_driver *ff_roster_heard_after(const ff_roster *roster, const ff_driver *driver) {
    return driver_after(roster, driver->number + 1);
}

#include "city/roster.h"

enum {
    FIRST_CELL_COUNT = 64,
    ID_CHUNK_BYTES = 16 * 1024,
    SQUAD = 32,
    /* A table's successor is begun when it is 3/4 full, and is ready by the time that it is 4/5. */
    FILED_PER_ADDITION = 16,
};

static ff_id_table create_table(size_t cell_count) {
    return (ff_id_table){.cells = g_new0(uint32_t, cell_count), .mask = (uint32_t)(cell_count - 1)};
}

void ff_roster_init(ff_roster *roster) {
    *roster = (ff_roster){.blocks = g_ptr_array_new_with_free_func(g_free),
                          .ids = g_string_chunk_new(ID_CHUNK_BYTES),
                          .annexes = g_array_new(false, true, sizeof(ff_annex)),
                          .table = create_table(FIRST_CELL_COUNT),
                          .bounds_ms = g_array_new(false, false, sizeof(int64_t))};
}

void ff_roster_clear(ff_roster *roster) {
    for (uint32_t number = 0; number < roster->count; number++) {
        ff_driver *driver = ff_roster_at(roster, number);
        ff_track_clear(&driver->track);
        g_free(ff_roster_annex(roster, driver).profile);
    }
    g_ptr_array_unref(roster->blocks);
    g_string_chunk_free(roster->ids);
    g_array_unref(roster->annexes);
    g_free(roster->table.cells);
    g_free(roster->successor.cells);
    g_array_unref(roster->bounds_ms);
    ff_timers_clear(&roster->squads);
}

ff_annex *ff_roster_open_annex(ff_roster *roster, const ff_driver *driver) {
    if (driver->number >= roster->annexes->len) {
        g_array_set_size(roster->annexes, driver->number + 1);
    }
    return &g_array_index(roster->annexes, ff_annex, driver->number);
}

void ff_roster_set_profile(ff_roster *roster, ff_driver *driver, const ff_profile *profile) {
    if (driver->profiled || profile != NULL) {
        ff_annex *annex = ff_roster_open_annex(roster, driver);
        g_free(annex->profile);
        annex->profile = profile != NULL ? ff_profile_pack(profile) : NULL;
        driver->profiled = profile != NULL;
    }
}

/* By id */

/* The first place from `at` on that is empty or agrees with the hash. */
static uint32_t probe(const ff_id_table *table, uint32_t hash, uint32_t at) {
    for (;; at++) {
        uint32_t cell = table->cells[at & table->mask];
        if (cell == 0 || (cell ^ hash) <= table->mask) {
            return at & table->mask;
        }
    }
}

/* UINT32_MAX for an empty cell. */
static uint32_t number_in(const ff_id_table *table, uint32_t at) {
    return (table->cells[at] & table->mask) - 1;
}

ff_driver *ff_roster_find(const ff_roster *roster, const char *id) {
    const ff_id_table *table = &roster->table;
    uint32_t hash = ff_id_hash(id);
    for (uint32_t at = probe(table, hash, hash); table->cells[at] != 0;
         at = probe(table, hash, at + 1)) {
        ff_driver *driver = ff_roster_at(roster, number_in(table, at));
        if (strcmp(driver->id, id) == 0) {
            return driver;
        }
    }
    return NULL;
}

/* Each loop asks for what the next one reads, so that the misses overlap. */
void ff_roster_find_senders(const ff_roster *roster, const ff_index *index, const ff_ping *pings,
                            size_t count, ff_driver **senders) {
    const ff_id_table *table = &roster->table;
    uint32_t hashes[FF_ROSTER_LOOK_AHEAD], numbers[FF_ROSTER_LOOK_AHEAD] = {0};
    for (size_t i = 0; i < count; i++) {
        hashes[i] = ff_id_hash(pings[i].driver_id.text);
        __builtin_prefetch(&table->cells[hashes[i] & table->mask]);
    }
    for (size_t i = 0; i < count; i++) {
        numbers[i] = number_in(table, probe(table, hashes[i], hashes[i]));
        senders[i] = numbers[i] < roster->count ? ff_roster_at(roster, numbers[i]) : NULL;
        if (senders[i] != NULL) {
            __builtin_prefetch(senders[i], 1);
            __builtin_prefetch(&senders[i]->tract);
        }
    }
    ff_index_expect(index, numbers, count);
    for (size_t i = 0; i < count; i++) {
        if (senders[i] != NULL) {
            __builtin_prefetch(senders[i]->id);
            __builtin_prefetch(senders[i]->id + 31);
            __builtin_prefetch(senders[i]->tract, 1);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const char *id = pings[i].driver_id.text;
        if (senders[i] != NULL && strcmp(senders[i]->id, id) != 0) {
            senders[i] = ff_roster_find(roster, id);
        }
    }
}

/* Files up to FILED_PER_ADDITION of the drivers whom the table lacks. */
static void catch_up(const ff_roster *roster, ff_id_table *table) {
    uint32_t hashes[FILED_PER_ADDITION];
    uint32_t count = MIN(roster->count - table->count, FILED_PER_ADDITION);
    for (uint32_t i = 0; i < count; i++) {
        hashes[i] = ff_id_hash(ff_roster_at(roster, table->count + i)->id);
        __builtin_prefetch(&table->cells[hashes[i] & table->mask], 1);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = hashes[i];
        while (table->cells[at & table->mask] != 0) {
            at++;
        }
        table->cells[at & table->mask] = (hashes[i] & ~table->mask) | ++table->count;
    }
}

/* To refile a million drivers at once would hold up the city for tens of milliseconds. */
static void prepare_successor(ff_roster *roster) {
    if (roster->successor.cells == NULL) {
        roster->successor = create_table(2 * ((size_t)roster->table.mask + 1));
    }
    catch_up(roster, &roster->successor);
    if (roster->successor.count == roster->count) {
        g_free(roster->table.cells);
        roster->table = roster->successor;
        roster->successor = (ff_id_table){0};
    }
}

ff_driver *ff_roster_add(ff_roster *roster, const char *id) {
    if (roster->count % FF_ROSTER_BLOCK == 0) {
        g_ptr_array_add(roster->blocks, g_new(ff_driver, FF_ROSTER_BLOCK));
    }
    if (roster->count % SQUAD == 0) {
        g_array_append_vals(roster->bounds_ms, &(int64_t){FF_NEVER}, 1);
    }
    ff_driver *driver = ff_roster_at(roster, roster->count);
    *driver = (ff_driver){.id = g_string_chunk_insert(roster->ids, id),
                          .number = roster->count++,
                          .state = FF_STATE_SILENT,
                          .acceptance = 1};
    catch_up(roster, &roster->table);
    if (roster->count > roster->table.mask / 4 * 3) {
        prepare_successor(roster);
    }
    return driver;
}

/* By silence */

static int64_t *bound_of(const ff_roster *roster, uint32_t squad) {
    return &g_array_index(roster->bounds_ms, int64_t, squad);
}

static void lower_bound(ff_roster *roster, uint32_t squad, int64_t seen_ms) {
    if (seen_ms < *bound_of(roster, squad)) {
        *bound_of(roster, squad) = seen_ms;
        ff_timers_add(&roster->squads, seen_ms, squad);
    }
}

void ff_roster_hear(ff_roster *roster, ff_driver *driver) {
    roster->heard_count += !driver->heard;
    driver->heard = true;
    driver->held = false;
    lower_bound(roster, driver->number / SQUAD, driver->track.seen_ms);
}

void ff_roster_lose(ff_roster *roster, ff_driver *driver) {
    roster->heard_count -= driver->heard;
    driver->heard = driver->held = false;
}

/* Loses the squad's first silent driver, if it has one, and bounds the others exactly. */
static ff_driver *call_roll(ff_roster *roster, uint32_t squad, int64_t seen_by_ms) {
    ff_driver *silent = NULL;
    int64_t earliest_ms = FF_NEVER;
    for (uint32_t number = squad * SQUAD; number < MIN((squad + 1) * SQUAD, roster->count);
         number++) {
        ff_driver *driver = ff_roster_at(roster, number);
        int64_t seen_ms = driver->heard && !driver->held ? driver->track.seen_ms : FF_NEVER;
        if (silent == NULL && seen_ms <= seen_by_ms) {
            silent = driver;
            ff_roster_lose(roster, silent);
        } else {
            earliest_ms = MIN(earliest_ms, seen_ms);
        }
    }
    *bound_of(roster, squad) = FF_NEVER;
    lower_bound(roster, squad, earliest_ms);
    return silent;
}

ff_driver *ff_roster_take_silent(ff_roster *roster, int64_t seen_by_ms) {
    ff_driver *silent = NULL;
    ff_timer timer;
    while (silent == NULL && ff_timers_take(&roster->squads, seen_by_ms, &timer)) {
        /* A timer is left behind whenever a bound is lowered. */
        if (timer.due_ms == *bound_of(roster, timer.subject)) {
            silent = call_roll(roster, timer.subject, seen_by_ms);
        }
    }
    return silent;
}

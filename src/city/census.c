#include "city/census.h"

/* Finding a request's cell costs a fifth of a search, so a flood of them is sampled. */
enum { EXACT_REQUESTS = 10000, SAMPLE_ONE_IN = 17 };

void ff_census_init(ff_census *census) {
    *census =
        (ff_census){.tracts = g_hash_table_new_full(ff_cell_id_hash, g_int64_equal, NULL, g_free)};
}

void ff_census_clear(ff_census *census) {
    g_hash_table_unref(census->tracts);
}

static ff_tract *ensure_tract(ff_census *census, H3Index cell) {
    ff_tract *tract = g_hash_table_lookup(census->tracts, &cell);
    if (tract == NULL) {
        tract = g_new(ff_tract, 1);
        *tract = (ff_tract){.cell = ff_cell_outline(cell)};
        g_hash_table_insert(census->tracts, &tract->cell.id, tract);
    }
    return tract;
}

static ff_tract *locate(ff_census *census, const ff_driver *driver, H3Index cell) {
    ff_tract *last = driver->tract;
    ff_point point = driver->track.pose.point;
    if (last != NULL &&
        (cell != H3_NULL ? cell == last->cell.id : ff_cell_surely_holds(&last->cell, point))) {
        return last;
    }
    return ensure_tract(census, cell != H3_NULL ? cell : ff_cell_id_at(point));
}

static void tally(ff_census *census, const ff_driver *driver, int change) {
    if (driver->state != FF_STATE_SILENT) {
        census->drivers[driver->state] += change;
    }
    if (driver->tract != NULL) {
        driver->tract->cars += change;
        driver->tract->free += driver->state == FF_STATE_FREE ? change : 0;
    }
}

void ff_census_file(ff_census *census, ff_driver *driver, ff_driver_state state, H3Index cell) {
    bool on_map = state < FF_WORKING_STATE_COUNT && driver->track.seen_ms != 0;
    ff_tract *tract = on_map ? locate(census, driver, cell) : NULL;
    if (tract != driver->tract || state != driver->state) {
        tally(census, driver, -1);
        driver->tract = tract;
        driver->state = (uint8_t)state;
        tally(census, driver, 1);
    }
}

void ff_census_count_request(ff_census *census, ff_point point) {
    uint32_t weight = ++census->requests <= EXACT_REQUESTS ? 1 : SAMPLE_ONE_IN;
    if (census->requests % weight == 0) {
        ensure_tract(census, ff_cell_id_at(point))->traffic += weight;
    }
}

static bool outranks(const ff_tract *tract, const ff_traffic_counts *traffic, size_t place) {
    uint32_t count = traffic->hottest[place].count;
    return tract->traffic != count ? tract->traffic > count
                                   : tract->cell.id < traffic->hottest[place].cell;
}

static void rank(ff_traffic_counts *traffic, const ff_tract *tract) {
    size_t place = traffic->hottest_count;
    while (place > 0 && outranks(tract, traffic, place - 1)) {
        place--;
    }
    if (place == FF_HOT_CELLS_MAX) {
        return;
    }
    traffic->hottest_count = MIN(traffic->hottest_count + 1, FF_HOT_CELLS_MAX);
    memmove(&traffic->hottest[place + 1], &traffic->hottest[place],
            (traffic->hottest_count - 1 - place) * sizeof traffic->hottest[0]);
    traffic->hottest[place].cell = tract->cell.id;
    traffic->hottest[place].count = tract->traffic;
}

static gboolean end_tract_interval(G_GNUC_UNUSED void *cell, void *value, void *context) {
    ff_tract *tract = value;
    ff_traffic_counts *traffic = context;
    if (tract->traffic > 0) {
        traffic->total += tract->traffic;
        rank(traffic, tract);
        tract->traffic = 0;
    }
    return tract->cars == 0;
}

void ff_census_end_interval(ff_census *census) {
    census->requests = 0;
    census->traffic = (ff_traffic_counts){0};
    g_hash_table_foreach_remove(census->tracts, end_tract_interval, &census->traffic);
}

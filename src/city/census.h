/* How many drivers are in each state, and how many cars and requests in each H3 cell. Unlike the
 * index it holds busy cars too. It is kept as they move, so reading it costs nothing per car. One
 * thread only. */
#ifndef FF_CITY_CENSUS_H
#define FF_CITY_CENSUS_H

#include "city/roster.h"
#include "city/vitals.h"
#include "index/cell.h"

struct ff_tract {
    uint32_t cars, free;
    uint32_t traffic;      /* In this interval. */
    bool surveyed, inland; /* Inland if no part of it lies in another city. */
    ff_cell cell;
};

typedef struct {
    GHashTable *tracts;                /* By cell id. */
    uint32_t drivers[FF_STATE_SILENT]; /* The rest of the roster is silent. */
    uint32_t requests;                 /* In this interval. */
    ff_traffic_counts traffic;         /* Of the last one. */
} ff_census;

void ff_census_init(ff_census *census);
void ff_census_clear(ff_census *census);

/* Files a driver after any move or change. `cell` is theirs if the caller knows it, or H3_NULL. */
void ff_census_file(ff_census *census, ff_driver *driver, ff_driver_state state, H3Index cell);

/* Counts a search, a quote or a booking as traffic. */
void ff_census_count_request(ff_census *census, ff_point point);

/* Sums up the interval's traffic, and forgets the cells that hold no car. */
void ff_census_end_interval(ff_census *census);

#endif

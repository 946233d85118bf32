/* Counts drivers by H3 cell and product, and follows them from cell to cell with few calls to H3.
 * One thread only. */
#ifndef FF_INDEX_DISTRICTS_H
#define FF_INDEX_DISTRICTS_H

#include "index/cell.h"
#include "index/index.h"
#include "index/pool.h"

#include <glib.h>

/* A cell with drivers in it. */
typedef struct {
    _Alignas(64) ff_cell cell;
    uint32_t total;
    /* Where the last driver to cross each side arrived. That district may be gone, or another. */
    uint32_t beyond[FF_CELL_SIDES];
    uint32_t counts[FF_PRODUCTS_MAX];
} ff_district;

typedef struct {
    ff_pool pool;
    GHashTable *numbers; /* By H3 cell. */
} ff_districts;

void ff_districts_init(ff_districts *districts);
void ff_districts_clear(ff_districts *districts);

static inline ff_district *ff_district_at(const ff_districts *districts, uint32_t number) {
    return (ff_district *)districts->pool.items + number;
}

/* Counts a driver into the point's district, and returns its number. `from` is the district that
 * they have yet to leave, or FF_POOL_NONE. */
uint32_t ff_districts_enter(ff_districts *districts, uint32_t from, ff_point point,
                            uint8_t product);
void ff_districts_leave(ff_districts *districts, uint32_t number, uint8_t product);

uint32_t ff_districts_count_in(const ff_districts *districts, H3Index cell, uint8_t product);

#endif

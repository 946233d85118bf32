#include "index/districts.h"

typedef struct {
    H3Index cell;
    uint32_t number;
} listing;

void ff_districts_init(ff_districts *districts) {
    districts->pool = ff_pool_of(sizeof(ff_district));
    districts->numbers = g_hash_table_new_full(ff_cell_id_hash, g_int64_equal, g_free, NULL);
}

void ff_districts_clear(ff_districts *districts) {
    ff_pool_clear(&districts->pool);
    g_hash_table_unref(districts->numbers);
}

static uint32_t ensure_district(ff_districts *districts, ff_point point) {
    H3Index cell = ff_cell_id_at(point);
    listing *listed = g_hash_table_lookup(districts->numbers, &cell);
    if (listed == NULL) {
        listed = g_new(listing, 1);
        *listed = (listing){cell, ff_pool_take(&districts->pool)};
        g_hash_table_add(districts->numbers, listed);
        *ff_district_at(districts, listed->number) = (ff_district){.cell = ff_cell_outline(cell)};
    }
    return listed->number;
}

static uint32_t follow(ff_districts *districts, uint32_t from, ff_point point) {
    int side = ff_cell_side_towards(&ff_district_at(districts, from)->cell, point);
    uint32_t number = ff_district_at(districts, from)->beyond[side];
    const ff_district *guess = ff_district_at(districts, number);
    if (guess->total == 0 || !ff_cell_surely_holds(&guess->cell, point)) {
        number = ensure_district(districts, point);
    }
    if (number != from) {
        ff_district_at(districts, from)->beyond[side] = number;
    }
    return number;
}

uint32_t ff_districts_enter(ff_districts *districts, uint32_t from, ff_point point,
                            uint8_t product) {
    uint32_t number =
        from == FF_POOL_NONE ? ensure_district(districts, point) : follow(districts, from, point);
    ff_district *district = ff_district_at(districts, number);
    district->total++;
    district->counts[product]++;
    return number;
}

void ff_districts_leave(ff_districts *districts, uint32_t number, uint8_t product) {
    ff_district *district = ff_district_at(districts, number);
    district->counts[product]--;
    if (--district->total == 0) {
        g_hash_table_remove(districts->numbers, &district->cell.id);
        ff_pool_give_back(&districts->pool, number);
    }
}

uint32_t ff_districts_count_in(const ff_districts *districts, H3Index cell, uint8_t product) {
    const listing *listed = g_hash_table_lookup(districts->numbers, &cell);
    return listed != NULL ? ff_district_at(districts, listed->number)->counts[product] : 0;
}

/* A price multiplier for each H3 cell and product, from recent demand and free cars. One thread
 * only. */
#ifndef FF_PRICING_SURGE_H
#define FF_PRICING_SURGE_H

#include "index/index.h"
#include "pricing/tariff.h"

enum { FF_BANDS_MAX = 16, FF_CELLS_PER_RIDER = 3 };

typedef struct ff_surge ff_surge;

/* Ratios and multipliers are in hundredths. */
typedef struct {
    int64_t interval_ms;
    int64_t window_s; /* How long a rider counts as demand. */
    int64_t step, cap;
    int64_t min_riders; /* Fewer in a cell aim at no surge. */
    int64_t hold_s;     /* How long stale inputs may freeze the multipliers. */
    /* Demand over supply aims at the multiplier of the last band whose ratio it reaches. */
    struct {
        int64_t ratio, multiplier;
    } bands[FF_BANDS_MAX];
    size_t band_count;
} ff_surge_rules;

typedef struct {
    uint64_t cell; /* H3, at resolution 8. */
    uint8_t product;
    int64_t multiplier;
    uint32_t demand, supply; /* At the last update. */
} ff_surge_cell;

typedef void ff_surge_visitor(void *context, const ff_surge_cell *cell);

ff_surge *ff_surge_create(const ff_surge_rules *rules);
void ff_surge_destroy(ff_surge *surge); /* Accepts NULL. */

/* Counts a rider who booked or asked for a quote: for each product, once in each of their latest
 * FF_CELLS_PER_RIDER cells. Times may come in any order, but not from the future. */
void ff_surge_note(ff_surge *surge, const char *rider_id, ff_point pickup, uint8_t product,
                   int64_t at_ms);

/* Takes over a stored cell. Its multiplier is brought under the cap. */
void ff_surge_restore(ff_surge *surge, ff_surge_cell cell);

/* Moves every multiplier one step at most, and visits those that moved, by cell and product. Cells
 * with neither demand nor surge are then forgotten. */
void ff_surge_update(ff_surge *surge, const ff_index *free_cars, int64_t now_ms,
                     ff_surge_visitor *on_change, void *context);

/* Drops the demand that is too old, and moves nothing. For while the supply is unknown. */
void ff_surge_hold(ff_surge *surge, int64_t now_ms);

int64_t ff_surge_at(const ff_surge *surge, ff_point pickup, uint8_t product);
bool ff_surge_is_empty(const ff_surge *surge);

/* Visits the cells that had demand or surge at the last update, by cell and product. */
void ff_surge_visit(const ff_surge *surge, ff_surge_visitor *visit, void *context);

#endif

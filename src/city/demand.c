/* Keeps the surge fed, stored, and still while the city cannot see its cars. */
#include "city/state.h"

static void await_update(ff_city *city) {
    if (city->surge.due_ms == FF_NEVER && !ff_surge_is_empty(city->surge.cells)) {
        city->surge.due_ms = city->now_ms + city->rules.surge.interval_ms;
    }
}

void ff_demand_note(ff_city *city, const ff_id *rider_id, ff_point pickup, int8_t product,
                    int64_t at_ms) {
    ff_surge_note(city->surge.cells, rider_id->text, pickup, (uint8_t)product, at_ms);
    ff_suggestions_note_demand(city, rider_id, pickup, product, at_ms);
    await_update(city);
}

void ff_demand_load(ff_city *city, const ff_snapshot *snapshot) {
    ff_surge_destroy(city->surge.cells);
    city->surge.cells = ff_surge_create(&city->rules.surge);
    city->surge.due_ms = FF_NEVER;
    if (snapshot->now_ms != 0) {
        city->surge.blind_until_ms = city->grace_ms;
        city->surge.sighted_ms = city->now_ms;
    }
    for (size_t i = 0; i < snapshot->surge_count; i++) {
        const ff_surge_record *record = &snapshot->surges[i];
        int product = ff_rules_find_product(&city->rules, record->product);
        if (product != FF_NO_PRODUCT) {
            ff_surge_restore(city->surge.cells,
                             (ff_surge_cell){record->cell, (uint8_t)product, record->multiplier,
                                             (uint32_t)record->demand, (uint32_t)record->supply});
        }
    }
    for (size_t i = 0; i < snapshot->demand_count; i++) {
        const ff_demand_record *record = &snapshot->demands[i];
        int product = ff_rules_find_product(&city->rules, record->product);
        if (product != FF_NO_PRODUCT) {
            ff_demand_note(city, &record->rider_id, record->pickup, (int8_t)product, record->at_ms);
        }
    }
    await_update(city);
}

/* An empty index means a shortage only if cars could have been heard. After a restart, or when all
 * fall silent at once, the fault is more likely ours. */
static bool is_deaf(const ff_city *city) {
    return city->surge.sighted_ms != 0 && city->drivers.heard_count == 0 &&
           city->now_ms < city->surge.sighted_ms + 1000 * city->rules.surge.hold_s;
}

static bool is_stale(const ff_city *city) {
    return is_deaf(city) || city->now_ms < city->surge.blind_until_ms;
}

void ff_demand_expect_cars(ff_city *city) {
    if (is_deaf(city)) {
        city->surge.blind_until_ms =
            MAX(city->surge.blind_until_ms, city->now_ms + ff_rules_ping_ms(&city->rules));
    }
}

static void record_cell(void *context, const ff_surge_cell *cell) {
    ff_city *city = context;
    ff_change change = {.kind = FF_CHANGE_SURGE,
                        .surge = {.cell = cell->cell,
                                  .multiplier = cell->multiplier,
                                  .demand = cell->demand,
                                  .supply = cell->supply}};
    memcpy(change.surge.product, city->rules.products[cell->product].name,
           sizeof change.surge.product);
    ff_city_record(city, &change);
}

void ff_demand_update(ff_city *city) {
    if (city->surge.due_ms > city->now_ms) {
        return;
    }
    if (is_stale(city)) {
        ff_surge_hold(city->surge.cells, city->now_ms);
    } else {
        ff_surge_update(city->surge.cells, city->index, city->now_ms, record_cell, city);
        city->surge.updated_ms = city->now_ms;
    }
    city->surge.due_ms = FF_NEVER;
    await_update(city);
}

typedef struct {
    GArray *cells;
    int8_t product; /* Or FF_NO_PRODUCT for all. */
} listing;

static void list_cell(void *context, const ff_surge_cell *cell) {
    const listing *list = context;
    if (list->product == FF_NO_PRODUCT || list->product == (int8_t)cell->product) {
        g_array_append_vals(list->cells, cell, 1);
    }
}

ff_status ff_handle_get_surge(ff_city *city, const ff_command *command,
                              G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                              ff_error *error) {
    listing list = {g_array_set_size(city->surge.listed, 0), FF_NO_PRODUCT};
    if (command->product[0] != '\0') {
        FF_TRY(ff_city_find_product(city, "product", command->product, &list.product, error));
    }
    ff_surge_visit(city->surge.cells, list_cell, &list);
    reply->kind = FF_MESSAGE_SURGE;
    reply->surge.items = (const ff_surge_cell *)list.cells->data;
    reply->surge.count = list.cells->len;
    reply->surge.products = city->rules.products;
    reply->surge.product_count = city->rules.product_count;
    reply->surge.updated_ms = city->surge.updated_ms;
    reply->surge.held = is_stale(city);
    return FF_OK;
}

/* Questions that several cities are asked at once, and whose answers become one. */
#include "bus/board.h"
#include "city/vitals.h"
#include "index/cell.h"

/* How long a city that is only one of several may hold up the answer. */
enum { SIDE_PATIENCE_MS = 1000, VITALS_PATIENCE_MS = 5000 };

typedef struct merger merger;

typedef struct {
    size_t item_size;
    void (*take)(merger *m, const ff_message *reply);
    void (*finish)(merger *m, ff_message *out);
} method;

struct merger {
    ff_board *board;
    const method *method;
    ff_ticket ticket;
    int first; /* Whose failure is the answer, or FF_NO_CITY. */
    unsigned awaited;
    bool is_answered; /* By any city. */
    ff_error error;
    int64_t now_ms, epoch;
    GArray *items;
    GStringChunk *names;
    uint32_t limit; /* Of nearby cars. */
    ff_viewport view;
    GArray *cells; /* Of the view. NULL while every city has listed its cars. */
    ff_bus_counts counts;
};

static merger *create_merger(ff_board *board, const method *how, ff_ticket ticket, int first) {
    merger *m = g_new(merger, 1);
    *m = (merger){.board = board,
                  .method = how,
                  .ticket = ticket,
                  .first = first,
                  .awaited = 1,
                  .items = g_array_new(false, false, (guint)how->item_size),
                  .names = g_string_chunk_new(1024)};
    return m;
}

static void leave(merger *m) {
    if (--m->awaited > 0) {
        return;
    }
    ff_message reply = {.kind = FF_MESSAGE_ERROR, .now_ms = m->now_ms, .epoch = m->epoch};
    if (m->error.status != FF_OK && (m->first != FF_NO_CITY || !m->is_answered)) {
        reply.error = m->error;
    } else {
        m->method->finish(m, &reply);
    }
    ff_board_reply(m->board, m->ticket, &reply);
    g_array_unref(m->items);
    g_clear_pointer(&m->cells, g_array_unref);
    g_string_chunk_free(m->names);
    g_free(m);
}

static void on_part(void *context, int city, ff_message *reply) {
    merger *m = context;
    if (reply->kind != FF_MESSAGE_ERROR) {
        m->is_answered = true;
        m->now_ms = city == m->first || m->now_ms == 0 ? reply->now_ms : m->now_ms;
        m->epoch = city == m->first ? reply->epoch : m->epoch;
        m->method->take(m, reply);
    } else if (m->first == city || m->first == FF_NO_CITY) {
        m->error = reply->error;
    }
    leave(m);
}

static void ask_all(merger *m, ff_city_set cities, const ff_command *command,
                    ff_call_options others) {
    for (int city = 0; city < ff_board_city_count(m->board); city++) {
        if ((cities & ff_only(city)) != 0) {
            ff_call_options options = city == m->first ? (ff_call_options){0} : others;
            options.on_reply = on_part;
            options.context = m;
            m->awaited++;
            ff_call(m->board, city, command, options);
        }
    }
    leave(m);
}

static const ff_call_options aside = {.patience_ms = SIDE_PATIENCE_MS, .is_optional = true};

/* With one city there is nothing to copy. */

typedef struct {
    ff_board *board;
    ff_ticket ticket;
} relay;

static void on_only_part(void *context, G_GNUC_UNUSED int city, ff_message *reply) {
    relay *r = context;
    ff_board_reply(r->board, r->ticket, reply);
    g_free(r);
}

static void ask_one(ff_board *board, int city, const ff_command *command) {
    relay *r = g_new(relay, 1);
    *r = (relay){board, command->ticket};
    ff_call(board, city, command, (ff_call_options){on_only_part, .context = r});
}

/* A driver who is being handed over may be in two cities' answers. Keeps the first item of each,
 * up to a limit. An item begins with the driver's id. */
static void keep_distinct(GArray *items, size_t limit) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    size_t size = g_array_get_element_size(items);
    guint kept = 0;
    for (guint i = 0; i < items->len && kept < limit; i++) {
        char *item = items->data + i * size, *driver_id;
        memcpy((void *)&driver_id, item, sizeof driver_id);
        if (g_hash_table_add(seen, driver_id)) {
            memmove(items->data + kept++ * size, item, size);
        }
    }
    g_array_set_size(items, kept);
}

G_STATIC_ASSERT(offsetof(ff_car, driver_id) == 0 && offsetof(ff_viewed_car, driver_id) == 0);

static const char *kept_name(merger *m, const char *name) {
    return g_string_chunk_insert(m->names, name != NULL ? name : "");
}

/* Nearby cars. */

static void take_cars(merger *m, const ff_message *reply) {
    for (size_t i = 0; reply->kind == FF_MESSAGE_CARS && i < reply->cars.count; i++) {
        ff_car car = reply->cars.items[i];
        car.driver_id = kept_name(m, car.driver_id);
        car.product = kept_name(m, car.product);
        g_array_append_val(m->items, car);
    }
}

static int nearest_first(const void *a, const void *b) {
    const ff_car *left = a, *right = b;
    int order = (left->distance_m > right->distance_m) - (left->distance_m < right->distance_m);
    return order != 0 ? order : strcmp(left->driver_id, right->driver_id);
}

static void finish_cars(merger *m, ff_message *out) {
    g_array_sort(m->items, nearest_first);
    keep_distinct(m->items, m->limit);
    out->kind = FF_MESSAGE_CARS;
    out->cars.items = (const ff_car *)m->items->data;
    out->cars.count = m->items->len;
}

void ff_merge_nearby(ff_board *board, const ff_command *command) {
    static const method cars = {sizeof(ff_car), take_cars, finish_cars};
    int first = ff_city_named(board, command);
    first = first != FF_NO_CITY ? first : ff_city_for_point(board, command->nearby.from);
    ff_city_set cities = ff_only(first);
    for (int city = 0; city < ff_board_city_count(board); city++) {
        if ((board->realm->cities[first].neighbours & ff_only(city)) != 0 &&
            board->owners[city].is_up &&
            ff_territory_is_within(board->realm->cities[city].territory, command->nearby.from,
                                   command->nearby.radius_m)) {
            cities |= ff_only(city);
        }
    }
    if (cities == ff_only(first)) {
        ask_one(board, first, command);
        return;
    }
    merger *m = create_merger(board, &cars, command->ticket, first);
    m->limit = command->nearby.limit;
    ff_command with_ids = *command; /* They tell a driver whom two cities list. */
    with_ids.nearby.without_ids = false;
    ask_all(m, cities, &with_ids, aside);
}

/* An operator's view. */

static void need_cells(merger *m) {
    if (m->cells == NULL) {
        m->cells = g_array_new(false, false, sizeof(ff_viewed_cell));
    }
}

static void take_view(merger *m, const ff_message *reply) {
    if (reply->kind == FF_MESSAGE_VIEWED_CELLS) {
        need_cells(m);
        g_array_append_vals(m->cells, reply->viewed_cells.items, (guint)reply->viewed_cells.count);
    }
    for (size_t i = 0; reply->kind == FF_MESSAGE_VIEWED_CARS && i < reply->viewed_cars.count; i++) {
        ff_viewed_car car = reply->viewed_cars.items[i];
        car.driver_id = kept_name(m, car.driver_id);
        g_array_append_val(m->items, car);
    }
}

static int latest_first(const void *a, const void *b) {
    int64_t left = ((const ff_viewed_car *)a)->fix_ms, right = ((const ff_viewed_car *)b)->fix_ms;
    return (left < right) - (left > right);
}

static int by_cell(const void *a, const void *b) {
    uint64_t left = ((const ff_viewed_cell *)a)->cell, right = ((const ff_viewed_cell *)b)->cell;
    return (left > right) - (left < right);
}

/* As a city counts them: under the ancestor of the fine cell that they are in. */
static void count_by_cell(merger *m, int resolution) {
    for (guint i = 0; i < m->items->len; i++) {
        const ff_viewed_car *car = &g_array_index(m->items, ff_viewed_car, i);
        ff_viewed_cell cell = {.cars = 1, .free = car->state == FF_STATE_FREE};
        if (cellToParent(ff_cell_id_at(car->pose.point), resolution, &cell.cell) == E_SUCCESS) {
            g_array_append_val(m->cells, cell);
        }
    }
    g_array_sort(m->cells, by_cell);
    ff_viewed_cell *cells = (ff_viewed_cell *)m->cells->data;
    guint kept = 0;
    for (guint i = 0; i < m->cells->len; i++) {
        if (kept > 0 && cells[kept - 1].cell == cells[i].cell) {
            cells[kept - 1].cars += cells[i].cars;
            cells[kept - 1].free += cells[i].free;
        } else {
            cells[kept++] = cells[i];
        }
    }
    g_array_set_size(m->cells, kept);
}

static void finish_view(merger *m, ff_message *out) {
    g_array_sort(m->items, latest_first);
    keep_distinct(m->items, SIZE_MAX);
    if (m->cells == NULL && m->items->len <= FF_VIEW_CARS_MAX) {
        out->kind = FF_MESSAGE_VIEWED_CARS;
        out->viewed_cars.items = (const ff_viewed_car *)m->items->data;
        out->viewed_cars.count = m->items->len;
        return;
    }
    need_cells(m);
    out->kind = FF_MESSAGE_VIEWED_CELLS;
    out->viewed_cells.resolution = ff_viewport_resolution(&m->view);
    count_by_cell(m, out->viewed_cells.resolution);
    out->viewed_cells.items = (const ff_viewed_cell *)m->cells->data;
    out->viewed_cells.count = m->cells->len;
}

static double degrees_east(double from, double to) {
    return fmod(to - from + 360, 360);
}

static bool touches(const ff_viewport *view, const ff_territory *territory) {
    ff_bounds box = ff_territory_bounds(territory);
    double west = box.south_west.lng;
    return view->south <= box.north_east.lat && view->north >= box.south_west.lat &&
           (degrees_east(view->west, west) <= view->width ||
            degrees_east(west, view->west) <= degrees_east(west, box.north_east.lng));
}

/* With their neighbours, whose cars cross the border on trips. */
static ff_city_set cities_in_view(const ff_board *board, const ff_viewport *view, int central) {
    ff_city_set cities = 0;
    for (int city = 0; city < ff_board_city_count(board); city++) {
        const ff_realm_city *known = &board->realm->cities[city];
        if (city == central || touches(view, known->territory)) {
            cities |= ff_only(city) | known->neighbours;
        }
    }
    return cities;
}

void ff_merge_view(ff_board *board, const ff_command *command) {
    static const method view = {sizeof(ff_viewed_car), take_view, finish_view};
    const ff_viewport *viewport = &command->viewport;
    ff_point centre = {(viewport->south + viewport->north) / 2,
                       ff_wrap_degrees(viewport->west + viewport->width / 2)};
    int named = ff_city_named(board, command);
    int central = named != FF_NO_CITY ? named : ff_city_for_point(board, centre);
    ff_city_set cities =
        named != FF_NO_CITY ? ff_only(named) : cities_in_view(board, viewport, central);
    if (cities == ff_only(central)) {
        ask_one(board, central, command);
        return;
    }
    merger *m = create_merger(board, &view, command->ticket, FF_NO_CITY);
    m->view = *viewport;
    ask_all(m, cities, command, aside);
}

/* This node's vitals. */

static void take_vitals(merger *m, const ff_message *reply) {
    if (reply->kind == FF_MESSAGE_VITALS) {
        g_array_append_vals(m->items, reply->vitals.items, (guint)reply->vitals.count);
    }
}

static int by_city(const void *a, const void *b) {
    return strcmp(((const ff_vitals *)a)->city, ((const ff_vitals *)b)->city);
}

static void finish_vitals(merger *m, ff_message *out) {
    g_array_sort(m->items, by_city);
    m->counts = ff_post_count(m->board->post);
    out->kind = FF_MESSAGE_VITALS;
    out->vitals.items = (const ff_vitals *)m->items->data;
    out->vitals.count = m->items->len;
    out->vitals.bus = &m->counts;
}

void ff_merge_vitals(ff_board *board, const ff_command *command) {
    static const method vitals = {sizeof(ff_vitals), take_vitals, finish_vitals};
    ff_mailbox_note_parked(board->mailbox, board->calls.parked);
    merger *m = create_merger(board, &vitals, command->ticket, FF_NO_CITY);
    m->is_answered = true; /* The bus's own counts are worth having whatever the cities say. */
    ask_all(m, board->local_desks, command,
            (ff_call_options){.patience_ms = VITALS_PATIENCE_MS, .is_local = true});
}

#include "api/fleet.h"

#include "base/check.h"
#include "index/cell.h"
#include "wire/json.h"

/* A map that is zoomed far out, or dragged round the world, reports sides beyond the globe's. */
#define SIDE_MAX_DEG 1e6

ff_status ff_read_viewport(const ff_fields *fields, bool *given, ff_viewport *out) {
    enum { SOUTH, WEST, NORTH, EAST, SIDE_COUNT };
    static const char *const names[SIDE_COUNT] = {"south", "west", "north", "east"};
    double sides[SIDE_COUNT];
    *given = false;
    for (int side = 0; side < SIDE_COUNT; side++) {
        *given |= ff_fields_has(fields, names[side]);
    }
    if (!*given) {
        return FF_OK;
    }
    for (int side = 0; side < SIDE_COUNT; side++) {
        FF_TRY(ff_fields_number(fields, names[side], FF_REQUIRED, -SIDE_MAX_DEG, SIDE_MAX_DEG,
                                &sides[side]));
    }
    if (sides[SOUTH] > sides[NORTH]) {
        return ff_fields_refuse(fields, "south", "must be at most north");
    }
    double width = sides[EAST] - sides[WEST];
    *out = (ff_viewport){.south = CLAMP(sides[SOUTH], -90, 90),
                         .north = CLAMP(sides[NORTH], -90, 90),
                         .west = ff_wrap_degrees(sides[WEST]),
                         .width = width < 0 ? fmod(width, 360) + 360 : MIN(width, 360)};
    return FF_OK;
}

ff_status ff_read_driver_query(const ff_input *input, ff_command *command) {
    const ff_fields *fields = &input->query;
    ff_page_request page = {0};
    FF_TRY(ff_read_paging(fields, FF_PAGE_USUAL, FF_PAGE_MAX, &page));
    ff_driver_query *query = &command->driver_query;
    *query = (ff_driver_query){.states = ~0U, .limit = page.limit, .cursor = page.cursor};
    if (ff_fields_has(fields, "state")) {
        int state;
        FF_TRY(ff_fields_choice(fields, "state", ff_driver_state_names, &state));
        query->states = 1U << state;
    }
    FF_TRY(ff_fields_words(fields, "q", query->words, sizeof query->words));
    return ff_fields_text(fields, "product", query->product, sizeof query->product);
}

/* To a decimetre, which keeps a frame small. */
static void append_point(yyjson_mut_doc *doc, yyjson_mut_val *list, ff_point point) {
    yyjson_mut_arr_append(list, ff_json_rounded(doc, point.lat, 1e6));
    yyjson_mut_arr_append(list, ff_json_rounded(doc, point.lng, 1e6));
}

static void add_cars(yyjson_mut_doc *doc, yyjson_mut_val *list, const ff_message *message) {
    for (size_t i = 0; i < message->viewed_cars.count; i++) {
        const ff_viewed_car *car = &message->viewed_cars.items[i];
        yyjson_mut_val *row = yyjson_mut_arr_add_arr(doc, list);
        yyjson_mut_arr_add_str(doc, row, car->driver_id);
        append_point(doc, row, car->pose.point);
        yyjson_mut_arr_append(row, car->pose.heading == FF_NO_HEADING
                                       ? yyjson_mut_null(doc)
                                       : yyjson_mut_int(doc, car->pose.heading));
        yyjson_mut_arr_add_str(doc, row, ff_driver_state_names[car->state]);
        yyjson_mut_arr_add_int(doc, row, MAX(message->now_ms - car->fix_ms, 0));
    }
}

/* Each corner keeps to the side of the 180th meridian that the first is on, even past 180. */
static void add_boundary(yyjson_mut_doc *doc, yyjson_mut_val *list, H3Index cell) {
    CellBoundary outline;
    FF_CHECK(cellToBoundary(cell, &outline) == E_SUCCESS);
    double first_lng = ff_degrees(outline.verts[0].lng);
    for (int i = 0; i < outline.numVerts; i++) {
        double east = ff_wrap_degrees(ff_degrees(outline.verts[i].lng) - first_lng);
        append_point(doc, yyjson_mut_arr_add_arr(doc, list),
                     (ff_point){ff_degrees(outline.verts[i].lat), first_lng + east});
    }
}

static void add_cells(yyjson_mut_doc *doc, yyjson_mut_val *list, const ff_message *message) {
    for (size_t i = 0; i < message->viewed_cells.count; i++) {
        const ff_viewed_cell *cell = &message->viewed_cells.items[i];
        yyjson_mut_val *item = yyjson_mut_arr_add_obj(doc, list);
        yyjson_mut_obj_add_strcpy(doc, item, "cell", ff_cell_name_of(cell->cell).text);
        yyjson_mut_obj_add_uint(doc, item, "count", cell->cars);
        yyjson_mut_obj_add_uint(doc, item, "free", cell->free);
        add_boundary(doc, yyjson_mut_obj_add_arr(doc, item, "boundary"), cell->cell);
    }
}

void ff_write_view(ff_draft *draft, const ff_question *question G_GNUC_UNUSED,
                   const ff_message *message) {
    yyjson_mut_doc *doc = draft->doc;
    bool has_cars = message->kind == FF_MESSAGE_VIEWED_CARS;
    yyjson_mut_obj_add_str(doc, draft->root, "type", has_cars ? "cars" : "cells");
    yyjson_mut_obj_add_int(doc, draft->root, "now_ms", message->now_ms);
    if (has_cars) {
        add_cars(doc, yyjson_mut_obj_add_arr(doc, draft->root, "cars"), message);
    } else {
        yyjson_mut_obj_add_int(doc, draft->root, "resolution", message->viewed_cells.resolution);
        add_cells(doc, yyjson_mut_obj_add_arr(doc, draft->root, "cells"), message);
    }
}

static void add_figures(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_figures *figures) {
    yyjson_mut_obj_add_int(doc, object, "at_ms", figures->at_ms);
    yyjson_mut_val *drivers = yyjson_mut_obj_add_obj(doc, object, "drivers");
    for (int state = 0; state < FF_WORKING_STATE_COUNT; state++) {
        yyjson_mut_obj_add_uint(doc, drivers, ff_driver_state_names[state],
                                figures->drivers[state]);
    }
    yyjson_mut_obj_add_uint(doc, object, "searching", figures->searching);
    yyjson_mut_obj_add_uint(doc, object, "booked", figures->booked);
    yyjson_mut_obj_add_uint(doc, object, "completed", figures->completed);
    yyjson_mut_obj_add_val(doc, object, "wait_mean_s",
                           ff_json_rounded(doc, figures->wait_mean_s, 10));
    yyjson_mut_obj_add_real(doc, object, "wait_p95_s", figures->wait_p95_s);
    yyjson_mut_obj_add_val(doc, object, "match_rate",
                           ff_json_rounded(doc, figures->match_rate, 1e4));
    yyjson_mut_obj_add_val(doc, object, "accept_rate",
                           ff_json_rounded(doc, figures->accept_rate, 1e4));
    ff_json_add_hundredths(doc, object, "surge_max", figures->surge_max);
    yyjson_mut_obj_add_uint(doc, object, "surged_cells", figures->surged_cells);
}

void ff_write_figures(ff_draft *draft, const ff_question *question G_GNUC_UNUSED,
                      const ff_message *message) {
    yyjson_mut_doc *doc = draft->doc;
    yyjson_mut_obj_add_int(doc, draft->root, "now_ms", message->now_ms);
    yyjson_mut_obj_add_int(doc, draft->root, "interval_s", FF_FIGURES_INTERVAL_S);
    add_figures(doc, yyjson_mut_obj_add_obj(doc, draft->root, "now"), &message->figures.now);
    yyjson_mut_val *history = yyjson_mut_obj_add_arr(doc, draft->root, "history");
    for (size_t i = 0; i < message->figures.history_count; i++) {
        add_figures(doc, yyjson_mut_arr_add_obj(doc, history), &message->figures.history[i]);
    }
}

static void add_driver(yyjson_mut_doc *doc, yyjson_mut_val *object,
                       const ff_listed_driver *driver) {
    static const ff_profile blank;
    yyjson_mut_obj_add_str(doc, object, "driver_id", driver->id);
    yyjson_mut_obj_add_str(doc, object, "state", ff_driver_state_names[driver->state]);
    yyjson_mut_obj_add_bool(doc, object, "suspended", driver->suspended);
    ff_json_add_profile(doc, object, FF_DRIVER, driver->profile != NULL ? driver->profile : &blank);
    yyjson_mut_obj_put(object, yyjson_mut_str(doc, "product"),
                       yyjson_mut_str(doc, driver->product));
    yyjson_mut_obj_add_val(doc, object, "acceptance",
                           ff_json_rounded(doc, driver->acceptance, 1e3));
    if (driver->seen_ms != 0) {
        yyjson_mut_obj_add_real(doc, object, "lat", driver->point.lat);
        yyjson_mut_obj_add_real(doc, object, "lng", driver->point.lng);
        ff_json_add_time(doc, object, "seen_at", driver->seen_ms);
    }
    if (driver->ride_id != NULL) {
        yyjson_mut_obj_add_str(doc, object, "ride_id", driver->ride_id);
    }
}

void ff_write_drivers(ff_draft *draft, const ff_question *question G_GNUC_UNUSED,
                      const ff_message *message) {
    yyjson_mut_doc *doc = draft->doc;
    yyjson_mut_val *list = yyjson_mut_obj_add_arr(doc, draft->root, "drivers");
    for (size_t i = 0; i < message->drivers.count; i++) {
        add_driver(doc, yyjson_mut_arr_add_obj(doc, list), &message->drivers.items[i]);
    }
    ff_json_add_next_cursor(doc, draft->root, message->drivers.next_cursor);
}

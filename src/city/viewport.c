/* What an operator's map shows: the cars in view, or their counts by hexagon if they are many. */
#include "city/state.h"

/* About the most hexagons that a view is cut into. */
enum { VIEW_CELLS = 1000 };

/* No point of a cell, nor the centre of any descendant, is farther from the cell's own centre than
 * this many average edges. */
#define CELL_REACH_EDGES 1.5

static bool is_in_view(const ff_viewport *view, ff_point point) {
    double east = point.lng - view->west;
    east += east < 0 ? 360 : 0;
    return (point.lat >= view->south) & (point.lat <= view->north) & (east <= view->width);
}

/* Fails if they are too many. */
static bool list_cars(const ff_city *city, const ff_viewport *view, GArray *cars) {
    for (uint32_t number = 0; number < city->drivers.count; number++) {
        const ff_driver *driver = ff_roster_at(&city->drivers, number);
        if (!is_in_view(view, driver->track.pose.point) || driver->tract == NULL) {
            continue;
        }
        if (cars->len == FF_VIEW_CARS_MAX) {
            return false;
        }
        ff_viewed_car car = {driver->id, driver->track.pose, driver->track.fix_ms, driver->state};
        g_array_append_val(cars, car);
    }
    return true;
}

/* The view, with a margin as wide as a cell of that resolution reaches. */
static ff_viewport widened(const ff_viewport *view, int resolution) {
    double edge_m;
    FF_CHECK(getHexagonEdgeLengthAvgM(resolution, &edge_m) == E_SUCCESS);
    double margin = CELL_REACH_EDGES * edge_m / FF_METRES_PER_DEGREE;
    double south = MAX(view->south - margin, -90), north = MIN(view->north + margin, 90);
    double margin_east = MIN(margin / cos(ff_radians(MAX(-south, north))), 180);
    return (ff_viewport){south, north, ff_wrap_degrees(view->west - margin_east),
                         MIN(view->width + 2 * margin_east, 360)};
}

static double cells_across(const ff_viewport *view, int resolution) {
    double cell_m2;
    FF_CHECK(getHexagonAreaAvgM2(resolution, &cell_m2) == E_SUCCESS);
    ff_viewport wide = widened(view, resolution);
    double band = sin(ff_radians(wide.north)) - sin(ff_radians(wide.south));
    return FF_EARTH_RADIUS_M * FF_EARTH_RADIUS_M * band * ff_radians(wide.width) / cell_m2;
}

int ff_viewport_resolution(const ff_viewport *view) {
    int resolution = FF_CELL_RESOLUTION;
    while (resolution > 0 && cells_across(view, resolution) > VIEW_CELLS) {
        resolution--;
    }
    return resolution;
}

static int compare_cells(const void *a, const void *b) {
    uint64_t left = ((const ff_viewed_cell *)a)->cell, right = ((const ff_viewed_cell *)b)->cell;
    return (left > right) - (left < right);
}

/* Each tract that has cars and is near the view, under the id of its ancestor; sorted. */
static void list_tracts(const ff_census *census, const ff_viewport *near, int resolution,
                        GArray *cells) {
    GHashTableIter tracts;
    g_hash_table_iter_init(&tracts, census->tracts);
    for (void *value; g_hash_table_iter_next(&tracts, NULL, &value);) {
        const ff_tract *tract = value;
        if (tract->cars > 0 && is_in_view(near, tract->cell.centre)) {
            ff_viewed_cell cell = {.cars = tract->cars, .free = tract->free};
            FF_CHECK(cellToParent(tract->cell.id, resolution, &cell.cell) == E_SUCCESS);
            g_array_append_val(cells, cell);
        }
    }
    g_array_sort(cells, compare_cells);
}

/* A hexagon at the edge of the view counts all of its cars, so that panning changes no number. */
static void list_cells(const ff_census *census, const ff_viewport *view, int resolution,
                       GArray *cells) {
    ff_viewport shown = widened(view, resolution), near = widened(&shown, resolution);
    g_autoptr(GArray) tracts = g_array_new(false, false, sizeof(ff_viewed_cell));
    list_tracts(census, &near, resolution, tracts);
    const ff_viewed_cell *parts = (const ff_viewed_cell *)tracts->data;
    for (guint i = 0; i < tracts->len;) {
        ff_viewed_cell whole = {.cell = parts[i].cell};
        for (; i < tracts->len && parts[i].cell == whole.cell; i++) {
            whole.cars += parts[i].cars;
            whole.free += parts[i].free;
        }
        if (is_in_view(&shown, ff_cell_centre(whole.cell))) {
            g_array_append_val(cells, whole);
        }
    }
}

ff_status ff_handle_view(ff_city *city, const ff_command *command,
                         G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                         G_GNUC_UNUSED ff_error *error) {
    GArray *cars = g_array_set_size(city->viewed.cars, 0);
    if (list_cars(city, &command->viewport, cars)) {
        reply->kind = FF_MESSAGE_VIEWED_CARS;
        reply->viewed_cars.items = (const ff_viewed_car *)cars->data;
        reply->viewed_cars.count = cars->len;
        return FF_OK;
    }
    GArray *cells = g_array_set_size(city->viewed.cells, 0);
    reply->kind = FF_MESSAGE_VIEWED_CELLS;
    reply->viewed_cells.resolution = ff_viewport_resolution(&command->viewport);
    list_cells(&city->census, &command->viewport, reply->viewed_cells.resolution, cells);
    reply->viewed_cells.items = (const ff_viewed_cell *)cells->data;
    reply->viewed_cells.count = cells->len;
    return FF_OK;
}

#include "api/geojson.h"

#include "base/check.h"
#include "index/cell.h"
#include "wire/json.h"

static void add_position(yyjson_mut_doc *doc, yyjson_mut_val *list, double lng, double lat) {
    yyjson_mut_val *position = yyjson_mut_arr_add_arr(doc, list);
    yyjson_mut_arr_append(position, ff_json_degrees(doc, lng));
    yyjson_mut_arr_append(position, ff_json_degrees(doc, lat));
}

static bool crosses_meridian(ff_point from, ff_point to) {
    return fabs(to.lng - from.lng) > 180;
}

static double crossing_lat(ff_point from, ff_point to) {
    double before = 180 - fabs(from.lng), whole = before + (180 - fabs(to.lng));
    return whole > 0 ? from.lat + (to.lat - from.lat) * before / whole : from.lat;
}

/* Returns the feature's properties. A shape in several parts is of the type's Multi kind. */
static yyjson_mut_val *add_feature(yyjson_mut_doc *doc, yyjson_mut_val *feature, const char *type,
                                   const char *multi_type, yyjson_mut_val *parts) {
    yyjson_mut_obj_add_str(doc, feature, "type", "Feature");
    size_t count = yyjson_mut_arr_size(parts);
    if (count == 0) {
        yyjson_mut_obj_add_null(doc, feature, "geometry");
    } else {
        yyjson_mut_val *geometry = yyjson_mut_obj_add_obj(doc, feature, "geometry");
        yyjson_mut_obj_add_str(doc, geometry, "type", count == 1 ? type : multi_type);
        yyjson_mut_obj_add_val(doc, geometry, "coordinates",
                               count == 1 ? yyjson_mut_arr_remove_first(parts) : parts);
    }
    return yyjson_mut_obj_add_obj(doc, feature, "properties");
}

static yyjson_mut_val *lines_of(yyjson_mut_doc *doc, const ff_fix *fixes, size_t count) {
    yyjson_mut_val *lines = yyjson_mut_arr(doc);
    if (count == 0) {
        return lines;
    }
    yyjson_mut_val *line = yyjson_mut_arr_add_arr(doc, lines);
    ff_point from = ff_fix_point(fixes[0]);
    add_position(doc, line, from.lng, from.lat);
    /* A line needs two positions, so a lone one is given twice. */
    for (size_t i = MIN(1, count - 1); i < count; i++) {
        ff_point to = ff_fix_point(fixes[i]);
        if (crosses_meridian(from, to)) {
            add_position(doc, line, copysign(180, from.lng), crossing_lat(from, to));
            line = yyjson_mut_arr_add_arr(doc, lines);
            add_position(doc, line, copysign(180, to.lng), crossing_lat(from, to));
        }
        add_position(doc, line, to.lng, to.lat);
        from = to;
    }
    return lines;
}

void ff_write_route(ff_draft *draft, const ff_question *question G_GNUC_UNUSED,
                    const ff_message *message) {
    yyjson_mut_doc *doc = draft->doc;
    yyjson_mut_val *properties =
        add_feature(doc, draft->root, "LineString", "MultiLineString",
                    lines_of(doc, message->route.items, message->route.count));
    yyjson_mut_obj_add_str(doc, properties, "request_id", message->route.ride_id.text);
    yyjson_mut_obj_add_int(doc, properties, "distance_m", message->route.distance_m);
    yyjson_mut_obj_add_str(doc, properties, "metering", ff_method_names[message->route.method]);
    yyjson_mut_obj_add_bool(doc, properties, "final", message->route.final);
}

static ff_point corner_of(const CellBoundary *outline, int number) {
    LatLng corner = outline->verts[number % outline->numVerts];
    return (ff_point){ff_degrees(corner.lat), ff_degrees(corner.lng)};
}

typedef enum { WEST = -1, WHOLE, EAST } hemisphere;

/* A whole outline crosses the meridian only if it holds a pole, and then makes a detour to it. */
static void add_polygon(yyjson_mut_doc *doc, yyjson_mut_val *polygons, const CellBoundary *outline,
                        hemisphere side) {
    yyjson_mut_val *ring = yyjson_mut_arr_add_arr(doc, yyjson_mut_arr_add_arr(doc, polygons));
    for (int i = 0; i < outline->numVerts; i++) {
        ff_point from = corner_of(outline, i), to = corner_of(outline, i + 1);
        if (side * from.lng >= 0) {
            add_position(doc, ring, from.lng, from.lat);
        }
        if (!crosses_meridian(from, to)) {
            continue;
        }
        double lat = crossing_lat(from, to), edge = copysign(180, side != WHOLE ? side : from.lng);
        add_position(doc, ring, edge, lat);
        if (side == WHOLE) {
            add_position(doc, ring, edge, copysign(90, lat));
            add_position(doc, ring, -edge, copysign(90, lat));
            add_position(doc, ring, -edge, lat);
        }
    }
    yyjson_mut_arr_append(ring, yyjson_mut_val_mut_copy(doc, yyjson_mut_arr_get_first(ring)));
}

static yyjson_mut_val *polygons_of(yyjson_mut_doc *doc, H3Index cell) {
    yyjson_mut_val *polygons = yyjson_mut_arr(doc);
    CellBoundary outline; /* Anticlockwise. */
    if (cellToBoundary(cell, &outline) != E_SUCCESS) {
        return polygons;
    }
    int crossings = 0;
    for (int i = 0; i < outline.numVerts; i++) {
        crossings += crosses_meridian(corner_of(&outline, i), corner_of(&outline, i + 1));
    }
    if (crossings == 2) {
        add_polygon(doc, polygons, &outline, EAST);
        add_polygon(doc, polygons, &outline, WEST);
    } else {
        add_polygon(doc, polygons, &outline, WHOLE);
    }
    return polygons;
}

static void add_cell(yyjson_mut_doc *doc, yyjson_mut_val *feature, const ff_surge_cell *cell,
                     const char *product) {
    yyjson_mut_val *properties =
        add_feature(doc, feature, "Polygon", "MultiPolygon", polygons_of(doc, cell->cell));
    yyjson_mut_obj_add_strcpy(doc, properties, "cell", ff_cell_name_of(cell->cell).text);
    yyjson_mut_obj_add_str(doc, properties, "product", product);
    ff_json_add_hundredths(doc, properties, "multiplier", cell->multiplier);
    yyjson_mut_obj_add_uint(doc, properties, "demand", cell->demand);
    yyjson_mut_obj_add_uint(doc, properties, "supply", cell->supply);
}

void ff_write_surge(ff_draft *draft, const ff_question *question G_GNUC_UNUSED,
                    const ff_message *message) {
    yyjson_mut_doc *doc = draft->doc;
    yyjson_mut_obj_add_str(doc, draft->root, "type", "FeatureCollection");
    ff_json_add_time(doc, draft->root, "updated_at", message->surge.updated_ms);
    yyjson_mut_obj_add_bool(doc, draft->root, "held", message->surge.held);
    yyjson_mut_val *features = yyjson_mut_obj_add_arr(doc, draft->root, "features");
    for (size_t i = 0; i < message->surge.count; i++) {
        const ff_surge_cell *cell = &message->surge.items[i];
        FF_CHECK(cell->product < message->surge.product_count);
        add_cell(doc, yyjson_mut_arr_add_obj(doc, features), cell,
                 message->surge.products[cell->product].name);
    }
}

/* A city's area: a box in the setting itself, or the polygons of a GeoJSON file. */
#include "settings/keys.h"

#include <yyjson.h>

/* Each point costs time whenever a car near the border is placed. */
enum { POINTS_MAX = 10000, NESTING_MAX = 8 };

static bool is_box(const char *text) {
    return text[0] != '\0' && text[strspn(text, G_CSET_DIGITS "+-.,; \t")] == '\0';
}

static bool read_box(const char *text, ff_bounds *out) {
    g_auto(GStrv) parts = g_regex_split_simple("\\s*[,;]\\s*|\\s+", text, 0, 0);
    double *const sides[] = {&out->south_west.lat, &out->south_west.lng, &out->north_east.lat,
                             &out->north_east.lng};
    bool valid = g_strv_length(parts) == G_N_ELEMENTS(sides);
    for (size_t i = 0; valid && i < G_N_ELEMENTS(sides); i++) {
        char *end;
        *sides[i] = g_ascii_strtod(parts[i], &end);
        valid = end != parts[i] && *end == '\0';
    }
    /* West exceeds east across the 180th meridian, which leaves less than half the globe. */
    double width = out->north_east.lng - out->south_west.lng;
    return valid && ff_point_is_valid(out->south_west) && ff_point_is_valid(out->north_east) &&
           out->south_west.lat < out->north_east.lat && (width > 0 || width < -180);
}

ff_status ff_parse_area(const ff_key *key, const char *text, void *field, ff_error *error) {
    ff_bounds box = {0};
    if (is_box(text) && !read_box(text, &box)) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "must be a GeoJSON file, or south,west,north,east in degrees, as in "
                       "41.1,-8.7,41.2,-8.5");
    }
    return ff_parse_text(key, text, field, error);
}

typedef struct {
    ff_territory *territory;
    size_t point_count;
    ff_error *error;
} reader;

static ff_status read_ring(reader *r, yyjson_val *ring) {
    size_t count = yyjson_arr_size(ring), i, end;
    r->point_count += count;
    if (count < 3) {
        return FF_FAIL(r->error, FF_BAD_USAGE, "a polygon's ring has fewer than 3 points");
    }
    if (r->point_count > POINTS_MAX) {
        return FF_FAIL(r->error, FF_BAD_USAGE, "it has over %d points; simplify the outline",
                       POINTS_MAX);
    }
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(ff_point));
    yyjson_val *position;
    yyjson_arr_foreach(ring, i, end, position) {
        yyjson_val *lng = yyjson_arr_get(position, 0), *lat = yyjson_arr_get(position, 1);
        ff_point point = {yyjson_get_num(lat), yyjson_get_num(lng)};
        g_array_append_val(points, point);
        if (!yyjson_is_num(lng) || !yyjson_is_num(lat) || !ff_point_is_valid(point)) {
            return FF_FAIL(r->error, FF_BAD_USAGE,
                           "a position is not [lng, lat] in degrees; export it as WGS 84");
        }
    }
    ff_territory_add_ring(r->territory, (const ff_point *)points->data, count);
    return FF_OK;
}

/* Rings lie so many arrays deep. */
static ff_status read_rings(reader *r, yyjson_val *coordinates, int depth) {
    if (depth == 0) {
        return read_ring(r, coordinates);
    }
    size_t i, end;
    yyjson_val *each;
    yyjson_arr_foreach(coordinates, i, end, each) {
        FF_TRY(read_rings(r, each, depth - 1));
    }
    return FF_OK;
}

/* Points and lines, such as a boundary's label, are passed over. */
static ff_status read_object(reader *r, yyjson_val *object, int nesting) {
    yyjson_val *type = yyjson_obj_get(object, "type");
    if (yyjson_equals_str(type, "Polygon") || yyjson_equals_str(type, "MultiPolygon")) {
        return read_rings(r, yyjson_obj_get(object, "coordinates"),
                          yyjson_equals_str(type, "Polygon") ? 1 : 2);
    }
    if (nesting == NESTING_MAX) {
        return FF_FAIL(r->error, FF_BAD_USAGE, "its collections are nested too deeply");
    }
    if (yyjson_equals_str(type, "Feature")) {
        return read_object(r, yyjson_obj_get(object, "geometry"), nesting + 1);
    }
    yyjson_val *each, *members = yyjson_obj_get(object, yyjson_equals_str(type, "FeatureCollection")
                                                            ? "features"
                                                            : "geometries");
    size_t i, end;
    yyjson_arr_foreach(members, i, end, each) {
        FF_TRY(read_object(r, each, nesting + 1));
    }
    return FF_OK;
}

static ff_status read_file(reader *r, const char *path) {
    g_autofree char *text = NULL;
    size_t length;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, &length, &failure)) {
        return FF_FAIL(r->error, FF_BAD_USAGE, "%s", failure->message);
    }
    size_t mark = g_str_has_prefix(text, "\xEF\xBB\xBF") ? 3 : 0;
    yyjson_read_err flaw;
    yyjson_doc *doc = yyjson_read_opts(text + mark, length - mark,
                                       YYJSON_READ_ALLOW_INVALID_UNICODE, NULL, &flaw);
    if (doc == NULL) {
        return FF_FAIL(r->error, FF_BAD_USAGE, "it is not GeoJSON in UTF-8: %s at byte %zu",
                       flaw.msg, flaw.pos);
    }
    ff_status status = read_object(r, yyjson_doc_get_root(doc), 0);
    yyjson_doc_free(doc);
    if (status == FF_OK && r->point_count == 0) {
        return FF_FAIL(r->error, FF_BAD_USAGE, "it has no Polygon and no MultiPolygon");
    }
    return status;
}

ff_status ff_settings_read_area(const ff_settings *settings, ff_territory **out, ff_error *error) {
    *out = NULL;
    ff_bounds box = {0};
    if (settings->area[0] == '\0') {
        return FF_OK;
    }
    if (is_box(settings->area) && read_box(settings->area, &box)) {
        *out = ff_territory_of_bounds(box);
        return FF_OK;
    }
    ff_error cause;
    reader r = {.territory = ff_territory_create(), .error = &cause};
    if (read_file(&r, settings->area) != FF_OK) {
        ff_territory_destroy(r.territory);
        return FF_FAIL(error, FF_BAD_USAGE, "the area of %s, %s: %s", settings->city.name,
                       settings->area, cause.detail);
    }
    *out = r.territory;
    return FF_OK;
}

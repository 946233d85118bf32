/* A city's area: a box in the setting itself, or the polygons of a GeoJSON file. */
#include "settings/geojson.h"
#include "settings/keys.h"

/* Each point costs time whenever a car near the border is placed. */
enum { POINTS_MAX = 10000 };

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

static ff_status read_file(const char *path, ff_outline *outline, ff_error *error) {
    g_autoptr(yyjson_doc) doc = NULL;
    FF_TRY(ff_geojson_load(path, &doc, error));
    FF_TRY(ff_geojson_trace(yyjson_doc_get_root(doc), outline, error));
    return outline->polygons->len > 0
               ? FF_OK
               : FF_FAIL(error, FF_BAD_USAGE, "it has no Polygon and no MultiPolygon");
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
    g_autoptr(GPtrArray) polygons =
        g_ptr_array_new_with_free_func((GDestroyNotify)ff_territory_destroy);
    ff_outline outline = {.polygons = polygons, .is_one = true, .points_max = POINTS_MAX};
    if (read_file(settings->area, &outline, &cause) != FF_OK) {
        return FF_FAIL(error, FF_BAD_USAGE, "the area of %s, %s: %s", settings->city.name,
                       settings->area, cause.detail);
    }
    *out = g_ptr_array_steal_index(polygons, 0);
    return FF_OK;
}

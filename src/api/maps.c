#include "api/maps.h"

#include "api/chores.h"
#include "atlas/gazetteer.h"
#include "atlas/streets.h"
#include "roads/network.h"
#include "roads/router.h"

enum {
    TILE_POINTS_MAX = 40000,
    TILE_MAX_AGE_S = 600,
    PLACES_USUAL = 8,
    PLACES_MAX = 50,
    SEARCH_BYTES_MAX = 200,
};

#define OSM_CREDIT "© OpenStreetMap contributors"

/* Three lines, so that a console's screenful of tiles does not hold up a driver's route. */
struct ff_maps {
    ff_chores *tiles, *places, *routes;
};

typedef struct {
    const ff_roads *roads;
    ff_router *router;
} navigator;

static void free_navigator(void *tools) {
    ff_router_destroy(((navigator *)tools)->router);
    g_free(tools);
}

ff_maps *ff_maps_create(const ff_roads *roads) {
    navigator *guide = g_new(navigator, 1);
    *guide = (navigator){roads, ff_router_create(roads)};
    ff_maps *maps = g_new(ff_maps, 1);
    maps->tiles = ff_chores_create(ff_streets_create(roads), (GDestroyNotify)ff_streets_destroy);
    maps->places =
        ff_chores_create(ff_gazetteer_create(roads), (GDestroyNotify)ff_gazetteer_destroy);
    maps->routes = ff_chores_create(guide, free_navigator);
    return maps;
}

void ff_maps_destroy(ff_maps *maps) {
    ff_chores_destroy(maps->tiles);
    ff_chores_destroy(maps->places);
    ff_chores_destroy(maps->routes);
    g_free(maps);
}

static char *attribution_of(const ff_site *site) {
    const char *own = site->maps[0].credits_osm ? OSM_CREDIT : "", *theirs = site->tile_attribution;
    if (*site->tile_url == '\0' || *theirs == '\0') {
        return g_strdup(own);
    }
    return *own == '\0' || strstr(theirs, "OpenStreetMap") != NULL
               ? g_strdup(theirs)
               : g_strconcat(theirs, " · ", own, NULL);
}

ff_status ff_answer_map(const ff_services *services, const ff_input *input) {
    const ff_site *site = &services->site;
    ff_draft draft = ff_draft_start(services->memory);
    yyjson_mut_doc *doc = draft.doc;
    yyjson_mut_obj_add_bool(doc, draft.root, "has_streets", ff_roads_have_map(site->maps[0].roads));
    if (ff_roads_have_map(site->maps[0].roads)) {
        ff_bounds box = ff_roads_bounds(site->maps[0].roads);
        yyjson_mut_val *bounds = yyjson_mut_obj_add_obj(doc, draft.root, "bounds");
        yyjson_mut_obj_add_val(doc, bounds, "south", ff_json_degrees(doc, box.south_west.lat));
        yyjson_mut_obj_add_val(doc, bounds, "west", ff_json_degrees(doc, box.south_west.lng));
        yyjson_mut_obj_add_val(doc, bounds, "north", ff_json_degrees(doc, box.north_east.lat));
        yyjson_mut_obj_add_val(doc, bounds, "east", ff_json_degrees(doc, box.north_east.lng));
    } else {
        yyjson_mut_obj_add_null(doc, draft.root, "bounds");
    }
    g_autofree char *attribution = attribution_of(site);
    yyjson_mut_obj_add_str(doc, draft.root, "attribution", attribution);
    yyjson_mut_obj_add_val(doc, draft.root, "tile_url",
                           *site->tile_url != '\0' ? yyjson_mut_str(doc, site->tile_url)
                                                   : yyjson_mut_null(doc));
    ff_respond_with_draft(services->server, input->request->peer, 200, &draft);
    return FF_OK;
}

static const char *const class_names[FF_ROAD_CLASS_COUNT] = {
    [FF_ROAD_MOTORWAY] = "motorway", [FF_ROAD_TRUNK] = "trunk",
    [FF_ROAD_PRIMARY] = "primary",   [FF_ROAD_SECONDARY] = "secondary",
    [FF_ROAD_TERTIARY] = "tertiary", [FF_ROAD_STREET] = "street",
    [FF_ROAD_SERVICE] = "service"};

typedef struct {
    yyjson_mut_doc *doc;
    yyjson_mut_val *array;
} json_list;

static void add_street(void *context, const ff_tile_line *line) {
    const json_list *list = context;
    yyjson_mut_val *street = yyjson_mut_arr_add_obj(list->doc, list->array);
    yyjson_mut_obj_add_str(list->doc, street, "class", class_names[line->road_class]);
    if (*line->name != '\0') {
        yyjson_mut_obj_add_str(list->doc, street, "name", line->name);
    }
    yyjson_mut_val *steps = yyjson_mut_obj_add_arr(list->doc, street, "line");
    ff_tile_point from = {0, 0};
    for (size_t i = 0; i < line->count; from = line->points[i++]) {
        yyjson_mut_arr_add_int(list->doc, steps, line->points[i].x - from.x);
        yyjson_mut_arr_add_int(list->doc, steps, line->points[i].y - from.y);
    }
}

static ff_status draw_tile(void *streets, const void *order, yyjson_mut_doc *doc,
                           yyjson_mut_val *reply, ff_error *error G_GNUC_UNUSED) {
    yyjson_mut_obj_add_int(doc, reply, "extent", FF_TILE_EXTENT);
    json_list list = {doc, yyjson_mut_obj_add_arr(doc, reply, "streets")};
    ff_streets_draw(streets, *(const ff_tile *)order, TILE_POINTS_MAX, add_street, &list);
    return FF_OK;
}

ff_status ff_answer_streets(const ff_services *services, const ff_input *input) {
    int64_t zoom, x, y;
    FF_TRY(ff_fields_integer(&input->query, "z", FF_REQUIRED, 0, FF_TILE_ZOOM_MAX, &zoom));
    FF_TRY(ff_fields_integer(&input->query, "x", FF_REQUIRED, 0, (1 << zoom) - 1, &x));
    FF_TRY(ff_fields_integer(&input->query, "y", FF_REQUIRED, 0, (1 << zoom) - 1, &y));
    ff_tile tile = {(uint32_t)zoom, (uint32_t)x, (uint32_t)y};
    return ff_chores_add(services->maps->tiles, services, input,
                         (ff_chore){draw_tile, &tile, sizeof tile, TILE_MAX_AGE_S});
}

typedef struct {
    char text[SEARCH_BYTES_MAX + 1];
    bool has_point;
    ff_point point;
    int64_t limit;
} search;

static ff_status find_places(void *gazetteer, const void *order, yyjson_mut_doc *doc,
                             yyjson_mut_val *reply, ff_error *error G_GNUC_UNUSED) {
    const search *asked = order;
    ff_address found[PLACES_MAX];
    size_t count =
        *asked->text == '\0' && asked->has_point
            ? ff_gazetteer_locate(gazetteer, asked->point, found)
            : ff_gazetteer_find(gazetteer, asked->text, asked->has_point ? &asked->point : NULL,
                                found, (size_t)asked->limit);
    yyjson_mut_val *places = yyjson_mut_obj_add_arr(doc, reply, "places");
    for (size_t i = 0; i < count; i++) {
        yyjson_mut_val *place = yyjson_mut_arr_add_obj(doc, places);
        yyjson_mut_obj_add_str(doc, place, "name", found[i].name);
        yyjson_mut_obj_add_val(doc, place, "lat", ff_json_degrees(doc, found[i].point.lat));
        yyjson_mut_obj_add_val(doc, place, "lng", ff_json_degrees(doc, found[i].point.lng));
    }
    return FF_OK;
}

ff_status ff_answer_places(const ff_services *services, const ff_input *input) {
    const ff_fields *query = &input->query;
    search asked = {.has_point = ff_fields_has(query, "lat") || ff_fields_has(query, "lng"),
                    .limit = PLACES_USUAL};
    if (asked.has_point) {
        FF_TRY(ff_fields_point(query, &asked.point));
    } else if (!ff_fields_has(query, "q")) {
        return ff_fields_refuse(query, "q", "is required, unless lat and lng are given");
    }
    FF_TRY(ff_fields_words(query, "q", asked.text, sizeof asked.text));
    FF_TRY(ff_fields_integer(query, "limit", FF_OPTIONAL, 1, PLACES_MAX, &asked.limit));
    return ff_chores_add(services->maps->places, services, input,
                         (ff_chore){find_places, &asked, sizeof asked, 0});
}

typedef struct {
    ff_pose from, to;
} journey;

static ff_status snap(const ff_roads *roads, const char *field, ff_pose pose, ff_place *out,
                      ff_error *error) {
    /* A heading means a car under way, which may be on a motorway or in a tunnel. */
    ff_snap_kind kind = pose.heading == FF_NO_HEADING ? FF_SNAP_STOP : FF_SNAP_CAR;
    if (ff_roads_snap(roads, pose, kind, out)) {
        return FF_OK;
    }
    if (ff_roads_look_swapped(roads, pose.point)) {
        return FF_FAIL(error, FF_SWAPPED, "%s must be LAT,LNG; the two look swapped", field);
    }
    return FF_FAIL(error, FF_OFF_MAP, "%s is too far from any road on the map", field);
}

static ff_status find_route(void *tools, const void *order, yyjson_mut_doc *doc,
                            yyjson_mut_val *reply, ff_error *error) {
    const navigator *guide = tools;
    const journey *asked = order;
    ff_place from, to;
    ff_route route;
    FF_TRY(snap(guide->roads, "from", asked->from, &from, error));
    FF_TRY(snap(guide->roads, "to", asked->to, &to, error));
    if (!ff_router_route(guide->router, &from, &to, &route)) {
        return FF_FAIL(error, FF_NO_ROUTE, "no road leads from the one point to the other");
    }
    yyjson_mut_obj_add_int(doc, reply, "duration_s", llround(route.duration_ms / 1000.0));
    yyjson_mut_obj_add_int(doc, reply, "distance_m", llround(route.distance_m));
    yyjson_mut_val *geometry = yyjson_mut_obj_add_obj(doc, reply, "geometry");
    yyjson_mut_obj_add_str(doc, geometry, "type", "LineString");
    yyjson_mut_val *line = yyjson_mut_obj_add_arr(doc, geometry, "coordinates");
    for (size_t i = 0; i < route.waypoint_count; i++) {
        yyjson_mut_val *position = yyjson_mut_arr_add_arr(doc, line);
        yyjson_mut_arr_append(position, ff_json_degrees(doc, route.waypoints[i].point.lng));
        yyjson_mut_arr_append(position, ff_json_degrees(doc, route.waypoints[i].point.lat));
    }
    return FF_OK;
}

static ff_status read_pair(const ff_fields *query, const char *name, ff_point *out) {
    char text[80] = "", *comma, *end;
    FF_TRY(ff_fields_words(query, name, text, sizeof text));
    out->lat = g_ascii_strtod(text, &comma);
    if (comma > text && *comma == ',') {
        out->lng = g_ascii_strtod(comma + 1, &end);
        bool is_pair = end > comma + 1 && *end == '\0';
        if (is_pair && (ff_point_is_valid(*out) || ff_point_is_valid(ff_point_swapped(*out)))) {
            return FF_OK; /* snap() explains a swapped pair. */
        }
    }
    return ff_fields_refuse(query, name, "must be LAT,LNG in degrees, as in 41.1487,-8.5853");
}

ff_status ff_answer_directions(const ff_services *services, const ff_input *input) {
    journey asked = {.to.heading = FF_NO_HEADING};
    double heading = NAN;
    FF_TRY(read_pair(&input->query, "from", &asked.from.point));
    FF_TRY(read_pair(&input->query, "to", &asked.to.point));
    FF_TRY(ff_fields_number(&input->query, "heading", FF_OPTIONAL, 0, 360, &heading));
    asked.from.heading = isnan(heading) ? FF_NO_HEADING : ff_heading_of(heading);
    return ff_chores_add(services->maps->routes, services, input,
                         (ff_chore){find_route, &asked, sizeof asked, 0});
}

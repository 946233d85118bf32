#include "sketch.h"

#include "testing.h"

const sketch_tags *tags_of(const char *text) {
    static char copy[256];
    static sketch_tags tags;
    g_strlcpy(copy, text, sizeof copy);
    tags.count = 0;
    for (char *rest = copy, *key; (key = strsep(&rest, "=")) != NULL && rest != NULL;) {
        assert_true(tags.count < SKETCH_TAGS_MAX);
        tags.items[tags.count++] = (ff_osm_tag){key, strsep(&rest, ",")};
    }
    return &tags;
}

sketch sketch_begin(void) {
    return (sketch){.osm = ff_osm_create(), .origin = {41, -8}};
}

void sketch_end(sketch *map) {
    ff_router_destroy(map->router);
    ff_roads_destroy(map->roads);
    ff_osm_destroy(map->osm);
}

ff_point sketch_point(const sketch *map, double east_m, double north_m) {
    double east_deg = east_m / FF_METRES_PER_DEGREE / cos(ff_radians(map->origin.lat));
    return (ff_point){map->origin.lat + north_m / FF_METRES_PER_DEGREE,
                      ff_wrap_degrees(map->origin.lng + east_deg)};
}

void sketch_node(sketch *map, char name, double east_m, double north_m, const char *tags) {
    const sketch_tags *parsed = tags_of(tags);
    map->nodes[(int)name] = sketch_point(map, east_m, north_m);
    /* Negative, as an editor's ids are. */
    ff_osm_add_node(map->osm, -name, map->nodes[(int)name], parsed->items, parsed->count);
}

void sketch_way(sketch *map, char name, const char *nodes, const char *tags) {
    int64_t ids[32];
    size_t count = strlen(nodes);
    for (size_t i = 0; i < count; i++) {
        ids[i] = -nodes[i];
    }
    const sketch_tags *parsed = tags_of(tags);
    ff_osm_add_way(map->osm, -name, ids, count, parsed->items, parsed->count);
}

void sketch_restriction(sketch *map, const char *members, const char *tags) {
    ff_osm_member list[8];
    size_t count = strlen(members);
    for (size_t i = 0; i < count; i++) {
        list[i] = (ff_osm_member){.type = g_ascii_isupper(members[i]) ? FF_OSM_WAY : FF_OSM_NODE,
                                  .id = -members[i],
                                  .role = "via"};
    }
    list[0].role = "from";
    list[count - 1].role = "to";
    g_autofree char *typed = g_strconcat("type=restriction,", tags, NULL);
    const sketch_tags *parsed = tags_of(typed);
    ff_osm_add_relation(map->osm, list, count, parsed->items, parsed->count);
}

void sketch_build(sketch *map) {
    ff_road_options options = {.speed_factor = 1, .snap_m = SKETCH_SNAP_M};
    ff_error error;
    assert_int_equal(ff_osm_build_roads(map->osm, options, NULL, &map->roads, &error), FF_OK);
    map->router = ff_router_create(map->roads);
}

ff_place sketch_snap(const sketch *map, double east_m, double north_m, int heading,
                     ff_snap_kind kind) {
    ff_pose pose = {sketch_point(map, east_m, north_m), (ff_heading)heading};
    ff_place place;
    assert_true(ff_roads_snap(map->roads, pose, kind, &place));
    return place;
}

ff_route sketch_route(sketch *map, ff_place from, ff_place to) {
    uint32_t duration_ms;
    ff_route route;
    ff_router_times_to(map->router, &from, 1, &to, &duration_ms);
    assert_true(ff_router_route(map->router, &from, &to, &route));
    assert_int_equal(route.duration_ms, duration_ms);
    ff_router_times_from(map->router, &from, &to, 1, &duration_ms);
    assert_int_equal(route.duration_ms, duration_ms);

    assert_true(route.waypoint_count >= 2);
    const ff_waypoint *first = route.waypoints, *last = first + route.waypoint_count - 1;
    assert_near(ff_distance_m(first->point, from.point), 0, 1e-6);
    assert_near(ff_distance_m(last->point, to.point), 0, 1e-6);
    assert_int_equal(first->elapsed_ms, 0);
    assert_int_equal(last->elapsed_ms, duration_ms);
    double length_m = 0;
    for (const ff_waypoint *at = first; at < last; at++) {
        assert_true(at[0].elapsed_ms <= at[1].elapsed_ms);
        length_m += ff_distance_m(at[0].point, at[1].point);
    }
    assert_near(route.distance_m, length_m, 0.1);
    return route;
}

ff_route sketch_trip(sketch *map, char from, char to) {
    ff_place ends[2];
    for (int i = 0; i < 2; i++) {
        ff_pose pose = {map->nodes[i == 0 ? from : to], FF_NO_HEADING};
        assert_true(ff_roads_snap(map->roads, pose, FF_SNAP_CAR, &ends[i]));
    }
    return sketch_route(map, ends[0], ends[1]);
}

const char *sketch_way_from(sketch *map, char from, char to) {
    ff_route route = sketch_trip(map, from, to);
    size_t count = 0;
    for (size_t i = 0; i < route.waypoint_count; i++) {
        for (int name = 'a'; name <= 'z'; name++) {
            if (ff_is_within(route.waypoints[i].point, map->nodes[name], 0.5) &&
                (count == 0 || map->passed[count - 1] != name)) {
                map->passed[count++] = (char)name;
            }
        }
    }
    map->passed[count] = '\0';
    return map->passed;
}

#include "atlas/streets.h"
#include "base/random.h"
#include "roads/network.h"
#include "roads/sketch.h"
#include "testing.h"

enum { PLENTY = 1000000 };

typedef struct {
    double x, y;
} spot;

typedef struct {
    GString *names; /* Each followed by a bar. */
    GArray *pieces; /* Of pairs of spots. */
    size_t line_count, point_count;
} drawing;

static void drawing_clear(drawing *seen) {
    g_string_free(seen->names, true);
    g_array_unref(seen->pieces);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(drawing, drawing_clear)

static void take_line(void *context, const ff_tile_line *line) {
    drawing *seen = context;
    assert_true(line->count >= 2);
    seen->line_count++;
    seen->point_count += line->count;
    g_string_append_printf(seen->names, "%s|", line->name);
    for (size_t i = 1; i < line->count; i++) {
        const ff_tile_point *ends = &line->points[i - 1];
        spot piece[2] = {{ends[0].x, ends[0].y}, {ends[1].x, ends[1].y}};
        g_array_append_vals(seen->pieces, piece, 2);
    }
}

static drawing draw(const ff_roads *roads, ff_tile tile, size_t points_max) {
    drawing seen = {.names = g_string_new(""), .pieces = g_array_new(false, false, sizeof(spot))};
    ff_streets *streets = ff_streets_create(roads);
    ff_streets_draw(streets, tile, points_max, take_line, &seen);
    ff_streets_destroy(streets);
    return seen;
}

/* In tiles, by the usual formula for slippy maps. */
static spot mercator(ff_point point, uint32_t zoom) {
    return (spot){ldexp((point.lng + 180) / 360, (int)zoom),
                  ldexp((1 - asinh(tan(ff_radians(point.lat))) / M_PI) / 2, (int)zoom)};
}

static ff_tile tile_at(ff_point point, uint32_t zoom) {
    spot at = mercator(point, zoom);
    return (ff_tile){zoom, (uint32_t)at.x, (uint32_t)at.y};
}

static spot spot_in(ff_tile tile, ff_point point) {
    spot at = mercator(point, tile.zoom);
    return (spot){remainder(at.x - tile.x, ldexp(1, (int)tile.zoom)) * FF_TILE_EXTENT,
                  (at.y - tile.y) * FF_TILE_EXTENT};
}

static double distance_to_pieces(const GArray *pieces, spot from) {
    double least = INFINITY;
    for (guint i = 0; i < pieces->len; i += 2) {
        const spot *ends = &g_array_index(pieces, spot, i);
        double dx = ends[1].x - ends[0].x, dy = ends[1].y - ends[0].y;
        double x = from.x - ends[0].x, y = from.y - ends[0].y;
        double share = fmax(0, fmin(1, (x * dx + y * dy) / (dx * dx + dy * dy)));
        least = fmin(least, hypot(x - share * dx, y - share * dy));
    }
    return least;
}

/* A main road with two side streets and a driveway, all inside one tile at zoom 13. */
static sketch village(void) {
    sketch map = sketch_begin();
    for (int i = 0; i < 5; i++) {
        sketch_node(&map, (char)('a' + i), 100 * i, 0, "");
        sketch_node(&map, (char)('p' + i), 100 * i, 100 * i, "");
    }
    sketch_way(&map, 'D', "bq", "highway=service,name=Drive");
    sketch_way(&map, 'S', "cr", STREET ",name=Short");
    sketch_way(&map, 'L', "ds", STREET ",name=Long");
    sketch_way(&map, 'A', "cd", "highway=primary,name=Main");
    sketch_way(&map, 'B', "cba", "highway=primary,name=Main");
    sketch_way(&map, 'C', "ed", "highway=primary,name=Main");
    sketch_build(&map);
    return map;
}

TEST(a_street_is_one_line_through_its_junctions_and_great_roads_come_first) {
    sketch map = village();
    g_auto(drawing) seen = draw(map.roads, tile_at(map.origin, 13), PLENTY);
    assert_string_equal(seen.names->str, "Main|Long|Short|Drive|");
    assert_int_equal(seen.point_count, 8);
    sketch_end(&map);
}

TEST(from_afar_names_go_and_then_small_roads) {
    sketch map = village();
    g_auto(drawing) district = draw(map.roads, tile_at(map.origin, 12), PLENTY);
    g_auto(drawing) region = draw(map.roads, tile_at(map.origin, 9), PLENTY);
    g_auto(drawing) world = draw(map.roads, tile_at(map.origin, 0), PLENTY);
    assert_string_equal(district.names->str, "|||");
    assert_int_equal(region.line_count, 1);
    assert_int_equal(world.line_count, 0);
    sketch_end(&map);
}

TEST(a_full_tile_loses_its_least_streets) {
    sketch map = village();
    g_auto(drawing) seen = draw(map.roads, tile_at(map.origin, 13), 5);
    assert_string_equal(seen.names->str, "Main|Long|");
    sketch_end(&map);
}

TEST(without_a_map_tiles_are_empty) {
    ff_roads *roads = ff_roads_create_straight((ff_road_options){.speed_factor = 1});
    g_auto(drawing) seen = draw(roads, (ff_tile){0, 0, 0}, PLENTY);
    assert_int_equal(seen.line_count, 0);
    ff_roads_destroy(roads);
}

/* One road of many bends, which wanders in and out of tiles and is too long for one stroke. */
static sketch wandering_road(ff_point origin, ff_random *random) {
    sketch map = sketch_begin();
    map.origin = origin;
    int64_t ids[700];
    double east_m = 0, north_m = 0, angle = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        ids[i] = (int64_t)i + 1;
        ff_osm_add_node(map.osm, ids[i], sketch_point(&map, east_m, north_m), NULL, 0);
        double step_m = ff_random_between(random, 2, 40);
        angle += ff_random_normal(random, 0.6);
        east_m += step_m * cos(angle) - east_m / 50;
        north_m += step_m * sin(angle) - north_m / 50;
    }
    const sketch_tags *tags = tags_of("highway=primary");
    ff_osm_add_way(map.osm, 1, ids, G_N_ELEMENTS(ids), tags->items, tags->count);
    sketch_build(&map);
    return map;
}

/* Each point of the road in the tile is near a line, and each line is near the road. */
static void check_tile(const ff_roads *roads, ff_tile tile) {
    const double slack = FF_TILE_TOLERANCE + 1;
    const ff_graph *graph = &roads->graph;
    g_auto(drawing) seen = draw(roads, tile, PLENTY);
    g_autoptr(GArray) road = g_array_new(false, false, sizeof(spot));
    for (uint32_t i = 0; i < graph->segment_count; i++) {
        for (uint32_t p = graph->segments[i].first_point; p < graph->segments[i].last_point; p++) {
            spot piece[2] = {spot_in(tile, ff_graph_point(graph, graph->points[p])),
                             spot_in(tile, ff_graph_point(graph, graph->points[p + 1]))};
            g_array_append_vals(road, piece, 2);
            if (fmin(piece[0].x, piece[0].y) > slack - FF_TILE_MARGIN &&
                fmax(piece[0].x, piece[0].y) < FF_TILE_EXTENT + FF_TILE_MARGIN - slack) {
                assert_near(distance_to_pieces(seen.pieces, piece[0]), 0, slack);
            }
        }
    }
    assert_true(seen.line_count > 0);
    for (guint i = 0; i < seen.pieces->len; i += 2) {
        const spot *ends = &g_array_index(seen.pieces, spot, i);
        spot middle = {(ends[0].x + ends[1].x) / 2, (ends[0].y + ends[1].y) / 2};
        assert_near(distance_to_pieces(road, middle), 0, slack);
        for (const spot *end = ends; end < ends + 2; end++) {
            assert_true(fmin(end->x, end->y) >= -FF_TILE_MARGIN);
            assert_true(fmax(end->x, end->y) <= FF_TILE_EXTENT + FF_TILE_MARGIN);
        }
    }
}

TEST(tiles_follow_the_road_at_every_zoom_anywhere_on_the_globe) {
    const ff_point origins[] = {{41, -8}, {0, 0}, {-16.8, 180}, {-33.9, 151.2}, {78.2, 15.6}};
    ff_random random = ff_random_seeded(4);
    for (size_t i = 0; i < G_N_ELEMENTS(origins); i++) {
        sketch map = wandering_road(origins[i], &random);
        for (uint32_t zoom = 8; zoom <= FF_TILE_ZOOM_MAX; zoom++) {
            ff_place place;
            assert_true(ff_roads_pick(map.roads, ff_random_bits(&random), &place));
            check_tile(map.roads, tile_at(place.point, zoom));
        }
        sketch_end(&map);
    }
}

TEST(a_road_has_fewer_points_from_afar) {
    ff_random random = ff_random_seeded(5);
    sketch map = wandering_road((ff_point){41, -8}, &random);
    g_auto(drawing) seen = draw(map.roads, tile_at(map.origin, 9), PLENTY);
    assert_in_range(seen.point_count, 10, map.roads->graph.point_count / 4);
    sketch_end(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_street_is_one_line_through_its_junctions_and_great_roads_come_first),
        cmocka_unit_test(from_afar_names_go_and_then_small_roads),
        cmocka_unit_test(a_full_tile_loses_its_least_streets),
        cmocka_unit_test(without_a_map_tiles_are_empty),
        cmocka_unit_test(tiles_follow_the_road_at_every_zoom_anywhere_on_the_globe),
        cmocka_unit_test(a_road_has_fewer_points_from_afar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

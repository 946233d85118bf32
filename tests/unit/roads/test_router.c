#include "base/random.h"
#include "dijkstra.h"
#include "roads/pack.h"
#include "sketch.h"
#include "testing.h"

static sketch square(const char *tags) {
    sketch map = sketch_begin();
    sketch_node(&map, 'a', 0, 0, "");
    sketch_node(&map, 'b', 100, 0, "");
    sketch_node(&map, 'c', 100, 100, "");
    sketch_node(&map, 'd', 0, 100, "");
    sketch_way(&map, 'A', "abcda", tags);
    return map;
}

TEST(a_pickup_behind_the_car_on_a_one_way_is_round_the_block) {
    for (int has_junctions = 0; has_junctions <= 1; has_junctions++) {
        sketch map = square(ONE_WAY);
        if (has_junctions) {
            sketch_node(&map, 'e', 200, 0, "");
            sketch_way(&map, 'B', "bec", STREET);
        }
        sketch_build(&map);
        ff_place car = sketch_snap(&map, 60, 0, 90, FF_SNAP_CAR);
        ff_place behind = sketch_snap(&map, 40, 0, FF_NO_HEADING, FF_SNAP_STOP);
        ff_place ahead = sketch_snap(&map, 80, 0, FF_NO_HEADING, FF_SNAP_STOP);
        assert_near(sketch_route(&map, car, behind).distance_m, 380, 0.1);
        assert_near(sketch_route(&map, car, ahead).duration_ms, 2000, 2);
        assert_int_equal(sketch_route(&map, car, car).duration_ms, 0);
        sketch_end(&map);
    }
}

TEST(a_car_sets_off_the_way_that_it_faces) {
    sketch map = sketch_begin();
    sketch_node(&map, 'a', 0, 0, "");
    sketch_node(&map, 'b', 100, 0, "");
    sketch_node(&map, 'c', 200, 0, "");
    sketch_way(&map, 'A', "ab", STREET);
    sketch_way(&map, 'B', "bc", STREET);
    sketch_build(&map);
    ff_place pickup = sketch_snap(&map, 40, 0, FF_NO_HEADING, FF_SNAP_STOP);
    /* Facing east, it turns round at the dead end, which is quicker than a three-point turn at b.
     */
    static const int cases[][2] = {{270, 2000}, {FF_NO_HEADING, 2000}, {0, 2000}, {90, 50000}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ff_place car = sketch_snap(&map, 60, 0, cases[i][0], FF_SNAP_CAR);
        assert_near(sketch_route(&map, car, pickup).duration_ms, cases[i][1], 5);
    }
    sketch_end(&map);
}

TEST(a_junction_is_left_and_reached_by_any_of_its_roads) {
    sketch map = square(ONE_WAY);
    sketch_way(&map, 'B', "ac", ONE_WAY);
    sketch_way(&map, 'C', "db", ONE_WAY);
    sketch_build(&map);
    static const char *const direct[] = {"ab", "ac", "bc", "cd", "da", "db"};
    for (size_t i = 0; i < G_N_ELEMENTS(direct); i++) {
        assert_string_equal(sketch_way_from(&map, direct[i][0], direct[i][1]), direct[i]);
    }
    assert_int_equal(sketch_trip(&map, 'c', 'c').duration_ms, 0);
    sketch_end(&map);
}

TEST(without_a_map_cars_fly_straight_at_30_kmh) {
    sketch map = sketch_begin();
    map.roads = ff_roads_create_straight((ff_road_options){.speed_factor = 0.5});
    map.router = ff_router_create(map.roads);
    ff_place from = sketch_snap(&map, 0, 0, 10, FF_SNAP_CAR);
    ff_place to = sketch_snap(&map, 0, 1000, FF_NO_HEADING, FF_SNAP_STOP);
    assert_near(sketch_route(&map, from, to).duration_ms, 240000, 1);
    assert_true(ff_roads_cover(map.roads, (ff_point){-90, 180}));
    assert_false(ff_roads_pick(map.roads, 1, &to));

    /* The time to the antipodes does not fit, and must not wrap round. */
    ff_route route;
    assert_false(ff_router_route(map.router, &from, &(ff_place){.point = {-41, 172}}, &route));
    sketch_end(&map);
}

/* A random town is a jittered lattice with a way per block. Its node ids count along the rows. */
enum { SIDE_MAX = 24, SMALL_SIDE_MAX = 14, SPACING_M = 100, BAN_NODES_MAX = 5, CARS = 12 };

typedef struct {
    int64_t nodes[BAN_NODES_MAX];
    size_t count;
} ban;

typedef struct {
    sketch map;
    int side;
    ff_point points[SIDE_MAX * SIDE_MAX];
    ban bans[SIDE_MAX * SIDE_MAX];
    size_t ban_count;
} town;

static int64_t way_id(int64_t one, int64_t other) {
    return MIN(one, other) * 1000 + MAX(one, other);
}

/* Bans a random walk that does not cross itself: via a node if it has three, else via ways. */
static void add_random_ban(town *made, ff_random *random) {
    ban walk = {.nodes = {ff_random_below(random, made->side * made->side)},
                .count = 3 + ff_random_below(random, BAN_NODES_MAX - 2)};
    const int steps[] = {1, -1, made->side, -made->side};
    ff_osm_member members[BAN_NODES_MAX];
    for (size_t i = 1; i < walk.count; i++) {
        walk.nodes[i] = walk.nodes[i - 1] + steps[ff_random_below(random, 4)];
        for (size_t k = 0; k < i; k++) {
            if (walk.nodes[k] == walk.nodes[i]) {
                return;
            }
        }
        const char *role = i == 1 ? "from" : i + 1 == walk.count ? "to" : "via";
        members[i - 1] =
            (ff_osm_member){FF_OSM_WAY, way_id(walk.nodes[i - 1], walk.nodes[i]), role};
    }
    size_t count = walk.count - 1;
    if (count == 2) {
        members[count++] = (ff_osm_member){FF_OSM_NODE, walk.nodes[1], "via"};
    }
    const sketch_tags *tags = tags_of("type=restriction,restriction=no_left_turn");
    ff_osm_add_relation(made->map.osm, members, count, tags->items, tags->count);
    made->bans[made->ban_count++] = walk;
}

/* One in ten is large enough to be halved before METIS dissects it. */
static void draw_town(uint64_t seed, town *made) {
    static const char *const kinds[] = {STREET,
                                        STREET,
                                        STREET,
                                        ONE_WAY,
                                        STREET ",oneway=-1",
                                        "highway=primary",
                                        "highway=footway",
                                        "highway=service",
                                        STREET ",access=destination",
                                        "highway=primary,maxspeed:forward=20"};
    ff_random random = ff_random_seeded(seed);
    int side = seed % 10 == 1 ? SIDE_MAX : 4 + (int)ff_random_below(&random, SMALL_SIDE_MAX - 3);
    /* Without jitter many routes tie. */
    double jitter_m = seed % 2 == 0 ? 25 : 0;
    *made = (town){.map = sketch_begin(), .side = side};
    for (int64_t id = 0; id < side * side; id++) {
        int64_t row = id / side, column = id % side;
        double east_m = (double)(column * SPACING_M) + jitter_m * ff_random_between(&random, -1, 1);
        double north_m = (double)(row * SPACING_M) + jitter_m * ff_random_between(&random, -1, 1);
        made->points[id] = sketch_point(&made->map, east_m, north_m);
        const sketch_tags *tags = tags_of(id % 7 == 0 ? "highway=traffic_signals" : "");
        ff_osm_add_node(made->map.osm, id, made->points[id], tags->items, tags->count);
        const int64_t neighbours[] = {column > 0 ? id - 1 : -1, id - side};
        for (size_t i = 0; i < 2; i++) {
            tags = tags_of(kinds[ff_random_below(&random, G_N_ELEMENTS(kinds))]);
            ff_osm_add_way(made->map.osm, way_id(neighbours[i], id), (int64_t[]){neighbours[i], id},
                           2, tags->items, tags->count);
        }
        add_random_ban(made, &random);
    }
}

static void assert_obeys_bans(const town *made, ff_route route) {
    for (const ban *walk = made->bans; walk < made->bans + made->ban_count; walk++) {
        for (size_t start = 0; start + walk->count <= route.waypoint_count; start++) {
            size_t same = 0;
            while (same < walk->count && walk->nodes[same] >= 0 &&
                   walk->nodes[same] < made->side * made->side &&
                   ff_is_within(route.waypoints[start + same].point,
                                made->points[walk->nodes[same]], 0.1)) {
                same++;
            }
            assert_true(same < walk->count);
        }
    }
}

/* Between junctions or on one, with or without a heading. */
static ff_place random_place(const town *made, ff_random *random) {
    for (;;) {
        ff_place place;
        assert_true(ff_roads_pick(made->map.roads, ff_random_bits(random), &place));
        ff_pose pose = {place.point, FF_NO_HEADING};
        if (ff_random_chance(random, 0.3)) {
            pose.point = made->points[ff_random_below(random, made->side * made->side)];
        }
        if (ff_random_chance(random, 0.5)) {
            pose.heading = (ff_heading)ff_random_below(random, 360);
        }
        if (ff_roads_snap(made->map.roads, pose, FF_SNAP_CAR, &place)) {
            return place;
        }
    }
}

TEST(the_router_agrees_with_dijkstra_and_obeys_every_ban) {
    for (uint64_t seed = 1; seed <= 60; seed++) {
        town made;
        draw_town(seed, &made);
        sketch_build(&made.map);
        dijkstra oracle = dijkstra_create(made.map.roads);
        ff_random random = ff_random_seeded(seed);
        for (int query = 0; query < 20; query++) {
            ff_place pickup = random_place(&made, &random), cars[CARS];
            for (size_t i = 0; i < CARS; i++) {
                cars[i] = random_place(&made, &random);
            }
            uint32_t durations_ms[CARS], expected_ms[CARS];
            ff_router_times_to(made.map.router, cars, CARS, &pickup, durations_ms);
            dijkstra_times_to(&oracle, cars, CARS, &pickup, expected_ms);
            for (size_t i = 0; i < CARS; i++) {
                assert_int_equal(durations_ms[i], expected_ms[i]);
                ff_route route = sketch_route(&made.map, cars[i], pickup);
                assert_int_equal(route.duration_ms, expected_ms[i]);
                assert_obeys_bans(&made, route);
            }
            ff_router_times_from(made.map.router, &pickup, cars, CARS, durations_ms);
            for (size_t i = 0; i < CARS; i++) {
                ff_router_times_to(made.map.router, &pickup, 1, &cars[i], expected_ms);
                assert_int_equal(durations_ms[i], expected_ms[0]);
            }
        }
        dijkstra_clear(&oracle);
        sketch_end(&made.map);
    }
}

static void *prepare_and_pack(void *osm) {
    ff_graph graph = {0};
    ff_error error;
    GString *bytes = g_string_new(NULL);
    if (ff_osm_build_graph(osm, NULL, &graph, &error) == FF_OK) {
        ff_graph_pack(&graph, bytes);
    }
    ff_graph_clear(&graph);
    return bytes;
}

TEST(a_map_is_prepared_the_same_on_any_number_of_threads) {
    enum { THREADS = 4 };
    static town alone, towns[THREADS];
    GThread *threads[THREADS];
    draw_town(1, &alone);
    g_autoptr(GString) expected = prepare_and_pack(alone.map.osm);
    assert_true(expected->len > 0);
    sketch_end(&alone.map);
    for (size_t i = 0; i < THREADS; i++) {
        draw_town(1, &towns[i]);
    }
    for (size_t i = 0; i < THREADS; i++) {
        threads[i] = g_thread_new("prepare", prepare_and_pack, towns[i].map.osm);
    }
    for (size_t i = 0; i < THREADS; i++) {
        g_autoptr(GString) bytes = g_thread_join(threads[i]);
        assert_true(g_string_equal(bytes, expected));
        sketch_end(&towns[i].map);
    }
}

typedef struct {
    ff_progress progress;
    uint64_t done, total;
    int advances;
} onlooker;

static void watch_ordering(ff_progress *progress, const char *step, uint64_t done, uint64_t total) {
    onlooker *seen = (onlooker *)progress;
    if (strcmp(step, "ordering the graph") == 0) {
        assert_in_range(done, seen->done, total);
        *seen = (onlooker){*progress, done, total, seen->advances + (done > seen->done)};
    }
}

TEST(ordering_a_large_map_shows_how_far_it_has_come) {
    static town made;
    draw_town(1, &made);
    onlooker seen = {.progress = {watch_ordering}};
    ff_graph graph = {0};
    ff_error error;
    assert_int_equal(ff_osm_build_graph(made.map.osm, &seen.progress, &graph, &error), FF_OK);
    assert_true(seen.advances > 0);
    assert_int_equal(seen.total, graph.segment_count);
    ff_graph_clear(&graph);
    sketch_end(&made.map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pickup_behind_the_car_on_a_one_way_is_round_the_block),
        cmocka_unit_test(a_car_sets_off_the_way_that_it_faces),
        cmocka_unit_test(a_junction_is_left_and_reached_by_any_of_its_roads),
        cmocka_unit_test(without_a_map_cars_fly_straight_at_30_kmh),
        cmocka_unit_test(the_router_agrees_with_dijkstra_and_obeys_every_ban),
        cmocka_unit_test(ordering_a_large_map_shows_how_far_it_has_come),
        cmocka_unit_test(a_map_is_prepared_the_same_on_any_number_of_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

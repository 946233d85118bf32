#include "base/random.h"
#include "scan.h"
#include "sketch.h"
#include "testing.h"

static void assert_at(const sketch *map, ff_place place, double east_m, double north_m) {
    assert_near(ff_distance_m(place.point, sketch_point(map, east_m, north_m)), 0, 0.1);
}

/* A ring of four ways. The southern runs east along north_m = 0, and the northern west. */
static void add_ring(sketch *map, double height_m, const char *south_tags, const char *tags) {
    sketch_node(map, 'a', 0, 0, "");
    sketch_node(map, 'b', 1000, 0, "");
    sketch_node(map, 'c', 1000, height_m, "");
    sketch_node(map, 'd', 0, height_m, "");
    sketch_way(map, 'A', "ab", south_tags);
    sketch_way(map, 'B', "bc", tags);
    sketch_way(map, 'C', "cd", tags);
    sketch_way(map, 'D', "da", tags);
}

TEST(the_heading_picks_the_carriageway) {
    sketch map = sketch_begin();
    add_ring(&map, 15, ONE_WAY, ONE_WAY);
    sketch_build(&map);
    assert_at(&map, sketch_snap(&map, 500, 12, 90, FF_SNAP_CAR), 500, 0);
    assert_at(&map, sketch_snap(&map, 500, 3, 270, FF_SNAP_CAR), 500, 15);
    assert_at(&map, sketch_snap(&map, 500, 12, FF_NO_HEADING, FF_SNAP_CAR), 500, 15);
    sketch_end(&map);
}

TEST(a_wrong_heading_does_not_move_a_car_to_a_distant_street) {
    sketch map = sketch_begin();
    add_ring(&map, 100, ONE_WAY, ONE_WAY);
    sketch_build(&map);
    ff_place car = sketch_snap(&map, 500, 2, 270, FF_SNAP_CAR);
    assert_at(&map, car, 500, 0);
    ff_place ahead = sketch_snap(&map, 600, 0, FF_NO_HEADING, FF_SNAP_STOP);
    assert_near(sketch_route(&map, car, ahead).distance_m, 100, 0.1);
    sketch_end(&map);
}

TEST(roads_that_are_cut_off_are_passed_over) {
    sketch map = sketch_begin();
    add_ring(&map, 1000, STREET, STREET);
    sketch_node(&map, 'e', 480, 60, "");
    sketch_node(&map, 'f', 520, 60, "");
    sketch_node(&map, 'g', 500, 600, "");
    sketch_way(&map, 'P', "efge", "highway=service,service=parking_aisle");
    sketch_node(&map, 'h', 100, 50, "");
    sketch_way(&map, 'Q', "ah", ONE_WAY);
    sketch_build(&map);

    ff_place pickup = sketch_snap(&map, 500, 62, FF_NO_HEADING, FF_SNAP_STOP);
    assert_at(&map, pickup, 500, 0);
    ff_place cars[] = {sketch_snap(&map, 100, 50, FF_NO_HEADING, FF_SNAP_CAR),
                       sketch_snap(&map, 490, 60, FF_NO_HEADING, FF_SNAP_CAR)};
    uint32_t durations_ms[2];
    ff_router_times_to(map.router, cars, 2, &pickup, durations_ms);
    assert_int_equal(durations_ms[0], sketch_route(&map, cars[0], pickup).duration_ms);
    assert_near(durations_ms[0], 40000, 10);
    assert_near(durations_ms[1], 1000, 10);

    ff_pose deep_inside = {sketch_point(&map, 500, SKETCH_SNAP_M + 5), FF_NO_HEADING};
    assert_true(ff_roads_cover(map.roads, deep_inside.point));
    assert_false(ff_roads_snap(map.roads, deep_inside, FF_SNAP_CAR, &pickup));
    sketch_end(&map);
}

TEST(a_pickup_is_never_in_a_tunnel_or_on_a_motorway) {
    static const char *const no_stopping[] = {STREET ",tunnel=yes", "highway=motorway",
                                              "highway=motorway_link", STREET ",motorroad=yes"};
    for (size_t i = 0; i < G_N_ELEMENTS(no_stopping); i++) {
        sketch map = sketch_begin();
        add_ring(&map, 80, no_stopping[i], STREET);
        sketch_build(&map);
        assert_at(&map, sketch_snap(&map, 500, 1, FF_NO_HEADING, FF_SNAP_STOP), 500, 80);
        assert_at(&map, sketch_snap(&map, 500, 1, FF_NO_HEADING, FF_SNAP_CAR), 500, 0);
        sketch_end(&map);
    }
}

TEST(every_metre_of_kerb_is_picked_as_often) {
    sketch map = sketch_begin();
    add_ring(&map, 500, STREET ",tunnel=yes", STREET);
    sketch_build(&map);
    ff_random random = ff_random_seeded(1);
    int on_north_side = 0;
    for (int i = 0; i < 4000; i++) {
        uint64_t bits = i == 0 ? 0 : i == 1 ? UINT64_MAX : ff_random_bits(&random);
        ff_place place;
        assert_true(ff_roads_pick(map.roads, bits, &place));
        assert_near(scan_nearest_m(map.roads, place.point, FF_SNAP_STOP), 0, 0.01);
        on_north_side += place.point.lat > sketch_point(&map, 0, 499.9).lat;
    }
    assert_near(on_north_side, 2000, 120);
    sketch_end(&map);
}

TEST(snapping_agrees_with_a_scan_anywhere_on_the_globe) {
    static const ff_point origins[] = {{41, -8}, {0, 0}, {78, 15}, {-16.8, 179.995}};
    ff_random random = ff_random_seeded(2);
    for (size_t i = 0; i < 5 * G_N_ELEMENTS(origins); i++) {
        sketch map = sketch_begin();
        map.origin = origins[i % G_N_ELEMENTS(origins)];
        for (int name = 'a'; name <= 'z'; name++) {
            sketch_node(&map, (char)name, ff_random_between(&random, -1500, 1500),
                        ff_random_between(&random, -1500, 1500), "");
        }
        sketch_way(&map, 'A', "abcdefghijklm", STREET);
        sketch_way(&map, 'B', "mnopqrstuvwxyz", STREET ",tunnel=yes");
        sketch_build(&map);
        for (int k = 0; k < 1000; k++) {
            ff_point point = sketch_point(&map, ff_random_between(&random, -1800, 1800),
                                          ff_random_between(&random, -1800, 1800));
            ff_snap_kind kind = k % 2 == 0 ? FF_SNAP_CAR : FF_SNAP_STOP;
            double nearest_m = scan_nearest_m(map.roads, point, kind);
            ff_place place;
            bool is_found = ff_roads_snap(map.roads, (ff_pose){point, FF_NO_HEADING}, kind, &place);
            assert_int_equal(is_found, nearest_m <= SKETCH_SNAP_M);
            if (is_found) {
                /* A place within a metre of a junction moves onto it. */
                assert_near(ff_distance_m(point, place.point), nearest_m, 1.05);
            }
        }
        sketch_end(&map);
    }
}

TEST(a_map_may_span_the_180th_meridian) {
    sketch map = sketch_begin();
    map.origin = (ff_point){-16.8, 179.995};
    add_ring(&map, 500, STREET, STREET);
    sketch_build(&map);
    assert_near(sketch_trip(&map, 'a', 'b').distance_m, 1000, 0.1);
    assert_near(ff_roads_bounds(map.roads).south_west.lng, 179.995, 1e-6);
    assert_near(ff_roads_bounds(map.roads).north_east.lng, -179.9956, 1e-4);
    assert_true(ff_roads_cover(map.roads, (ff_point){-16.8, -179.999}));
    assert_false(ff_roads_cover(map.roads, (ff_point){-16.8, 0}));
    assert_false(ff_roads_cover(map.roads, (ff_point){NAN, 180}));
    sketch_end(&map);
}

TEST(a_hairpin_approaches_a_point_once_on_each_side) {
    sketch map = sketch_begin();
    sketch_node(&map, 'a', 0, 0, "");
    sketch_node(&map, 'b', 480, 0, "");
    sketch_node(&map, 'c', 1000, 0, "");
    sketch_node(&map, 'd', 1000, 30, "");
    sketch_node(&map, 'e', 0, 30, "");
    sketch_way(&map, 'A', "abcde", STREET);
    sketch_build(&map);
    const ff_grid *grid = &map.roads->grid;
    const ff_graph *graph = &map.roads->graph;
    ff_point point = sketch_point(&map, 500, 20);
    ff_approach found[4];
    assert_int_equal(ff_grid_approaches(grid, graph, point, 200, found, 4), 2);
    assert_near(found[0].distance_m, 10, 0.1);
    assert_near(found[0].along_m, 1530, 0.1);
    assert_near(found[1].distance_m, 20, 0.1);
    assert_near(found[1].along_m, 500, 0.1);

    assert_int_equal(ff_grid_approaches(grid, graph, point, 15, found, 4), 1);
    assert_int_equal(ff_grid_approaches(grid, graph, point, 200, found, 1), 1);
    assert_near(found[0].distance_m, 10, 0.1);
    sketch_end(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hairpin_approaches_a_point_once_on_each_side),
        cmocka_unit_test(the_heading_picks_the_carriageway),
        cmocka_unit_test(a_wrong_heading_does_not_move_a_car_to_a_distant_street),
        cmocka_unit_test(roads_that_are_cut_off_are_passed_over),
        cmocka_unit_test(a_pickup_is_never_in_a_tunnel_or_on_a_motorway),
        cmocka_unit_test(every_metre_of_kerb_is_picked_as_often),
        cmocka_unit_test(snapping_agrees_with_a_scan_anywhere_on_the_globe),
        cmocka_unit_test(a_map_may_span_the_180th_meridian),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

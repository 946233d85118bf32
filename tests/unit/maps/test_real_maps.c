/* Holds the router and snapping to their oracles on real extracts, which the project does not ship.
 */
#include "../roads/dijkstra.h"
#include "../roads/scan.h"
#include "base/random.h"
#include "maps/map_file.h"
#include "testing.h"

enum { QUERIES = 25, CARS = 10 };

static ff_place random_place(const ff_roads *roads, ff_random *random, ff_heading heading) {
    ff_place place;
    assert_true(ff_roads_pick(roads, ff_random_bits(random), &place));
    ff_pose pose = {ff_point_moved(place.point, ff_random_between(random, 0, 360), 40), heading};
    bool is_car = heading != FF_NO_HEADING;
    assert_true(ff_roads_snap(roads, pose, is_car ? FF_SNAP_CAR : FF_SNAP_STOP, &place));
    if (!is_car) {
        assert_near(ff_distance_m(pose.point, place.point),
                    scan_nearest_m(roads, pose.point, FF_SNAP_STOP), 1.01);
    }
    return place;
}

static void agrees_with_the_oracles(void **state) {
    g_autofree char *path = g_strdup_printf("../shared/data/maps/%s.osm.pbf", (char *)*state);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        print_message("%s is absent\n", path);
        skip();
    }
    ff_roads *roads;
    ff_error error;
    assert_int_equal(ff_map_file_load(path, NULL, (ff_road_options){1, 500}, NULL, &roads, &error),
                     FF_OK);
    ff_router *router = ff_router_create(roads);
    dijkstra oracle = dijkstra_create(roads);
    ff_random random = ff_random_seeded(1);
    for (int query = 0; query < QUERIES; query++) {
        ff_place pickup = random_place(roads, &random, FF_NO_HEADING), cars[CARS];
        for (size_t i = 0; i < CARS; i++) {
            cars[i] = random_place(roads, &random, (ff_heading)ff_random_below(&random, 360));
        }
        uint32_t durations_ms[CARS], expected_ms[CARS];
        ff_router_times_to(router, cars, CARS, &pickup, durations_ms);
        dijkstra_times_to(&oracle, cars, CARS, &pickup, expected_ms);
        assert_memory_equal(durations_ms, expected_ms, sizeof expected_ms);
        for (size_t i = 0; i < CARS; i++) {
            ff_route route;
            assert_true(ff_router_route(router, &cars[i], &pickup, &route));
            assert_int_equal(route.duration_ms, expected_ms[i]);
            assert_true(route.distance_m > ff_distance_m(cars[i].point, pickup.point) - 0.1);
        }
    }
    dijkstra_clear(&oracle);
    ff_router_destroy(router);
    ff_roads_destroy(roads);
}

int main(void) {
#define ON_MAP(map) {.name = (map), .test_func = agrees_with_the_oracles, .initial_state = (map)}
    const struct CMUnitTest tests[] = {
        ON_MAP("harrisburg"),  ON_MAP("manhattan"), ON_MAP("monaco"),
        ON_MAP("nyc-midtown"), ON_MAP("porto"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Holds the meter to its promised accuracy on simulated trips: over the built-in town, and over a
 * real extract, which the project does not ship. */
#include "maps/map_file.h"
#include "maps/town.h"
#include "outing.h"
#include "scratch.h"

enum { TRIPS = 100, SEED = 2 };

static void assert_accurate(const char *path) {
    ff_roads *roads;
    ff_error error;
    assert_int_equal(ff_map_file_load(path, NULL, (ff_road_options){1, 500}, NULL, &roads, &error),
                     FF_OK);
    ff_meter *meter = ff_meter_create(roads);
    accuracy good = measure_accuracy(roads, meter, (reception){10, 4000, 0, 0}, TRIPS, SEED);
    accuracy jumpy = measure_accuracy(roads, meter, (reception){10, 4000, 0, 0.03}, TRIPS, SEED);
    accuracy poor = measure_accuracy(roads, meter, (reception){20, 15000, 60000, 0}, TRIPS, SEED);
    ff_meter_destroy(meter);
    ff_roads_destroy(roads);

    assert_near(good.meter.median, 0, 1);
    assert_near(good.meter.p95, 0, 5);
    assert_near(jumpy.meter.median, 0, 1);
    assert_near(jumpy.meter.p95, 0, 5);
    assert_near(poor.meter.median, 0, 3);
    assert_true(good.straight_sum.median > 5);
}

TEST(in_the_town) {
    char *folder = scratch_create();
    g_autofree char *path = g_build_filename(folder, "town.osm", NULL);
    ff_error error;
    assert_int_equal(ff_town_write(path, &error), FF_OK);
    assert_accurate(path);
    scratch_destroy(folder);
}

TEST(in_porto) {
    const char *path = "../shared/data/maps/porto.osm.pbf";
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        print_message("%s is absent\n", path);
        skip();
    }
    assert_accurate(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_the_town),
        cmocka_unit_test(in_porto),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

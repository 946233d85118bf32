/* A fleet in the made-up town, whose true times are known. */
#include "convoy.h"
#include "maps/map_file.h"
#include "maps/town.h"
#include "testing.h"

#include <glib/gstdio.h>

enum { CARS = 300, MINUTES = 10 };

static ff_roads *town;

static int open_town(void **state G_GNUC_UNUSED) {
    g_autofree char *folder = g_dir_make_tmp("flagfall-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "town.osm", NULL);
    ff_road_options options = {.speed_factor = 1, .snap_m = 500};
    ff_error error;
    assert_int_equal(ff_town_write(path, &error), FF_OK);
    assert_int_equal(ff_map_file_load(path, NULL, options, NULL, &town, &error), FF_OK);
    return g_remove(path) + g_remove(folder);
}

static int close_town(void **state G_GNUC_UNUSED) {
    ff_roads_destroy(town);
    return 0;
}

static convoy set_out(int64_t live_cars, bool is_rough) {
    return convoy_create(town, (ff_speed_rules){true, live_cars},
                         (convoy_plan){CARS, 10, is_rough});
}

/* The errands do add some 3% to the trips, and the errors are against times without them. */
TEST(noise_lights_and_errands_are_no_jam) {
    convoy c = set_out(CARS, true);
    double sum = 0;
    for (int minute = 0; minute < MINUTES; minute++) {
        convoy_run(&c, 1);
        errors off = convoy_errors(&c);
        assert_true(off.p95 < 10);
        sum += off.median;
    }
    assert_true(sum / MINUTES < 5);
    convoy_clear(&c);
}

/* At first every link with evidence seems a jam of its own. */
TEST(a_slowdown_of_the_whole_town_reaches_the_roads_that_nobody_drove) {
    convoy c = set_out(CARS, false);
    for (uint32_t link = 0; link < 2 * town->graph.segment_count; link++) {
        c.slowness[link] = 3;
    }
    assert_near(convoy_run(&c, 3).time_ratio, 3, 0.3);
    assert_true(convoy_errors(&c).median < 10);
    convoy_clear(&c);
}

TEST(a_jam_is_found_within_three_minutes_even_if_few_cars_are_matched) {
    static const int64_t limits[] = {CARS, CARS / 10};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        convoy c = set_out(limits[i], false);
        convoy_run(&c, 2);
        ff_point centre;
        g_autofree uint32_t *uses = convoy_jam_busiest(&c, 150, 8, &centre);
        ff_speed_report report = convoy_run(&c, 3);
        assert_in_range(report.cars, limits[i] / 2, limits[i]);
        assert_near(report.time_ratio, 1, 0.05);
        /* Its far side is unknown until two cars have crawled that far. */
        assert_true(convoy_believed_slowness(&c, uses) > 4);
        convoy_run(&c, 2);
        assert_near(convoy_believed_slowness(&c, uses), 8, 2);
        convoy_clear(&c);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_lights_and_errands_are_no_jam),
        cmocka_unit_test(a_slowdown_of_the_whole_town_reaches_the_roads_that_nobody_drove),
        cmocka_unit_test(a_jam_is_found_within_three_minutes_even_if_few_cars_are_matched),
    };
    return cmocka_run_group_tests(tests, open_town, close_town);
}

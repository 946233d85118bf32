#include "base/random.h"
#include "geo/territory.h"
#include "testing.h"

static ff_territory *box(double south, double west, double north, double east) {
    return ff_territory_of_bounds((ff_bounds){{south, west}, {north, east}});
}

TEST(a_point_on_a_shared_border_is_on_just_one_side) {
    g_autoptr(ff_territory) west = box(41, -9, 42, -8.5);
    g_autoptr(ff_territory) east = box(41, -8.5, 42, -8);
    ff_point border = {41.5, -8.5};
    assert_int_equal(ff_territory_contains(west, border) + ff_territory_contains(east, border), 1);
    assert_true(ff_territory_borders(west, east, 1));
}

TEST(a_ring_within_another_is_a_hole) {
    g_autoptr(ff_territory) ring = ff_territory_create();
    ff_territory_add_ring(ring, (ff_point[]){{0, 0}, {0, 3}, {3, 3}, {3, 0}, {0, 0}}, 5);
    ff_territory_add_ring(ring, (ff_point[]){{1, 1}, {1, 2}, {2, 2}, {2, 1}}, 4);
    assert_true(ff_territory_contains(ring, (ff_point){0.5, 1.5}));
    assert_false(ff_territory_contains(ring, (ff_point){1.1, 1.5}));
    assert_near(ff_territory_distance_m(ring, (ff_point){1.1, 1.5}), 0.1 * FF_METRES_PER_DEGREE, 1);
}

TEST(a_territory_may_span_the_180th_meridian) {
    g_autoptr(ff_territory) fiji = box(-17, 179.9, -16, -179.9);
    g_autoptr(ff_territory) beyond = box(-17, -179.89, -16, -179);
    assert_true(ff_territory_contains(fiji, (ff_point){-16.8, -179.999}));
    assert_true(ff_territory_contains(fiji, (ff_point){-16.8, 179.999}));
    assert_false(ff_territory_contains(fiji, (ff_point){-16.8, 0}));
    assert_near(ff_territory_bounds(fiji).north_east.lng, -179.9, 1e-4);
    assert_true(ff_territory_borders(fiji, beyond, 1100));
    assert_false(ff_territory_borders(fiji, beyond, 1000));
}

TEST(territories_that_cross_border_each_other_although_their_corners_are_far_apart) {
    g_autoptr(ff_territory) wide = box(1, 0, 2, 3);
    g_autoptr(ff_territory) tall = box(0, 1, 3, 2);
    assert_true(ff_territory_borders(wide, tall, 0));
}

TEST(a_distance_is_that_of_the_nearest_point_of_the_outline) {
    const ff_point corners[] = {{60, 10}, {60.1, 10.4}, {60.3, 10.1}, {60.12, 10.12}};
    g_autoptr(ff_territory) dart = ff_territory_create();
    ff_territory_add_ring(dart, corners, 4);
    ff_random random = ff_random_seeded(1);
    for (int i = 0; i < 200; i++) {
        ff_point point = {ff_random_between(&random, 59.9, 60.4),
                          ff_random_between(&random, 9.8, 10.8)};
        double least_m = ff_territory_contains(dart, point) ? 0 : INFINITY;
        for (int step = 0; step < 4000; step++) {
            int side = step / 1000;
            ff_point on =
                ff_point_between(corners[side], corners[(side + 1) % 4], (step % 1000) / 1000.0);
            least_m = fmin(least_m, ff_distance_m(point, on));
        }
        assert_near(ff_territory_distance_m(dart, point), least_m, 15);
        assert_true(ff_territory_is_within(dart, point, least_m + 15));
        assert_false(ff_territory_is_within(dart, point, least_m - 15));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_on_a_shared_border_is_on_just_one_side),
        cmocka_unit_test(a_ring_within_another_is_a_hole),
        cmocka_unit_test(a_territory_may_span_the_180th_meridian),
        cmocka_unit_test(
            territories_that_cross_border_each_other_although_their_corners_are_far_apart),
        cmocka_unit_test(a_distance_is_that_of_the_nearest_point_of_the_outline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/random.h"
#include "geo/geo.h"

#include "testing.h"

TEST(the_antimeridian_is_no_wall) {
    ff_point east = {-16.8, 179.999}, west = {-16.8, -179.999};
    assert_near(ff_distance_m(east, west), 213, 0.5);
    assert_near(ff_bearing_deg(east, west), 90, 0.01);
    assert_near(fabs(ff_point_between(east, west, 0.5).lng), 180, 1e-9);
}

TEST(moving_and_measuring_agree_all_over_the_globe) {
    ff_random random = ff_random_seeded(3);
    for (int i = 0; i < 10000; i++) {
        ff_point from = {ff_random_between(&random, -89, 89),
                         ff_random_between(&random, -180, 180)};
        double bearing_deg = ff_random_between(&random, 0, 360);
        double distance_m = ff_random_between(&random, 10, 100e3);
        ff_point to = ff_point_moved(from, bearing_deg, distance_m);
        assert_true(ff_point_is_valid(to));
        assert_near(ff_distance_m(from, to), distance_m, 1e-3);
        assert_near(ff_wrap_degrees(ff_bearing_deg(from, to) - bearing_deg), 0, 1e-3);
        assert_true(ff_is_within(from, to, distance_m + 0.01));
        assert_false(ff_is_within(from, to, distance_m - 0.01));
    }
}

TEST(a_latitudes_cosine_is_the_librarys) {
    for (int hundredths = -9000; hundredths <= 9000; hundredths++) {
        assert_near(ff_cos_lat(hundredths / 100.0), cos(ff_radians(hundredths / 100.0)), 5e-16);
    }
}

TEST(many_distances_equal_each_alone_to_the_last_bit) {
    enum { MOST = 40 };
    ff_random random = ff_random_seeded(4);
    for (size_t round = 0; round < 5000; round++) {
        ff_point to[MOST],
            from = {ff_random_between(&random, -90, 90), ff_random_between(&random, -180, 180)};
        double distances_m[MOST], spread_m = pow(10, ff_random_between(&random, 0, 6));
        size_t count = round % MOST;
        for (size_t i = 0; i < count; i++) {
            to[i] = ff_point_moved(from, ff_random_between(&random, 0, 360),
                                   ff_random_between(&random, 0, spread_m));
        }
        ff_distances_m(from, to, count, distances_m);
        for (size_t i = 0; i < count; i++) {
            assert_true(distances_m[i] == ff_distance_m(from, to[i]));
        }
    }
}

TEST(any_angle_is_a_heading) {
    assert_int_equal(ff_heading_of(359.6), 0);
    assert_int_equal(ff_heading_of(-90), 270);
    assert_int_equal(ff_heading_of(725), 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_antimeridian_is_no_wall),
        cmocka_unit_test(moving_and_measuring_agree_all_over_the_globe),
        cmocka_unit_test(a_latitudes_cosine_is_the_librarys),
        cmocka_unit_test(many_distances_equal_each_alone_to_the_last_bit),
        cmocka_unit_test(any_angle_is_a_heading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

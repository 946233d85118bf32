#include "api/blur.h"

#include "testing.h"

#include <glib.h>

static ff_point blur(ff_point point) {
    ff_point centre;
    ff_blur(&point, 1, &centre);
    return centre;
}

static void assert_blurs_nearby(ff_point point) {
    ff_point blurred = blur(point), again = blur(blurred);
    assert_true(ff_point_is_valid(blurred));
    assert_near(ff_distance_m(point, blurred), 0, FF_BLUR_MAX_M);
    assert_true(again.lat == blurred.lat && again.lng == blurred.lng);
}

TEST(no_point_moves_far_anywhere_on_the_globe) {
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int i = 0; i < 200000; i++) {
        double lng = g_rand_double_range(chance, -180, 180);
        assert_blurs_nearby((ff_point){g_rand_double_range(chance, -90, 90), lng});
        assert_blurs_nearby((ff_point){g_rand_double_range(chance, 89.99, 90), lng});
    }
    for (int lat = -90; lat <= 90; lat += 90) {
        assert_blurs_nearby((ff_point){lat, -180});
        assert_blurs_nearby((ff_point){lat, 180});
    }
}

TEST(a_car_seems_to_move_in_steps_of_about_100_m) {
    for (int lat = 0; lat < 90; lat += 20) {
        for (int bearing = 0; bearing <= 90; bearing += 90) {
            ff_point start = {lat + 0.0004, 10}, shown = blur(start);
            int steps = 0;
            for (int distance_m = 0; distance_m <= 1000; distance_m++) {
                ff_point next = blur(ff_point_moved(start, bearing, distance_m));
                steps += ff_distance_m(next, shown) > 0;
                shown = next;
            }
            assert_in_range(steps, 9, 11);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_point_moves_far_anywhere_on_the_globe),
        cmocka_unit_test(a_car_seems_to_move_in_steps_of_about_100_m),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

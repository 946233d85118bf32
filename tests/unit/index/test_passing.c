/* The search for a rare kind of car, against a scan. */
#include "base/random.h"
#include "index/index.h"
#include "testing.h"

#include <glib.h>

enum { CARS = 3000, WANTED_MAX = 12 };

static const ff_point CENTRE = {41.15, -8.61};

static bool is_multiple(const void *of, uint32_t driver) {
    return (driver + 1) % *(const uint32_t *)of == 0;
}

TEST(it_finds_what_a_scan_finds_however_rare) {
    ff_random random = ff_random_seeded(1);
    ff_index *index = ff_index_create();
    g_autofree double *distances_m = g_new(double, CARS);
    for (uint32_t i = 0; i < CARS; i++) {
        distances_m[i] = (double)(i * 1237 % CARS) + 10; /* A metre apart, in no order. */
        double bearing = ff_random_between(&random, 0, 360);
        ff_index_put(index, i, ff_point_moved(CENTRE, bearing, distances_m[i]), 0, 0);
    }
    const uint32_t rarities[] = {1, 7, 100, 900, CARS, CARS + 1};
    for (size_t round = 0; round < 120; round++) {
        uint32_t rarity = rarities[round % G_N_ELEMENTS(rarities)];
        ff_search search = {CENTRE, (double)(ff_random_bits(&random) % 4000) + 0.5, 1, 0};
        size_t wanted = 1 + ff_random_bits(&random) % WANTED_MAX, looked_at = 0, count = 0;
        ff_hit hits[WANTED_MAX];
        size_t found = ff_index_nearest_passing(index, search, (ff_driver_set){0},
                                                (ff_driver_test){is_multiple, &rarity}, hits,
                                                wanted, &looked_at);
        for (double last_m = 0; count < wanted; count++) {
            uint32_t next = CARS;
            for (uint32_t i = rarity - 1; i < CARS; i += rarity) {
                if (distances_m[i] > last_m &&
                    distances_m[i] < (next < CARS ? distances_m[next] : search.radius_m)) {
                    next = i;
                }
            }
            if (next == CARS) {
                break;
            }
            assert_true(count < found);
            assert_int_equal(hits[count].driver, next);
            last_m = distances_m[next];
        }
        assert_int_equal(found, count);
        assert_true(looked_at >= found);
    }
    ff_index_destroy(index);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_what_a_scan_finds_however_rare),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

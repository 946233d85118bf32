/* Which trips are kept, and which single factor the learned times are compared with. */
#include "base/quantile.h"
#include "base/random.h"
#include "learn/exam.h"
#include "testing.h"

enum { TRIPS = 101 };

static double median_error(const ff_lesson *lessons, double factor) {
    g_autoptr(GArray) errors = g_array_new(false, false, sizeof(double));
    for (const ff_lesson *each = lessons; each < lessons + TRIPS; each++) {
        double error = fabs(factor * each->plain_ms / each->taken_ms - 1);
        g_array_append_val(errors, error);
    }
    return ff_median(errors);
}

TEST(no_factor_of_a_scan_beats_the_best_one) {
    for (uint64_t seed = 1; seed <= 10; seed++) {
        ff_random random = ff_random_seeded(seed);
        ff_lesson lessons[TRIPS];
        g_autoptr(GPtrArray) chosen = g_ptr_array_new();
        for (int i = 0; i < TRIPS; i++) {
            lessons[i] = (ff_lesson){.plain_ms = ff_random_between(&random, 1e5, 1e6),
                                     .is_whole = true,
                                     .is_judged = true};
            lessons[i].taken_ms = 2 * lessons[i].plain_ms * exp(ff_random_normal(&random, 0.4));
            g_ptr_array_add(chosen, &lessons[i]);
        }
        double least = median_error(lessons, ff_best_factor(chosen));
        for (int percent = 100; percent < 400; percent++) {
            assert_true(least <= median_error(lessons, percent / 100.0) + 1e-9);
        }
    }
}

TEST(a_long_history_is_thinned_evenly_to_the_bound) {
    const size_t sizes[] = {7, FF_HISTORY_MAX, FF_HISTORY_MAX + 1, 1234567};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        size_t found = sizes[i], kept = 0, gap = 0;
        for (size_t index = 0; index < found; index++) {
            bool keeps = ff_history_keeps(index, found);
            kept += keeps;
            gap = keeps ? 0 : gap + 1;
            assert_true(gap <= found / FF_HISTORY_MAX);
        }
        assert_int_equal(kept, MIN(found, FF_HISTORY_MAX));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_factor_of_a_scan_beats_the_best_one),
        cmocka_unit_test(a_long_history_is_thinned_evenly_to_the_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/random.h"
#include "speeds/tally.h"
#include "testing.h"

#include <glib.h>

enum { MINUTE_MS = 60 * 1000, USUAL_S = 60 };

/* One car after another drives a minute's road in so many times that. */
static ff_tally *tally_of(const double *ratios, uint32_t count) {
    ff_tally *tally = ff_tally_create(8);
    for (uint32_t car = 0; car < count; car++) {
        ff_tally_add(tally, (ff_vote){0, car, (float)(ratios[car] * USUAL_S), USUAL_S});
    }
    return tally;
}

static double verdict(double fallback, const double *ratios, uint32_t count) {
    ff_tally *tally = tally_of(ratios, count);
    double ratio = ff_tally_ratio(tally, fallback, 0);
    ff_tally_destroy(tally);
    return ratio;
}

#define VERDICT(fallback, ...)                                                                     \
    verdict(fallback, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

TEST(cars_that_agree_are_believed) {
    assert_near(VERDICT(1, 8, 8), 8, 0.1);
    assert_near(VERDICT(1, 3, 4, 5, 4, 4), 3.75, 0.1);
    assert_near(VERDICT(4, 1, 1, 1, 1), 1, 0.05);
}

TEST(differences_that_chance_explains_change_nothing) {
    assert_near(VERDICT(1, 1.2, 1.1, 1.3), 1, 0);
    assert_near(VERDICT(2, 1.8, 2.3, 2.1, 1.9), 2, 0);
}

TEST(one_car_decides_nothing) {
    assert_near(VERDICT(1.5, 20), 1.5, 0);
    assert_near(VERDICT(1, 20, 1), 1, 0);
    assert_near(VERDICT(1, 1, 1, 20, 1), 1, 0);
    assert_near(VERDICT(1, 8, 8, 0.1, 8, 8), 6, 1);
}

TEST(a_car_that_stays_has_one_vote) {
    ff_tally *tally = ff_tally_create(8);
    for (int64_t now_ms = 0; now_ms < 10 * MINUTE_MS; now_ms += MINUTE_MS) {
        ff_tally_add(tally, (ff_vote){now_ms, 7, 60, 0});
        assert_near(ff_tally_ratio(tally, 1, now_ms), 1, 0);
    }
    ff_tally_destroy(tally);
}

TEST(cars_that_stand_still_close_the_road) {
    ff_tally *tally = ff_tally_create(8);
    ff_tally_add(tally, (ff_vote){0, 1, 60, 0});
    ff_tally_add(tally, (ff_vote){0, 2, 60, 0});
    assert_near(ff_tally_ratio(tally, 1, 0), 30, 1);
    ff_tally_destroy(tally);
}

TEST(evidence_fades_and_is_forgotten) {
    ff_tally *tally = tally_of((double[]){9, 9, 9}, 3);
    double fresh = ff_tally_ratio(tally, 1, 0);
    assert_near(ff_tally_ratio(tally, 1, FF_FRESH_MS), fresh, 0);
    assert_near(ff_tally_ratio(tally, 1, (FF_FRESH_MS + FF_FORGOTTEN_MS) / 2), sqrt(fresh), 1e-9);
    assert_true(ff_tally_age(tally, FF_FORGOTTEN_MS - 1));
    assert_near(ff_tally_ratio(tally, 1, FF_FORGOTTEN_MS - 1), 1, 1e-4);
    assert_false(ff_tally_age(tally, FF_FORGOTTEN_MS));
    ff_tally_destroy(tally);
}

TEST(new_cars_outvote_old_ones) {
    ff_tally *tally = tally_of((double[]){9, 9, 9, 9, 9, 9}, 6);
    for (uint32_t car = 10; car < 13; car++) {
        ff_tally_add(tally, (ff_vote){4 * MINUTE_MS, car, USUAL_S, USUAL_S});
    }
    assert_near(ff_tally_ratio(tally, 1, 4 * MINUTE_MS), 1, 0);
    ff_tally_destroy(tally);
}

TEST(any_votes_give_a_ratio_within_the_limits) {
    ff_random random = ff_random_seeded(1);
    for (int round = 0; round < 500; round++) {
        ff_tally *tally = ff_tally_create(1 + ff_random_below(&random, 12));
        int64_t now_ms = 0;
        for (int vote = 0; vote < 30; vote++) {
            float seconds[2];
            for (size_t i = 0; i < G_N_ELEMENTS(seconds); i++) {
                double some_s = exp(ff_random_between(&random, -7, 7));
                seconds[i] = ff_random_chance(&random, 0.2) ? 0 : (float)some_s;
            }
            now_ms += (int64_t)ff_random_below(&random, 3) * MINUTE_MS;
            ff_tally_add(tally,
                         (ff_vote){now_ms, ff_random_below(&random, 9), seconds[0], seconds[1]});
            double ratio = ff_tally_ratio(tally, ff_random_between(&random, 0.2, 30), now_ms);
            assert_true(ratio >= 0.2 - 1e-9 && ratio <= 30 + 1e-9);
        }
        ff_tally_destroy(tally);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cars_that_agree_are_believed),
        cmocka_unit_test(differences_that_chance_explains_change_nothing),
        cmocka_unit_test(one_car_decides_nothing),
        cmocka_unit_test(a_car_that_stays_has_one_vote),
        cmocka_unit_test(cars_that_stand_still_close_the_road),
        cmocka_unit_test(evidence_fades_and_is_forgotten),
        cmocka_unit_test(new_cars_outvote_old_ones),
        cmocka_unit_test(any_votes_give_a_ratio_within_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

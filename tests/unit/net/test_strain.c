#include "net/strain.h"

#include "testing.h"

static void spend(ff_strain *strain, int seconds, double busy) {
    for (int i = 0; i < seconds; i++) {
        ff_strain_note(strain, 1000, busy);
    }
}

TEST(lone_busy_seconds_are_no_strain) {
    ff_strain strain = {0};
    for (int i = 0; i < 100; i++) {
        spend(&strain, 1, 1);
        spend(&strain, 1, 0.89);
    }
    assert_int_equal(strain.level, 0);
}

TEST(it_rises_by_the_second_and_falls_after_a_calm) {
    ff_strain strain = {0};
    spend(&strain, 3, 0.95);
    assert_int_equal(strain.level, 2);
    spend(&strain, 60, 1);
    spend(&strain, 60, 0.8);
    spend(&strain, 14, 0.01);
    assert_int_equal(strain.level, FF_STRAIN_MAX);
    spend(&strain, 1, 0.01);
    assert_int_equal(strain.level, 0);
}

TEST(a_long_silence_ends_it_at_once) {
    ff_strain strain = {0};
    spend(&strain, 10, 1);
    ff_strain_note(&strain, 3600000, 0.001);
    assert_int_equal(strain.level, 0);
}

TEST(phones_that_obey_keep_it_below_saturation_most_of_the_time) {
    for (int percent = 100; percent <= 350; percent += 10) {
        ff_strain strain = {0};
        int saturated_s = 0;
        for (int second = 0; second < 600; second++) {
            double load = percent / 100.0 / ff_strain_stretch(strain.level);
            saturated_s += second >= 10 && load >= 0.9;
            spend(&strain, 1, MIN(load, 1));
        }
        assert_in_range(saturated_s, 0, 70);
        assert_true(percent / 100.0 / ff_strain_stretch(strain.level) > 0.5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lone_busy_seconds_are_no_strain),
        cmocka_unit_test(it_rises_by_the_second_and_falls_after_a_calm),
        cmocka_unit_test(a_long_silence_ends_it_at_once),
        cmocka_unit_test(phones_that_obey_keep_it_below_saturation_most_of_the_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

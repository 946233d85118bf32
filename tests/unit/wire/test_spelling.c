#include "base/random.h"
#include "wire/spelling.h"

#include "testing.h"

#include <stdio.h>
#include <stdlib.h>

static void assert_spelled(char *text, char *end, const char *expected) {
    *end = '\0';
    assert_string_equal(text, expected);
}

TEST(small_numbers_are_as_printf_has_them) {
    char text[FF_NUMBER_ROOM], expected[FF_NUMBER_ROOM];
    for (size_t value = 0; value < 1000; value++) {
        snprintf(expected, sizeof expected, "%zu", value);
        assert_spelled(text, ff_spell_small(text, value), expected);
    }
}

TEST(tenths_are_those_of_the_rounded_number) {
    ff_random random = ff_random_seeded(1);
    char text[FF_NUMBER_ROOM], expected[FF_NUMBER_ROOM];
    for (int i = 0; i < 50000; i++) {
        double value = pow(10, ff_random_between(&random, -2, 7.5));
        snprintf(expected, sizeof expected, "%.1f", rint(value * 10) / 10);
        assert_spelled(text, ff_spell_tenths(text, value), expected);
    }
    assert_spelled(text, ff_spell_tenths(text, 999.96), "1000.0");
    assert_spelled(text, ff_spell_tenths(text, -3.21), "-3.2");
    assert_spelled(text, ff_spell_tenths(text, INFINITY), "null");
}

TEST(degrees_have_no_needless_digit) {
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0, "0.0"},
                 {-0.05, "-0.05"},
                 {0.05, "0.05"},
                 {41.1, "41.1"},
                 {41.1000001, "41.1000001"},
                 {41.1999999, "41.1999999"},
                 {41.2, "41.2"},
                 {-180, "-180.0"},
                 {-8.610020, "-8.61002"},
                 {-8.61002000001, "-8.61002000001"}};
    ff_stem stem = {0};
    char text[FF_NUMBER_ROOM];
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_spelled(text, ff_spell_degrees(text, &stem, cases[i].value), cases[i].text);
    }
}

TEST(degrees_read_back_the_same_whatever_came_before) {
    ff_random random = ff_random_seeded(2);
    ff_stem stem = {0};
    double around = 0;
    for (int i = 0; i < 200000; i++) {
        if (ff_random_chance(&random, 0.05)) {
            around = ff_random_chance(&random, 0.2) ? 0 : ff_random_between(&random, -179, 179);
        }
        double scale = pow(10, ff_random_below(&random, 16));
        double value = rint((around + ff_random_between(&random, -0.1, 0.1)) * scale) / scale;
        char text[FF_NUMBER_ROOM], *end;
        *ff_spell_degrees(text, &stem, value) = '\0';
        assert_true(strtod(text, &end) == value && *end == '\0');
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_numbers_are_as_printf_has_them),
        cmocka_unit_test(tenths_are_those_of_the_rounded_number),
        cmocka_unit_test(degrees_have_no_needless_digit),
        cmocka_unit_test(degrees_read_back_the_same_whatever_came_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

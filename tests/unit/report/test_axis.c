#include "base/random.h"
#include "report/axis.h"
#include "testing.h"

#define HOUR_MS INT64_C(3600000)

static void assert_ticks(ff_axis axis, const char *expected) {
    g_autoptr(GString) labels = g_string_new(NULL);
    for (size_t i = 0; i < axis.tick_count; i++) {
        g_string_append_printf(labels, "%s%s", i > 0 ? "|" : "", axis.ticks[i].label.text);
    }
    assert_string_equal(labels->str, expected);
}

TEST(numerals_are_grouped_and_have_no_negative_zero) {
    assert_string_equal(ff_numeral_of(1234567.891, 2).text, "1,234,567.89");
    assert_string_equal(ff_numeral_of(999.6, 0).text, "1,000");
    assert_string_equal(ff_numeral_of(-120, 0).text, "−120");
    assert_string_equal(ff_numeral_of(-0.004, 1).text, "0.0");
    assert_string_equal(ff_numeral_of(NAN, 1).text, "–");
}

TEST(ticks_are_round) {
    assert_ticks(ff_axis_of(0, 100), "0|20|40|60|80|100");
    assert_ticks(ff_axis_of(1, 1.5), "1.0|1.1|1.2|1.3|1.4|1.5");
    assert_ticks(ff_axis_of(1500, 2500), "1,400|1,600|1,800|2,000|2,200|2,400|2,600");
    assert_ticks(ff_axis_of(-12, 30), "−20|−10|0|10|20|30");
    assert_ticks(ff_axis_of(0, 0), "0.0|0.2|0.4|0.6|0.8|1.0");
}

TEST(any_axis_covers_its_values_with_a_few_ticks) {
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("America/New_York");
    ff_random random = ff_random_seeded(1);
    for (int i = 0; i < 2000; i++) {
        double span = pow(10, ff_random_between(&random, -2, 9));
        double low = span * ff_random_between(&random, -1, 5);
        ff_axis axis = ff_axis_of(low, low + span);
        assert_true(axis.low <= low && axis.high >= low + span);
        assert_near(axis.ticks[axis.tick_count - 1].at, axis.high, span * 1e-9);

        int64_t from_ms = (int64_t)ff_random_between(&random, 0, 2e12);
        int64_t span_ms = (int64_t)(60000 * pow(10, ff_random_between(&random, 0, 7.5)));
        assert_in_range(ff_axis_of_time(from_ms, from_ms + span_ms, zone).tick_count, 1, 7);
    }
}

TEST(time_follows_the_local_clock_through_a_change) {
    g_autoptr(GTimeZone) lisbon = g_time_zone_new_identifier("Europe/Lisbon");
    int64_t july_ms = INT64_C(1372636800000), october_ms = INT64_C(1381536000000);
    assert_ticks(ff_axis_of_time(july_ms, july_ms + HOUR_MS, lisbon),
                 "01:00|01:10|01:20|01:30|01:40|01:50|02:00");
    assert_ticks(ff_axis_of_time(july_ms, july_ms + 24 * HOUR_MS, lisbon),
                 "06:00|12:00|18:00|00:00");
    ff_axis month = ff_axis_of_time(october_ms, october_ms + HOUR_MS * 24 * 30, lisbon);
    assert_ticks(month, "17 Oct|22 Oct|27 Oct|1 Nov|6 Nov|11 Nov");
    assert_near(month.ticks[3].at - month.ticks[2].at, (5 * 24 + 1) * HOUR_MS, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numerals_are_grouped_and_have_no_negative_zero),
        cmocka_unit_test(ticks_are_round),
        cmocka_unit_test(any_axis_covers_its_values_with_a_few_ticks),
        cmocka_unit_test(time_follows_the_local_clock_through_a_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

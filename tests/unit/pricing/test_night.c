#include "pricing/night.h"
#include "testing.h"

enum { HOUR = 60, MINUTE_MS = 60000 };

static const ff_night LATE = {INT64_C(22) * HOUR, INT64_C(6) * HOUR};

static int64_t ms_of(const char *time) {
    g_autoptr(GDateTime) parsed = g_date_time_new_from_iso8601(time, NULL);
    return 1000 * g_date_time_to_unix(parsed);
}

/* In the 24 hours from `start`, night is one unbroken stretch, from `begins` up to `ends`. */
static void assert_night(ff_night night, const char *zone_name, const char *start,
                         const char *begins, const char *ends) {
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(zone_name);
    int64_t start_ms = ms_of(start), begins_ms = ms_of(begins), ends_ms = ms_of(ends);
    for (int minute = 0; minute < 24 * HOUR; minute++) {
        int64_t at_ms = start_ms + (int64_t)minute * MINUTE_MS;
        bool expected = at_ms >= begins_ms && at_ms < ends_ms;
        assert_int_equal(ff_is_night(night, zone, at_ms), expected);
        assert_int_equal(ff_is_night(night, zone, at_ms + MINUTE_MS - 1), expected);
    }
}

TEST(night_runs_across_midnight_by_the_local_clock) {
    assert_night(LATE, "UTC", "2025-01-10T12:00:00Z", "2025-01-10T22:00:00Z",
                 "2025-01-11T06:00:00Z");
    assert_night(LATE, "Asia/Kathmandu", "2025-01-10T06:00:00Z", "2025-01-10T16:15:00Z",
                 "2025-01-11T00:15:00Z");
    assert_night(LATE, "America/New_York", "2045-07-10T16:00:00Z", "2045-07-11T02:00:00Z",
                 "2045-07-11T10:00:00Z");
}

TEST(night_may_begin_or_end_at_midnight) {
    assert_night((ff_night){0, 330}, "UTC", "2025-01-10T12:00:00Z", "2025-01-11T00:00:00Z",
                 "2025-01-11T05:30:00Z");
    assert_night((ff_night){LATE.from_min, 0}, "UTC", "2025-01-10T12:00:00Z",
                 "2025-01-10T22:00:00Z", "2025-01-11T00:00:00Z");
}

TEST(a_clock_change_makes_the_night_an_hour_shorter_or_longer) {
    assert_night(LATE, "Europe/Lisbon", "2025-03-29T12:00:00Z", "2025-03-29T22:00:00Z",
                 "2025-03-30T05:00:00Z");
    assert_night(LATE, "Europe/Lisbon", "2025-10-25T12:00:00Z", "2025-10-25T21:00:00Z",
                 "2025-10-26T06:00:00Z");
}

TEST(a_night_from_a_time_that_is_skipped_begins_with_the_change) {
    assert_night((ff_night){90, LATE.until_min}, "Europe/Lisbon", "2025-03-29T12:00:00Z",
                 "2025-03-30T01:00:00Z", "2025-03-30T05:00:00Z");
}

TEST(an_empty_night_never_comes) {
    const char *noon = "2025-01-10T12:00:00Z";
    assert_night((ff_night){HOUR, HOUR}, "UTC", noon, noon, noon);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(night_runs_across_midnight_by_the_local_clock),
        cmocka_unit_test(night_may_begin_or_end_at_midnight),
        cmocka_unit_test(a_clock_change_makes_the_night_an_hour_shorter_or_longer),
        cmocka_unit_test(a_night_from_a_time_that_is_skipped_begins_with_the_change),
        cmocka_unit_test(an_empty_night_never_comes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

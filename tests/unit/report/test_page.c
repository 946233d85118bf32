#include "report/report.h"
#include "sim/town.h"
#include "testing.h"

enum { RIDERS = 400, MINUTE_MS = 60000 };

static ff_rider_outcome riders[RIDERS];
static ff_driver_outcome drivers[] = {{1000, 1, 3600}, {3000, 2, 3600}, {0, 0, 0}};
static ff_sample samples[] = {{.online = 2, .on_trip = 1, .surge_max = 1}};

/* A rider a minute, of whom the last few find no driver at the stadium. Runs share their riders. */
static ff_outcome run_of(const char *variant, uint64_t seed, size_t failed, double wait_s) {
    for (size_t i = 0; i < RIDERS; i++) {
        bool is_served = i < RIDERS - failed;
        riders[i] = (ff_rider_outcome){
            .at_ms = (int64_t)i * MINUTE_MS,
            .pickup = ff_town_landmarks[is_served ? FF_TOWN_CENTRE : FF_TOWN_STADIUM].point,
            .fate = is_served ? FF_FATE_SERVED : FF_FATE_NO_DRIVER,
            .surge = 1,
            .wait_s = wait_s};
    }
    ff_outcome run = {.driver_count = G_N_ELEMENTS(drivers),
                      .seed = seed,
                      .origin_ms = INT64_C(1372636800000),
                      .currency = "EUR",
                      .currency_decimals = 2,
                      .requests = RIDERS,
                      .fates = {[FF_FATE_SERVED] = RIDERS - failed, [FF_FATE_NO_DRIVER] = failed},
                      .wait_s = {.mean = wait_s},
                      .hourly_cents = {.mean = 2050},
                      .riders = riders,
                      .drivers = drivers,
                      .step_ms = MINUTE_MS,
                      .samples = samples,
                      .sample_count = G_N_ELEMENTS(samples)};
    g_strlcpy(run.variant, variant, sizeof run.variant);
    return run;
}

/* The caller frees it. */
static char *page_of(ff_report report) {
    report.roads = town;
    report.time_zone = "Europe/Lisbon";
    ff_error error;
    assert_int_equal(ff_report_write(&report, scratch_path, &error), FF_OK);
    char *html;
    assert_true(g_file_get_contents(scratch_path, &html, NULL, NULL));
    assert_true(g_utf8_validate(html, -1, NULL));
    assert_false(g_regex_match_simple("[^a-z](nan|inf)[^a-z]", html, 0, 0));
    return html;
}

static char *page_of_runs(const ff_outcome *runs, size_t count) {
    return page_of((ff_report){.outcomes = runs, .outcome_count = count});
}

TEST(seeds_give_a_mean_and_a_range) {
    ff_outcome runs[] = {run_of("", 1, 0, 100), run_of("", 2, 0, 110), run_of("", 3, 0, 150)};
    g_autofree char *html = page_of_runs(runs, 3);
    assert_contains(html, "<td>120<small>100–<wbr>150</small>");
    assert_contains(html, "<dd>1, 2, 3</dd>");
    assert_contains(html, "Mon 1 Jul 2013, 01:00 to 07:39, Europe/Lisbon");
    assert_contains(html, "EUR an hour</small></dt><dd><b>20.50</b>");
}

TEST(bold_takes_a_win_on_every_seed) {
    ff_outcome runs[] = {run_of("a", 1, 0, 100), run_of("a", 2, 0, 120), run_of("b", 1, 0, 121),
                         run_of("b", 2, 0, 201)};
    g_autofree char *clear = page_of_runs(runs, 4);
    assert_contains(clear, "<td><b>110</b>");
    runs[2].wait_s.mean = 119;
    g_autofree char *doubtful = page_of_runs(runs, 4);
    assert_null(strstr(doubtful, "<td><b>"));
}

TEST(the_map_names_where_riders_were_failed) {
    ff_outcome run = run_of("", 1, 25, 60);
    g_autofree char *html = page_of_runs(&run, 1);
    assert_contains(html, "<b>A</b> Around Stadium Way: 25 failed");
    assert_null(strstr(html, "<b>B</b>"));
    assert_null(strstr(html, "OpenStreetMap"));
}

TEST(a_run_that_served_nobody_has_no_wait) {
    ff_outcome run = run_of("", 1, RIDERS, 0);
    g_autofree char *html = page_of_runs(&run, 1);
    assert_contains(html, "seconds</small></dt><dd><b>–</b>");
    assert_contains(html, "No rider was picked up.");
    assert_contains(html, "There was no surge anywhere.");
}

TEST(a_run_without_riders_still_has_a_page) {
    ff_outcome run = {0};
    g_autofree char *html = page_of_runs(&run, 1);
    assert_contains(html, "Nobody asked for a ride.");
}

TEST(a_stray_date_does_not_squash_the_charts) {
    ff_outcome run = run_of("", 1, 0, 60);
    riders[RIDERS - 1].at_ms = INT64_C(5) * 365 * 24 * 60 * MINUTE_MS;
    g_autofree char *html = page_of_runs(&run, 1);
    assert_contains(html, ">04:00</text>");
    assert_contains(html, "far-off dates are left out");
}

TEST(what_users_wrote_stays_text) {
    ff_outcome runs[] = {run_of("<u>{{style}}'", 1, 0, 60), run_of("caf\xe9", 1, 0, 60)};
    g_autofree char *html = page_of((ff_report){.map_path = "/private/<u>.osm",
                                                .trips_path = "</title><u>\xff&.csv",
                                                .changed = (const char *[]){"a=<u>\xff", NULL},
                                                .outcomes = runs,
                                                .outcome_count = 2});
    assert_null(strstr(html, "<u>"));
    assert_null(strstr(html, "/private"));
    assert_contains(html, "&lt;u&gt;{{style}}&apos;");
    assert_contains(html, "© OpenStreetMap contributors");
}

TEST(a_path_that_cannot_be_written_is_named) {
    ff_outcome run = run_of("", 1, 0, 60);
    ff_report report = {.roads = town, .time_zone = "UTC", .outcomes = &run, .outcome_count = 1};
    g_autofree char *path = g_build_filename(scratch_path, "report.html", NULL);
    ff_error error;
    assert_int_equal(ff_report_write(&report, path, &error), FF_IO_FAILED);
    assert_contains(error.detail, path);
    assert_int_equal(ff_report_write(&report, g_get_tmp_dir(), &error), FF_IO_FAILED);
    assert_contains(error.detail, "it is not a file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeds_give_a_mean_and_a_range),
        cmocka_unit_test(bold_takes_a_win_on_every_seed),
        cmocka_unit_test(the_map_names_where_riders_were_failed),
        cmocka_unit_test(a_run_that_served_nobody_has_no_wait),
        cmocka_unit_test(a_run_without_riders_still_has_a_page),
        cmocka_unit_test(a_stray_date_does_not_squash_the_charts),
        cmocka_unit_test(what_users_wrote_stays_text),
        cmocka_unit_test(a_path_that_cannot_be_written_is_named),
    };
    return cmocka_run_group_tests(tests, open_town, close_town);
}

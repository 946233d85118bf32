#include "scratch.h"
#include "settings/settings.h"

static ff_status read_text(const char *text, ff_settings *settings, ff_error *error) {
    char *folder = scratch_create();
    g_autofree char *path = g_build_filename(folder, "a.ini", NULL);
    assert_true(g_file_set_contents(path, text, -1, NULL));
    ff_settings_init(settings);
    ff_status status = ff_settings_read(settings, path, error);
    if (status == FF_OK) {
        status = ff_settings_resolve(settings, error);
    }
    ff_settings_clear(settings);
    scratch_destroy(folder);
    return status;
}

TEST(a_file_reads_the_same_however_it_was_typed) {
    const char *const spellings[] = {
        "[match]\nradius_m = 1500\npolicy = closest\n",
        "\xEF\xBB\xBF[match]\r\nradius_m=1500\r\n\r\npolicy=closest",
        "; ours\n[ Match ]\n  Radius_M: 1500 ; metres\n  POLICY = \"Closest\"\n",
        "# ours\nmatch.radius_m = 1500\n\tmatch.policy = 'closest'\n",
        "[match] # ours\nradius_m = 1500\t# metres\npolicy = 'closest' # it's the baseline\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        ff_settings settings;
        ff_error error;
        assert_int_equal(read_text(spellings[i], &settings, &error), FF_OK);
        assert_int_equal(settings.city.match.radius_m, 1500);
        assert_int_equal(settings.city.match.policy, FF_MATCH_CLOSEST);
        assert_int_equal(settings.city.match.window_ms, 1000);
    }
}

TEST(a_hash_inside_a_value_is_no_comment) {
    const char *const cases[][2] = {{"city.map = a#1.osm # ours", "a#1.osm"},
                                    {"city.map = \"a #1.osm\" # ours", "a #1.osm"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ff_settings settings;
        ff_error error;
        assert_int_equal(read_text(cases[i][0], &settings, &error), FF_OK);
        assert_string_equal(settings.map, cases[i][1]);
    }
}

TEST(a_bad_file_is_refused_with_its_line_and_cause) {
    g_autofree char *filler = g_strnfill(5000, 'x');
    g_autofree char *long_line = g_strconcat("[city]\nmap = ", filler, "\n", NULL);
    const char *const cases[][2] = {
        {"; ours\r[match]\rradius_m = 5\r", ":1: lines end in a bare CR"},
        {"\n[match] radius_m = 5\n", ":2: text follows the [section]"},
        {"[match]\nradius = 5\n",
         ":2: there is no setting 'match.radius'; did you mean 'match.radius_m'?"},
        {"ttl_ms = 5\n", "did you mean 'driver.ttl_ms'?"},
        {"[driver]\ntimeout_ms = 5\n", "did you mean"},
        {"[match]\nradius_m = 3km\n", ":2: match.radius_m must be a whole number from 1 to"},
        {"[roads]\nspeed_factor = 0,5\n", "with a point before any decimals, not '0,5'"},
        {"[roads]\nspeed_factor = nan\n", "must be a number"},
        {"[city]\nproducts = car, Car\n", "different names"},
        {"[city]\nname = São Paulo\n", "characters of A-Z"},
        {"[match]\nradius_m = 5\n\nRadius_m = 6\n", ":4: match.Radius_m was already set on line 2"},
        {"Our settings\n[match]\nradius = 5\n", ":1: expected '[section]' or 'key = value'"},
        {long_line, ":2: the line is longer than"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ff_settings settings;
        ff_error error;
        assert_int_equal(read_text(cases[i][0], &settings, &error), FF_BAD_USAGE);
        assert_contains(error.detail, cases[i][1]);
    }
}

TEST(the_manual_lists_every_setting_as_it_is) {
    g_autofree char *manual = NULL;
    assert_true(g_file_get_contents("docs/settings.md", &manual, NULL, NULL));
    g_autofree char *table = NULL;
    size_t length;
    FILE *out = open_memstream(&table, &length);
    ff_settings_describe(out);
    fclose(out);
    assert_contains(manual, table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_reads_the_same_however_it_was_typed),
        cmocka_unit_test(a_hash_inside_a_value_is_no_comment),
        cmocka_unit_test(a_bad_file_is_refused_with_its_line_and_cause),
        cmocka_unit_test(the_manual_lists_every_setting_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

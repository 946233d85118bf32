#include "scratch.h"
#include "server/lands.h"

typedef struct {
    char *folder;
    ff_settings settings;
    ff_error error;
} trial;

static void clear_trial(trial *t) {
    ff_settings_clear(&t->settings);
    scratch_destroy(t->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(trial, clear_trial)

static char *write_file(const trial *t, const char *name, const char *text) {
    char *path = g_build_filename(t->folder, name, NULL);
    assert_true(g_file_set_contents(path, text, -1, NULL));
    return path;
}

static ff_status read_text(trial *t, const char *text) {
    t->folder = scratch_create();
    ff_settings_init(&t->settings);
    char *path = write_file(t, "a.ini", text);
    ff_status status = ff_settings_read(&t->settings, path, &t->error);
    g_free(path);
    FF_TRY(status);
    FF_TRY(ff_settings_resolve(&t->settings, &t->error));
    return ff_settings_check_serving(&t->settings, &t->error);
}

static const char TWO_CITIES[] = "[fare]\nbase = 100\n[product.xl]\nbase = 200\nper_km = 7\n"
                                 "[roads]\nspeed_factor = 0.5\n"
                                 "[city.Porto]\nmap = porto.osm\ntime_zone = Europe/Lisbon\n"
                                 "[city.porto.roads]\nspeed_factor = 2\n"
                                 "[city.pune]\nproducts = auto,xl\nstore_url = sqlite:pune.db\n"
                                 "[city.pune.fare]\ncurrency = INR\nbase = 3000\n"
                                 "[city.pune.product.auto]\nbase = 2000\n";

TEST(a_city_takes_what_it_does_not_set_from_the_shared_sections) {
    g_auto(trial) t = {0};
    assert_int_equal(read_text(&t, TWO_CITIES), FF_OK);
    assert_int_equal(t.settings.city_count, 2);
    assert_string_equal(t.settings.city.name, "Porto");
    assert_string_equal(t.settings.map, "porto.osm");
    assert_near(t.settings.roads.speed_factor, 2, 0);
    assert_int_equal(t.settings.city.products[0].tariff.base, 100);
    assert_int_equal(t.settings.city.products[1].tariff.base, 200);

    ff_settings pune;
    ff_settings_of_city(&t.settings, 1, &pune);
    assert_string_equal(pune.map, "");
    assert_near(pune.roads.speed_factor, 0.5, 0);
    assert_string_equal(g_time_zone_get_identifier(pune.city.time_zone), "UTC");
    assert_string_equal(pune.city.products[1].tariff.currency, "INR");
    assert_int_equal(pune.city.products[0].tariff.base, 2000);
    assert_int_equal(pune.city.products[1].tariff.base, 3000);
    assert_int_equal(pune.city.products[1].tariff.per_km, 7);

    g_auto(GStrv) databases = ff_settings_databases(&t.settings);
    assert_true(
        g_strv_equal((const char **)databases, (const char *[]){"", "sqlite:pune.db", NULL}));
}

TEST(city_name_chooses_among_the_cities) {
    g_auto(trial) t = {0};
    assert_int_equal(read_text(&t, TWO_CITIES), FF_OK);
    assert_int_equal(ff_settings_set_pair(&t.settings, "city.name=PUNE", &t.error), FF_OK);
    assert_int_equal(ff_settings_set_pair(&t.settings, "city.pune.map=p.osm", &t.error), FF_OK);
    assert_int_equal(ff_settings_resolve(&t.settings, &t.error), FF_OK);
    assert_string_equal(t.settings.city.name, "pune");
    assert_string_equal(t.settings.map, "p.osm");
    g_auto(GStrv) changes = ff_settings_changes(&t.settings);
    assert_true(g_strv_contains((const char **)changes, "city.pune.map=p.osm"));
    assert_true(g_strv_contains((const char **)changes, "city.Porto.map=porto.osm"));
}

TEST(settings_that_make_no_server_are_refused_with_the_cause) {
    g_autoptr(GString) many = g_string_new("");
    for (int i = 0; i <= FF_CITIES_MAX; i++) {
        g_string_append_printf(many, "city.c%d.map = a\n", i);
    }
    const char *const cases[][2] = {
        {many->str, ":65: there may be 64 cities"},
        {"[city.são paulo]\nmap = a\n", "a city's name must be"},
        {"[city.a]\ntimezone = UTC\n", "did you mean 'city.a.time_zone'?"},
        {"[city.a]\nname = b\n", "the name of its section"},
        {"[city.a.store]\nurl = sqlite:a\n", "or the city's store_url"},
        {"[city]\nname = a\n[city.b]\nmap = b\n", ":2: city.name is a, but"},
        {"[city.a.product.van]\nbase = 1\n[city.b]\nproducts = van\n", "city.a.products lacks"},
        {"[city.a]\nmap = a\n[city.b.fare]\ncurrency = ZZY\n", "too; in b"},
        {"[city.a]\narea = 42,-8,41,-7\n", "south,west,north,east"},
        {"[city.a]\narea = 41,-7,42,-8\n", "south,west,north,east"},
        {"[city.a]\narea = 41,1;-8,7;41,2;-8,5\n", "south,west,north,east"},
        {"[city.a-name-that-is-rather-long.product.and-another-one]\nbase = 1\n", "49 characters"},
        {"[cluster]\ncities = city, b\n", "there is no city 'b'"},
        {"[cluster]\ncities =\n", "there is no city ''"},
        {"[cluster]\ncities = none\n", "needs bus.url"},
        {"[bus]\nurl = redis://a\n", "cannot share an SQLite file"},
        {"store.url = postgresql://a\ncity.a.store_url = sqlite:a\n", "as store.url is"},
        {"[ingest]\ntopic = gps\n", "needs brokers"},
        {"[log]\nping_topic = kafka://me:secret@a\n", "not '...'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(trial) t = {0};
        assert_int_equal(read_text(&t, cases[i][0]), FF_BAD_USAGE);
        assert_contains(t.error.detail, cases[i][1]);
    }
}

#define RING "[[-8.7,41.1],[-8.5,41.1,12.5],[-8.5,41.2],[-8.7,41.2],[-8.7,41.1]]"
#define POLYGON "{\"type\":\"Polygon\",\"coordinates\":[" RING "]}"

static ff_status read_area(trial *t, const char *text, ff_territory **out) {
    assert_int_equal(read_text(t, ""), FF_OK);
    bool is_box = g_ascii_isdigit(text[0]);
    char *value = is_box ? g_strdup(text) : write_file(t, "area.geojson", text);
    assert_int_equal(ff_settings_set(&t->settings, "city.area", value, &t->error), FF_OK);
    g_free(value);
    return ff_settings_read_area(&t->settings, out, &t->error);
}

TEST(an_area_reads_the_same_however_it_was_saved) {
    const char *const spellings[] = {
        "41.1,-8.7,41.2,-8.5",
        "41.1, -8.7 41.2, -8.5",
        POLYGON,
        "\xEF\xBB\xBF" POLYGON "\r\n",
        "{\"type\":\"MultiPolygon\",\"coordinates\":[[" RING "]]}",
        "{\"type\":\"Feature\",\"properties\":{\"name\":\"S\xE3o\"},\"geometry\":" POLYGON "}",
        ("{\"type\":\"FeatureCollection\",\"features\":[{\"type\":\"Feature\",\"geometry\":null},"
         "{\"type\":\"Feature\",\"geometry\":{\"type\":\"Point\",\"coordinates\":[1,2]}},"
         "{\"type\":\"Feature\",\"geometry\":" POLYGON "}]}"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_auto(trial) t = {0};
        g_autoptr(ff_territory) area = NULL;
        assert_int_equal(read_area(&t, spellings[i], &area), FF_OK);
        assert_true(ff_territory_contains(area, (ff_point){41.15, -8.6}));
        assert_near(ff_territory_distance_m(area, (ff_point){41.3, -8.6}), 11119.5, 1);
    }
}

TEST(a_bad_area_file_is_refused_with_its_cause) {
    const char *const cases[][2] = {
        {"<kml/>", "not GeoJSON"},
        {"{\"type\":\"LineString\",\"coordinates\":" RING "}", "no Polygon"},
        {"{\"type\":\"Polygon\",\"coordinates\":" RING "}", "fewer than 3 points"},
        {"{\"type\":\"Polygon\",\"coordinates\":[[[5e5,4e6],[6e5,4e6],[5e5,5e6]]]}", "WGS 84"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(trial) t = {0};
        g_autoptr(ff_territory) area = NULL;
        assert_int_equal(read_area(&t, cases[i][0], &area), FF_BAD_USAGE);
        assert_contains(t.error.detail, cases[i][1]);
    }
}

static ff_status survey(trial *t, const char *text, ff_realm *realm) {
    assert_int_equal(read_text(t, text), FF_OK);
    ff_roads *globe = ff_roads_create_straight(t->settings.roads);
    ff_land *lands = g_new0(ff_land, t->settings.city_count);
    for (size_t i = 0; i < t->settings.city_count; i++) {
        ff_settings_of_city(&t->settings, i, &lands[i].settings);
        lands[i].roads = globe;
    }
    ff_status status = ff_lands_survey(lands, realm, &t->error);
    g_free(lands);
    ff_roads_destroy(globe);
    return status;
}

TEST(cities_within_the_matching_radius_are_neighbours) {
    g_auto(trial) t = {0};
    ff_realm realm;
    assert_int_equal(survey(&t,
                            "city.a.area = 0,0,1,1\ncity.b.area = 0,1.02,1,2\n"
                            "city.c-d.area = 0,2.03,1,3\ncity.c-d.store_url = sqlite:c\n",
                            &realm),
                     FF_OK);
    assert_int_equal(realm.cities[0].neighbours, 2);
    assert_int_equal(realm.cities[1].neighbours, 1);
    assert_int_equal(realm.cities[2].neighbours, 0);
    assert_int_equal(ff_realm_city_at(&realm, (ff_point){0.5, 1.015}), FF_NO_CITY);
    assert_int_equal(ff_realm_nearest_city(&realm, (ff_point){0.5, 1.015}), 1);
    assert_int_equal(ff_realm_maker_of(&realm, &(ff_id){"c-d-0123"}), 2);
    assert_int_equal(ff_realm_maker_of(&realm, &(ff_id){"c-0123"}), FF_NO_CITY);
    ff_realm_clear(&realm);
}

TEST(cities_need_ground_of_their_own_and_neighbours_one_database) {
    const char *const cases[][2] = {
        {"city.a.area = 0,0,1,1\ncity.b.products = x\n", "b needs a map or an area"},
        {"city.map = m\ncity.a.products = x\ncity.b.products = y\n", "cover the same ground"},
        {"city.a.area = 0,0,1,1\ncity.b.area = 0,1,1,2\ncity.b.store_url = sqlite:b\n",
         "a and b are neighbours"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(trial) t = {0};
        ff_realm realm;
        assert_int_equal(survey(&t, cases[i][0], &realm), FF_BAD_USAGE);
        assert_contains(t.error.detail, cases[i][1]);
        ff_realm_clear(&realm);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_city_takes_what_it_does_not_set_from_the_shared_sections),
        cmocka_unit_test(city_name_chooses_among_the_cities),
        cmocka_unit_test(settings_that_make_no_server_are_refused_with_the_cause),
        cmocka_unit_test(an_area_reads_the_same_however_it_was_saved),
        cmocka_unit_test(a_bad_area_file_is_refused_with_its_cause),
        cmocka_unit_test(cities_within_the_matching_radius_are_neighbours),
        cmocka_unit_test(cities_need_ground_of_their_own_and_neighbours_one_database),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

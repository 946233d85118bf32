#include "api/readers.h"
#include "base/random.h"

#include "testing.h"

static ff_status read_as_operator(ff_reader *read, const char *json, ff_ping *ping) {
    ff_error error;
    ff_question question = {.caller.person.role = FF_OPERATOR, .subject.role = FF_OPERATOR};
    ff_input input = {.question = &question, .pings = ping, .error = &error};
    yyjson_doc *doc;
    assert_int_equal(
        ff_fields_parse((ff_text){json, strlen(json)}, NULL, &doc, &input.body, &error), FF_OK);
    ff_status status = read(&input, &(ff_command){0});
    yyjson_doc_free(doc);
    return status;
}

TEST(a_ping_reads_the_same_in_a_batch_as_alone) {
    static const char *const fields[][2] = {
        {"driver_id", "\"rui\""}, {"lat", "41.15"}, {"lng", "-8.61"}, {"heading", "90"},
        {"ts", "1734952389"},     {"late", "true"}, {"lat", "1"},     {"driver_id", "\"ana\""}};
    static const char *const odd_values[] = {
        "null", "\"\"", "\"a b\"", "\"a\\u0000\"", "\"7\"", "[1]",   "{\"lat\":2}", "-2",
        "-1",   "-0.5", "0",       "90.5",         "181",   "359.6", "360",         "1e300"};
    ff_random random = ff_random_seeded(1);
    int sound = 0;
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) json = g_string_new("{\"first\":0");
        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
            const char *odd = odd_values[ff_random_below(&random, G_N_ELEMENTS(odd_values))];
            if (ff_random_chance(&random, 0.8)) {
                g_string_append_printf(json, ",\"%s\":%s", fields[i][0],
                                       ff_random_chance(&random, 0.2) ? odd : fields[i][1]);
            }
        }
        g_autofree char *batch =
            g_strdup_printf("{\"pings\":[%s]}", g_string_append(json, "}")->str);
        ff_ping alone, batched;
        ff_status status = read_as_operator(ff_read_ping, json->str, &alone);
        assert_int_equal(read_as_operator(ff_read_pings, batch, &batched), status);
        if (status == FF_OK) {
            sound++;
            assert_string_equal(batched.driver_id.text, alone.driver_id.text);
            assert_memory_equal(&batched.pose.point, &alone.pose.point, sizeof(ff_point));
            assert_int_equal(batched.pose.heading, alone.pose.heading);
            assert_int_equal(batched.ts_ms, alone.ts_ms);
        }
    }
    assert_in_range(sound, 2000, 18000);
}

static double lat_in(const char *query) {
    ff_error error;
    ff_fields fields = {.query = {query, strlen(query)}, .error = &error};
    double lat = -1;
    assert_int_equal(ff_fields_number(&fields, "lat", FF_OPTIONAL, 0, 90, &lat), FF_OK);
    return lat;
}

TEST(a_parameter_is_found_by_its_whole_name) {
    assert_true(lat_in("lat=1") == 1);
    assert_true(lat_in("flat=1&late=2&la=3&q=lat=4&lat&lat=5&lat=6") == 5);
    assert_true(lat_in("flat=1&lat") == -1);
    assert_true(lat_in("") == -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ping_reads_the_same_in_a_batch_as_alone),
        cmocka_unit_test(a_parameter_is_found_by_its_whole_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

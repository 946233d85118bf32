#include "base/random.h"
#include "file.h"
#include "trips/csv.h"

enum { NAME, LAT, COLUMN_COUNT };
static const char *const columns[] = {"name", "from_lat|lat"};

static ff_csv *open_bytes(const char *bytes, gssize length) {
    ff_csv *csv;
    ff_error error;
    if (ff_csv_open(file_of(bytes, length), columns, COLUMN_COUNT, &csv, &error) != FF_OK) {
        fail_msg("%s", error.detail);
    }
    return csv;
}

static void expect_the_two_rows(const char *bytes, gssize length) {
    g_autoptr(ff_csv) csv = open_bytes(bytes, length);
    const char *names[] = {"Zoë", "Al"};
    const double lats[] = {41.5, -8.25};
    for (int i = 0; i < 2; i++) {
        double lat = 0;
        assert_true(ff_csv_next(csv));
        assert_null(ff_csv_flaw(csv));
        assert_string_equal(ff_csv_text(csv, NAME), names[i]);
        assert_true(ff_csv_number(csv, LAT, &lat));
        assert_near(lat, lats[i], 0);
    }
    ff_error error;
    assert_false(ff_csv_next(csv));
    assert_int_equal(ff_csv_finish(csv, &error), FF_OK);
}

TEST(files_as_people_save_them_read_alike) {
    const char *const files[] = {
        "name,from_lat\nZoë,41.5\nAl,-8.25\n",
        "name,from_lat\nZoë,41.5\nAl,-8.25",
        "\xEF\xBB\xBF\"name\",from_lat\r\nZoë,41.5\r\nAl,-8.25\r\n",
        "name,from_lat\rZoë,41.5\rAl,-8.25\r",
        "sep=;\nname;from_lat\nZoë;41,5\nAl;-8,25\n",
        "from_lat\tnote\tname\n41.5\t\tZoë\n-8.25\t\tAl\n",
        "name,from_lat\nZoë,\"41,5\"\nAl,\"\u22128,25\"\n",
        "\"Fleet, by name\nname\n,\n Name , From Lat,,\n\n Zoë , 41.5,,\n,,\nAl,-8.25\n\n",
        "lat,name,FromLat\n0,Zoë,41.5\nlat,name,FromLat\n0,Al,-8.25\n",
        "name,lat,note\nZoë,41.5,\"two\nlines, \"\"quoted\"\"\"\nAl,-8.25,5'9\" tall\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        expect_the_two_rows(files[i], -1);
    }
}

TEST(utf16_reads_in_either_byte_order) {
    const char *const encodings[] = {"UTF-16LE", "UTF-16BE"};
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        gsize length;
        g_autofree char *bytes = g_convert("\uFEFFname\tlat\r\nZoë\t41.5\r\nAl\t-8.25\r\n", -1,
                                           encodings[i], "UTF-8", NULL, &length, NULL);
        expect_the_two_rows(bytes, (gssize)length);
    }
}

TEST(an_unclosed_quote_is_named_by_its_line) {
    const char *const files[] = {
        "name,lat\r\n\"A\r\nB\",1\r\n\"C,2\r\nD,3\r\n",
        "name,lat\n\nA,1\n\"C,2\nD,3\n\"E\",4\nF,5\n",
        "name,lat\n\nA,1\nC,\"2",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(ff_csv) csv = open_bytes(files[i], -1);
        ff_error error;
        assert_true(ff_csv_next(csv));
        assert_false(ff_csv_next(csv));
        assert_int_equal(ff_csv_finish(csv, &error), FF_BAD_FILE);
        assert_contains(error.detail, "line 4: a quote is never closed");
    }
}

TEST(rows_that_do_not_fit_the_header_are_flagged) {
    g_autoptr(ff_csv) csv = open_bytes("name,lat,note\nA,41,5,x\nB,41.5\nC,4", -1);
    assert_true(ff_csv_next(csv));
    assert_contains(ff_csv_flaw(csv), "more fields");
    assert_true(ff_csv_next(csv));
    assert_null(ff_csv_flaw(csv));
    assert_true(ff_csv_next(csv));
    assert_contains(ff_csv_flaw(csv), "cut short");
}

static double number_of(const char *text) {
    g_autofree char *file = g_strdup_printf("name;lat\nA;%s\n", text);
    g_autoptr(ff_csv) csv = open_bytes(file, -1);
    double number = NAN;
    assert_true(ff_csv_next(csv));
    ff_csv_number(csv, LAT, &number);
    return number;
}

TEST(numbers_are_whole_fields_and_finite) {
    assert_near(number_of(".79"), 0.79, 0);
    assert_near(number_of("4,15E+01"), 41.5, 0);
    assert_near(number_of("1,234.5"), 1234.5, 0);
    assert_near(number_of("1.234.567"), 1234567, 0);
    assert_near(number_of("1\u202F234,5"), 1234.5, 0);
    const char *const others[] = {"", "-", "nan", "inf", "1e999", "0x10", "41.5N", "1.2.3", "4 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        assert_true(isnan(number_of(others[i])));
    }
}

static void expect_refusal(const char *file, ff_status status, const char *detail) {
    ff_csv *csv;
    ff_error error;
    assert_int_equal(ff_csv_open(file, columns, COLUMN_COUNT, &csv, &error), status);
    assert_contains(error.detail, detail);
}

TEST(what_is_not_a_table_is_refused_with_the_cause) {
    expect_refusal("/nowhere/rows.csv", FF_IO_FAILED, "/nowhere/rows.csv");
    expect_refusal(file_of("", -1), FF_BAD_FILE, "is empty");
    expect_refusal(file_of("PK\3\4\0\0", 6), FF_BAD_FILE, "not a text file");
    expect_refusal(file_of("A,41.5\n", -1), FF_BAD_FILE, "no header row");

    g_autoptr(ff_csv) csv = open_bytes("\nname,latitude\n", -1);
    ff_error error;
    assert_int_equal(ff_csv_require(csv, LAT, &error), FF_BAD_FILE);
    assert_contains(error.detail, "line 2 has no column named from_lat");
}

TEST(any_jumble_is_read_forwards_to_its_end_or_to_a_quote) {
    static const char *const pieces[] = {",", ";", "\"", "\n", "\r", " ", "\t", "1", ".", "lat"};
    ff_random random = ff_random_seeded(7);
    for (int round = 0; round < 500; round++) {
        g_autoptr(GString) text = g_string_new("name,lat\n");
        for (int i = 0; i < 40; i++) {
            g_string_append(text, pieces[ff_random_below(&random, G_N_ELEMENTS(pieces))]);
        }
        g_autoptr(ff_csv) csv = open_bytes(text->str, -1);
        for (uint32_t line = 1; ff_csv_next(csv); line = ff_csv_line(csv)) {
            assert_true(ff_csv_line(csv) > line);
        }
        ff_error error;
        assert_true(ff_csv_finish(csv, &error) == FF_OK || strchr(text->str, '"') != NULL);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_as_people_save_them_read_alike),
        cmocka_unit_test(utf16_reads_in_either_byte_order),
        cmocka_unit_test(an_unclosed_quote_is_named_by_its_line),
        cmocka_unit_test(rows_that_do_not_fit_the_header_are_flagged),
        cmocka_unit_test(numbers_are_whole_fields_and_finite),
        cmocka_unit_test(what_is_not_a_table_is_refused_with_the_cause),
        cmocka_unit_test(any_jumble_is_read_forwards_to_its_end_or_to_a_quote),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}

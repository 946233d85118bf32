#include "changes.h"
#include "log/files.h"
#include "log/folder.h"
#include "log/reader.h"
#include "scratch.h"
#include "sys/clock.h"

#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utime.h>
#include <yyjson.h>
#include <zstd.h>

enum { DAY_S = 86400 };

/* Each file of a series, in order, with a bar after it. Every file must be whole frames. */
static char *read_series(const char *folder, const char *series) {
    g_autofree char *pattern = g_build_filename(folder, series, "*.jsonl.zst", NULL);
    glob_t files;
    glob(pattern, 0, NULL, &files);
    GString *all = g_string_new("");
    for (size_t i = 0; i < files.gl_pathc; i++) {
        enum { TEXT_MAX = 32 * 1024 * 1024 };
        g_autofree char *bytes = NULL, *text = g_malloc(TEXT_MAX);
        size_t size;
        assert_true(g_file_get_contents(files.gl_pathv[i], &bytes, &size, NULL));
        size = ZSTD_decompress(text, TEXT_MAX, bytes, size);
        assert_false(ZSTD_isError(size));
        g_string_append_c(g_string_append_len(all, text, (gssize)size), '|');
    }
    globfree(&files);
    return g_string_free(all, false);
}

static void assert_pings(const char *folder, const char *expected) {
    g_autofree char *text = read_series(folder, "pings");
    assert_string_equal(text, expected);
}

static ff_log *open_log(const char *data_dir) {
    ff_log *log;
    ff_error error;
    assert_int_equal(
        ff_log_open(&(ff_log_options){"", data_dir, .retention_days = 1}, &log, &error), FF_OK);
    return log;
}

static void pings_and_ride_events_become_lines(void **state) {
    ff_log *log = open_log(*state);
    const ff_ping pings[] = {
        {{"rui"}, {{41.1486, -8.5855}, 359}, START_MS - 1},
        {{"a@b"}, {{-0.00000006, -180}, FF_NO_HEADING}, 0},
    };
    ff_log_pings(log, "porto", START_MS, pings, (uint8_t[]){FF_PING_ACCEPTED, FF_PING_JUMP}, 2);
    ff_log_events(log, "porto",
                  &(ff_group){1, 1, START_MS,
                              CHANGES(offer_change("o1", FF_OFFER_OPEN, "r0", "rui"),
                                      after(7, booking("r1", "ana")))});
    ff_log_close(log);

    g_autofree char *folder = g_build_filename(*state, "log", NULL);
    assert_pings(folder, "{\"driver_id\":\"rui\",\"lat\":41.1486000,\"lng\":-8.5855000,"
                         "\"heading\":359,\"ts_ms\":1699999999999,\"received_ms\":1700000000000,"
                         "\"verdict\":\"accepted\",\"city\":\"porto\"}\n"
                         "{\"driver_id\":\"a@b\",\"lat\":-0.0000001,\"lng\":-180.0000000,"
                         "\"heading\":null,\"ts_ms\":null,\"received_ms\":1700000000000,"
                         "\"verdict\":\"jump\",\"city\":\"porto\"}\n|");

    g_autofree char *events = read_series(folder, "events");
    yyjson_doc *doc = yyjson_read(events, strlen(events) - 1, YYJSON_READ_NOFLAG);
    const char *const expected[][2] = {
        {"/id", "r1_v1_e1"},
        {"/type", "ride.searching"},
        {"/timestamp", "2023-11-14T22:13:20.007Z"},
        {"/author/id", "ana"},
        {"/data/request_id", "r1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        assert_true(yyjson_equals_str(yyjson_doc_ptr_get(doc, expected[i][0]), expected[i][1]));
    }
    yyjson_doc_free(doc);
}

static size_t count_keys(const char *line, const char *pointer) {
    yyjson_doc *doc = yyjson_read(line, strlen(line), YYJSON_READ_NOFLAG);
    size_t count = yyjson_obj_size(yyjson_doc_ptr_get(doc, pointer));
    yyjson_doc_free(doc);
    assert_true(count > 0);
    return count;
}

static void all_ride_events_have_the_same_keys(void **state) {
    /* Whatever fields a ride has, all of them are set in this one. */
    ff_change full = booking("r1", "ana");
    memset(&full.ride, 1, sizeof full.ride);
    full.ride.id = full.ride.rider_id = full.ride.driver_id = ff_id_of("id");
    full.ride.status = FF_RIDE_COMPLETED;
    full.ride.reason = FF_DRIVER_SILENT;
    full.ride.rider = full.ride.driver =
        (ff_profile){"a", "b", "c", "d", "e", "f", {1, 5}, "g", {4, "h"}};
    full.ride.quote_id = full.ride.id;
    full.ride.terms = usual_terms;
    full.ride.terms.tariff.upfront = true;
    full.ride.fare.basis = FF_BASIS_METER;
    full.ride.method = FF_METERED_ON_ROADS;
    full.ride.payment = FF_CARD;
    full.ride.source = FF_FROM_GUEST;
    full.ride.wishes.stops.count = 1;
    full.ride.terms.fixed = true;
    full.ride.terms.surcharge_cents = 1;
    full.ride.product[1] = full.ride.wishes.needs.attributes[1] = '\0';
    full.ride.pickup_zone[1] = full.ride.adjustment_reason[1] = '\0';
    ff_change bare = {.kind = FF_CHANGE_RIDE,
                      .ride = {.status = FF_RIDE_MATCHED, .driver_id = {"rui"}}};

    ff_log *log = open_log(*state);
    ff_log_events(log, "porto",
                  &(ff_group){1, 1, START_MS, CHANGES(full, bare, booking("r2", "eva"))});
    ff_log_close(log);
    g_autofree char *text = read_series(*state, "log/events");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    const char *const objects[] = {"/data", "/data/rider", "/data/driver"};
    for (size_t i = 0; i < G_N_ELEMENTS(objects); i++) {
        assert_int_equal(count_keys(lines[0], objects[i]), count_keys(lines[1], objects[i]));
    }
    assert_int_equal(count_keys(lines[0], "/data"), count_keys(lines[2], "/data"));
    const char *tariff = "/data/terms/tariff";
    assert_int_equal(count_keys(lines[0], tariff), count_keys(lines[2], tariff));
}

static void many_pings_arrive_whole_and_in_order(void **state) {
    enum { COUNT = 50000 };
    ff_log *log = open_log(*state);
    for (int i = 0; i < COUNT; i++) {
        ff_ping ping = {.ts_ms = i + 1};
        memset(ping.driver_id.text, 'd', 1 + i % FF_ID_MAX);
        ff_log_pings(log, "porto", START_MS, &ping, (uint8_t[]){FF_PING_ACCEPTED}, 1);
    }
    ff_log_close(log);

    g_autofree char *text = read_series(*state, "log/pings");
    int count = 0;
    char *rest;
    for (char *line = strtok_r(text, "\n|", &rest); line; line = strtok_r(NULL, "\n|", &rest)) {
        yyjson_doc *doc = yyjson_read(line, strlen(line), YYJSON_READ_NOFLAG);
        assert_int_equal(yyjson_get_len(yyjson_doc_ptr_get(doc, "/driver_id")),
                         1 + count % FF_ID_MAX);
        assert_int_equal(yyjson_get_int(yyjson_doc_ptr_get(doc, "/ts_ms")), ++count);
        yyjson_doc_free(doc);
    }
    assert_int_equal(count, COUNT);
}

/* A sink that hangs for as long as the test holds its lock. */
typedef struct {
    ff_log_sink base;
    GMutex stall;
} stalled_sink;

static void add_when_free(ff_log_sink *sink, ff_log_series series, G_GNUC_UNUSED ff_log_line line) {
    g_mutex_lock(&((stalled_sink *)sink)->stall);
    g_mutex_unlock(&((stalled_sink *)sink)->stall);
    sink->written[series]++;
}

static void ignore_tick(G_GNUC_UNUSED ff_log_sink *sink, G_GNUC_UNUSED int64_t wall_ms) {
}

static void ignore_end(G_GNUC_UNUSED ff_log_sink *sink) {
}

/* Takes stderr over, and returns the end to read. */
static int tap_stderr(int *original) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    *original = dup(STDERR_FILENO);
    dup2(ends[1], STDERR_FILENO);
    close(ends[1]);
    return ends[0];
}

/* Waits for the first thing said, and gives stderr back. */
static void read_tap(int tap, int original, char *text, size_t capacity) {
    enum { PATIENCE_MS = 30000 };
    poll(&(struct pollfd){.fd = tap, .events = POLLIN}, 1, PATIENCE_MS);
    dup2(original, STDERR_FILENO);
    close(original);
    ssize_t length = read(tap, text, capacity - 1);
    text[MAX(length, 0)] = '\0';
    close(tap);
}

TEST(a_stalled_disk_drops_pings_says_so_and_blocks_nobody) {
    enum { COUNT = 10000 };
    static stalled_sink sink = {.base = {.add = add_when_free,
                                         .tick = ignore_tick,
                                         .flush = ignore_end,
                                         .close = ignore_end,
                                         .excuse = "it is stalled"}};
    g_mutex_lock(&sink.stall);
    int original, tap = tap_stderr(&original);
    ff_log *log = ff_log_start(&sink.base, 8192);
    for (int i = 0; i < COUNT; i++) {
        ff_log_pings(log, "porto", START_MS, &(ff_ping){.driver_id = {"rui"}}, (uint8_t[]){0}, 1);
    }
    ff_log_events(log, "porto", &(ff_group){1, 1, START_MS, CHANGES(booking("r1", "ana"))});
    ff_log_counters counters = ff_log_count(log);
    char said[256];
    read_tap(tap, original, said, sizeof said);
    g_mutex_unlock(&sink.stall);
    ff_log_close(log);

    assert_contains(said, "\"warning\",\"event\":\"log_dropped\"");
    assert_in_range(counters.pings_dropped, COUNT * 9 / 10, COUNT - 1);
    assert_int_equal(counters.pings_dropped + sink.base.written[FF_LOG_PINGS], COUNT);
    assert_int_equal(counters.events_dropped, 0);
    assert_int_equal(sink.base.written[FF_LOG_EVENTS], 1);
}

static ff_log_sink *open_files(const char *folder, ff_log_file_rules rules) {
    ff_log_sink *sink;
    ff_error error;
    assert_int_equal(ff_log_files_open(folder, rules, &sink, &error), FF_OK);
    return sink;
}

/* Writes one frame, if the time is a second or more from that of the last. */
static void write_line(ff_log_sink *sink, const char *text, int64_t wall_ms) {
    sink->add(sink, FF_LOG_PINGS, (ff_log_line){"key", text, strlen(text)});
    sink->tick(sink, wall_ms);
}

/* The first instant of this hour, after leaving enough of the hour for a test. */
static int64_t start_of_hour_ms(void) {
    enum { HOUR_MS = 3600 * 1000, MARGIN_MS = 5000 };
    if (ff_wall_ms() % HOUR_MS > HOUR_MS - MARGIN_MS) {
        g_usleep(MARGIN_MS * 1000);
    }
    return ff_wall_ms() / HOUR_MS * HOUR_MS;
}

static void a_file_is_readable_while_open_and_rotates(void **state) {
    int64_t hour_ms = start_of_hour_ms();
    ff_log_sink *sink = open_files(*state, (ff_log_file_rules){.file_bytes = 30});
    assert_pings(*state, "");
    write_line(sink, "a", hour_ms);
    assert_pings(*state, "a\n|");
    write_line(sink, "b, which fills the file", hour_ms + 1000);
    write_line(sink, "c", hour_ms + 2000);
    sink->tick(sink, hour_ms + 3600 * 1000);
    write_line(sink, "d", hour_ms + 3000);
    sink->close(sink);
    assert_pings(*state, "a\nb, which fills the file\n|c\n|d\n|");
}

static void a_full_disk_loses_whole_frames_and_recovers(void **state) {
    int64_t hour_ms = start_of_hour_ms();
    ff_log_sink *sink = open_files(*state, (ff_log_file_rules){.file_bytes = INT64_MAX});
    write_line(sink, "a", hour_ms);
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){16, limit.rlim_max});
    write_line(sink, "cut short", hour_ms + 1000);
    write_line(sink, "cut short in a new file", hour_ms + 2000);
    setrlimit(RLIMIT_FSIZE, &limit);
    write_line(sink, "b", hour_ms + 3000);
    assert_int_equal(sink->lost[FF_LOG_PINGS], 2);
    assert_int_equal(sink->written[FF_LOG_PINGS], 2);
    sink->close(sink);
    assert_pings(*state, "a\n|b\n|");
}

static void a_file_that_is_removed_while_open_is_replaced(void **state) {
    int64_t hour_ms = start_of_hour_ms();
    ff_log_sink *sink = open_files(*state, (ff_log_file_rules){.file_bytes = INT64_MAX});
    write_line(sink, "a", hour_ms);
    scratch_destroy(g_build_filename(*state, "pings", NULL));
    write_line(sink, "b", hour_ms + 1000);
    sink->close(sink);
    assert_pings(*state, "b\n|");
}

static void the_last_of_the_disk_is_left_to_the_store(void **state) {
    ff_log_sink *sink = open_files(*state, (ff_log_file_rules){.reserve_bytes = INT64_MAX});
    write_line(sink, "a", ff_wall_ms());
    assert_int_equal(sink->lost[FF_LOG_PINGS], 1);
    sink->close(sink);
    assert_pings(*state, "");
}

/* Writes a file of these lines, a frame each, less its last bytes. Returns its path. */
static char *plant_file(const char *folder, int64_t wall_ms, const char *lines, size_t missing) {
    g_autofree char *series = g_build_filename(folder, "pings", NULL);
    assert_int_equal(g_mkdir_with_parents(series, 0700), 0);
    char bytes[256];
    size_t size = 0;
    for (const char *line = lines; *line != '\0'; line += 2) {
        size += ZSTD_compress(bytes + size, sizeof bytes - size, line, 2, 1);
    }
    char *path = ff_log_folder_path(series, wall_ms);
    assert_true(g_file_set_contents(path, bytes, (gssize)(size - missing), NULL));
    return path;
}

static void a_write_that_a_crash_cut_short_is_removed(void **state) {
    const char *const lines[] = {"a\nb\n", "c\n"};
    for (int i = 0; i < 2; i++) {
        g_free(plant_file(*state, START_MS + i, lines[i], 1));
        ff_log_sink *sink = open_files(*state, ff_log_file_rules_for(0));
        sink->close(sink);
        assert_pings(*state, "a\n|");
    }
}

static void only_our_own_old_files_are_removed(void **state) {
    int64_t now_ms = ff_wall_ms();
    g_autofree char *old = plant_file(*state, START_MS, "a\n", 0);
    g_autofree char *recent = plant_file(*state, START_MS + 1, "b\n", 0);
    g_autofree char *notes = g_build_filename(*state, "pings", "notes.txt", NULL);
    assert_true(g_file_set_contents(notes, "", 0, NULL));
    utime(old, &(struct utimbuf){.modtime = now_ms / 1000 - 3 * DAY_S - 60});
    utime(recent, &(struct utimbuf){.modtime = now_ms / 1000 - 3 * DAY_S + 60});
    utime(notes, &(struct utimbuf){0});

    for (int days = 0; days <= 3; days += 3) {
        ff_log_sink *sink = open_files(*state, ff_log_file_rules_for(days));
        sink->tick(sink, now_ms);
        sink->close(sink);
        assert_pings(*state, days == 0 ? "a\n|b\n|" : "b\n|");
    }
    assert_true(g_file_test(notes, G_FILE_TEST_EXISTS));
}

static void log_a_ping(const char *data_dir, const char *city, const char *driver) {
    ff_log *log;
    ff_error error;
    ff_log_options options = {"", data_dir, .retention_days = 1, .city = city};
    assert_int_equal(ff_log_open(&options, &log, &error), FF_OK);
    ff_log_pings(log, "any", START_MS, &(ff_ping){.driver_id = ff_id_of(driver)}, (uint8_t[]){0},
                 1);
    ff_log_close(log);
}

static void add_driver(void *context, yyjson_val *line) {
    g_string_append_printf(context, "%s ", yyjson_get_str(yyjson_obj_get(line, "driver_id")));
}

static void assert_drivers_read(const char *data_dir, const char *city, const char *expected) {
    g_autoptr(GString) drivers = g_string_new("");
    ff_error error;
    assert_int_equal(ff_log_read(data_dir, city, FF_LOG_PINGS, add_driver, drivers, NULL, &error),
                     FF_OK);
    assert_string_equal(drivers->str, expected);
}

static void each_city_has_its_files_and_those_from_before_there_were_many(void **state) {
    log_a_ping(*state, NULL, "old");
    log_a_ping(*state, "porto", "rui");
    log_a_ping(*state, "braga", "eva");
    assert_drivers_read(*state, "porto", "old rui ");
    assert_drivers_read(*state, "braga", "old eva ");
    assert_drivers_read(*state, "unnamed", "old eva rui ");

    g_autofree char *folder = g_build_filename(*state, "log", NULL);
    ff_log_file_rules rules = ff_log_file_rules_for(1);
    rules.city = "porto";
    ff_log_sink *sink = open_files(folder, rules);
    sink->tick(sink, ff_wall_ms() + INT64_C(2000) * DAY_S);
    sink->close(sink);
    assert_drivers_read(*state, "unnamed", "");
}

TEST(an_unknown_scheme_is_named) {
    ff_log *log;
    ff_error error;
    assert_int_equal(ff_log_open(&(ff_log_options){.url = "amqp://x"}, &log, &error), FF_BAD_USAGE);
    assert_contains(error.detail, "\"amqp\"");
}

static int make_folder(void **state) {
    *state = scratch_create();
    return 0;
}

static int remove_folder(void **state) {
    scratch_destroy(*state);
    return 0;
}

#define FOLDER_TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(pings_and_ride_events_become_lines),
        FOLDER_TEST(all_ride_events_have_the_same_keys),
        FOLDER_TEST(many_pings_arrive_whole_and_in_order),
        cmocka_unit_test(a_stalled_disk_drops_pings_says_so_and_blocks_nobody),
        FOLDER_TEST(a_file_is_readable_while_open_and_rotates),
        FOLDER_TEST(a_full_disk_loses_whole_frames_and_recovers),
        FOLDER_TEST(a_file_that_is_removed_while_open_is_replaced),
        FOLDER_TEST(the_last_of_the_disk_is_left_to_the_store),
        FOLDER_TEST(a_write_that_a_crash_cut_short_is_removed),
        FOLDER_TEST(only_our_own_old_files_are_removed),
        FOLDER_TEST(each_city_has_its_files_and_those_from_before_there_were_many),
        cmocka_unit_test(an_unknown_scheme_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

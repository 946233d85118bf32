/* What clients were told, against what is stored. */
#include "audit/audit.h"
#include "stored_city.h"

#define RIDE(id, version, status, rest)                                                            \
    "{\"type\":\"ride\",\"request_id\":\"" id "\",\"version\":" #version ",\"status\":\"" status   \
    "\",\"rider_id\":\"ana\"" rest "}\n"
#define OFFER(id, driver)                                                                          \
    "{\"type\":\"offer\",\"offer_id\":\"" id "\",\"trip_request_id\":\"r1\"" WITH(driver) "}\n"
#define WITH(driver) ",\"driver_id\":\"" driver "\""
#define FARE(cents, status) ",\"fare_cents\":" #cents ",\"fare_status\":\"" status "\""

static ff_status read_lines(stored_city *city, const char *lines, ff_testimony **out) {
    g_autofree char *path = g_build_filename(city->folder, "told.jsonl", NULL);
    assert_true(g_file_set_contents(path, lines, -1, NULL));
    return ff_testimony_read(path, out, &city->error);
}

static void fail_on(G_GNUC_UNUSED void *context, const ff_violation *violation) {
    fail_msg("%s", violation->detail);
}

static void note_loss(void *found, const ff_loss *loss) {
    g_string_append_printf(found, "%s/%s%d%s ", loss->ride_id,
                           loss->offer_id != NULL ? loss->offer_id : "", (int)loss->version,
                           loss->is_restored ? "+" : "");
}

static ff_testimony_counts expect(stored_city *city, const char *losses, const char *lines) {
    ff_audit_options options = {.report = fail_on};
    assert_int_equal(read_lines(city, lines, &options.testimony), FF_OK);
    ff_audit_counts audited;
    assert_int_equal(ff_audit_run(&city->store, 1, &options, &audited, &city->error), FF_OK);
    g_autoptr(GString) found = g_string_new("");
    ff_testimony_counts counts = ff_testimony_judge(options.testimony, note_loss, found);
    ff_testimony_destroy(options.testimony);
    assert_string_equal(g_strchomp(found->str), losses);
    return counts;
}

static stored_city *with_a_cancelled_ride(void **state) {
    ff_change cancelled = ride_change("r1", 3, FF_RIDE_CANCELLED, "ana", "rui");
    cancelled.ride.fare.lines[FF_LINE_CANCELLATION] = 500;
    commit(*state, CHANGES(booking("r1", "ana"), offer_change("o1", FF_OFFER_OPEN, "r1", "rui"),
                           offer_change("o1", FF_OFFER_ACCEPTED, "r1", "rui"),
                           ride_change("r1", 2, FF_RIDE_MATCHED, "ana", "rui"),
                           offer_change("o1", FF_OFFER_FINISHED, "r1", "rui"), cancelled));
    return *state;
}

static void what_is_stored_is_not_lost(void **state) {
    stored_city *city = with_a_cancelled_ride(state);
    const char *const lines[] = {"\xef\xbb\xbf",
                                 RIDE("r1", 1, "searching", ",\"driver_id\":null"),
                                 "\r\n",
                                 OFFER("o1", "rui"),
                                 OFFER("o1", "rui"),
                                 RIDE("r1", 3, "cancelled", WITH("rui")),
                                 RIDE("r1", 3, "cancelled", WITH("rui") FARE(500, "final")),
                                 NULL};
    g_autofree char *text = g_strjoinv("", (char **)lines);
    ff_testimony_counts counts = expect(city, "", text);
    assert_true(counts.rides == 1 && counts.offers == 1 && counts.losses == 0);
    assert_int_equal(expect(city, "", "").rides, 0);
}

static void anything_else_is_lost(void **state) {
    stored_city *city = with_a_cancelled_ride(state);
    expect(city, "r0/1 r9/1", RIDE("r9", 1, "searching", "") RIDE("r0", 1, "searching", ""));
    expect(city, "r1/4", RIDE("r1", 4, "cancelled", WITH("rui")));
    expect(city, "r1/2", RIDE("r1", 2, "arrived", WITH("rui")));
    expect(city, "r1/2",
           RIDE("r1", 2, "matched", WITH("rui")) RIDE("r1", 2, "matched", WITH("ivo")));
    expect(city, "r1/3", RIDE("r1", 3, "cancelled", WITH("rui") FARE(0, "final")));
    expect(city, "r1/3", RIDE("r1", 3, "cancelled", WITH("rui") FARE(500, "provisional")));
    expect(city, "r1/o10 r1/o20", OFFER("o1", "ivo") OFFER("o2", "rui"));
}

static void a_loss_says_whether_its_ride_was_restored(void **state) {
    commit(*state, CHANGES(restored(0, ride_change("r1", 102, FF_RIDE_MATCHED, "ana", "rui")),
                           restored(0, offer_change("o2", FF_OFFER_ACCEPTED, "r1", "rui"))));
    expect(*state, "r1/2+",
           RIDE("r1", 2, "matched", WITH("rui")) RIDE("r1", 102, "matched", WITH("rui")));
}

static void a_bad_line_is_named(void **state) {
    stored_city *city = *state;
    const char *const cases[][2] = {
        {OFFER("o1", "rui") "{\"type\":\"ri", "line 2: not a JSON object"},
        {"[]", "line 1: not a JSON object"},
        {"{}", "\"type\""},
        {RIDE("", 1, "searching", ""), "\"request_id\""},
        {RIDE("r1", 0, "searching", ""), "\"version\""},
        {RIDE("r1", 1, "lost", ""), "\"status\""},
        {RIDE("r1", 3, "cancelled", FARE(5.5, "final")), "\"fare_cents\""},
        {RIDE("r1", 3, "cancelled", ",\"fare_cents\":5"), "\"fare_status\""},
        {OFFER("o1", "a b"), "\"driver_id\""},
    };
    ff_testimony *testimony;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_int_equal(read_lines(city, cases[i][0], &testimony), FF_BAD_FILE);
        assert_contains(city->error.detail, cases[i][1]);
    }
    assert_int_equal(ff_testimony_read(city->folder, &testimony, &city->error), FF_IO_FAILED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(what_is_stored_is_not_lost),
        STORE_TEST(anything_else_is_lost),
        STORE_TEST(a_loss_says_whether_its_ride_was_restored),
        STORE_TEST(a_bad_line_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

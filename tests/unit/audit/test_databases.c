/* The audit of whole stores: of several, and of one whose cities write side by side. */
#include "audit/crossings.h"
#include "store/backend.h"
#include "stored_city.h"

static void note_violation(void *found, const ff_violation *violation) {
    g_string_append_printf(found, "%s:%s ", violation->city, ff_audit_check_code(violation->check));
}

static void expect(ff_store *const *stores, size_t count, const char *codes) {
    g_autoptr(GString) found = g_string_new("");
    ff_audit_options options = {.report = note_violation, .context = found};
    ff_audit_counts counts;
    ff_error error;
    assert_int_equal(ff_audit_run(stores, count, &options, &counts, &error), FF_OK);
    assert_string_equal(g_strchomp(found->str), codes);
}

static stored_city *add_braga(stored_city *porto) {
    return add_city(porto, "braga", open_store(porto, "sqlite:braga.db", FF_STORE_WRITE));
}

/* Whichever database is read first. */
static void expect_of_both(const stored_city *one, const stored_city *other, const char *codes) {
    expect((ff_store *[]){one->store, other->store}, 2, codes);
    expect((ff_store *[]){other->store, one->store}, 2, codes);
}

/* The city's name is the id of its ride and of its offer. */
static void hold(stored_city *city, int64_t ms, const char *rider, const char *driver) {
    commit(city, CHANGES(after(ms, booking(city->name, rider)),
                         after(ms, offer_change(city->name, FF_OFFER_OPEN, city->name, driver))));
}

static void release(stored_city *city, int64_t ms, const char *rider, const char *driver) {
    commit(city,
           CHANGES(after(ms, offer_change(city->name, FF_OFFER_WITHDRAWN, city->name, driver)),
                   after(ms, ride_change(city->name, 2, FF_RIDE_CANCELLED, rider, ""))));
}

static void people_may_move_to_a_city_whose_clock_is_a_little_behind(void **state) {
    stored_city *porto = *state, *braga = add_braga(porto);
    hold(porto, 0, "ana", "rui");
    release(porto, 10000, "ana", "rui");
    hold(braga, 10000 - FF_CLOCK_SKEW_MS, "ana", "rui");
    expect_of_both(porto, braga, "");
    release(braga, 20000, "ana", "rui");
    expect_of_both(porto, braga, "");
}

static void a_brief_offer_during_a_hold_in_another_database_is_found(void **state) {
    stored_city *porto = *state, *braga = add_braga(porto);
    hold(porto, 0, "ana", "rui");
    hold(braga, 5000, "rui", "rui");
    release(braga, 5001, "rui", "rui");
    release(porto, 10000, "ana", "rui");
    expect_of_both(porto, braga, "braga:driver_held_twice");
}

static void an_idle_city_still_holds_its_people(void **state) {
    stored_city *porto = *state, *braga = add_braga(porto);
    hold(porto, 0, "ana", "rui");
    hold(braga, 5000, "ana", "ivo");
    assert_int_equal(commit_at(braga, START_MS + 10000, NULL, 0), FF_OK);
    expect_of_both(porto, braga, "braga:rider_live_twice");
}

/* Gives a head that was read while one city's group was in flight, and the events as they are. */
typedef struct {
    ff_store base;
    ff_store *real;
    ff_store_head head;
} racing_store;

static ff_status give_head(ff_store *store, ff_store_head *out, G_GNUC_UNUSED ff_error *error) {
    *out = ((racing_store *)store)->head;
    return FF_OK;
}

static ff_status give_events(ff_store *store, int64_t after, int64_t until, ff_event_visitor *visit,
                             void *context, ff_error *error) {
    return ff_store_read_events(((racing_store *)store)->real, after, until, visit, context, error);
}

static void a_group_that_was_in_flight_at_the_head_is_left_out(void **state) {
    static const ff_store_backend backend = {.read_head = give_head, .read_events = give_events};
    stored_city *porto = *state;
    commit(porto, CHANGES(booking("r1", "ana"), offer_change("o1", FF_OFFER_OPEN, "r1", "rui")));
    racing_store racing = {.base = {.backend = &backend, .is_shared = true}, .real = porto->store};
    assert_int_equal(ff_store_read_head(porto->store, &racing.head, &porto->error), FF_OK);
    add_neighbour(porto, "gaia");
    commit(porto, CHANGES(offer_change("o1", FF_OFFER_ACCEPTED, "r1", "rui"),
                          ride_change("r1", 2, FF_RIDE_MATCHED, "ana", "rui")));
    racing.head.position += 2; /* Between the offer and its ride. */
    expect(&(ff_store *){&racing.base}, 1, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(people_may_move_to_a_city_whose_clock_is_a_little_behind),
        STORE_TEST(a_brief_offer_during_a_hold_in_another_database_is_found),
        STORE_TEST(an_idle_city_still_holds_its_people),
        STORE_TEST(a_group_that_was_in_flight_at_the_head_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What any store must do with restored rides, and with the rides and events of many cities. */
#include "base/random.h"
#include "seam.h"
#include "store/search.h"

static const ff_person desk = {FF_OPERATOR, {"desk"}};

#define TRIP(ride, version, rider, driver)                                                         \
    ride_change(ride, version, FF_RIDE_IN_PROGRESS, rider, driver)
#define CLAIM(id, ride, driver) restored(0, offer_change(id, FF_OFFER_ACCEPTED, ride, driver))

static void list_type(void *list, G_GNUC_UNUSED int64_t position, const ff_event *event) {
    g_string_append_printf(list, "%s %s\n", event->id, event->type);
}

static void a_lost_ride_is_restored_once_and_goes_on(void **state) {
    stored_city *city = *state;
    long long epoch = city->snapshot.epoch;
    commit(city, CHANGES(restored(0, TRIP("r1", 104, "ana", "rui")), CLAIM("o1", "r1", "rui")));
    assert_refused(city, restored(0, TRIP("r1", 204, "ana", "rui")));
    take_city(city);
    assert_int_equal(city->snapshot.rides[0].version, 104);
    assert_int_equal(city->snapshot.offers[0].state, FF_OFFER_ACCEPTED);
    commit(city, CHANGES(offer_change("o1", FF_OFFER_FINISHED, "r1", "rui"),
                         ride_change("r1", 105, FF_RIDE_COMPLETED, "ana", "rui")));

    g_autoptr(GString) list = g_string_new("");
    assert_int_equal(
        ff_store_read_ride_events(city->store, &(ff_id){"r1"}, list_type, list, &city->error),
        FF_OK);
    g_autofree char *expected = g_strdup_printf("r1_v104_restored_e%lld ride.restored\n"
                                                "o1_restored offer.restored\n"
                                                "o1_finished offer.finished\n"
                                                "r1_v105_e%lld ride.completed\n",
                                                epoch, (long long)city->snapshot.epoch);
    assert_string_equal(list->str, expected);
}

static void a_restored_ride_leaps_forward_from_the_version_that_it_names(void **state) {
    stored_city *city = *state;
    commit(city, CHANGES(booking("r1", "ana"), ride_change("r1", 2, FF_RIDE_SEARCHING, "ana", "")));
    assert_refused(city, restored(1, TRIP("r1", 104, "ana", "rui")));
    assert_refused(city, restored(3, TRIP("r1", 104, "ana", "rui")));
    assert_refused(city, restored(2, TRIP("r1", 2, "ana", "rui")));
    assert_refused(city, restored(2, TRIP("r9", 104, "eva", "rui")));
    assert_refused(add_neighbour(city, "gaia"), restored(2, TRIP("r1", 104, "ana", "rui")));
    assert_refused(city, CLAIM("o1", "r1", "rui"));
    commit(city, CHANGES(restored(2, TRIP("r1", 104, "ana", "rui"))));
    assert_refused(city, CLAIM("o1", "r1", "ivo"));
    commit(city, CHANGES(CLAIM("o1", "r1", "rui")));
}

static void restoring_breaks_no_promise(void **state) {
    stored_city *city = *state;
    commit(city, CHANGES(booking("r1", "ana"), offer_change("o1", FF_OFFER_OPEN, "r1", "rui")));
    assert_refused(city, restored(0, TRIP("r2", 104, "ana", "ivo")));
    assert_refused(city, restored(0, TRIP("r2", 104, "eva", "rui")), CLAIM("o2", "r2", "rui"));
    assert_refused(city, restored(1, TRIP("r1", 104, "ana", "ivo")), CLAIM("o2", "r1", "ivo"));
}

/* Stores a ride of Ana's that Rui has completed, requested this long after the start. */
static void add_ride(stored_city *city, const char *id, int64_t ms) {
    ff_change changes[] = {restored(0, TRIP(id, 104, "ana", "rui")),
                           ride_change(id, 105, FF_RIDE_COMPLETED, "ana", "rui")};
    changes[0].ride.requested_ms = changes[1].ride.requested_ms = START_MS + ms;
    commit(city, changes, G_N_ELEMENTS(changes));
}

static void history_is_in_the_order_of_time_however_it_was_stored(void **state) {
    stored_city *porto = *state, *gaia = add_neighbour(porto, "gaia");
    add_ride(porto, "c", 30);
    add_ride(gaia, "B", 20);
    add_ride(porto, "f", 50);
    add_ride(gaia, "D", 30);
    add_ride(porto, "e", 30);
    add_ride(porto, "a", 10);
    const ff_person people[] = {desk, {FF_RIDER, {"ana"}}, {FF_DRIVER, {"rui"}}};
    for (size_t i = 0; i < G_N_ELEMENTS(people); i++) {
        ff_store *store = porto->store;
        assert_pages(store, people[i], (ff_page_request){.limit = 2}, "fe|Dc|Ba|");
        assert_pages(store, people[i], (ff_page_request){.limit = 1, .city = "gaia"}, "D|B|");
        assert_pages(store, people[i], (ff_page_request){.limit = 9, .city = "faro"}, "|");
        assert_pages(
            store, people[i],
            (ff_page_request){.limit = 3, .from_ms = START_MS + 20, .to_ms = START_MS + 50},
            "eDc|B|");
        assert_pages(store, people[i], (ff_page_request){.limit = 3, .to_ms = START_MS + 30},
                     "Ba|");
    }
}

static void count_ride(void *count, G_GNUC_UNUSED const ff_ride *ride) {
    ++*(int *)count;
}

static int count_found(ff_store *store, ff_ride_search search) {
    int count = 0;
    int64_t next;
    ff_error error;
    search.page.limit = 9;
    assert_int_equal(ff_store_search(store, &desk, &search, count_ride, &count, &next, &error),
                     FF_OK);
    return count;
}

static void a_search_by_id_keeps_to_its_city(void **state) {
    stored_city *porto = *state;
    add_ride(porto, "porto-1", 0);
    assert_int_equal(
        count_found(porto->store, (ff_ride_search){.page = {.city = "porto"}, .words = "porto-1"}),
        1);
    assert_int_equal(
        count_found(porto->store, (ff_ride_search){.page = {.city = "port"}, .words = "porto-1"}),
        0);
}

/* Of the test's store and the file braga.db. */
static ff_store *unite(const stored_city *first) {
    ff_store *const stores[] = {open_store(first, NULL, FF_STORE_READ),
                                open_store(first, "sqlite:braga.db", FF_STORE_READ)};
    return ff_store_unite(stores, G_N_ELEMENTS(stores));
}

static stored_city *add_braga(stored_city *first) {
    return add_city(first, "braga", open_store(first, "sqlite:braga.db", FF_STORE_WRITE));
}

static void a_union_pages_through_its_databases_as_a_sort_would(void **state) {
    enum { RIDES = 3 * FF_PAGE_MAX, INSTANTS = 4 };
    stored_city *cities[] = {*state, add_braga(*state)};
    ff_random random = ff_random_seeded(6);
    GString *ids[INSTANTS][2];
    for (size_t i = 0; i < 2 * INSTANTS; i++) {
        ids[i / 2][i % 2] = g_string_new("");
    }
    /* Most share one instant, so that more than a page of a database must be skipped. */
    ff_change *changes = g_new(ff_change, RIDES);
    for (size_t place = 0; place < 2; place++) {
        size_t count = RIDES / (place + 1);
        for (size_t i = 0; i < count; i++) {
            uint64_t instant = ff_random_bits(&random) % (2 * INSTANTS);
            instant = instant < INSTANTS ? instant : 1;
            char id[32];
            g_snprintf(id, sizeof id, "%zu-%zu.", place, i);
            changes[i] = booking(id, id);
            changes[i].ride.requested_ms += (int64_t)instant;
            g_string_prepend(ids[instant][place], id);
        }
        commit(cities[place], changes, count);
    }
    g_free(changes);
    g_autoptr(GString) sorted = g_string_new("");
    for (size_t i = 0; i < 2 * INSTANTS; i++) {
        GString *some = ids[INSTANTS - 1 - i / 2][i % 2];
        g_string_append(sorted, some->str);
        g_string_free(some, true);
    }

    ff_store *united = unite(cities[0]);
    const uint32_t limits[] = {17, FF_PAGE_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        g_autoptr(GString) pages = g_string_new("");
        size_t count = 0;
        for (const char *c = sorted->str; *c != '\0'; c++) {
            g_string_append_c(pages, *c);
            if (*c == '.' && (++count % limits[i] == 0 || c[1] == '\0')) {
                g_string_append_c(pages, '|');
            }
        }
        assert_pages(united, desk, (ff_page_request){.limit = limits[i]}, pages->str);
    }
    ff_store_close(united);
}

static void a_unions_cursor_outlasts_new_rides_and_it_finds_a_ride_anywhere(void **state) {
    stored_city *porto = *state, *braga = add_braga(porto);
    add_ride(porto, "a", 10);
    add_ride(braga, "B", 20);
    add_ride(porto, "c", 30);
    ff_store *united = unite(porto);
    ff_ride_page *page = g_new(ff_ride_page, 1);
    ff_page_request request = {.limit = 1};
    assert_int_equal(ff_store_list_rides(united, &desk, request, page, &porto->error), FF_OK);
    request.cursor = page->next_cursor;
    g_free(page);
    add_ride(porto, "d", 40);
    commit(braga, CHANGES(restored(0, TRIP("E", 104, "eva", "ivo")),
                          {.kind = FF_CHANGE_TRAIL, .chunk = {{"E"}, .count = 1}}));
    assert_pages(united, (ff_person){FF_RIDER, {"ana"}}, request, "B|a|");
    assert_pages(united, desk, (ff_page_request){.limit = 9, .city = "braga"}, "BE|");

    g_autoptr(GString) list = g_string_new("");
    g_autoptr(GArray) fixes = ff_trail_create();
    const ff_id rides[] = {{"E"}, {"nowhere"}};
    for (size_t i = 0; i < G_N_ELEMENTS(rides); i++) {
        assert_int_equal(
            ff_store_read_ride_events(united, &rides[i], list_type, list, &porto->error), FF_OK);
        assert_int_equal(
            ff_store_read_fixes(united, &rides[i], FF_CHANGE_TRAIL, fixes, &porto->error), FF_OK);
    }
    assert_string_equal(list->str, "E_v104_restored_e1 ride.restored\n");
    assert_int_equal(fixes->len, 1);
    ff_store_close(united);
}

typedef struct {
    GString *ids;
    int64_t position;
} reading;

static void read_one(void *context, int64_t position, const ff_event *event) {
    reading *reader = context;
    g_string_append_printf(reader->ids, "%s ", event->id);
    reader->position = position;
}

static void a_citys_ride_events_are_read_a_few_at_a_time(void **state) {
    stored_city *porto = *state, *gaia = add_neighbour(porto, "gaia");
    commit(porto, CHANGES(booking("r1", "ana"), profile(FF_RIDER, "ana", (ff_profile){.name = "A"}),
                          offer_change("o1", FF_OFFER_OPEN, "r1", "rui")));
    commit(gaia, CHANGES(booking("r2", "eva")));
    assert_int_equal(commit_at(porto, START_MS, NULL, 0), FF_OK);
    commit(porto,
           CHANGES(booking("r3", "zoe"), ride_change("r3", 2, FF_RIDE_CANCELLED, "zoe", "")));
    g_autoptr(GString) ids = g_string_new("");
    reading reader = {.ids = ids};
    for (int i = 0; i < 3; i++) {
        assert_int_equal(ff_store_read_city_events(gaia->store, "porto", reader.position, 2,
                                                   read_one, &reader, &gaia->error),
                         FF_OK);
        g_string_append_c(ids, '|');
    }
    long long epoch = porto->snapshot.epoch;
    g_autofree char *expected =
        g_strdup_printf("r1_v1_e%lld r3_v1_e%lld |r3_v2_e%lld ||", epoch, epoch, epoch);
    assert_string_equal(ids->str, expected);
}

static int64_t bookmark(stored_city *city, const char *name, const char *reader) {
    int64_t position;
    assert_int_equal(ff_store_get_bookmark(city->store, name, reader, &position, &city->error),
                     FF_OK);
    return position;
}

static void a_bookmark_is_one_readers_in_one_city_and_never_moves_back(void **state) {
    stored_city *city = *state;
    assert_int_equal(bookmark(city, "porto", "kafka"), 0);
    const int64_t positions[] = {5, 7, 6};
    for (size_t i = 0; i < G_N_ELEMENTS(positions); i++) {
        assert_int_equal(
            ff_store_set_bookmark(city->store, "porto", "kafka", positions[i], &city->error),
            FF_OK);
    }
    commit(city, CHANGES(booking("r1", "ana")));
    assert_int_equal(reopen(city, FF_STORE_WRITE), FF_OK);
    assert_int_equal(bookmark(city, "porto", "kafka"), 7);
    assert_int_equal(bookmark(city, "porto", "other"), 0);
    assert_int_equal(bookmark(city, "gaia", "kafka"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_lost_ride_is_restored_once_and_goes_on),
        STORE_TEST(a_restored_ride_leaps_forward_from_the_version_that_it_names),
        STORE_TEST(restoring_breaks_no_promise),
        STORE_TEST(history_is_in_the_order_of_time_however_it_was_stored),
        STORE_TEST(a_search_by_id_keeps_to_its_city),
        STORE_TEST(a_union_pages_through_its_databases_as_a_sort_would),
        STORE_TEST(a_unions_cursor_outlasts_new_rides_and_it_finds_a_ride_anywhere),
        STORE_TEST(a_citys_ride_events_are_read_a_few_at_a_time),
        STORE_TEST(a_bookmark_is_one_readers_in_one_city_and_never_moves_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

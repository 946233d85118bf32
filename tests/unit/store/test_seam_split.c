/* A city with a database of its own. The store under test plays each role in turn, and a SQLite
 * file the other. */
#include "people.h"
#include "store/backend.h"

static const char *own_url, *home_url;

static ff_store *open_split(const stored_city *first) {
    return ff_store_split(open_store(first, own_url, FF_STORE_WRITE),
                          open_store(first, home_url, FF_STORE_WRITE));
}

/* Braga has a database of its own, and Gaia is at home. */
typedef struct {
    stored_city *first, *braga, *gaia;
} cities;

static cities open_cities(void **state) {
    stored_city *first = *state;
    first->realm = &north;
    stored_city *gaia = add_city(first, "gaia", open_store(first, home_url, FF_STORE_WRITE));
    return (cities){first, add_city(first, "braga", open_split(first)), gaia};
}

static void rides_are_in_its_own_database_and_people_at_home(void **state) {
    cities all = open_cities(state);
    enrol(all.braga, FF_RIDER, "ana");
    ff_change booked = booking("r1", "ana");
    g_strlcpy(booked.ride.idempotency_key, "k", sizeof booked.ride.idempotency_key);
    commit(all.braga, CHANGES(profile(FF_RIDER, "ana", (ff_profile){.name = "Ana"}), booked,
                              rating(FF_RIDER, "ana", 4)));
    const ff_lookup lookup = {
        .rider_id = {"ana"}, .idempotency_key = "k", .person = {FF_RIDER, {"ana"}}};
    for (int at_home = 0; at_home < 2; at_home++) {
        stored_city *city = at_home ? all.gaia : all.braga;
        ff_recollection found = recall(city, lookup);
        assert_string_equal(found.ride.id.text, at_home ? "" : "r1");
        assert_string_equal(found.profile.name, "Ana");
        assert_int_equal(found.profile.reputation.stars, 4);
        assert_residence(found.residence, "braga", 1);
        assert_pages(city->store, lookup.person, (ff_page_request){.limit = 9},
                     at_home ? "|" : "r1|");
    }
    assert_refused(all.braga, move(FF_RIDER, "ana", "gaia", 2));
    commit(all.braga, CHANGES(ride_change("r1", 2, FF_RIDE_CANCELLED, "ana", ""),
                              move(FF_RIDER, "ana", "gaia", 2)));
    assert_residence(look_up(all.gaia, FF_RIDER, "ana"), "gaia", 2);
}

static void a_standing_follows_its_driver_between_databases(void **state) {
    cities all = open_cities(state);
    enrol(all.braga, FF_DRIVER, "rui");
    commit(all.braga, CHANGES(standing(FF_CHANGE_DUTY, "rui", true, 1),
                              profile(FF_DRIVER, "rui", (ff_profile){.name = "Rui"})));
    commit(all.braga, CHANGES(standing(FF_CHANGE_STANDING, "rui", true, 0.5)));
    assert_drivers(all.braga, "rui | rui:off | Rui");
    commit(all.braga, CHANGES(move(FF_DRIVER, "rui", "gaia", 2)));
    ff_enrolment found = enrol(all.gaia, FF_DRIVER, "rui");
    assert_true(found.standing.offline && found.standing.acceptance == 0.5);
    assert_drivers(all.braga, "| |");

    commit(all.gaia, CHANGES(standing(FF_CHANGE_DUTY, "rui", false, 0.25),
                             move(FF_DRIVER, "rui", "braga", 3)));
    found = enrol(all.braga, FF_DRIVER, "rui");
    assert_true(!found.standing.offline && found.standing.acceptance == 0.25);
    assert_drivers(all.braga, "rui | rui:on | Rui");

    /* What a city stores of a driver who has left does not put them back on duty. */
    commit(all.braga, CHANGES(move(FF_DRIVER, "rui", "gaia", 4),
                              standing(FF_CHANGE_STANDING, "rui", false, 1)));
    commit(all.gaia,
           CHANGES(standing(FF_CHANGE_DUTY, "rui", true, 1), move(FF_DRIVER, "rui", "braga", 5)));
    assert_true(enrol(all.braga, FF_DRIVER, "rui").standing.offline);
}

static void a_database_that_stood_alone_brings_its_people(void **state) {
    stored_city *first = *state;
    stored_city *alone = add_city(first, "braga", open_store(first, own_url, FF_STORE_WRITE));
    commit(alone, CHANGES(booking("r1", "ana"), offer_change("o1", FF_OFFER_OPEN, "r1", "rui"),
                          standing(FF_CHANGE_DUTY, "ivo", true, 1)));
    assert_int_equal(ff_store_yield_city(alone->store, "braga", alone->snapshot.epoch, &(ff_id){""},
                                         &alone->error),
                     FF_OK);
    cities all = open_cities(state);
    assert_int_equal(all.braga->snapshot.resident_count, 2);
    assert_int_equal(all.braga->snapshot.standing_count, 1);
    assert_residence(enrol(all.gaia, FF_RIDER, "ana").residence, "braga", 1);
    assert_drivers(all.braga, "ivo rui | ivo:off |");
}

static void a_city_leaves_no_open_ride_behind_at_home(void **state) {
    cities all = open_cities(state);
    commit(all.gaia, CHANGES(booking("r1", "ana")));
    ff_snapshot loaded;
    assert_int_equal(ff_store_take_city(all.braga->store, "gaia", NULL, &loaded, &all.gaia->error),
                     FF_BAD_USAGE);
    assert_contains(all.gaia->error.detail, "open rides");
}

static void a_replaced_owner_writes_to_neither(void **state) {
    cities all = open_cities(state);
    stored_city *successor = add_city(all.first, "braga", open_split(all.first));
    assert_refused(all.braga, rating(FF_RIDER, "ana", 1));
    commit(successor, CHANGES(rating(FF_RIDER, "ana", 5)));
    assert_int_equal(recall(all.gaia, (ff_lookup){.rider_id = {"ana"}}).profile.reputation.stars,
                     5);
}

static void a_refusal_at_home_leaves_the_outcome_unknown_until_the_city_is_taken(void **state) {
    cities all = open_cities(state);
    enrol(all.gaia, FF_DRIVER, "rui");
    assert_int_equal(
        try_commit(all.braga, CHANGES(booking("r1", "ana"), move(FF_DRIVER, "rui", "porto", 2))),
        FF_IO_FAILED);
    all.braga->group_number++;
    assert_int_equal(try_commit(all.braga, CHANGES(booking("r2", "eva"))), FF_IO_FAILED);
    take_city(all.braga);
    assert_string_equal(all.braga->snapshot.rides[0].id.text, "r1");
    assert_residence(look_up(all.braga, FF_DRIVER, "rui"), "gaia", 1);
    commit(all.braga, CHANGES(rating(FF_RIDER, "ana", 5)));
}

static void a_recall_that_is_sent_ahead_sees_the_groups_before_it(void **state) {
    enum { ROUNDS = 6 };
    stored_city *braga = open_cities(state).braga;
    const ff_change star = rating(FF_RIDER, "ana", 1);
    const ff_lookup lookup = {.rider_id = {"ana"}};
    ff_group groups[ROUNDS];
    /* Each round is announced one ahead, and every third has something for home. */
    for (int i = 0; i <= ROUNDS; i++) {
        if (i < ROUNDS) {
            groups[i] = (ff_group){braga->snapshot.epoch, i + 1, START_MS, &star, i % 3 == 1};
            ff_store_expect_commit(braga->store, "braga", &groups[i]);
            ff_store_expect_recall(braga->store, &lookup);
        }
        if (i > 0) {
            assert_true(ff_store_await(braga->store, -1));
            assert_int_equal(ff_store_commit(braga->store, "braga", &groups[i - 1], &braga->error),
                             FF_OK);
            assert_true(ff_store_await(braga->store, -1));
            assert_int_equal(recall(braga, lookup).profile.reputation.stars, (i + 1) / 3);
        }
    }
}

/* Two databases that only note what they are asked, in order. */

typedef struct {
    ff_store base;
    char name; /* O for own, H for home. */
    bool is_down;
    GString *diary;
} spy;

static ff_status note(ff_store *base, const char *deed, ff_error *error) {
    spy *store = (spy *)base;
    g_string_append_printf(store->diary, "%c.%s ", store->name, deed);
    return store->is_down ? FF_FAIL(error, FF_IO_FAILED, "down") : FF_OK;
}

static void spy_close(G_GNUC_UNUSED ff_store *store) {
}

static ff_status spy_take(ff_store *store, G_GNUC_UNUSED const char *city,
                          G_GNUC_UNUSED const ff_bid *bid, ff_snapshot *out, ff_error *error) {
    out->epoch = 1;
    return note(store, "take", error);
}

static ff_status spy_keep(ff_store *store, G_GNUC_UNUSED const char *city,
                          G_GNUC_UNUSED int64_t epoch, ff_store_task *task, void *context,
                          ff_error *error) {
    FF_TRY(note(store, "keep", error));
    FF_TRY(task(context, error));
    return note(store, "kept", error);
}

static ff_status spy_commit(ff_store *store, G_GNUC_UNUSED const char *city,
                            G_GNUC_UNUSED const ff_group *group, ff_error *error) {
    return note(store, "commit", error);
}

static ff_status spy_recall(ff_store *store, G_GNUC_UNUSED const ff_lookup *lookup,
                            G_GNUC_UNUSED ff_recollection *out, ff_error *error) {
    return note(store, "recall", error);
}

static void spy_expect(ff_store *store, G_GNUC_UNUSED const ff_lookup *lookup) {
    note(store, "expect", &(ff_error){0});
}

static const ff_store_backend spy_backend = {.close = spy_close,
                                             .take_city = spy_take,
                                             .keep_lease = spy_keep,
                                             .commit = spy_commit,
                                             .recall = spy_recall,
                                             .expect_recall = spy_expect};

static void assert_diary(GString *diary, const char *expected) {
    assert_string_equal(diary->str, expected);
    g_string_truncate(diary, 0);
}

static void
the_lease_is_bid_for_only_with_home_in_reach_and_kept_while_home_loads(G_GNUC_UNUSED void **state) {
    g_autoptr(GString) diary = g_string_new("");
    spy own = {{.backend = &spy_backend}, 'O', false, diary};
    spy home = {{.backend = &spy_backend}, 'H', true, diary};
    stored_city braga = {.name = "braga", .store = ff_store_split(&own.base, &home.base)};
    assert_int_equal(ff_store_take_city(braga.store, "braga", NULL, &braga.snapshot, &braga.error),
                     FF_IO_FAILED);
    assert_diary(diary, "H.recall ");
    home.is_down = false;
    take_city(&braga);
    assert_diary(diary, "H.recall O.take O.keep H.take O.kept ");
    ff_snapshot_clear(&braga.snapshot);
    ff_store_close(braga.store);
}

static void recalls_go_ahead_to_home_again_once_a_group_has_been_there(G_GNUC_UNUSED void **state) {
    g_autoptr(GString) diary = g_string_new("");
    spy own = {{.backend = &spy_backend}, 'O', false, diary};
    spy home = {{.backend = &spy_backend}, 'H', false, diary};
    stored_city braga = {.name = "braga", .store = ff_store_split(&own.base, &home.base)};
    take_city(&braga);
    g_string_truncate(diary, 0);
    const ff_change star = rating(FF_RIDER, "ana", 1);
    const ff_lookup lookup = {.rider_id = {"ana"}};
    ff_store_expect_commit(braga.store, "braga", &(ff_group){1, 1, START_MS, &star, 1});
    ff_store_expect_recall(braga.store, &lookup);
    commit(&braga, &star, 1);
    ff_store_expect_recall(braga.store, &lookup);
    assert_diary(diary, "O.expect O.commit H.commit H.expect O.expect H.expect ");
    ff_snapshot_clear(&braga.snapshot);
    ff_store_close(braga.store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(rides_are_in_its_own_database_and_people_at_home),
        STORE_TEST(a_standing_follows_its_driver_between_databases),
        STORE_TEST(a_database_that_stood_alone_brings_its_people),
        STORE_TEST(a_city_leaves_no_open_ride_behind_at_home),
        STORE_TEST(a_replaced_owner_writes_to_neither),
        STORE_TEST(a_refusal_at_home_leaves_the_outcome_unknown_until_the_city_is_taken),
        STORE_TEST(a_recall_that_is_sent_ahead_sees_the_groups_before_it),
        cmocka_unit_test(the_lease_is_bid_for_only_with_home_in_reach_and_kept_while_home_loads),
        cmocka_unit_test(recalls_go_ahead_to_home_again_once_a_group_has_been_there),
    };
    own_url = "sqlite:own.db";
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (test_store_url()[0] == '\0') {
        return failures; /* The roles would be the same again. */
    }
    own_url = NULL;
    home_url = "sqlite:home.db";
    return failures + cmocka_run_group_tests(tests, NULL, NULL);
}

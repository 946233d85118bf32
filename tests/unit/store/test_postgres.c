/* What only a shared store has: leases, a pipeline, and nodes that use it at once. */
#include "postgres_city.h"

#include <unistd.h>

static void let_the_lease_run_out(void) {
    ask("UPDATE cities SET lease_ends = clock_timestamp()");
}

static void a_lease_is_its_owners_until_it_runs_out(void **state) {
    stored_city *a = *state, b = join(test_store_url());
    assert_int_equal(try_bid(a, bid_of("a")), FF_OK);
    assert_true(a->snapshot.is_contested && ff_store_is_shared(a->store));

    /* Even a lock would leave its mark on the row. */
    const char *stamp = "SELECT xmin::text::bigint + xmax::text::bigint FROM cities";
    int64_t before = ask(stamp);
    assert_int_equal(try_bid(&b, bid_of("b")), FF_CONFLICT);
    assert_int_equal(ask(stamp), before);
    assert_int_equal(try_bid(a, bid_of("a")), FF_OK);

    let_the_lease_run_out();
    assert_int_equal(renew(a), FF_OK);
    assert_int_equal(try_bid(&b, bid_of("b")), FF_CONFLICT);

    commit(a, CHANGES(booking("r1", "ana")));
    let_the_lease_run_out();
    ff_bid deferring = bid_of("b");
    deferring.defers = true;
    assert_int_equal(try_bid(&b, deferring), FF_CONFLICT);
    assert_int_equal(try_bid(&b, bid_of("b")), FF_OK);
    assert_true(b.snapshot.epoch > a->snapshot.epoch);
    assert_int_equal(b.snapshot.ride_count, 1);

    assert_int_equal(renew(a), FF_CONFLICT);
    assert_refused(a, booking("r2", "eva"));
    assert_int_equal(try_bid(a, bid_of("a")), FF_CONFLICT);
    leave(&b);
}

static void yield(stored_city *city, const char *successor) {
    ff_id id = ff_id_of(successor);
    assert_int_equal(
        ff_store_yield_city(city->store, "porto", city->snapshot.epoch, &id, &city->error), FF_OK);
}

static void a_yielded_lease_waits_a_while_for_the_successor(void **state) {
    stored_city *a = *state, b = join(test_store_url());
    assert_int_equal(try_bid(a, bid_of("a")), FF_OK);
    yield(a, "b");
    assert_int_equal(renew(a), FF_CONFLICT);
    assert_int_equal(try_bid(&b, bid_of("c")), FF_CONFLICT);
    assert_int_equal(try_bid(&b, bid_of("b")), FF_OK);

    yield(a, "c"); /* Too late. */
    assert_int_equal(renew(&b), FF_OK);
    yield(&b, "");
    assert_int_equal(try_bid(a, bid_of("a")), FF_OK);

    yield(a, "absent");
    let_the_lease_run_out();
    assert_int_equal(try_bid(&b, bid_of("b")), FF_OK);
    leave(&b);
}

static void an_epoch_is_not_used_again_by_a_database_that_has_lost_it(void **state) {
    stored_city *city = *state;
    int64_t lost = city->snapshot.epoch;
    ask("UPDATE cities SET epoch = epoch - 1");
    take_city(city);
    assert_true(city->snapshot.epoch > lost);

    /* Nor if its clock is behind. */
    int64_t ahead = ask("UPDATE cities SET epoch = epoch * 2 RETURNING epoch");
    take_city(city);
    assert_int_equal(city->snapshot.epoch, ahead + 1);
}

static void the_lease_is_kept_while_a_slow_load_goes_on(void **state) {
    stored_city *city = *state;
    /* Reading the surges waits for the lease to be renewed. */
    ask("CREATE SEQUENCE renewals;"
        "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS "
        "  $$ BEGIN PERFORM nextval('renewals'); RETURN NEW; END $$;"
        "CREATE TRIGGER note AFTER UPDATE OF lease_ends ON cities FOR EACH ROW "
        "  WHEN (OLD.epoch = NEW.epoch) EXECUTE FUNCTION note();"
        "ALTER TABLE surges RENAME TO old_surges;"
        "CREATE FUNCTION slowly() RETURNS SETOF old_surges LANGUAGE plpgsql AS $$ BEGIN "
        "  WHILE NOT (SELECT is_called FROM renewals) LOOP PERFORM pg_sleep(0.01); END LOOP; END "
        "$$;"
        "CREATE VIEW surges AS SELECT * FROM slowly()");
    assert_int_equal(try_bid(city, (ff_bid){.node = {"a"}, .lease_ms = 2000}), FF_OK);
}

/* The pipeline. */

static ff_group group_of(const stored_city *city, int64_t number, const ff_change *changes,
                         size_t count) {
    return (ff_group){city->snapshot.epoch, number, START_MS, changes, count};
}

static void each_announced_call_gets_its_own_answer(void **state) {
    stored_city *city = *state;
    const ff_group groups[] = {
        group_of(city, 1, CHANGES(booking("r1", "ana"))),
        group_of(city, 2, CHANGES(booking("r2", "ana"))),
        group_of(city, 3, CHANGES(booking("r3", "eva"))),
        group_of(city, 2, CHANGES(booking("r4", "zoe"))),
    };
    const ff_status outcomes[] = {FF_OK, FF_CONFLICT, FF_CONFLICT, FF_OK};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        ff_store_expect_commit(city->store, "porto", &groups[i]);
        ff_store_expect_recall(city->store, &(ff_lookup){.ride_id = groups[i].changes->ride.id});
    }
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        assert_true(ff_store_await(city->store, -1));
        assert_int_equal(ff_store_commit(city->store, "porto", &groups[i], &city->error),
                         outcomes[i]);
        const ff_id *id = &groups[i].changes->ride.id;
        ff_recollection found = recall(city, (ff_lookup){.ride_id = *id});
        assert_string_equal(found.ride.id.text, outcomes[i] == FF_OK ? id->text : "");
    }
}

static void waiting_ends_when_there_is_other_work(void **state) {
    stored_city *city = *state;
    PGconn *stranger = PQconnectdb(test_store_url());
    ask_on(stranger, "BEGIN; SELECT epoch FROM cities FOR UPDATE");
    int bell[2];
    assert_int_equal(pipe(bell), 0);
    assert_int_equal(write(bell[1], "", 1), 1);

    ff_group group = group_of(city, 1, CHANGES(booking("r1", "ana")));
    ff_store_expect_commit(city->store, "porto", &group);
    ff_store_expect_recall(city->store, &(ff_lookup){.ride_id = {"r1"}});
    assert_false(ff_store_await(city->store, bell[0]));

    /* The server gives up on the lock, and what follows is still answered. */
    assert_int_equal(ff_store_commit(city->store, "porto", &group, &city->error), FF_IO_FAILED);
    assert_contains(city->error.detail, "lock timeout");
    assert_int_equal(recall(city, (ff_lookup){.ride_id = {"r1"}}).ride.version, 0);
    PQfinish(stranger);
    commit(city, group.changes, 1);
    close(bell[0]);
    close(bell[1]);
}

static void more_than_the_sockets_hold_may_be_in_flight_both_ways(void **state) {
    enum { RECALLS = 8000, BOOKINGS = 4000 };
    stored_city *city = *state;
    commit(city, CHANGES(booking("first", "ana")));
    g_autofree ff_change *bookings = g_new(ff_change, BOOKINGS);
    for (int i = 0; i < BOOKINGS; i++) {
        char id[16];
        g_snprintf(id, sizeof id, "r%d", i);
        bookings[i] = booking(id, id);
    }
    ff_lookup lookup = {.ride_id = {"first"}};
    for (int i = 0; i < RECALLS; i++) {
        ff_store_expect_recall(city->store, &lookup);
    }
    ff_group group = group_of(city, 2, bookings, BOOKINGS);
    ff_store_expect_commit(city->store, "porto", &group);
    for (int i = 0; i < RECALLS; i++) {
        assert_int_equal(recall(city, lookup).ride.version, 1);
    }
    commit(city, bookings, BOOKINGS);

    g_autoptr(GString) events = g_string_new("");
    assert_int_equal(
        ff_store_read_events(city->store, 2, INT64_MAX, list_event, events, &city->error), FF_OK);
    g_auto(GStrv) lines = g_strsplit(events->str, "\n", -1);
    assert_int_equal(g_strv_length(lines), BOOKINGS + 1);
    assert_contains(lines[BOOKINGS - 1], " r3999_v1_e");
}

/* Many at once. */

enum { NODES = 4, ROUNDS = 25, RATED = 20 };

/* Returns NULL, or why it failed. */
static void *rate_everyone(void *name) {
    ff_store *store;
    ff_snapshot snapshot = {0};
    ff_error error;
    if (ff_store_open(test_store_url(), "", FF_STORE_WRITE, &store, &error) != FF_OK) {
        return g_strdup(error.detail);
    }
    ff_status status = ff_store_take_city(store, name, NULL, &snapshot, &error);
    ff_change ratings[RATED];
    for (int round = 1; round <= ROUNDS && status == FF_OK; round++) {
        for (int i = 0; i < RATED; i++) {
            int whom = (*(char *)name % 2 == 0 ? i : RATED - 1 - i) + round;
            ratings[i] = (ff_change){.kind = FF_CHANGE_RATING, .rating = {{.role = FF_RIDER}, 5}};
            g_snprintf(ratings[i].rating.person.id.text, FF_ID_MAX, "p%d", whom % RATED);
        }
        ff_group group = {snapshot.epoch, round, START_MS, ratings, RATED};
        status = ff_store_commit(store, name, &group, &error);
    }
    ff_snapshot_clear(&snapshot);
    ff_store_close(store);
    return status == FF_OK ? NULL : g_strdup(error.detail);
}

TEST(nodes_may_create_the_store_and_rate_the_same_people_at_once) {
    empty_postgres(test_store_url());
    char *const cities[NODES] = {"a", "b", "c", "d"};
    GThread *threads[NODES];
    for (int i = 0; i < NODES; i++) {
        threads[i] = g_thread_new("node", rate_everyone, cities[i]);
    }
    for (int i = 0; i < NODES; i++) {
        const char *failure = g_thread_join(threads[i]);
        assert_string_equal(failure != NULL ? failure : "", "");
    }
    assert_int_equal(ask("SELECT sum(ratings) FROM profiles"), NODES * ROUNDS * RATED);
}

static void a_head_says_where_each_citys_events_end(void **state) {
    stored_city *city = *state;
    commit(city, CHANGES(booking("r1", "ana")));
    ff_snapshot other;
    assert_int_equal(ff_store_take_city(city->store, "braga", NULL, &other, &city->error), FF_OK);
    ff_snapshot_clear(&other);
    assert_int_equal(renew(city), FF_OK);

    ff_store_head head;
    assert_int_equal(ff_store_read_head(city->store, &head, &city->error), FF_OK);
    assert_int_equal(head.position, 3);
    assert_int_equal(head.leases[0].position, 3);
    assert_int_equal(head.leases[1].position, 2);
    g_free(head.leases);
}

/* The schema. */

static void a_reader_changes_nothing(void **state) {
    stored_city *city = *state;
    assert_int_equal(reopen(city, FF_STORE_READ), FF_OK);
    assert_int_equal(renew(city), FF_IO_FAILED);
    assert_int_equal(try_bid(city, bid_of("a")), FF_IO_FAILED);

    empty_postgres(test_store_url());
    assert_int_equal(reopen(city, FF_STORE_READ), FF_NOT_FOUND);
    assert_int_equal(ask("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), 0);
}

static void a_newer_store_and_another_programs_tables_are_refused(void **state) {
    stored_city *city = *state;
    ask("INSERT INTO flagfall_schema VALUES (1000)");
    assert_int_equal(reopen(city, FF_STORE_WRITE), FF_BAD_FILE);
    assert_contains(city->error.detail, "newer Flagfall (schema 1000");

    empty_postgres(test_store_url());
    ask("CREATE TABLE events (what text)");
    assert_int_equal(reopen(city, FF_STORE_WRITE), FF_IO_FAILED);
    assert_contains(city->error.detail, "\"events\" already exists");
    assert_int_equal(ask("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), 1);
}

static void an_impossible_value_is_named(void **state) {
    stored_city *city = *state;
    commit(city, CHANGES(booking("r1", "ana")));
    ask("UPDATE rides SET product = repeat('x', 1000)");
    assert_int_equal(try_bid(city, bid_of("a")), FF_BAD_FILE);
    assert_contains(city->error.detail, "rides.product");
    ask("UPDATE rides SET product = 'xl'");
    assert_int_equal(try_bid(city, bid_of("a")), FF_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_lease_is_its_owners_until_it_runs_out),
        STORE_TEST(a_yielded_lease_waits_a_while_for_the_successor),
        STORE_TEST(an_epoch_is_not_used_again_by_a_database_that_has_lost_it),
        STORE_TEST(the_lease_is_kept_while_a_slow_load_goes_on),
        STORE_TEST(each_announced_call_gets_its_own_answer),
        STORE_TEST(waiting_ends_when_there_is_other_work),
        STORE_TEST(more_than_the_sockets_hold_may_be_in_flight_both_ways),
        cmocka_unit_test(nodes_may_create_the_store_and_rate_the_same_people_at_once),
        STORE_TEST(a_head_says_where_each_citys_events_end),
        STORE_TEST(a_reader_changes_nothing),
        STORE_TEST(a_newer_store_and_another_programs_tables_are_refused),
        STORE_TEST(an_impossible_value_is_named),
    };
    return lacks_postgres() ? 0 : cmocka_run_group_tests(tests, NULL, NULL);
}

/* A city's side of a fresh store, as a cmocka fixture. The store is a SQLite file, unless
 * FLAGFALL_TEST_STORE_URL names a PostgreSQL database, which each test then EMPTIES. */
#ifndef FF_STORED_CITY_H
#define FF_STORED_CITY_H

#include "changes.h"
#include "scratch.h"
#include "store/store.h"

#include <libpq-fe.h>
#include <sqlite3.h>

typedef struct stored_city {
    const char *name;
    const ff_realm *realm;    /* NULL for a city alone. */
    struct stored_city *next; /* Another city of the test, which is torn down with this one. */
    char *folder, *path;
    ff_store *store;
    ff_snapshot snapshot;
    int64_t group_number;
    ff_error error;
} stored_city;

#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up_city, tear_down_city)

static inline const char *test_store_url(void) {
    const char *url = g_getenv("FLAGFALL_TEST_STORE_URL");
    return url != NULL ? url : "";
}

static inline void empty_postgres(const char *url) {
    PGconn *connection = PQconnectdb(url);
    PGresult *result = PQexec(connection, "SET client_min_messages = warning;"
                                          "DROP SCHEMA IF EXISTS flagfall, public CASCADE;"
                                          "CREATE SCHEMA public");
    if (PQresultStatus(result) != PGRES_COMMAND_OK) {
        fail_msg("%s", PQerrorMessage(connection));
    }
    PQclear(result);
    PQfinish(connection);
}

static inline void take_city(stored_city *city) {
    ff_snapshot_clear(&city->snapshot);
    const ff_bid bid = {.node = {"test"}, .lease_ms = 60000, .realm = city->realm};
    if (ff_store_take_city(city->store, city->name, city->realm != NULL ? &bid : NULL,
                           &city->snapshot, &city->error) != FF_OK) {
        fail_msg("%s", city->error.detail);
    }
    city->group_number = 0;
}

static inline ff_status reopen(stored_city *city, ff_store_mode mode) {
    g_clear_pointer(&city->store, ff_store_close);
    return ff_store_open(test_store_url(), city->folder, mode, &city->store, &city->error);
}

static inline ff_status commit_at(stored_city *city, int64_t now_ms, const ff_change *changes,
                                  size_t count) {
    ff_group group = {city->snapshot.epoch, city->group_number + 1, now_ms, changes, count};
    ff_status status = ff_store_commit(city->store, city->name, &group, &city->error);
    city->group_number += status == FF_OK;
    return status;
}

static inline ff_status try_commit(stored_city *city, const ff_change *changes, size_t count) {
    return commit_at(city, changes[count - 1].at_ms, changes, count);
}

static inline void commit(stored_city *city, const ff_change *changes, size_t count) {
    if (try_commit(city, changes, count) != FF_OK) {
        fail_msg("%s", city->error.detail);
    }
}

/* Goes behind the store's back. */
static inline void run_sql(const stored_city *city, const char *sql) {
    sqlite3 *db;
    assert_int_equal(sqlite3_open(city->path, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

static inline int set_up_city(void **state) {
    stored_city *city = *state = g_new0(stored_city, 1);
    city->name = "porto";
    city->folder = scratch_create();
    city->path = g_build_filename(city->folder, "flagfall.db", NULL);
    if (g_str_has_prefix(test_store_url(), "postgres")) {
        empty_postgres(test_store_url());
    }
    if (reopen(city, FF_STORE_WRITE) != FF_OK) {
        fail_msg("%s", city->error.detail);
    }
    take_city(city);
    return 0;
}

/* A NULL URL is that of the test's store. The caller owns the result. */
static inline ff_store *open_store(const stored_city *first, const char *url, ff_store_mode mode) {
    ff_store *store = NULL;
    ff_error error;
    if (ff_store_open(url != NULL ? url : test_store_url(), first->folder, mode, &store, &error) !=
        FF_OK) {
        fail_msg("%s", error.detail);
    }
    return store;
}

/* Takes another city, of the first one's realm, and takes the store over. */
static inline stored_city *add_city(stored_city *first, const char *name, ff_store *store) {
    stored_city *city = g_new(stored_city, 1);
    *city = (stored_city){.name = name, .realm = first->realm, .next = first->next, .store = store};
    first->next = city;
    take_city(city);
    return city;
}

static inline stored_city *add_neighbour(stored_city *first, const char *name) {
    return add_city(first, name, open_store(first, NULL, FF_STORE_WRITE));
}

static inline int tear_down_city(void **state) {
    stored_city *city = *state;
    while (city->next != NULL) {
        stored_city *other = city->next;
        city->next = other->next;
        ff_snapshot_clear(&other->snapshot);
        ff_store_close(other->store);
        g_free(other);
    }
    ff_snapshot_clear(&city->snapshot);
    ff_store_close(city->store);
    scratch_destroy(city->folder);
    g_free(city->path);
    g_free(city);
    return 0;
}

#endif

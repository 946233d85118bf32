/* A city's side of a fresh store, as a cmocka fixture. The store is a SQLite file, unless
 * FLAGFALL_TEST_STORE_URL names a PostgreSQL database, which each test then EMPTIES. */
#ifndef FF_STORED_CITY_H
#define FF_STORED_CITY_H

#include "changes.h"
#include "scratch.h"
#include "store/store.h"

#include <libpq-fe.h>
#include <sqlite3.h>

typedef struct {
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
    assert_int_equal(ff_store_take_city(city->store, "porto", NULL, &city->snapshot, &city->error),
                     FF_OK);
    city->group_number = 0;
}

static inline ff_status reopen(stored_city *city, ff_store_mode mode) {
    g_clear_pointer(&city->store, ff_store_close);
    return ff_store_open(test_store_url(), city->folder, mode, &city->store, &city->error);
}

static inline ff_status commit_at(stored_city *city, int64_t now_ms, const ff_change *changes,
                                  size_t count) {
    ff_group group = {city->snapshot.epoch, city->group_number + 1, now_ms, changes, count};
    ff_status status = ff_store_commit(city->store, "porto", &group, &city->error);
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

static inline int tear_down_city(void **state) {
    stored_city *city = *state;
    ff_snapshot_clear(&city->snapshot);
    ff_store_close(city->store);
    scratch_destroy(city->folder);
    g_free(city->path);
    g_free(city);
    return 0;
}

#endif

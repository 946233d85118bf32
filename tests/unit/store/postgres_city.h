/* What the tests of the PostgreSQL store share. They need FLAGFALL_TEST_STORE_URL, and are run by
 * tests/cluster/test_postgres.py. */
#ifndef FF_POSTGRES_CITY_H
#define FF_POSTGRES_CITY_H

#include "seam.h"

enum { LONG_LEASE_MS = 60000 };

static inline bool lacks_postgres(void) {
    if (test_store_url()[0] == '\0') {
        puts("skipped, as FLAGFALL_TEST_STORE_URL is not set");
    }
    return test_store_url()[0] == '\0';
}

/* Returns the first cell as a number, or zero. */
static inline int64_t ask_on(PGconn *connection, const char *sql) {
    PGresult *result = PQexec(connection, sql);
    if (PQresultStatus(result) != PGRES_TUPLES_OK && PQresultStatus(result) != PGRES_COMMAND_OK) {
        fail_msg("%s", PQerrorMessage(connection));
    }
    int64_t number =
        PQntuples(result) > 0 ? g_ascii_strtoll(PQgetvalue(result, 0, 0), NULL, 10) : 0;
    PQclear(result);
    return number;
}

/* Goes behind the store's back. */
static inline int64_t ask(const char *sql) {
    PGconn *connection = PQconnectdb(test_store_url());
    int64_t number = ask_on(connection, sql);
    PQfinish(connection);
    return number;
}

static inline void wait_until_true(const char *condition) {
    char *sql = g_strdup_printf("SELECT (%s)::int", condition);
    int64_t deadline_us = g_get_monotonic_time() + 20 * G_USEC_PER_SEC;
    while (ask(sql) == 0) {
        assert_true(g_get_monotonic_time() < deadline_us);
    }
    g_free(sql);
}

/* On success the city's next group is the first of the new epoch. */
static inline ff_status try_bid(stored_city *city, ff_bid bid) {
    ff_snapshot taken;
    FF_TRY(ff_store_take_city(city->store, "porto", &bid, &taken, &city->error));
    ff_snapshot_clear(&city->snapshot);
    city->snapshot = taken;
    city->group_number = 0;
    return FF_OK;
}

static inline ff_bid bid_of(const char *node) {
    return (ff_bid){.node = ff_id_of(node), .lease_ms = LONG_LEASE_MS};
}

static inline ff_status renew(stored_city *city) {
    return commit_at(city, START_MS, NULL, 0);
}

/* Another node on the same database. */
static inline stored_city join(const char *url) {
    stored_city node = {.name = "porto"};
    if (ff_store_open(url, "", FF_STORE_WRITE, &node.store, &node.error) != FF_OK) {
        fail_msg("%s", node.error.detail);
    }
    return node;
}

static inline void leave(stored_city *node) {
    ff_snapshot_clear(&node->snapshot);
    ff_store_close(node->store);
}

#endif

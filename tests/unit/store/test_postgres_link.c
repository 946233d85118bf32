/* Connections that stall, break or never answer, by way of a relay on loopback. */
#include "postgres_city.h"

#include "base/check.h"

#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

/* What becomes of the next thing that the client sends. */
typedef enum {
    PASS,
    KEEP_SYNC, /* As if the client were paused just before the last message of a statement. */
    KEEP_HALF, /* Or in the middle of it. */
    HANG_UP,
} mishap;

typedef struct {
    int listener, bell[2];
    GThread *thread;
    atomic_int next; /* A mishap. */
    char *url;
} relay;

static GUri *server_uri(void) {
    return g_uri_parse(test_store_url(), G_URI_FLAGS_NONE, NULL);
}

/* The kernel completes connections to it, whether or not anyone accepts them. */
static int listen_anywhere(int *port) {
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    FF_CHECK(listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
             listen(listener, 8) == 0 &&
             getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
    *port = ntohs(address.sin_port);
    return listener;
}

static char *url_with_hosts(const char *hosts) {
    g_autoptr(GUri) uri = server_uri();
    return g_strdup_printf("postgresql://%s@%s%s?sslmode=disable", g_uri_get_userinfo(uri), hosts,
                           g_uri_get_path(uri));
}

static int connect_to_server(void) {
    g_autoptr(GUri) uri = server_uri();
    char port[8];
    g_snprintf(port, sizeof port, "%d", g_uri_get_port(uri));
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM};
    FF_CHECK(getaddrinfo(g_uri_get_host(uri), port, &hints, &found) == 0);
    int server = socket(found->ai_family, SOCK_STREAM, 0);
    FF_CHECK(server >= 0 && connect(server, found->ai_addr, found->ai_addrlen) == 0);
    freeaddrinfo(found);
    return server;
}

/* Returns false once the connection is over. */
static bool forward(int from, int to, mishap what) {
    enum { SYNC_SIZE = 5 };
    static char bytes[1 << 16];
    ssize_t size = read(from, bytes, sizeof bytes);
    if (size <= 0 || what == HANG_UP) {
        return false;
    }
    FF_CHECK(what == PASS || (size > SYNC_SIZE && bytes[size - SYNC_SIZE] == 'S'));
    size -= what == KEEP_SYNC ? SYNC_SIZE : what == KEEP_HALF ? size / 2 : 0;
    return send(to, bytes, size, MSG_NOSIGNAL) == size;
}

/* Serves one connection at a time. */
static void *run_relay(void *context) {
    relay *r = context;
    struct pollfd doors[] = {{r->listener, POLLIN, 0}, {r->bell[0], POLLIN, 0}};
    while (poll(doors, 2, -1) > 0 && doors[1].revents == 0) {
        int client = accept(r->listener, NULL, NULL), server = connect_to_server();
        FF_CHECK(client >= 0);
        struct pollfd ends[] = {{client, POLLIN, 0}, {server, POLLIN, 0}};
        while (poll(ends, 2, -1) > 0 &&
               (ends[0].revents != 0 ? forward(client, server, atomic_exchange(&r->next, PASS))
                                     : forward(server, client, PASS))) {
        }
        close(client);
        close(server);
    }
    return NULL;
}

static void start_relay(relay *r) {
    int port;
    *r = (relay){.listener = listen_anywhere(&port)};
    char host[32];
    g_snprintf(host, sizeof host, "127.0.0.1:%d", port);
    r->url = url_with_hosts(host);
    assert_int_equal(pipe(r->bell), 0);
    r->thread = g_thread_new("relay", run_relay, r);
}

/* Its client must have left. */
static void stop_relay(relay *r) {
    close(r->bell[1]);
    g_thread_join(r->thread);
    close(r->bell[0]);
    close(r->listener);
    g_free(r->url);
}

/* The owner sends a booking and is stalled. Returns how many rides the next owner finds. */
static size_t take_over_from_a_stalled_owner(stored_city *heir, mishap stall) {
    relay r;
    start_relay(&r);
    stored_city owner = join(r.url);
    assert_int_equal(try_bid(&owner, bid_of("owner")), FF_OK);
    assert_int_equal(renew(&owner), FF_OK);

    r.next = stall;
    ff_group group = {owner.snapshot.epoch, 2, START_MS, CHANGES(booking("r1", "ana"))};
    ff_store_expect_commit(owner.store, "porto", &group);
    if (stall == KEEP_SYNC) {
        wait_until_true("SELECT count(*) FROM rides");
    }
    take_city(heir);
    commit(heir, CHANGES(booking("r2", "eva")));
    leave(&owner);
    stop_relay(&r);
    return heir->snapshot.ride_count;
}

static void an_owner_paused_before_its_sync_has_committed_and_holds_no_lock(void **state) {
    assert_int_equal(take_over_from_a_stalled_owner(*state, KEEP_SYNC), 1);
}

static void an_owner_paused_within_a_group_has_done_nothing(void **state) {
    assert_int_equal(take_over_from_a_stalled_owner(*state, KEEP_HALF), 0);
    assert_int_equal(ask("SELECT count(*) FROM rides"), 1);
}

static void a_commit_that_gets_no_answer_is_settled_by_taking_the_city_again(void **state) {
    (void)state;
    relay r;
    start_relay(&r);
    stored_city owner = join(r.url);
    assert_int_equal(try_bid(&owner, (ff_bid){.node = {"owner"}, .lease_ms = 2000}), FF_OK);
    assert_int_equal(renew(&owner), FF_OK);
    r.next = KEEP_SYNC;
    assert_int_equal(try_commit(&owner, CHANGES(booking("r1", "ana"))), FF_IO_FAILED);
    assert_contains(owner.error.detail, "no answer in 1000 ms");
    assert_int_equal(try_bid(&owner, bid_of("owner")), FF_OK);
    assert_int_equal(owner.snapshot.ride_count, 1);
    leave(&owner);
    stop_relay(&r);
}

static void a_broken_connection_fails_what_was_in_flight_and_is_replaced(void **state) {
    (void)state;
    relay r;
    start_relay(&r);
    stored_city owner = join(r.url);
    ff_lookup lookup = {.ride_id = {"r1"}};
    r.next = HANG_UP;
    assert_int_equal(try_bid(&owner, bid_of("owner")), FF_OK);
    commit(&owner, CHANGES(booking("r1", "ana")));
    r.next = HANG_UP;
    assert_int_equal(recall(&owner, lookup).ride.version, 1);

    /* A commit is never sent twice. */
    r.next = HANG_UP;
    ff_group first = {owner.snapshot.epoch, 2, START_MS, CHANGES(booking("r2", "eva"))};
    ff_store_expect_commit(owner.store, "porto", &first);
    ff_store_expect_recall(owner.store, &lookup);
    assert_int_equal(try_commit(&owner, first.changes, 1), FF_IO_FAILED);
    assert_int_equal(recall(&owner, lookup).ride.version, 1);
    assert_int_equal(ask("SELECT count(*) FROM rides"), 1);
    leave(&owner);
    stop_relay(&r);
}

static void a_connection_that_died_while_idle_costs_no_commit(void **state) {
    stored_city *city = *state;
    ask("SELECT pg_terminate_backend(pid, 20000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND application_name = 'flagfall'");
    commit(city, CHANGES(booking("r1", "ana")));
}

TEST(hosts_that_are_silent_or_refuse_do_not_keep_us_from_the_leader) {
    int silent_port, closed_port;
    int silent = listen_anywhere(&silent_port), closed = listen_anywhere(&closed_port);
    shutdown(closed, SHUT_RDWR);
    g_autoptr(GUri) uri = server_uri();
    char hosts[200];
    g_snprintf(hosts, sizeof hosts, "127.0.0.1:%d,127.0.0.1:%d,%s:%d", silent_port, closed_port,
               g_uri_get_host(uri), g_uri_get_port(uri));
    char *url = url_with_hosts(hosts);
    stored_city node = join(url);
    leave(&node);
    g_free(url);
    close(silent);
    close(closed);
}

TEST(a_malformed_url_is_not_repeated) {
    const char *const urls[] = {
        "postgresql://me:hunter2%@127.0.0.1/x",  "postgresql://me:a@hunter2@127.0.0.1/x",
        "postgresql://me:hunter2/a@127.0.0.1/x", "postgresql://me:1/hunter2@127.0.0.1/x",
        "postgresql://me:hunter2@[::1/x",        "postgresql://me@127.0.0.1/x?pasword=hunter2",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        ff_store *store;
        ff_error error;
        assert_int_equal(ff_store_open(urls[i], "", FF_STORE_WRITE, &store, &error), FF_BAD_USAGE);
        assert_null(strstr(error.detail, "hunter2"));
    }
}

int main(void) {
    const struct CMUnitTest offline[] = {cmocka_unit_test(a_malformed_url_is_not_repeated)};
    const struct CMUnitTest tests[] = {
        STORE_TEST(an_owner_paused_before_its_sync_has_committed_and_holds_no_lock),
        STORE_TEST(an_owner_paused_within_a_group_has_done_nothing),
        STORE_TEST(a_commit_that_gets_no_answer_is_settled_by_taking_the_city_again),
        STORE_TEST(a_broken_connection_fails_what_was_in_flight_and_is_replaced),
        STORE_TEST(a_connection_that_died_while_idle_costs_no_commit),
        cmocka_unit_test(hosts_that_are_silent_or_refuse_do_not_keep_us_from_the_leader),
    };
    int failures = cmocka_run_group_tests(offline, NULL, NULL);
    return failures + (lacks_postgres() ? 0 : cmocka_run_group_tests(tests, NULL, NULL));
}

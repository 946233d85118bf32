/* The post within one node. test_valkey.c has it between nodes. */
#include "base/check.h"
#include "bus/tray.h"
#include "bus/valkey_url.h"
#include "letterbox.h"

#include <netinet/in.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static uv_loop_t loop;
static ff_post *post;
static letterbox *gateway, *porto, *braga;

static void start(const char *url) {
    ff_error error;
    ff_post_options options = {.url = url, .cluster = "flagfall", .node = {"n"}};
    assert_int_equal(ff_post_open(&options, &post, &error), FF_OK);
    uv_loop_init(&loop);
    gateway = open_box(post, &loop, "");
    porto = open_box(post, &loop, "porto");
    braga = open_box(post, &loop, "braga");
}

static void finish(void) {
    close_box(gateway);
    close_box(porto);
    close_box(braga);
    close_loop(&loop);
    ff_post_close(post);
}

TEST(parcels_come_later_in_order_and_say_who_sent_them) {
    start("");
    assert_true(tell(gateway, porto->address, "one"));
    assert_true(tell(braga, address_of("", "porto"), "two"));
    assert_true(tell(porto, porto->address, ""));
    assert_string_equal(porto->diary->str, "");
    RUN_UNTIL(&loop, has(porto, "n/porto: "));
    assert_string_equal(porto->diary->str, "n/:one n/braga:two n/porto: ");
    assert_string_equal(braga->diary->str, "");

    assert_false(tell(gateway, address_of("n", "faro"), "not open"));
    assert_false(tell(gateway, address_of("m", "porto"), "no such node"));
    assert_true(tell(gateway, address_of("", "faro"), "for whoever has it"));
    ff_bus_counts counts = ff_post_count(post);
    assert_false(counts.is_clustered);
    assert_int_equal(counts.sent, 4);
    assert_int_equal(counts.dropped, 2);
    assert_int_equal(counts.queued_bytes, 0);
    finish();
}

TEST(the_empty_box_stands_for_every_gateway) {
    start("");
    letterbox *first = open_box(post, &loop, "#0"), *second = open_box(post, &loop, "#1");
    assert_true(tell(porto, second->address, "one") && tell(porto, address_of("n", ""), "all"));
    RUN_UNTIL(&loop, has(first, "all") && has(second, "all"));
    assert_string_equal(first->diary->str, "n/porto:all ");
    assert_string_equal(second->diary->str, "n/porto:one n/porto:all ");
    assert_string_equal(braga->diary->str, "");
    close_box(first);
    close_box(second);
    finish();
}

/* Returns the last number that was taken. */
static uint32_t flood(letterbox *from, ff_post_address to, ff_lane lane, uint32_t number) {
    while (send_number(from, to, lane, number + 1, MIB)) {
        assert_true(++number < 100);
    }
    return number;
}

TEST(a_full_mailbox_refuses_pings_first_and_troubles_no_other) {
    start("");
    assert_int_equal(flood(gateway, porto->address, FF_LANE_PINGS, 0), 4);
    assert_int_equal(flood(gateway, porto->address, FF_LANE_MAIN, 4), 16);
    assert_in_range(ff_post_count(post).queued_bytes, 16 * MIB, 17 * MIB);
    assert_true(send_number(gateway, braga->address, FF_LANE_PINGS, 1, MIB));

    RUN_UNTIL(&loop, porto->numbered == 16 && braga->numbered == 1);
    assert_int_equal(porto->out_of_turn, 0);
    assert_string_equal(porto->diary->str, "");
    assert_true(send_number(gateway, porto->address, FF_LANE_PINGS, 17, 8 * MIB));
    assert_false(send_number(gateway, braga->address, FF_LANE_MAIN, 2, 8 * MIB + 1));
    finish();
}

TEST(the_express_lane_overtakes_a_backlog_and_nothing_less) {
    enum { BACKLOG = 500 };
    start("");
    const ff_post_address *to = &porto->address;
    assert_true(tell(gateway, *to, "ping"));
    assert_true(ff_mailbox_send(gateway->mailbox, to, FF_LANE_EXPRESS, (const uint8_t *)"one", 3));
    RUN_UNTIL(&loop, has(porto, "one"));
    assert_string_equal(porto->diary->str, "n/:ping n/:one ");

    for (uint32_t number = 1; number <= BACKLOG; number++) {
        assert_true(send_number(gateway, *to, FF_LANE_PINGS, number, 5000));
    }
    RUN_UNTIL(&loop, porto->numbered > 0);
    assert_true(ff_mailbox_send(gateway->mailbox, to, FF_LANE_EXPRESS, (const uint8_t *)"two", 3));
    assert_true(send_number(gateway, *to, FF_LANE_MAIN, BACKLOG + 1, 0));
    RUN_UNTIL(&loop, has(porto, "two"));
    assert_true(porto->numbered < BACKLOG / 5);
    RUN_UNTIL(&loop, porto->numbered == BACKLOG + 1);
    assert_int_equal(porto->out_of_turn, 0);
    finish();
}

TEST(cities_that_flood_the_gateway_leave_room_for_another) {
    start("");
    letterbox *faro = open_box(post, &loop, "faro");
    assert_int_equal(flood(porto, gateway->address, FF_LANE_MAIN, 0), 16);
    assert_int_equal(flood(braga, gateway->address, FF_LANE_MAIN, 16), 32);
    assert_false(send_number(faro, gateway->address, FF_LANE_MAIN, 33, MIB));
    assert_true(tell(faro, gateway->address, "small"));
    close_box(faro);
    RUN_UNTIL(&loop, has(gateway, "n/faro:small"));
    finish();
}

TEST(a_loss_is_noted_once_until_a_parcel_follows_it) {
    ff_tray *tray = ff_tray_create();
    const ff_id a = {"a"}, b = {"b"};
    assert_true(ff_tray_put_loss(tray, &a));
    assert_true(ff_tray_put(tray, &(ff_parcel){.node = b}, MIB));
    assert_false(ff_tray_put_loss(tray, &a));
    assert_true(ff_tray_put(tray, &(ff_parcel){.node = a}, MIB));
    assert_true(ff_tray_put_loss(tray, &a));
    ff_tray_clear(tray);
    assert_true(ff_tray_put_loss(tray, &a));
    ff_tray_destroy(tray);
}

static void answer_and_close(void *context, const ff_post_address *from,
                             G_GNUC_UNUSED const uint8_t *bytes, G_GNUC_UNUSED size_t length) {
    assert_true(tell(context, *from, "bye"));
    close_box(context);
}

TEST(a_handler_may_send_and_close) {
    start("");
    ff_post_address faro = open_box_with(post, &loop, "faro", answer_and_close)->address;
    assert_true(tell(gateway, faro, "first") && tell(gateway, faro, "second"));
    RUN_UNTIL(&loop, has(gateway, "bye"));
    assert_string_equal(gateway->diary->str, "n/faro:bye ");
    assert_false(tell(gateway, faro, "third"));
    finish();
}

enum { ROUNDS = 20000 };

/* Each number that comes back makes the next go out. */
static void rally(void *context, const ff_post_address *from, const uint8_t *bytes, size_t length) {
    letterbox *box = context;
    note_parcel(box, from, bytes, length);
    if (box->last_number == ROUNDS) {
        ff_mailbox_close(box->mailbox);
    } else if (box->last_number + 50 <= ROUNDS) {
        send_number(box, *from, FF_LANE_PINGS, box->last_number + 50, 0);
    }
}

static void echo(void *context, const ff_post_address *from, const uint8_t *bytes, size_t length) {
    note_parcel(context, from, bytes, length);
    assert_true(
        ff_mailbox_send(((letterbox *)context)->mailbox, from, FF_LANE_MAIN, bytes, length));
}

typedef struct {
    const char *name;
    letterbox *box;
    uv_thread_t thread;
    uv_loop_t loop;
} player;

/* Its loop blocks, so a wake-up that went missing would hang it. */
static void play(void *context) {
    player *self = context;
    uv_loop_init(&self->loop);
    self->box = open_box_with(post, &self->loop, self->name, rally);
    for (uint32_t number = 1; number <= 50; number++) {
        send_number(self->box, address_of("n", "wall"), FF_LANE_MAIN, number, 0);
    }
    uv_run(&self->loop, UV_RUN_DEFAULT);
}

TEST(threads_lose_nothing_and_keep_their_order) {
    start("");
    letterbox *wall = open_box_with(post, &loop, "wall", echo);
    player players[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};
    for (size_t i = 0; i < G_N_ELEMENTS(players); i++) {
        uv_thread_create(&players[i].thread, play, &players[i]);
    }
    RUN_UNTIL(&loop, wall->numbered == G_N_ELEMENTS(players) * ROUNDS);
    close_box(wall);
    for (size_t i = 0; i < G_N_ELEMENTS(players); i++) {
        uv_thread_join(&players[i].thread);
        assert_int_equal(players[i].box->numbered, ROUNDS);
        assert_int_equal(players[i].box->out_of_turn, 0);
        g_string_free(players[i].box->diary, true);
        g_free(players[i].box);
        close_loop(&players[i].loop);
    }
    finish();
}

TEST(a_node_works_by_itself_while_valkey_is_down) {
    /* A port of our own, on which nothing listens. */
    int held = socket(AF_INET, SOCK_STREAM, 0);
    FF_CHECK(held >= 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    assert_int_equal(bind(held, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(getsockname(held, (struct sockaddr *)&address, &(socklen_t){sizeof address}),
                     0);
    g_autofree char *url = g_strdup_printf("redis://127.0.0.1:%d", ntohs(address.sin_port));

    start(url);
    assert_true(tell(gateway, porto->address, "near"));
    assert_false(tell(gateway, address_of("m", "porto"), "far"));
    assert_false(tell(gateway, address_of("", "porto"), "everywhere"));
    RUN_UNTIL(&loop, has(porto, "everywhere"));
    assert_string_equal(porto->diary->str, "n/:near n/:everywhere ");
    ff_bus_counts counts = ff_post_count(post);
    assert_true(counts.is_clustered && !counts.is_connected);
    finish();
    close(held);
}

TEST(urls_give_hosts_and_credentials) {
    static const char *const cases[][2] = {
        {"redis://a", "- - a:6379"},
        {"VALKEY://a:1,b,[::1]:3/0", "- - a:1 b:6379 [::1]:3"},
        {"redis://u:p@a/", "u p a:6379"},
        {"redis://:p@a", "- p a:6379"},
        {"redis://p@a", "- p a:6379"},
        {"redis://@a", "- - a:6379"},
        {"redis://u%3A:%25%40,:/@?@a", "u: %@,:/@? a:6379"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ff_valkey_url url;
        ff_error error;
        assert_int_equal(ff_valkey_url_parse(cases[i][0], &url, &error), FF_OK);
        g_autoptr(GString) got = g_string_new("");
        g_string_printf(got, "%s %s", url.user ? url.user : "-", url.password ? url.password : "-");
        for (size_t host = 0; host < url.host_count; host++) {
            g_string_append_printf(got, " %s", url.hosts[host].label);
        }
        assert_string_equal(got->str, cases[i][1]);
        ff_valkey_url_clear(&url);
    }
}

TEST(a_bad_url_is_explained_and_not_quoted) {
    static const char *const cases[][2] = {
        {"rediss://:hunter2@a", "TLS"},
        {"hunter2", "must have the form"},
        {"redis:hunter2", "must have the form"},
        {"kafka://:hunter2@a", "must have the form"},
        {"redis://:hunter2@", "names no host"},
        {"redis://u:hunter2", "host 1"},
        {"redis://a,,b", "host 2"},
        {"redis://a:0", "host 1"},
        {"redis://a:65536", "host 1"},
        {"redis://::1", "host 1"},
        {"redis://:hunter2%@a", "%25"},
        {"redis://:hunter2%00@a", "%25"},
        {"redis://a?password=hunter2", "no options"},
        {"redis://a/hunter2", "no path"},
        {"redis://a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a", "16 hosts"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ff_valkey_url url;
        ff_error error;
        assert_int_equal(ff_valkey_url_parse(cases[i][0], &url, &error), FF_BAD_USAGE);
        assert_contains(error.detail, cases[i][1]);
        assert_null(strstr(error.detail, "hunter2"));
        ff_valkey_url_clear(&url);
    }
    ff_error error;
    ff_post_options options = {.url = "nonsense", .cluster = "flagfall", .node = {"n"}};
    assert_int_equal(ff_post_open(&options, &post, &error), FF_BAD_USAGE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parcels_come_later_in_order_and_say_who_sent_them),
        cmocka_unit_test(the_empty_box_stands_for_every_gateway),
        cmocka_unit_test(a_full_mailbox_refuses_pings_first_and_troubles_no_other),
        cmocka_unit_test(the_express_lane_overtakes_a_backlog_and_nothing_less),
        cmocka_unit_test(cities_that_flood_the_gateway_leave_room_for_another),
        cmocka_unit_test(a_loss_is_noted_once_until_a_parcel_follows_it),
        cmocka_unit_test(a_handler_may_send_and_close),
        cmocka_unit_test(threads_lose_nothing_and_keep_their_order),
        cmocka_unit_test(a_node_works_by_itself_while_valkey_is_down),
        cmocka_unit_test(urls_give_hosts_and_credentials),
        cmocka_unit_test(a_bad_url_is_explained_and_not_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

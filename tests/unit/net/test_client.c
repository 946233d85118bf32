#include "net/client.h"
#include "net/listener.h"

#include "rig.h"

/* What one call or one stream has been told. */
typedef struct {
    int status;
    size_t replies, opens, messages, closes;
    char text[200];
} outcome;

static void note_text(outcome *seen, ff_text text) {
    g_snprintf(seen->text, sizeof seen->text, "%.*s", (int)text.length,
               text.length > 0 ? text.text : "");
}

static void on_reply(void *context, int status, ff_text body) {
    outcome *seen = context;
    seen->replies++;
    seen->status = status;
    note_text(seen, body);
}

static void on_open(void *context) {
    ((outcome *)context)->opens++;
}

static void on_message(void *context, ff_text message) {
    ((outcome *)context)->messages++;
    note_text(context, message);
}

static void on_closed(void *context, int status) {
    outcome *seen = context;
    seen->closes++;
    seen->status = status;
}

static ff_client *client_of(const char *url, size_t connections) {
    ff_client *client;
    ff_error error;
    assert_int_equal(ff_client_create(&rig.loop, url, connections, &client, &error), FF_OK);
    return client;
}

static void get(ff_client *client, const char *target, outcome *seen) {
    ff_client_call(client, &(ff_call){.method = "GET", .target = target}, on_reply, seen);
}

static ff_client_stream *open_stream(ff_client *client, const char *target, outcome *seen) {
    return ff_client_stream_open(client, target, "token",
                                 (ff_client_stream_handlers){on_open, on_message, on_closed, seen});
}

/* A server that the test speaks for. */
typedef struct {
    ff_listener *listener;
    ff_client *client;
    wire *accepted;
} script;

static void on_accepted(void *context, int descriptor) {
    ((script *)context)->accepted = wire_adopt(descriptor);
}

static void script_start(script *play) {
    ff_error error;
    *play = (script){0};
    assert_int_equal(
        ff_listener_start(&rig.loop, "127.0.0.1:0", on_accepted, play, &play->listener, &error),
        FF_OK);
    play->client = client_of(ff_listener_url(play->listener), 1);
}

static wire *script_next_request(script *play) {
    RUN_UNTIL(play->accepted != NULL);
    wire_take_head(play->accepted);
    return g_steal_pointer(&play->accepted);
}

static void script_stop(script *play) {
    ff_client_destroy(play->client);
    ff_listener_stop(play->listener);
}

TEST(many_calls_share_few_connections) {
    enum { CALLS = 500 };
    rig_serve("127.0.0.1:0", (ff_server_limits){.connections = 3});
    ff_client *client = client_of(ff_server_url(rig.server), 3);
    static outcome seen[CALLS];
    for (int i = 0; i < CALLS; i++) {
        g_autofree char *json = g_strdup_printf("%d", i);
        ff_call call = {.method = "POST", .target = "/p?q", .json = span_of(json)};
        ff_client_call(client, &call, on_reply, &seen[i]);
    }
    for (int i = 0; i < CALLS; i++) {
        RUN_UNTIL(seen[i].replies == 1);
        g_autofree char *echo = g_strdup_printf("POST /p q - %d", i);
        assert_int_equal(seen[i].status, 200);
        assert_string_equal(seen[i].text, echo);
    }
    outcome head = {0};
    ff_client_call(client, &(ff_call){.method = "HEAD", .target = "/big"}, on_reply, &head);
    RUN_UNTIL(head.replies == 1);
    assert_int_equal(head.status, 200);
    ff_client_destroy(client);
}

TEST(replies_are_read_in_every_framing) {
    static const struct {
        const char *reply;
        int status;
        const char *text;
    } cases[] = {
        {"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 202 Accepted\r\nConnection: close\r\n"
         "Transfer-Encoding: chunked\r\n\r\n1\r\no\r\n1\r\nk\r\n0\r\n\r\n",
         202, "ok"},
        {"HTTP/1.0 502 Bad Gateway\r\n\r\nto the end", 502, "to the end"},
        {"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut", 0, "reset"},
        {"SSH-2.0\r\n", 0, "not valid HTTP"},
        {"", 0, "reset"},
    };
    script play;
    script_start(&play);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        outcome seen = {0};
        ff_call call = {.method = "POST", .target = "/", .token = "t", .idempotency_key = "k"};
        ff_client_call(play.client, &call, on_reply, &seen);
        wire *line = script_next_request(&play);
        assert_contains(line->head->str, "Authorization: Bearer t\r\n");
        assert_contains(line->head->str, "Idempotency-Key: k\r\n");
        assert_contains(line->head->str, "Content-Length: 0\r\n");
        wire_say(line, cases[i].reply);
        wire_close(line);
        RUN_UNTIL(seen.replies == 1);
        assert_int_equal(seen.status, cases[i].status);
        assert_contains(seen.text, cases[i].text);
    }
    script_stop(&play);
}

typedef struct {
    const ff_client *client;
    int64_t seconds; /* Negative until it has been told. */
} advice;

static void note_advice_on_closed(void *context, G_GNUC_UNUSED int status) {
    advice *told = context;
    told->seconds = ff_client_retry_after_s(told->client);
}

static void note_advice(void *context, int status, G_GNUC_UNUSED ff_text body) {
    note_advice_on_closed(context, status);
}

TEST(a_refusal_says_when_to_try_again) {
    static const struct {
        const char *header;
        int64_t seconds;
    } cases[] = {
        {"Retry-After: 7", 7}, {"Retry-After: Fri, 1 Jan 2100 00:00:00 GMT", 0}, {"A: b", 0}};
    script play;
    script_start(&play);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        advice told = {play.client, -1};
        if (i % 2 == 0) {
            ff_client_call(play.client, &(ff_call){.method = "GET", .target = "/"}, note_advice,
                           &told);
        } else {
            ff_client_stream_open(
                play.client, "/", NULL,
                (ff_client_stream_handlers){.on_closed = note_advice_on_closed, .context = &told});
        }
        g_autofree char *reply = g_strdup_printf(
            "HTTP/1.1 503 No\r\n%s\r\nConnection: close\r\nContent-Length: 0\r\n\r\n",
            cases[i / 2].header);
        wire *line = script_next_request(&play);
        wire_say(line, reply);
        wire_close(line);
        RUN_UNTIL(told.seconds >= 0);
        assert_int_equal(told.seconds, cases[i / 2].seconds);
    }
    script_stop(&play);
}

TEST(a_call_that_meets_a_closing_connection_is_sent_again) {
    const char *reply = "HTTP/1.1 204 No Content\r\n\r\n";
    script play;
    script_start(&play);
    outcome first = {0}, second = {0};
    get(play.client, "/1", &first);
    get(play.client, "/2", &second);
    wire *line = script_next_request(&play);
    wire_say(line, reply);
    wire_take_head(line);
    wire_close(line);
    line = script_next_request(&play);
    assert_contains(line->head->str, "GET /2 ");
    wire_say(line, reply);
    RUN_UNTIL(second.replies == 1);
    assert_int_equal(second.status, 204);
    script_stop(&play);
}

TEST(calls_in_flight_calls_in_the_queue_and_handshakes_time_out) {
    ff_client *client = client_of(ff_server_url(rig.server), 1);
    ff_client_set_timeout(client, SHORT_MS);
    outcome calls[20] = {0}, stream = {0};
    open_stream(client, "/later", &stream);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        get(client, "/later", &calls[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        RUN_UNTIL(calls[i].replies == 1);
        assert_int_equal(calls[i].status, 0);
        assert_contains(calls[i].text, "timed out");
    }
    RUN_UNTIL(stream.closes == 1);
    assert_int_equal(stream.status, 0);
    ff_client_destroy(client);
}

TEST(a_server_that_has_stopped_is_reported_later_not_at_once) {
    ff_client *client = client_of(ff_server_url(rig.server), 1);
    rig_stop();
    outcome call = {0}, stream = {0};
    get(client, "/", &call);
    open_stream(client, "/stream", &stream);
    assert_int_equal(call.replies + stream.closes, 0);
    RUN_UNTIL(call.replies == 1 && stream.closes == 1);
    assert_contains(call.text, "connection refused");
    assert_int_equal(call.status + stream.status, 0);
    ff_client_destroy(client);
}

TEST(hundreds_of_streams_talk_at_once) {
    enum { STREAMS = 300 };
    ff_client *client = client_of(ff_server_url(rig.server), 1);
    static outcome seen[STREAMS];
    ff_client_stream *streams[STREAMS];
    for (int i = 0; i < STREAMS; i++) {
        streams[i] = open_stream(client, "/stream", &seen[i]);
        ff_client_stream_send(streams[i], span_of("not open yet"));
    }
    for (int i = 0; i < STREAMS; i++) {
        g_autofree char *text = g_strdup_printf("car %d", i);
        RUN_UNTIL(seen[i].opens == 1);
        ff_client_stream_send(streams[i], span_of(text));
        RUN_UNTIL(seen[i].messages == 1);
        assert_string_equal(seen[i].text, text);
    }

    ff_client_stream_close(streams[0]);
    RUN_UNTIL(rig.streams_closed == 1);
    rig_stop();
    for (int i = 1; i < STREAMS; i++) {
        RUN_UNTIL(seen[i].closes == 1);
        assert_int_equal(seen[i].status, 101);
    }
    assert_int_equal(seen[0].closes, 0);
    ff_client_destroy(client);
}

TEST(a_stream_opens_only_on_the_right_answer) {
    const char *replies[] = {
        "HTTP/1.1 401 Unauthorized\r\nContent-Length: 2\r\n\r\nno",
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n"};
    script play;
    script_start(&play);
    for (size_t i = 0; i < G_N_ELEMENTS(replies); i++) {
        outcome seen = {0};
        open_stream(play.client, "/", &seen);
        wire_say(script_next_request(&play), replies[i]);
        RUN_UNTIL(seen.closes == 1);
        assert_int_equal(seen.opens, 0);
        assert_int_equal(seen.status, i == 0 ? 401 : 101);
    }
    script_stop(&play);
}

static void destroy_on_reply(void *context, int status G_GNUC_UNUSED, ff_text body G_GNUC_UNUSED) {
    ff_client_destroy(g_steal_pointer((ff_client **)context));
}

TEST(a_handler_may_destroy_the_client_which_then_calls_nothing) {
    ff_client *client = client_of(ff_server_url(rig.server), 2);
    outcome seen = {0};
    open_stream(client, "/later", &seen);
    get(client, "/later", &seen);
    ff_client_call(client, &(ff_call){.method = "GET", .target = "/"}, destroy_on_reply, &client);
    get(client, "/", &seen);
    RUN_UNTIL(client == NULL);
    rig_settle();
    assert_int_equal(seen.replies + seen.closes, 0);
}

TEST(a_url_that_will_not_do_is_explained) {
    const char *wrong[] = {"127.0.0.1:80", "https://127.0.0.1", "http://", "http://127.0.0.1/v1",
                           "http://me@127.0.0.1"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        ff_client *client;
        ff_error error;
        assert_int_equal(ff_client_create(&rig.loop, wrong[i], 1, &client, &error), FF_BAD_USAGE);
        assert_contains(error.detail, "http://HOST[:PORT]");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(many_calls_share_few_connections),
        RIG_TEST(replies_are_read_in_every_framing),
        RIG_TEST(a_refusal_says_when_to_try_again),
        RIG_TEST(a_call_that_meets_a_closing_connection_is_sent_again),
        RIG_TEST(calls_in_flight_calls_in_the_queue_and_handshakes_time_out),
        RIG_TEST(a_server_that_has_stopped_is_reported_later_not_at_once),
        RIG_TEST(hundreds_of_streams_talk_at_once),
        RIG_TEST(a_stream_opens_only_on_the_right_answer),
        RIG_TEST(a_handler_may_destroy_the_client_which_then_calls_nothing),
        RIG_TEST(a_url_that_will_not_do_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A server with a few routes, and raw sockets to talk to it, all on one loop over loopback.
 *
 *   /later     answered by the test, through rig.peer
 *   /big       BIG_BYTES of body
 *   /empty     204
 *   /stop      stops the server
 *   /stream    a stream that echoes, or 426
 *   otherwise  "METHOD PATH QUERY X-NOTE BODY", with "-" for what is absent */
#ifndef FF_TESTS_NET_RIG_H
#define FF_TESTS_NET_RIG_H

#include "net/server.h"
#include "net/span.h"

#include "testing.h"

enum {
    HEADER_BYTES = 1024,
    BODY_BYTES = 200 * 1000,
    BIG_BYTES = 100 * 1000,
    MESSAGE_BYTES = 100 * 1000,
    QUEUE_BYTES = 128 * 1024,
    SHORT_MS = 80,
    LONG_MS = 600 * 1000,
};

#define HANDSHAKE(path)                                                                            \
    "GET " path " HTTP/1.1\r\nConnection: keep-alive, Upgrade\r\nUpgrade: WebSocket\r\n"           \
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n"

typedef struct {
    uv_loop_t loop;
    ff_server *server; /* NULL once stopped. */
    ff_peer peer;      /* Of the latest request. */
    size_t requests, refusals, messages, streams_opened, streams_closed, stops;
    GPtrArray *wires;
} test_rig;

extern test_rig rig;

/* Every test of this folder stops the rig afterwards, and checks that nothing is left running. */
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)
int rig_set_up(void **state);
int rig_tear_down(void **state);

/* Replaces the server. Limits left at zero are generous. */
void rig_serve(const char *listen, ff_server_limits limits);
void rig_stop(void);
void rig_answer(ff_peer request, const char *body);
bool rig_open_stream(ff_peer request);

/* Runs the loop once. Fails the test if it has been waiting for far too long. */
void rig_turn(void);
#define RUN_UNTIL(condition)                                                                       \
    while (!(condition)) {                                                                         \
        rig_turn();                                                                                \
    }

/* Runs the loop until all that is under way on loopback has had time to happen. */
void rig_settle(void);

/* A raw connection, which the rig closes in the end. */
typedef struct {
    int descriptor;
    GString *input;
    GString *head, *body; /* Of the last reply or frame. */
    bool has_ended;
} wire;

wire *wire_open(void);
wire *wire_adopt(int descriptor);
void wire_close(wire *line);
void wire_send(wire *line, ff_text bytes);
void wire_say(wire *line, const char *text);

/* Lets the server see each byte by itself. */
void wire_trickle(wire *line, ff_text bytes);

/* These wait. A connection that is reset fails the test. */
void wire_take(wire *line, size_t length, GString *out);
void wire_take_head(wire *line);
int wire_reply(wire *line); /* Returns the status. */
void wire_expect(wire *line, const char *body);
void wire_expect_end(wire *line);

#endif

/* The least that a server can do with a lone ping: parse it, and find its H3 cell. It checks no
 * token, keeps no position and writes no log.
 *
 * A POST is a ping. So is each text frame after an upgrade. Any other request is told how many
 * pings there were. It trusts its clients to keep each message short. */
#include "geo/geo.h"
#include "result.h"

#include <h3api.h>
#include <llhttp.h>
#include <uv.h>

enum { READ_BYTES = 64 * 1024, MESSAGE_BYTES = 125, FRAME_HEAD_BYTES = 6, RESOLUTION = 8 };
enum { TEXT_FRAME = 0x81, PING_FRAME = 0x89 };

typedef struct {
    uv_tcp_t tcp;
    llhttp_t parser;
    bool is_websocket;
    size_t length;
    char message[FRAME_HEAD_BYTES + MESSAGE_BYTES]; /* A body or a frame, so far. */
} client;

static uint64_t ping_count;

static void reply(client *self, const char *text, size_t length) {
    uv_buf_t buffer = uv_buf_init((char *)text, (unsigned)length);
    if (uv_try_write((uv_stream_t *)&self->tcp, &buffer, 1) != (int)length) {
        bench_fail("a client does not read its replies");
    }
}

#define REPLY(self, literal) reply(self, literal, sizeof(literal) - 1)

static void take_ping(char *json, size_t length) {
    char pool[4096];
    yyjson_alc memory;
    yyjson_alc_pool_init(&memory, pool, sizeof pool);
    yyjson_val *ping = yyjson_doc_get_root(yyjson_read_opts(json, length, 0, &memory, NULL));
    yyjson_val *lat = yyjson_obj_get(ping, "lat"), *lng = yyjson_obj_get(ping, "lng");
    LatLng place = {ff_radians(yyjson_get_num(lat)), ff_radians(yyjson_get_num(lng))};
    H3Index cell;
    ping_count += yyjson_is_num(lat) && yyjson_is_num(lng) &&
                  latLngToCell(&place, RESOLUTION, &cell) == E_SUCCESS;
}

static void keep(client *self, const char *bytes, size_t length) {
    if (length > sizeof self->message - self->length) {
        bench_fail("a message is too long");
    }
    memcpy(self->message + self->length, bytes, length);
    self->length += length;
}

static int on_body(llhttp_t *parser, const char *bytes, size_t length) {
    keep(parser->data, bytes, length);
    return 0;
}

static int on_request(llhttp_t *parser) {
    client *self = parser->data;
    if (parser->method == HTTP_POST) {
        take_ping(self->message, self->length);
        REPLY(self,
              "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 37\r\n\r\n"
              "{\"accepted\":true,\"next_ping_ms\":4000}");
    } else if (parser->upgrade) {
        self->is_websocket = true;
        REPLY(self, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
                    "Connection: Upgrade\r\n\r\n");
    } else {
        g_autofree char *text = g_strdup_printf(
            "HTTP/1.1 200 OK\r\nContent-Length: 20\r\n\r\n%20" G_GUINT64_FORMAT, ping_count);
        reply(self, text, strlen(text));
    }
    self->length = 0;
    return 0;
}

static size_t frame_bytes(const client *self) {
    return FRAME_HEAD_BYTES + (self->length < FRAME_HEAD_BYTES ? 0 : self->message[1] & 0x7f);
}

static void take_frame(client *self) {
    char *mask = self->message + 2, *payload = self->message + FRAME_HEAD_BYTES;
    size_t length = self->length - FRAME_HEAD_BYTES;
    for (size_t i = 0; i < length; i++) {
        payload[i] = (char)(payload[i] ^ mask[i % 4]);
    }
    if ((uint8_t)self->message[0] == TEXT_FRAME) {
        take_ping(payload, length);
    } else if ((uint8_t)self->message[0] == PING_FRAME) {
        REPLY(self, "\x8a\x00");
    }
    self->length = 0;
}

static void read_frames(client *self, const char *bytes, const char *end) {
    while (bytes < end) {
        size_t length = MIN(frame_bytes(self) - self->length, (size_t)(end - bytes));
        keep(self, bytes, length);
        bytes += length;
        if (self->length == frame_bytes(self)) {
            take_frame(self);
        }
    }
}

static void on_closed(uv_handle_t *handle) {
    g_free(handle);
}

static void on_allocate(uv_handle_t *handle G_GNUC_UNUSED, size_t suggestion G_GNUC_UNUSED,
                        uv_buf_t *buffer) {
    static char input[READ_BYTES];
    *buffer = uv_buf_init(input, sizeof input);
}

static void on_read(uv_stream_t *stream, ssize_t length, const uv_buf_t *buffer) {
    client *self = (client *)stream;
    if (length < 0) {
        uv_close((uv_handle_t *)stream, on_closed);
    } else if (self->is_websocket) {
        read_frames(self, buffer->base, buffer->base + length);
    } else {
        llhttp_execute(&self->parser, buffer->base, (size_t)length);
    }
}

static void on_connection(uv_stream_t *listener, int status G_GNUC_UNUSED) {
    static const llhttp_settings_t settings = {.on_body = on_body,
                                               .on_message_complete = on_request};
    client *self = g_new0(client, 1);
    llhttp_init(&self->parser, HTTP_REQUEST, &settings);
    self->parser.data = self;
    uv_tcp_init(listener->loop, &self->tcp);
    uv_accept(listener, (uv_stream_t *)&self->tcp);
    uv_tcp_nodelay(&self->tcp, 1);
    uv_read_start((uv_stream_t *)&self->tcp, on_allocate, on_read);
}

int main(int argc, char **argv) {
    guint64 port;
    if (argc != 2 || !g_ascii_string_to_unsigned(argv[1], 10, 1, UINT16_MAX, &port, NULL)) {
        bench_fail("usage: bare_server PORT");
    }
    struct sockaddr_in address;
    uv_tcp_t listener;
    uv_ip4_addr("127.0.0.1", (int)port, &address);
    uv_tcp_init(uv_default_loop(), &listener);
    if (uv_tcp_bind(&listener, (struct sockaddr *)&address, 0) != 0 ||
        uv_listen((uv_stream_t *)&listener, SOMAXCONN, on_connection) != 0) {
        bench_fail("cannot listen on port %s", argv[1]);
    }
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

/* An HTTP/1.1 and WebSocket client of one server. The event loop's thread only. No callback is
 * called from inside one of these functions. */
#ifndef FF_NET_CLIENT_H
#define FF_NET_CLIENT_H

#include "net/server.h"

typedef struct ff_client ff_client;
typedef struct ff_client_stream ff_client_stream;

typedef struct {
    const char *method, *target;
    const char *token;           /* NULL, or sent as a bearer token. */
    const char *idempotency_key; /* Or NULL. */
    ff_text json;
} ff_call;

/* The status is 0 if no reply came, and the body then says why. Borrowed for the call. */
typedef void ff_reply_handler(void *context, int status, ff_text body);

typedef struct {
    void (*on_open)(void *context);
    void (*on_message)(void *context, ff_text message);
    /* The stream has failed to open or has ended, and is gone. `status` is that of the handshake's
     * reply, or 0. Not called after ff_client_stream_close(). */
    void (*on_closed)(void *context, int status);
    void *context;
} ff_client_stream_handlers;

/* The URL is http://HOST[:PORT]. Calls share up to `connections` keep-alive connections. */
ff_status ff_client_create(uv_loop_t *loop, const char *url, size_t connections, ff_client **out,
                           ff_error *error);

/* For a call or a handshake; a stream may be silent for twice as long. It starts as 30 seconds. */
void ff_client_set_timeout(ff_client *client, uint64_t timeout_ms);

/* Closes everything, calls nothing more, and frees the client as the loop runs on. Accepts NULL. */
void ff_client_destroy(ff_client *client);

/* Copies the call. The handler is called once, within a time limit. If a connection that had been
 * idle ends without a byte of reply, the call is sent again: the API makes every call safe to
 * retry. */
void ff_client_call(ff_client *client, const ff_call *call, ff_reply_handler *handler,
                    void *context);

/* Inside a call's handler or a stream's on_closed: the reply's Retry-After in seconds, or zero. */
uint32_t ff_client_retry_after_s(const ff_client *client);

ff_client_stream *ff_client_stream_open(ff_client *client, const char *target, const char *token,
                                        ff_client_stream_handlers handlers);

/* Dropped unless the stream is open and keeping up. */
void ff_client_stream_send(ff_client_stream *stream, ff_text message);
void ff_client_stream_close(ff_client_stream *stream);

#endif

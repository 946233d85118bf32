#include "replies.h"

#include "result.h"

#include <hiredis/hiredis.h>
#include <llhttp.h>
#include <wslay/wslay.h>

struct replies {
    tally *totals;
    uint64_t completed;
    redisReader *resp;
    GByteArray *postgres; /* The start of a message. */
    llhttp_t http;
    wslay_frame_context_ptr frames; /* Once upgraded. */
    uint64_t payload_taken;
    const char *unread, *end;
    message_handler *on_message; /* May be NULL. */
    void *context;
    GByteArray *pieces; /* Of a frame for that. */
};

static void complete(replies *self, int status) {
    self->totals->statuses[MIN(status, STATUS_LIMIT - 1)]++;
    self->completed++;
}

/* What is published comes third, after the word "message" and the channel. */
static void *on_resp_string(const redisReadTask *task, char *text, size_t length) {
    const replies *self = task->privdata;
    if (task->idx == 2) {
        self->on_message(self->context, text, length);
    }
    return GINT_TO_POINTER(task->type);
}

static void take_resp(replies *self) {
    redisReaderFeed(self->resp, self->unread, (size_t)(self->end - self->unread));
    void *type;
    while (redisReaderGetReply(self->resp, &type) == REDIS_OK) {
        if (type == NULL) {
            return;
        }
        complete(self, (uintptr_t)type == REDIS_REPLY_ERROR ? 500 : 200);
    }
    bench_fail("a reply is not RESP: %s", self->resp->errstr);
}

/* A message is a letter, and a length that counts itself. */
static void take_postgres(replies *self) {
    GByteArray *held = self->postgres;
    g_byte_array_append(held, (const guint8 *)self->unread, (guint)(self->end - self->unread));
    guint at = 0;
    for (uint32_t length; at + 1 + sizeof length <= held->len; at += 1 + length) {
        memcpy(&length, &held->data[at + 1], sizeof length);
        length = GUINT32_FROM_BE(length);
        if (at + 1 + length > held->len) {
            break;
        }
        self->totals->statuses[500] += held->data[at] == 'E';
        if (held->data[at] == 'Z') {
            complete(self, 200);
        }
    }
    g_byte_array_remove_range(held, 0, at);
}

static ssize_t supply_frames(uint8_t *buffer, size_t capacity, int flags G_GNUC_UNUSED,
                             void *context) {
    replies *self = context;
    size_t length = MIN(capacity, (size_t)(self->end - self->unread));
    memcpy(buffer, self->unread, length);
    self->unread += length;
    return (ssize_t)length;
}

static void pass_on(replies *self, const struct wslay_frame_iocb *frame) {
    if (frame->data_length == frame->payload_length) {
        self->on_message(self->context, (const char *)frame->data, frame->data_length);
        return;
    }
    g_byte_array_append(self->pieces, frame->data, (guint)frame->data_length);
    if (self->pieces->len == frame->payload_length) {
        self->on_message(self->context, (const char *)self->pieces->data, self->pieces->len);
        g_byte_array_set_size(self->pieces, 0);
    }
}

static void take_frames(replies *self) {
    struct wslay_frame_iocb frame;
    ssize_t result;
    do {
        result = wslay_frame_recv(self->frames, &frame);
        if (result > 0 && frame.opcode == WSLAY_TEXT_FRAME && self->on_message != NULL) {
            pass_on(self, &frame);
        }
        self->payload_taken += result >= 0 ? frame.data_length : 0;
        if (result >= 0 && self->payload_taken == frame.payload_length) {
            self->payload_taken = 0;
            self->totals->messages += frame.opcode == WSLAY_TEXT_FRAME;
            self->completed += frame.opcode == WSLAY_PONG;
        }
    } while (result >= 0 || (result == WSLAY_ERR_WANT_READ && self->unread < self->end));
    if (result != WSLAY_ERR_WANT_READ) {
        bench_fail("a WebSocket frame is malformed");
    }
}

static int on_http_reply(llhttp_t *parser) {
    complete(parser->data, parser->status_code);
    return HPE_OK;
}

static void take_http(replies *self) {
    static const struct wslay_frame_callbacks callbacks = {.recv_callback = supply_frames};
    llhttp_errno_t result =
        llhttp_execute(&self->http, self->unread, (size_t)(self->end - self->unread));
    if (result == HPE_PAUSED_UPGRADE) {
        self->unread = llhttp_get_error_pos(&self->http);
        wslay_frame_context_init(&self->frames, &callbacks, self);
        take_frames(self);
    } else if (result != HPE_OK) {
        bench_fail("a reply is not HTTP: %s", llhttp_get_error_reason(&self->http));
    }
}

replies *replies_create(protocol spoken, tally *totals) {
    static const llhttp_settings_t settings = {.on_message_complete = on_http_reply};
    replies *self = g_new0(replies, 1);
    self->totals = totals;
    if (spoken == RESP) {
        /* Without functions it builds nothing, and gives each reply's type in its place. */
        self->resp = redisReaderCreateWithFunctions(NULL);
    } else if (spoken == POSTGRES) {
        self->postgres = g_byte_array_new();
    } else {
        llhttp_init(&self->http, HTTP_RESPONSE, &settings);
        self->http.data = self;
    }
    return self;
}

void replies_listen(replies *self, message_handler *handler, void *context) {
    static redisReplyObjectFunctions functions = {.createString = on_resp_string};
    self->on_message = handler;
    self->context = context;
    if (self->resp != NULL) {
        self->resp->fn = &functions;
        self->resp->privdata = self;
    } else {
        self->pieces = g_byte_array_new();
    }
}

uint64_t replies_take(replies *self, const char *bytes, size_t length) {
    self->totals->bytes += length;
    self->completed = 0;
    self->unread = bytes;
    self->end = bytes + length;
    if (self->resp != NULL) {
        take_resp(self);
    } else if (self->postgres != NULL) {
        take_postgres(self);
    } else if (self->frames != NULL) {
        take_frames(self);
    } else {
        take_http(self);
    }
    return self->completed;
}

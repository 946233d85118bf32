/* Mailboxes that write down what comes, for the tests of the post. */
#ifndef FF_TESTS_LETTERBOX_H
#define FF_TESTS_LETTERBOX_H

#include "bus/post.h"
#include "testing.h"

typedef struct {
    ff_mailbox *mailbox;
    ff_post_address address;
    /* `NODE/BOX:TEXT ` for each parcel that begins with a letter, and `lost:NODE ` for each loss.
     */
    GString *diary;
    /* The others begin with a NUL and a number. */
    uint32_t numbered, last_number, out_of_turn;
    size_t bytes;
} letterbox;

static inline void note_parcel(void *context, const ff_post_address *from, const uint8_t *bytes,
                               size_t length) {
    letterbox *box = context;
    box->bytes += length;
    if (length == 0 || bytes[0] != '\0') {
        g_string_append_printf(box->diary, "%s/%s:%.*s ", from->node.text, from->box, (int)length,
                               (const char *)bytes);
        return;
    }
    uint32_t number;
    memcpy(&number, bytes + 1, sizeof number);
    box->out_of_turn += number != box->last_number + 1;
    box->last_number = number;
    box->numbered++;
}

static inline void note_loss(void *context, const ff_id *node) {
    g_string_append_printf(((letterbox *)context)->diary, "lost:%s ", node->text);
}

static inline ff_post_address address_of(const char *node, const char *name) {
    ff_post_address address = {.node = ff_id_of(node)};
    g_strlcpy(address.box, name, sizeof address.box);
    return address;
}

static inline letterbox *open_box_with(ff_post *post, uv_loop_t *loop, const char *name,
                                       __typeof__(note_parcel) *on_parcel) {
    letterbox *box = g_new(letterbox, 1);
    *box = (letterbox){.address = address_of(ff_post_node(post)->text, name),
                       .diary = g_string_new("")};
    box->mailbox =
        ff_mailbox_open(post, loop, name, (ff_mailbox_handlers){on_parcel, note_loss, box});
    return box;
}

static inline letterbox *open_box(ff_post *post, uv_loop_t *loop, const char *name) {
    return open_box_with(post, loop, name, note_parcel);
}

static inline void close_box(letterbox *box) {
    ff_mailbox_close(box->mailbox);
    g_string_free(box->diary, true);
    g_free(box);
}

static inline bool tell(letterbox *from, ff_post_address to, const char *text) {
    return ff_mailbox_send(from->mailbox, &to, FF_LANE_MAIN, (const uint8_t *)text, strlen(text));
}

static inline bool send_number(letterbox *from, ff_post_address to, ff_lane lane, uint32_t number,
                               size_t length) {
    uint8_t *bytes = g_malloc0(length + 1 + sizeof number);
    memcpy(bytes + 1, &number, sizeof number);
    bool is_sent = ff_mailbox_send(from->mailbox, &to, lane, bytes, MAX(length, 1 + sizeof number));
    g_free(bytes);
    return is_sent;
}

static inline bool has(const letterbox *box, const char *entry) {
    return strstr(box->diary->str, entry) != NULL;
}

/* Waits a moment at most, since not all that tests wait for wakes the loop. */
static inline void turn(uv_loop_t *loop) {
    uv_run(loop, UV_RUN_NOWAIT);
    g_poll(&(GPollFD){.fd = uv_backend_fd(loop), .events = G_IO_IN}, 1, 2);
    uv_run(loop, UV_RUN_NOWAIT);
}

#define RUN_UNTIL(loop, condition)                                                                 \
    for (int64_t until_us = g_get_monotonic_time() + 30 * G_USEC_PER_SEC; !(condition);            \
         turn(loop)) {                                                                             \
        if (g_get_monotonic_time() > until_us) {                                                   \
            fail_msg("it never came about that %s", #condition);                                   \
        }                                                                                          \
    }

/* Fails if a handle would keep the loop alive. */
static inline void close_loop(uv_loop_t *loop) {
    uv_run(loop, UV_RUN_NOWAIT);
    assert_int_equal(uv_loop_close(loop), 0);
}

#endif

/* A sender puts each parcel straight into the receiver's tray, so it knows at once whether there is
 * room. Only the waking waits for the end of its turn. */
#include "bus/post.h"

#include "base/check.h"
#include "bus/bell.h"
#include "bus/courier.h"

#include <stdatomic.h>

/* A city reads so much in a turn of its loop, and then sees to its express lane, its store and its
 * timers. It is about a millisecond's work. */
enum { TURN_BYTES = 48 << 10 };

/* Senders fill one tray while the reader empties the other. */
typedef struct {
    ff_tray *waiting; /* Under the mailbox's lock. */
    ff_tray *taken;
    size_t cursor; /* In that. */
} queue;

struct ff_post {
    ff_id node;
    ff_courier *courier; /* NULL without Valkey. */
    uv_rwlock_t *lock;   /* While it is held, no mailbox opens or closes. */
    GPtrArray *mailboxes;
    _Atomic uint64_t sent, dropped, losses;
};

struct ff_mailbox {
    ff_post *post;
    char box[FF_NAME_MAX + 1];

    uv_mutex_t lock;
    queue ordinary, express;
    _Atomic size_t backlog; /* The bytes that wait in the first, and are for this city. */
    _Atomic size_t parked;
    atomic_bool needs_waking;
    ff_bell *bell;

    /* Its own thread's. */
    ff_mailbox_handlers handlers;
    uv_idle_t end_of_turn; /* Unlike a check handle, it is not missed whichever phase starts it. */
    bool is_closed;
};

static ff_mailbox *mailbox_at(const ff_post *post, guint place) {
    return g_ptr_array_index(post->mailboxes, place);
}

static ff_mailbox *find(const ff_post *post, const char *box) {
    for (guint i = 0; i < post->mailboxes->len; i++) {
        if (strcmp(mailbox_at(post, i)->box, box) == 0) {
            return mailbox_at(post, i);
        }
    }
    return NULL;
}

/* Delivery, from any thread. */

typedef enum { KEPT, NO_ROOM, NO_BOX } delivery;

/* The sender on another node is past refusing, so there the lack of room is a loss. */
static bool put_in(ff_mailbox *mailbox, const ff_parcel *parcel, size_t limit) {
    uv_mutex_lock(&mailbox->lock);
    bool is_kept = ff_tray_put(
        parcel->is_express ? mailbox->express.waiting : mailbox->ordinary.waiting, parcel, limit);
    if (!is_kept && parcel->came_ms != 0) {
        mailbox->post->dropped++;
        mailbox->post->losses += ff_tray_put_loss(mailbox->ordinary.waiting, &parcel->node);
    }
    mailbox->backlog = ff_tray_bytes_of(mailbox->ordinary.waiting, mailbox->box);
    uv_mutex_unlock(&mailbox->lock);
    mailbox->needs_waking = true;
    return is_kept;
}

/* Of several boxes, one without room is enough for NO_ROOM. */
static delivery put(ff_post *post, const ff_parcel *parcel, size_t limit) {
    delivery result = NO_BOX;
    uv_rwlock_rdlock(post->lock);
    for (guint i = 0; i < post->mailboxes->len; i++) {
        ff_mailbox *mailbox = mailbox_at(post, i);
        if (ff_box_is_meant(mailbox->box, parcel->to)) {
            result = put_in(mailbox, parcel, limit) && result != NO_ROOM ? KEPT : NO_ROOM;
        }
    }
    uv_rwlock_rdunlock(post->lock);
    return result;
}

static bool deliver(void *context, const ff_parcel *parcel) {
    return put(context, parcel, FF_TRAY_ARRIVED_BYTES) != NO_ROOM;
}

static void report_loss(void *context, const ff_id *node) {
    ff_post *post = context;
    post->losses++;
    uv_rwlock_rdlock(post->lock);
    for (guint i = 0; i < post->mailboxes->len; i++) {
        ff_mailbox *mailbox = mailbox_at(post, i);
        uv_mutex_lock(&mailbox->lock);
        ff_tray_put_loss(mailbox->ordinary.waiting, node);
        uv_mutex_unlock(&mailbox->lock);
        mailbox->needs_waking = true;
    }
    uv_rwlock_rdunlock(post->lock);
}

static void wake_mailboxes(void *context) {
    ff_post *post = context;
    uv_rwlock_rdlock(post->lock);
    for (guint i = 0; i < post->mailboxes->len; i++) {
        ff_mailbox *mailbox = mailbox_at(post, i);
        if (mailbox->needs_waking && atomic_exchange(&mailbox->needs_waking, false)) {
            ff_bell_ring(mailbox->bell);
        }
    }
    uv_rwlock_rdunlock(post->lock);
}

static size_t list_backlogs(void *context, ff_frame_backlog out[FF_CITIES_MAX]) {
    ff_post *post = context;
    size_t count = 0;
    uv_rwlock_rdlock(post->lock);
    for (guint i = 0; i < post->mailboxes->len && count < FF_CITIES_MAX; i++) {
        const ff_mailbox *mailbox = mailbox_at(post, i);
        size_t bytes = mailbox->backlog;
        if (bytes >= FF_TRAY_PINGS_BYTES) {
            memcpy(out[count].box, mailbox->box, sizeof mailbox->box);
            out[count++].is_full = bytes >= FF_TRAY_MAIN_BYTES;
        }
    }
    uv_rwlock_rdunlock(post->lock);
    return count;
}

/* The post. */

ff_status ff_post_open(const ff_post_options *options, ff_post **out, ff_error *error) {
    FF_CHECK(ff_id_is_set(&options->node));
    ff_post *post = g_new(ff_post, 1);
    *post = (ff_post){
        .node = options->node, .lock = g_new(uv_rwlock_t, 1), .mailboxes = g_ptr_array_new()};
    FF_CHECK(uv_rwlock_init(post->lock) == 0);
    ff_courier_outlet outlet = {deliver, report_loss, wake_mailboxes, list_backlogs, post};
    if (options->url != NULL && options->url[0] != '\0' &&
        ff_courier_start(options, outlet, &post->courier, error) != FF_OK) {
        ff_post_close(post);
        return error->status;
    }
    *out = post;
    return FF_OK;
}

void ff_post_close(ff_post *post) {
    if (post != NULL) {
        FF_CHECK(post->mailboxes->len == 0);
        ff_courier_stop(post->courier);
        g_ptr_array_unref(post->mailboxes);
        uv_rwlock_destroy(post->lock);
        g_free(post->lock);
        g_free(post);
    }
}

const ff_id *ff_post_node(const ff_post *post) {
    return &post->node;
}

bool ff_post_hears(const ff_post *post, const ff_id *node) {
    return ff_id_equal(node, &post->node) ||
           (post->courier != NULL && ff_courier_hears(post->courier, node));
}

ff_bus_counts ff_post_count(const ff_post *post) {
    ff_bus_counts counts = {.sent = post->sent, .dropped = post->dropped, .losses = post->losses};
    uv_rwlock_rdlock(post->lock);
    for (guint i = 0; i < post->mailboxes->len; i++) {
        ff_mailbox *mailbox = mailbox_at(post, i);
        uv_mutex_lock(&mailbox->lock);
        counts.queued_bytes +=
            ff_tray_bytes(mailbox->ordinary.waiting) + ff_tray_bytes(mailbox->express.waiting);
        uv_mutex_unlock(&mailbox->lock);
        counts.parked_commands += mailbox->parked;
    }
    uv_rwlock_rdunlock(post->lock);
    if (post->courier != NULL) {
        ff_courier_count(post->courier, &counts);
    }
    return counts;
}

/* A mailbox, on its own thread. */

static void hand_over(const ff_mailbox *mailbox, const ff_parcel *parcel) {
    const ff_mailbox_handlers *handlers = &mailbox->handlers;
    if (parcel->is_loss) {
        handlers->on_loss(handlers->context, &parcel->node);
    } else if (parcel->came_ms != 0 &&
               ff_courier_was_paused(mailbox->post->courier, parcel->came_ms)) {
        mailbox->post->dropped++;
    } else {
        ff_post_address from = {.node = parcel->node};
        memcpy(from.box, parcel->from, sizeof from.box);
        handlers->on_parcel(handlers->context, &from, parcel->bytes, parcel->length);
    }
}

/* Stops once it has read so many bytes. Returns whether the tray is done with. */
static bool read_queue(const ff_mailbox *mailbox, queue *q, size_t bytes) {
    size_t start = q->cursor, end = ff_tray_bytes(q->taken);
    while (q->cursor < end && q->cursor - start < bytes && !mailbox->is_closed) {
        hand_over(mailbox, ff_tray_next(q->taken, &q->cursor));
    }
    if (q->cursor == end && end > 0) {
        ff_tray_clear(q->taken);
        q->cursor = 0;
    }
    return q->cursor == 0;
}

/* The express lane comes second, so that it overtakes nothing unless there is a backlog. A gateway
 * reads all that it has, or its sockets could ask faster than it took the answers. */
static void empty_mailbox(void *context) {
    ff_mailbox *mailbox = context;
    bool was_behind = mailbox->ordinary.cursor > 0;
    uv_mutex_lock(&mailbox->lock);
    if (!was_behind) {
        ff_tray_swap(&mailbox->ordinary.waiting, &mailbox->ordinary.taken);
        mailbox->backlog = 0;
    }
    ff_tray_swap(&mailbox->express.waiting, &mailbox->express.taken);
    uv_mutex_unlock(&mailbox->lock);

    bool is_done = read_queue(mailbox, &mailbox->ordinary,
                              ff_box_is_city(mailbox->box) ? TURN_BYTES : SIZE_MAX);
    read_queue(mailbox, &mailbox->express, SIZE_MAX);
    if ((was_behind || !is_done) && !mailbox->is_closed) {
        ff_bell_ring(mailbox->bell);
    }
}

static void end_turn(uv_idle_t *idle) {
    ff_post *post = ((ff_mailbox *)idle->data)->post;
    uv_idle_stop(idle);
    wake_mailboxes(post);
    if (post->courier != NULL) {
        ff_courier_wake(post->courier);
    }
}

ff_mailbox *ff_mailbox_open(ff_post *post, uv_loop_t *loop, const char *box,
                            ff_mailbox_handlers handlers) {
    ff_mailbox *mailbox = g_new(ff_mailbox, 1);
    *mailbox = (ff_mailbox){.post = post,
                            .ordinary = {ff_tray_create(), ff_tray_create(), 0},
                            .express = {ff_tray_create(), ff_tray_create(), 0},
                            .handlers = handlers,
                            .bell = ff_bell_open(loop, empty_mailbox, mailbox)};
    FF_CHECK(g_strlcpy(mailbox->box, box, sizeof mailbox->box) <= FF_NAME_MAX);
    FF_CHECK(uv_mutex_init(&mailbox->lock) == 0 && uv_idle_init(loop, &mailbox->end_of_turn) == 0);
    mailbox->end_of_turn.data = mailbox;

    uv_rwlock_wrlock(post->lock);
    FF_CHECK(find(post, box) == NULL);
    g_ptr_array_add(post->mailboxes, mailbox);
    uv_rwlock_wrunlock(post->lock);
    return mailbox;
}

static void clear_queue(queue *q) {
    ff_tray_destroy(q->waiting);
    ff_tray_destroy(q->taken);
}

static void on_closed(uv_handle_t *handle) {
    ff_mailbox *mailbox = handle->data;
    clear_queue(&mailbox->ordinary);
    clear_queue(&mailbox->express);
    uv_mutex_destroy(&mailbox->lock);
    g_free(mailbox);
}

void ff_mailbox_close(ff_mailbox *mailbox) {
    mailbox->is_closed = true;
    end_turn(&mailbox->end_of_turn);
    uv_rwlock_wrlock(mailbox->post->lock);
    g_ptr_array_remove(mailbox->post->mailboxes, mailbox);
    uv_rwlock_wrunlock(mailbox->post->lock);
    ff_bell_close(mailbox->bell);
    uv_close((uv_handle_t *)&mailbox->end_of_turn, on_closed);
}

void ff_mailbox_note_parked(ff_mailbox *mailbox, size_t count) {
    mailbox->parked = count;
}

static bool route(ff_post *post, ff_parcel *parcel, ff_lane lane) {
    if (ff_id_equal(&parcel->node, &post->node)) {
        return put(post, parcel, ff_tray_limit(lane)) == KEPT;
    }
    if (ff_id_is_set(&parcel->node)) {
        return post->courier != NULL && ff_courier_send(post->courier, parcel, lane);
    }
    bool went_out = post->courier == NULL || ff_courier_send(post->courier, parcel, lane);
    parcel->node = post->node;
    return put(post, parcel, ff_tray_limit(lane)) != NO_ROOM && went_out;
}

bool ff_mailbox_send(ff_mailbox *mailbox, const ff_post_address *to, ff_lane lane,
                     const uint8_t *bytes, size_t length) {
    FF_CHECK(!mailbox->is_closed);
    ff_parcel parcel = {
        .node = to->node, .is_express = lane == FF_LANE_EXPRESS, .bytes = bytes, .length = length};
    memcpy(parcel.from, mailbox->box, sizeof parcel.from);
    memcpy(parcel.to, to->box, sizeof parcel.to);
    bool is_sent = length <= FF_PARCEL_MAX && route(mailbox->post, &parcel, lane);
    atomic_fetch_add(is_sent ? &mailbox->post->sent : &mailbox->post->dropped, 1);
    uv_idle_start(&mailbox->end_of_turn, end_turn);
    return is_sent;
}

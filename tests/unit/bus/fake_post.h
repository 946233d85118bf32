/* A post for many nodes on one thread, which a test can clog, cut and hold up. A test program that
 * includes it links these functions in place of the real ones. */
#ifndef TESTS_BUS_FAKE_POST_H
#define TESTS_BUS_FAKE_POST_H

#include "bus/post.h"

struct ff_post {
    ff_id node;
    bool is_clustered;
    bool refuses[2]; /* To send to another node, by lane. The express one goes by the main. */
    bool is_cut;     /* What it exchanges with other nodes vanishes. */
    bool is_held;    /* What it sends to other nodes waits. */
    ff_id departed;  /* A node that it hears no more. */
    size_t refusals, parked;
};

struct ff_mailbox {
    ff_post *post;
    ff_post_address address;
    ff_mailbox_handlers handlers;
};

typedef struct {
    const ff_post *sender;
    ff_post_address from;
    ff_mailbox *to;
    GBytes *bytes;
} fake_parcel;

static GQueue fake_mailboxes, fake_parcels;

/* NOLINTBEGIN(misc-definitions-in-headers) */

const ff_id *ff_post_node(const ff_post *post) {
    return &post->node;
}

bool ff_post_hears(const ff_post *post, const ff_id *node) {
    return !ff_id_is_set(node) || !ff_id_equal(node, &post->departed);
}

ff_bus_counts ff_post_count(const ff_post *post) {
    return (ff_bus_counts){.is_clustered = post->is_clustered,
                           .is_connected = !post->is_cut,
                           .parked_commands = post->parked};
}

ff_mailbox *ff_mailbox_open(ff_post *post, G_GNUC_UNUSED uv_loop_t *loop, const char *box,
                            ff_mailbox_handlers handlers) {
    ff_mailbox *mailbox = g_new(ff_mailbox, 1);
    *mailbox = (ff_mailbox){post, {.node = post->node}, handlers};
    g_strlcpy(mailbox->address.box, box, sizeof mailbox->address.box);
    g_queue_push_tail(&fake_mailboxes, mailbox);
    return mailbox;
}

static void fake_discard(GList *link) {
    fake_parcel *parcel = link->data;
    g_queue_delete_link(&fake_parcels, link);
    g_bytes_unref(parcel->bytes);
    g_free(parcel);
}

void ff_mailbox_close(ff_mailbox *mailbox) {
    for (GList *link = fake_parcels.head, *next; link != NULL; link = next) {
        next = link->next;
        if (((fake_parcel *)link->data)->to == mailbox) {
            fake_discard(link);
        }
    }
    g_queue_remove(&fake_mailboxes, mailbox);
    g_free(mailbox);
}

void ff_mailbox_note_parked(ff_mailbox *mailbox, size_t count) {
    mailbox->post->parked = count;
}

bool ff_mailbox_send(ff_mailbox *mailbox, const ff_post_address *to, ff_lane lane,
                     const uint8_t *bytes, size_t length) {
    ff_post *post = mailbox->post;
    bool refused = (post->refuses[lane == FF_LANE_PINGS ? lane : FF_LANE_MAIN] &&
                    !ff_id_equal(&to->node, &post->node)) ||
                   !ff_post_hears(post, &to->node);
    post->refusals += refused;
    for (GList *link = fake_mailboxes.head; link != NULL; link = link->next) {
        ff_mailbox *other = link->data;
        if (ff_address_covers(to, &other->address) &&
            (other->post == post || !(refused || post->is_cut || other->post->is_cut))) {
            fake_parcel *parcel = g_new(fake_parcel, 1);
            *parcel = (fake_parcel){post, mailbox->address, other, g_bytes_new(bytes, length)};
            g_queue_push_tail(&fake_parcels, parcel);
        }
    }
    return !refused;
}

/* NOLINTEND(misc-definitions-in-headers) */

/* Returns false if no parcel was ready. */
static inline bool fake_deliver_one(void) {
    for (GList *link = fake_parcels.head; link != NULL; link = link->next) {
        fake_parcel parcel = *(fake_parcel *)link->data;
        if (!parcel.sender->is_held || parcel.sender == parcel.to->post) {
            g_autoptr(GBytes) bytes = g_bytes_ref(parcel.bytes);
            fake_discard(link);
            parcel.to->handlers.on_parcel(parcel.to->handlers.context, &parcel.from,
                                          g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
            return true;
        }
    }
    return false;
}

static inline void fake_report_loss(const ff_post *at, const ff_post *of) {
    for (GList *link = fake_mailboxes.head; link != NULL; link = link->next) {
        const ff_mailbox *mailbox = link->data;
        if (mailbox->post == at) {
            mailbox->handlers.on_loss(mailbox->handlers.context, &of->node);
        }
    }
}

#endif

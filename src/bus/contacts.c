#include "bus/contacts.h"

/* Counts are compared for equality, not for order: those of a node that has forgotten us begin
 * again at zero, which is a loss like any other. */
typedef struct {
    ff_frame_tally ours;
    ff_frame_tally theirs; /* What its next frame should say of us. */
    uint64_t sent_to_all;  /* Likewise. */
    uint64_t outages;
    bool is_there;
    int64_t heard_ms;
    GArray *backlogs; /* ff_frame_backlog */
} contact;

struct ff_contacts {
    ff_id node;
    uint64_t sent_to_all, outages;
    GHashTable *by_node;
    GArray *tallies;
};

static void free_contact(void *data) {
    contact *other = data;
    g_array_unref(other->backlogs);
    g_free(other);
}

ff_contacts *ff_contacts_create(const ff_id *own_node) {
    ff_contacts *contacts = g_new0(ff_contacts, 1);
    contacts->node = *own_node;
    contacts->by_node = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_contact);
    contacts->tallies = g_array_new(false, false, sizeof(ff_frame_tally));
    return contacts;
}

void ff_contacts_destroy(ff_contacts *contacts) {
    g_hash_table_unref(contacts->by_node);
    g_array_unref(contacts->tallies);
    g_free(contacts);
}

static contact *find(const ff_contacts *contacts, const ff_id *node) {
    return g_hash_table_lookup(contacts->by_node, node->text);
}

bool ff_contacts_is_there(const ff_contacts *contacts, const ff_id *node) {
    const contact *other = find(contacts, node);
    return other != NULL && other->is_there;
}

bool ff_contacts_reach(const ff_contacts *contacts, const ff_id *node, const char *box,
                       ff_lane lane) {
    const contact *other = find(contacts, node);
    if (other == NULL || !other->is_there) {
        return false;
    }
    for (guint i = 0; i < other->backlogs->len; i++) {
        const ff_frame_backlog *backlog = &g_array_index(other->backlogs, ff_frame_backlog, i);
        if (strcmp(backlog->box, box) == 0) {
            return !backlog->is_full && lane != FF_LANE_PINGS;
        }
    }
    return true;
}

static void add_tally(G_GNUC_UNUSED void *node, void *other, void *tallies) {
    g_array_append_vals(tallies, &((contact *)other)->ours, 1);
}

void ff_contacts_stamp(ff_contacts *contacts, const ff_id *to, ff_frame *frame) {
    frame->node = contacts->node;
    frame->outages = contacts->outages;
    frame->is_for_all = !ff_id_is_set(to);
    frame->sent_to_all = contacts->sent_to_all;
    g_array_set_size(contacts->tallies, 0);
    contact *other = find(contacts, to);
    if (frame->is_for_all) {
        g_hash_table_foreach(contacts->by_node, add_tally, contacts->tallies);
        contacts->sent_to_all += frame->parcel_count;
    } else if (other != NULL) {
        add_tally(NULL, other, contacts->tallies);
        other->ours.sent += frame->parcel_count;
    }
    frame->tallies = (const ff_frame_tally *)contacts->tallies->data;
    frame->tally_count = contacts->tallies->len;
}

static ff_frame_tally tally_of(const ff_frame *frame, const ff_id *node) {
    for (size_t i = 0; i < frame->tally_count; i++) {
        if (ff_id_equal(&frame->tallies[i].node, node)) {
            return frame->tallies[i];
        }
    }
    return (ff_frame_tally){0};
}

/* What it said to all before we met was not for us. */
static contact *meet(ff_contacts *contacts, const ff_frame *frame) {
    contact *other = g_new(contact, 1);
    *other = (contact){.ours.node = frame->node,
                       .sent_to_all = frame->sent_to_all,
                       .backlogs = g_array_new(false, false, sizeof(ff_frame_backlog))};
    g_hash_table_insert(contacts->by_node, other->ours.node.text, other);
    return other;
}

ff_hearing ff_contacts_hear(ff_contacts *contacts, const ff_frame *frame, int64_t now_ms) {
    if (frame->is_goodbye) {
        g_hash_table_remove(contacts->by_node, frame->node.text);
        return FF_HEARD_AFTER_LOSS;
    }
    contact *other = find(contacts, &frame->node);
    if (other == NULL && g_hash_table_size(contacts->by_node) == FF_CONTACTS_MAX) {
        return FF_HEARD_TOO_MANY;
    }
    other = other != NULL ? other : meet(contacts, frame);
    if (frame->outages < other->outages) {
        return FF_HEARD_TOO_LATE;
    }
    other->outages = frame->outages;

    ff_frame_tally said = tally_of(frame, &contacts->node);
    bool we_missed = said.sent != other->theirs.sent || frame->sent_to_all != other->sent_to_all;
    bool they_missed = said.losses != other->theirs.losses;
    ff_hearing hearing = we_missed || they_missed ? FF_HEARD_AFTER_LOSS
                         : other->is_there        ? FF_HEARD_AS_EXPECTED
                                                  : FF_HEARD_NEWCOMER;
    other->ours.losses += we_missed;
    other->theirs = said;
    other->sent_to_all = frame->sent_to_all;
    *(frame->is_for_all ? &other->sent_to_all : &other->theirs.sent) += frame->parcel_count;
    other->is_there = true;
    other->heard_ms = now_ms;
    g_array_append_vals(g_array_set_size(other->backlogs, 0), frame->backlogs,
                        (guint)frame->backlog_count);
    return hearing;
}

void ff_contacts_note_loss(ff_contacts *contacts, const ff_id *node) {
    contact *other = find(contacts, node);
    if (other != NULL) {
        other->ours.losses++;
    }
}

static void lose_unheard(ff_contacts *contacts, int64_t since_ms, int64_t forget_ms, GArray *lost) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, contacts->by_node);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        contact *other = value;
        if (other->is_there && other->heard_ms <= since_ms) {
            other->is_there = false;
            other->ours.losses++;
            g_array_append_vals(lost, &other->ours.node, 1);
        } else if (other->heard_ms <= forget_ms) {
            g_hash_table_iter_remove(&all);
        }
    }
}

void ff_contacts_expire(ff_contacts *contacts, int64_t now_ms, GArray *lost) {
    lose_unheard(contacts, now_ms - FF_SILENCE_MS, now_ms - FF_FORGET_MS, lost);
}

void ff_contacts_lose_all(ff_contacts *contacts, GArray *lost) {
    contacts->outages++;
    lose_unheard(contacts, INT64_MAX, INT64_MIN, lost);
}

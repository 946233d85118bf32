#include "hooks/outbox.h"

#include <stdlib.h>

typedef struct held held;
struct held {
    ff_letter letter; /* First, as callers know it by that. */
    GList in_all;
    held *next; /* Of its ride. */
    unsigned failures;
    int64_t due_ms;
};

struct ff_outbox {
    GQueue all;
    GHashTable *last_of_ride;
    GSequence *ready; /* The first of each ride, unless it is out; the soonest due first. */
    size_t out_count, failing_count;
    unsigned failures_in_a_row;
    int64_t probe_ms;
};

ff_outbox *ff_outbox_create(void) {
    ff_outbox *outbox = g_new0(ff_outbox, 1);
    outbox->last_of_ride = g_hash_table_new(g_str_hash, g_str_equal);
    outbox->ready = g_sequence_new(NULL);
    return outbox;
}

static void discard(ff_outbox *outbox, held *item) {
    g_queue_unlink(&outbox->all, &item->in_all);
    free(item->letter.body);
    g_free(item);
}

void ff_outbox_destroy(ff_outbox *outbox) {
    g_sequence_free(outbox->ready);
    g_hash_table_destroy(outbox->last_of_ride);
    while (!g_queue_is_empty(&outbox->all)) {
        discard(outbox, g_queue_peek_head(&outbox->all));
    }
    g_free(outbox);
}

static int by_turn(const void *a, const void *b, G_GNUC_UNUSED void *context) {
    const held *left = a, *right = b;
    int64_t gap = left->due_ms != right->due_ms ? left->due_ms - right->due_ms
                                                : left->letter.position - right->letter.position;
    return (gap > 0) - (gap < 0);
}

static void make_ready(ff_outbox *outbox, held *item) {
    g_sequence_insert_sorted(outbox->ready, item, by_turn, NULL);
}

void ff_outbox_add(ff_outbox *outbox, ff_letter letter) {
    held *item = g_new(held, 1);
    *item = (held){.letter = letter, .in_all.data = item};
    g_queue_push_tail_link(&outbox->all, &item->in_all);
    held *last = g_hash_table_lookup(outbox->last_of_ride, letter.ride_id.text);
    if (last != NULL) {
        last->next = item;
    } else {
        make_ready(outbox, item);
    }
    g_hash_table_replace(outbox->last_of_ride, item->letter.ride_id.text, item);
}

size_t ff_outbox_count(const ff_outbox *outbox) {
    return outbox->all.length;
}

const ff_letter *ff_outbox_oldest(const ff_outbox *outbox) {
    return outbox->all.head != NULL ? outbox->all.head->data : NULL;
}

bool ff_outbox_is_failing(const ff_outbox *outbox) {
    return outbox->failing_count > 0;
}

static bool is_receiver_down(const ff_outbox *outbox) {
    return outbox->failures_in_a_row >= FF_LETTERS_OUT_MAX;
}

int64_t ff_outbox_due_ms(const ff_outbox *outbox) {
    bool is_down = is_receiver_down(outbox);
    if (g_sequence_is_empty(outbox->ready) ||
        outbox->out_count >= (is_down ? 1 : FF_LETTERS_OUT_MAX)) {
        return INT64_MAX;
    }
    const held *first = g_sequence_get(g_sequence_get_begin_iter(outbox->ready));
    return MAX(first->due_ms, is_down ? outbox->probe_ms : 0);
}

const ff_letter *ff_outbox_next(ff_outbox *outbox, int64_t now_ms) {
    if (ff_outbox_due_ms(outbox) > now_ms) {
        return NULL;
    }
    GSequenceIter *first = g_sequence_get_begin_iter(outbox->ready);
    const held *item = g_sequence_get(first);
    g_sequence_remove(first);
    outbox->out_count++;
    return &item->letter;
}

static int64_t backoff_ms(unsigned doublings, int64_t most_ms) {
    return MIN((int64_t)FF_FIRST_RETRY_MS << MIN(doublings, 16), most_ms);
}

static void make_due(void *item, void *now_ms) {
    ((held *)item)->due_ms = MIN(((held *)item)->due_ms, *(const int64_t *)now_ms);
}

static void judge_receiver(ff_outbox *outbox, bool is_there, int64_t now_ms) {
    if (is_there && is_receiver_down(outbox)) {
        g_sequence_foreach(outbox->ready, make_due, &now_ms);
        g_sequence_sort(outbox->ready, by_turn, NULL);
    }
    outbox->failures_in_a_row = is_there ? 0 : outbox->failures_in_a_row + 1;
    if (is_receiver_down(outbox)) {
        outbox->probe_ms =
            now_ms + backoff_ms(outbox->failures_in_a_row - FF_LETTERS_OUT_MAX, FF_LAST_PROBE_MS);
    }
}

void ff_outbox_settle(ff_outbox *outbox, const ff_letter *letter, ff_letter_fate fate,
                      int64_t now_ms) {
    held *item = (held *)letter;
    outbox->out_count--;
    judge_receiver(outbox, fate != FF_LETTER_UNDELIVERABLE, now_ms);
    if (fate != FF_LETTER_TAKEN) {
        outbox->failing_count += item->failures == 0;
        item->due_ms = now_ms + backoff_ms(item->failures++, FF_LAST_RETRY_MS);
        make_ready(outbox, item);
        return;
    }
    outbox->failing_count -= item->failures > 0;
    if (item->next != NULL) {
        make_ready(outbox, item->next);
    } else {
        g_hash_table_remove(outbox->last_of_ride, item->letter.ride_id.text);
    }
    discard(outbox, item);
}

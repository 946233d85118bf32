#include "roads/edition.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    ff_metric metric;
    atomic_uint holders;
} shared_metric;

struct ff_edition {
    /* Makes one step of reading the pointer and counting the holder. Not GLib's, which
     * ThreadSanitizer cannot see. */
    pthread_mutex_t lock;
    shared_metric *current;
};

static shared_metric *share(ff_metric metric) {
    shared_metric *shared = g_new(shared_metric, 1);
    shared->metric = metric;
    atomic_init(&shared->holders, 1);
    return shared;
}

static ff_edition *create(shared_metric *first) {
    ff_edition *edition = g_new(ff_edition, 1);
    pthread_mutex_init(&edition->lock, NULL);
    edition->current = first;
    return edition;
}

ff_edition *ff_edition_create(ff_metric metric) {
    return create(share(metric));
}

ff_edition *ff_edition_fork(ff_edition *other) {
    return create((shared_metric *)ff_edition_hold(other));
}

void ff_edition_destroy(ff_edition *edition) {
    if (edition != NULL) {
        ff_metric_release(&edition->current->metric);
        pthread_mutex_destroy(&edition->lock);
        g_free(edition);
    }
}

void ff_edition_replace(ff_edition *edition, ff_metric metric) {
    shared_metric *next = share(metric);
    pthread_mutex_lock(&edition->lock);
    shared_metric *last = edition->current;
    edition->current = next;
    pthread_mutex_unlock(&edition->lock);
    ff_metric_release(&last->metric);
}

const ff_metric *ff_edition_hold(ff_edition *edition) {
    pthread_mutex_lock(&edition->lock);
    shared_metric *held = edition->current;
    atomic_fetch_add(&held->holders, 1);
    pthread_mutex_unlock(&edition->lock);
    return &held->metric;
}

void ff_metric_release(const ff_metric *metric) {
    shared_metric *held = (shared_metric *)metric;
    if (atomic_fetch_sub(&held->holders, 1) == 1) {
        ff_metric_clear(&held->metric);
        g_free(held);
    }
}

#include "server/worker.h"

#include "base/check.h"
#include "bus/bell.h"

#include <sys/eventfd.h>
#include <unistd.h>

enum { BEGUN_MAX = 1024 };

struct ff_worker {
    GThread *thread;
    GAsyncQueue *waiting, *done;
    ff_bell *bell; /* Tells the loop of jobs that are done. */
    int nudge;     /* Written for each job that may begin while another is awaited. */
    size_t unfinished;
    ff_job last; /* Ends the thread. */
};

static void do_job(ff_worker *worker, ff_job *job) {
    job->work(job);
    g_async_queue_push(worker->done, job);
    ff_bell_ring(worker->bell);
}

/* Does the job and all that can overlap it. Returns the first that cannot, if one has come. */
static ff_job *overlap_jobs(ff_worker *worker, ff_job *next) {
    GQueue begun = G_QUEUE_INIT;
    do {
        ff_job *oldest = g_queue_peek_head(&begun);
        eventfd_t nudges;
        if (next != NULL && next->begin != NULL && begun.length < BEGUN_MAX) {
            next->begin(next);
            g_queue_push_tail(&begun, g_steal_pointer(&next));
        } else if (next != NULL || oldest->await(oldest, worker->nudge)) {
            do_job(worker, g_queue_pop_head(&begun));
        } else {
            eventfd_read(worker->nudge, &nudges);
        }
        next = next != NULL ? next : g_async_queue_try_pop(worker->waiting);
    } while (begun.length > 0);
    return next;
}

static void *work(void *context) {
    ff_worker *worker = context;
    ff_job *job = NULL;
    while ((job = job != NULL ? job : g_async_queue_pop(worker->waiting)) != &worker->last) {
        if (job->begin != NULL) {
            job = overlap_jobs(worker, job);
        } else {
            do_job(worker, g_steal_pointer(&job));
        }
    }
    return NULL;
}

static void finish_jobs(void *context) {
    ff_worker *worker = context;
    ff_job *job;
    while ((job = g_async_queue_try_pop(worker->done)) != NULL) {
        worker->unfinished--;
        job->finish(job);
    }
}

ff_worker *ff_worker_start(uv_loop_t *loop, const char *name) {
    ff_worker *worker = g_new0(ff_worker, 1);
    worker->waiting = g_async_queue_new();
    worker->done = g_async_queue_new();
    worker->nudge = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    FF_CHECK(worker->nudge >= 0);
    worker->bell = ff_bell_open(loop, finish_jobs, worker);
    worker->thread = g_thread_new(name, work, worker);
    return worker;
}

void ff_worker_stop(ff_worker *worker) {
    FF_CHECK(ff_worker_is_idle(worker));
    g_async_queue_push(worker->waiting, &worker->last);
    g_thread_join(worker->thread);
    ff_bell_close(worker->bell);
    g_async_queue_unref(worker->waiting);
    g_async_queue_unref(worker->done);
    close(worker->nudge);
    g_free(worker);
}

void ff_worker_submit(ff_worker *worker, ff_job *job) {
    bool may_overlap = worker->unfinished++ > 0 && job->begin != NULL;
    g_async_queue_push(worker->waiting, job);
    if (may_overlap) {
        eventfd_write(worker->nudge, 1);
    }
}

size_t ff_worker_backlog(const ff_worker *worker) {
    return worker->unfinished;
}

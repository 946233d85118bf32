#include "server/worker.h"

#include "base/check.h"

struct ff_worker {
    GThread *thread;
    GAsyncQueue *waiting, *done;
    uv_async_t wake;
    size_t unfinished;
    ff_job last; /* Ends the thread. */
};

static void *work(void *context) {
    ff_worker *worker = context;
    ff_job *job;
    while ((job = g_async_queue_pop(worker->waiting)) != &worker->last) {
        job->work(job);
        g_async_queue_push(worker->done, job);
        uv_async_send(&worker->wake);
    }
    return NULL;
}

static void finish_jobs(uv_async_t *wake) {
    ff_worker *worker = wake->data;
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
    FF_CHECK(uv_async_init(loop, &worker->wake, finish_jobs) == 0);
    worker->wake.data = worker;
    worker->thread = g_thread_new(name, work, worker);
    return worker;
}

static void destroy(uv_handle_t *wake) {
    ff_worker *worker = wake->data;
    g_async_queue_unref(worker->waiting);
    g_async_queue_unref(worker->done);
    g_free(worker);
}

void ff_worker_stop(ff_worker *worker) {
    FF_CHECK(ff_worker_is_idle(worker));
    g_async_queue_push(worker->waiting, &worker->last);
    g_thread_join(worker->thread);
    uv_close((uv_handle_t *)&worker->wake, destroy);
}

void ff_worker_submit(ff_worker *worker, ff_job *job) {
    worker->unfinished++;
    g_async_queue_push(worker->waiting, job);
}

size_t ff_worker_backlog(const ff_worker *worker) {
    return worker->unfinished;
}

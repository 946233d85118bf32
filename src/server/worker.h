/* A thread that does jobs in order, and hands each back to an event loop in the same order. Call it
 * from that loop's thread only. */
#ifndef FF_SERVER_WORKER_H
#define FF_SERVER_WORKER_H

#include <stdbool.h>
#include <uv.h>

typedef struct ff_worker ff_worker;

/* The first member of whatever a job needs. */
typedef struct ff_job ff_job;
struct ff_job {
    void (*work)(ff_job *job);   /* On the worker's thread. */
    void (*finish)(ff_job *job); /* On the loop's, which may free the job. */
    /* Both or neither, on the worker's thread. They let jobs overlap: `begin` may be called while
     * earlier ones that have it are still to be done. `await` returns true once `work` need not
     * wait, or false as soon as the descriptor is readable. */
    void (*begin)(ff_job *job);
    bool (*await)(ff_job *job, int descriptor);
};

ff_worker *ff_worker_start(uv_loop_t *loop, const char *name);

/* The worker must be idle, and this not be a job's `finish`. The loop must then run on. */
void ff_worker_stop(ff_worker *worker);

void ff_worker_submit(ff_worker *worker, ff_job *job);

size_t ff_worker_backlog(const ff_worker *worker); /* Jobs that have not been finished. */

static inline bool ff_worker_is_idle(const ff_worker *worker) {
    return ff_worker_backlog(worker) == 0;
}

#endif

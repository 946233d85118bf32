#include "server/errand.h"

ff_errand *ff_errand_create(ff_runner *runner) {
    ff_errand *e = g_new0(ff_errand, 1);
    e->runner = runner;
    e->began_ns = uv_hrtime();
    return e;
}

void ff_errand_send(ff_errand *e, ff_worker *thread, ff_errand_step *work, ff_errand_step *finish) {
    e->job = (ff_job){.work = work, .finish = finish};
    ff_worker_submit(thread, &e->job);
}

void ff_errand_end(ff_errand *e) {
    ff_runner_pump_soon(e->runner);
    g_free(e);
}

void ff_errand_time(const ff_errand *e, ff_histogram *histogram) {
    ff_histogram_add(histogram, (int64_t)(uv_hrtime() - e->began_ns));
}

void ff_errand_meter(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_metering_run(e->metering, e->runner->meter);
}

/* Recalls and commits share the round trips to a database server. */

static bool await_answer(ff_job *job, int descriptor) {
    return ff_store_await(((ff_errand *)job)->runner->parts.store, descriptor);
}

static void pipeline(ff_errand *e, ff_errand_step *begin, ff_errand_step *work,
                     ff_errand_step *finish) {
    if (ff_store_is_shared(e->runner->parts.store)) {
        e->job = (ff_job){work, finish, begin, await_answer};
        ff_worker_submit(e->runner->store_thread, &e->job);
    } else {
        ff_errand_send(e, e->runner->store_thread, work, finish);
    }
}

static void expect_recall(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_store_expect_recall(e->runner->parts.store, &e->lookup);
}

void ff_errand_read_lookup(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->status = ff_store_recall(e->runner->parts.store, &e->lookup, &e->recalled, &e->error);
}

void ff_errand_recall(ff_errand *e, ff_errand_step *finish) {
    pipeline(e, expect_recall, ff_errand_read_lookup, finish);
}

static void expect_commit(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_store_expect_commit(e->runner->parts.store, e->runner->rules.name, &e->group);
}

static void commit(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->status =
        ff_store_commit(e->runner->parts.store, e->runner->rules.name, &e->group, &e->error);
}

void ff_errand_commit(ff_errand *e, ff_errand_step *finish) {
    pipeline(e, expect_commit, commit, finish);
}

/* Many runs, side by side. */
#include "simulate/trial.h"

enum { REPORT_EVERY_US = 200 * 1000 };

typedef struct {
    const ff_trial *trials;
    ff_outcome *outcomes;
    atomic_size_t steps;
    GAsyncQueue *finished;
} series;

static void run_one(void *task, void *context) {
    const ff_trial *trial = task;
    series *self = context;
    self->outcomes[trial - self->trials] = ff_trial_run(trial, &self->steps);
    g_async_queue_push(self->finished, task);
}

void ff_trials_run(const ff_trial *trials, size_t count, ff_progress *progress,
                   ff_outcome *outcomes) {
    series self = {.trials = trials, .outcomes = outcomes, .finished = g_async_queue_new()};
    GThreadPool *pool = g_thread_pool_new(run_one, &self, (int)g_get_num_processors(), true, NULL);
    for (size_t i = 0; i < count; i++) {
        g_thread_pool_push(pool, (void *)&trials[i], NULL);
    }
    for (size_t finished = 0; finished < count;) {
        ff_progress_report(progress, "simulating", self.steps, count * FF_TRIAL_STEPS);
        finished += g_async_queue_timeout_pop(self.finished, REPORT_EVERY_US) != NULL;
    }
    g_thread_pool_free(pool, false, true);
    g_async_queue_unref(self.finished);
}

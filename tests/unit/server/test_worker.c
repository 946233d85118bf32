#include "server/worker.h"
#include "testing.h"

#include <glib.h>
#include <poll.h>

/* Capitals are jobs that begin, and small letters jobs that are worked on. */
static GString *steps, *finished;

typedef struct {
    ff_job job;
    char name;
    char needs; /* Its answer comes only once this job has begun. */
} task;

static void begin(ff_job *job) {
    g_string_append_c(steps, g_ascii_toupper(((task *)job)->name));
}

static bool await(ff_job *job, int descriptor) {
    if (strchr(steps->str, ((task *)job)->needs) != NULL) {
        return true;
    }
    poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, -1);
    return false;
}

static void work(ff_job *job) {
    g_string_append_c(steps, ((task *)job)->name);
}

static void finish(ff_job *job) {
    g_string_append_c(finished, ((task *)job)->name);
}

TEST(jobs_overlap_up_to_one_that_cannot_and_all_end_in_order) {
    const ff_job overlapping = {work, finish, begin, await};
    const ff_job alone = {.work = work, .finish = finish};
    task tasks[] = {{overlapping, 'a', 'C'}, {overlapping, 'b', 'C'}, {overlapping, 'c', 'C'},
                    {alone, 'd', 0},         {overlapping, 'e', 'F'}, {overlapping, 'f', 'F'}};
    steps = g_string_new("");
    finished = g_string_new("");
    uv_loop_t loop;
    uv_loop_init(&loop);
    ff_worker *worker = ff_worker_start(&loop, "test");
    for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++) {
        ff_worker_submit(worker, &tasks[i].job);
        g_thread_yield();
    }
    while (!ff_worker_is_idle(worker)) {
        uv_run(&loop, UV_RUN_ONCE);
    }
    ff_worker_stop(worker);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
    assert_string_equal(steps->str, "ABCabcdEFef");
    assert_string_equal(finished->str, "abcdef");
    g_string_free(steps, true);
    g_string_free(finished, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_overlap_up_to_one_that_cannot_and_all_end_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

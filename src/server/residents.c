#include "server/residents.h"

#include "base/check.h"
#include "server/rota.h"
#include "sys/say.h"

enum {
    BATCH_MAX = 256, /* Commits wait behind a batch, so it is kept short. */
    CROWD_MIN = 16,  /* So many new drivers wait for their turn among the cities. */
    WAITING_MAX = 10000,
};

typedef struct {
    ff_errand *errand;
    ff_errand_step *resume;
    ff_person people[FF_CONCERNED_MAX];
    size_t count;
} waiter;

struct ff_residents {
    GQueue waiting; /* Oldest first. */
    bool batch_out, uses_turn;
    guint batch_waiters; /* How many of the oldest it serves. */
    GArray *batch;       /* Of ff_enrolment. The store's thread's, while it is out. */
    ff_rota_place *rota;
};

static void on_turn(void *runner) {
    ff_runner_pump_soon(runner);
}

ff_residents *ff_residents_create(ff_runner *runner) {
    ff_residents *residents = g_new0(ff_residents, 1);
    residents->batch = g_array_new(false, false, sizeof(ff_enrolment));
    residents->rota = ff_rota_join(runner->parts.loop, on_turn, runner);
    return residents;
}

void ff_residents_destroy(ff_residents *residents) {
    FF_CHECK(residents->waiting.length == 0 && !residents->batch_out);
    ff_rota_leave(residents->rota);
    g_array_unref(residents->batch);
    g_free(residents);
}

bool ff_residents_await(ff_errand *e, const ff_person *people, size_t count,
                        ff_errand_step *resume) {
    GQueue *waiting = &e->runner->residents->waiting;
    if (waiting->length >= WAITING_MAX) {
        return false;
    }
    waiter *next = g_new(waiter, 1);
    *next = (waiter){.errand = e, .resume = resume, .count = count};
    memcpy(next->people, people, count * sizeof *people);
    g_queue_push_tail(waiting, next);
    ff_runner_pump_soon(e->runner);
    return true;
}

static void enrol(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    GArray *batch = e->runner->residents->batch;
    e->status = ff_store_enrol(e->runner->parts.store, e->runner->rules.name,
                               (ff_enrolment *)batch->data, batch->len, &e->error);
}

static void enrolled(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_runner *runner = e->runner;
    ff_residents *residents = runner->residents;
    if (e->status == FF_OK) {
        ff_city_enrolled(runner->city, (const ff_enrolment *)residents->batch->data,
                         residents->batch->len, ff_runner_now_ms(runner));
    } else {
        ff_say(FF_ERROR, "directory_failed", "%s; people who are new to %s must wait",
               e->error.detail, runner->rules.name);
    }
    for (; residents->batch_waiters > 0; residents->batch_waiters--) {
        waiter *oldest = g_queue_pop_head(&residents->waiting);
        oldest->errand->status = e->status;
        oldest->resume(&oldest->errand->job);
        g_free(oldest);
    }
    residents->batch_out = false;
    if (residents->uses_turn) {
        residents->uses_turn = false;
        ff_rota_pass(residents->rota);
    }
    ff_errand_end(e);
}

/* Each of them, unless they are among the first `known` of the batch. */
static void add_people(GArray *batch, guint known, const ff_person *people, size_t count) {
    for (size_t i = 0; i < count; i++) {
        guint place = 0;
        while (place < known &&
               !ff_person_equal(&g_array_index(batch, ff_enrolment, place).residence.person,
                                &people[i])) {
            place++;
        }
        if (place == known) {
            g_array_append_vals(batch, &(ff_enrolment){.residence.person = people[i]}, 1);
        }
    }
}

/* A commit waits behind every batch that is out to the same database, of any city. */
static bool may_add_strangers(const ff_runner *runner) {
    ff_residents *residents = runner->residents;
    bool is_open = runner->on_stopped == NULL && ff_city_is_loaded(runner->city);
    if (is_open && ff_city_count_strangers(runner->city) >= CROWD_MIN) {
        residents->uses_turn = ff_rota_ask(residents->rota);
        return residents->uses_turn;
    }
    ff_rota_pass(residents->rota);
    return is_open;
}

/* Commands go first, as someone is waiting for them; but a rush of them leaves room for drivers. */
static void fill_batch(ff_runner *runner) {
    ff_residents *residents = runner->residents;
    GArray *batch = g_array_set_size(residents->batch, 0);
    for (const GList *link = residents->waiting.head;
         link != NULL && batch->len < BATCH_MAX * 3 / 4; link = link->next) {
        const waiter *next = link->data;
        add_people(batch, batch->len, next->people, next->count);
        residents->batch_waiters++;
    }
    if (may_add_strangers(runner)) {
        ff_person strangers[BATCH_MAX];
        size_t count = ff_city_next_strangers(runner->city, strangers, BATCH_MAX - batch->len);
        add_people(batch, batch->len, strangers, count);
    }
}

void ff_residents_tend(ff_runner *runner) {
    ff_residents *residents = runner->residents;
    if (runner->parts.realm == NULL || residents->batch_out) {
        return;
    }
    fill_batch(runner);
    if (residents->batch->len > 0) {
        residents->batch_out = true;
        ff_errand_send(ff_errand_create(runner), runner->store_thread, enrol, enrolled);
    }
}

size_t ff_residents_backlog(const ff_residents *residents) {
    return residents->waiting.length - residents->batch_waiters +
           (residents->batch_out ? residents->batch->len : 0);
}

#include "server/runner.h"

#include "base/check.h"
#include "city/city.h"
#include "server/worker.h"
#include "sys/clock.h"
#include "sys/say.h"

enum { RETRY_FIRST_MS = 50, RETRY_MAX_MS = 2000, CLOCK_AHEAD_WARNING_MS = 30 * 1000 };

struct ff_runner {
    ff_runner_parts parts;
    ff_rules rules;
    ff_clock clock;
    ff_city *city;
    ff_matcher *matcher;
    ff_worker *store_thread, *matcher_thread;

    uv_idle_t soon; /* Started whenever the city may have something new. */
    uv_timer_t due, retry;
    int open_handles;
    uint64_t retry_ms;

    void (*on_stopped)(void *context); /* Set while stopping. */
    void *stop_context;
};

typedef struct {
    ff_job job;
    ff_runner *runner;
    ff_status status;
    ff_error error;
    ff_command command; /* That waits for a lookup or a page. */
    union {
        ff_group group;
        ff_snapshot snapshot;
        ff_batch *batch;
        ff_ride_page *page;
        struct {
            ff_lookup lookup;
            ff_recollection recalled;
        };
    };
} errand;

static void pump(uv_idle_t *soon);

static void pump_soon(ff_runner *runner) {
    uv_idle_start(&runner->soon, pump);
}

static int64_t now_ms(const ff_runner *runner) {
    return ff_clock_now_ms(&runner->clock);
}

static errand *create_errand(ff_runner *runner, void (*work)(ff_job *), void (*finish)(ff_job *)) {
    errand *e = g_new0(errand, 1);
    e->job = (ff_job){work, finish};
    e->runner = runner;
    return e;
}

static void end_errand(errand *e) {
    pump_soon(e->runner);
    g_free(e);
}

static void reply(const ff_runner *runner, const ff_command *command, ff_message *message) {
    message->ticket = command->ticket;
    message->now_ms = now_ms(runner);
    if (message->ticket != 0) {
        ff_bus_publish(runner->parts.bus, message);
    }
}

static void refuse(const ff_runner *runner, const ff_command *command, const char *why) {
    ff_message message = {.kind = FF_MESSAGE_ERROR};
    ff_error_set(&message.error, FF_UNAVAILABLE, "%s; try again shortly", why);
    reply(runner, command, &message);
}

/* Loading, and loading again after a failure. */

static void warn_of_strays(const ff_rules *rules, const ff_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->profile_count; i++) {
        const char *product = snapshot->profiles[i].profile.product;
        if (product[0] != '\0' && ff_rules_find_product(rules, product) < 0) {
            ff_say(FF_WARNING, "drivers of '%s' get no rides, as the settings have no such product",
                   product);
            return;
        }
    }
}

static void load(ff_runner *runner, ff_snapshot *snapshot) {
    warn_of_strays(&runner->rules, snapshot);
    ff_city_load(runner->city, snapshot, now_ms(runner));
    ff_snapshot_clear(snapshot);
}

static void retry_later(ff_runner *runner);

static void take_city(ff_job *job) {
    errand *e = (errand *)job;
    e->status =
        ff_store_take_city(e->runner->parts.store, e->runner->rules.name, &e->snapshot, &e->error);
}

static void city_taken(ff_job *job) {
    errand *e = (errand *)job;
    if (e->status == FF_OK) {
        load(e->runner, &e->snapshot);
        ff_say(FF_INFO, "the store works again");
    } else {
        retry_later(e->runner);
    }
    end_errand(e);
}

static void retry_now(uv_timer_t *retry) {
    ff_runner *runner = retry->data;
    ff_worker_submit(runner->store_thread, &create_errand(runner, take_city, city_taken)->job);
}

static void retry_later(ff_runner *runner) {
    uv_timer_start(&runner->retry, retry_now, runner->retry_ms, 0);
    runner->retry_ms = MIN(2 * runner->retry_ms, RETRY_MAX_MS);
}

/* Storing and matching. */

static void commit(ff_job *job) {
    errand *e = (errand *)job;
    e->status =
        ff_store_commit(e->runner->parts.store, e->runner->rules.name, &e->group, &e->error);
}

static void committed(ff_job *job) {
    errand *e = (errand *)job;
    ff_runner *runner = e->runner;
    if (e->status == FF_OK) {
        runner->retry_ms = RETRY_FIRST_MS;
        ff_log_events(runner->parts.log, runner->rules.name, &e->group);
        ff_city_stored(runner->city, now_ms(runner));
    } else {
        ff_say(FF_ERROR, "%s; only pings are taken until the store works again", e->error.detail);
        ff_city_store_failed(runner->city, now_ms(runner));
        retry_later(runner);
    }
    end_errand(e);
}

static void solve(ff_job *job) {
    errand *e = (errand *)job;
    ff_matcher_solve(e->runner->matcher, e->batch);
}

static void solved(ff_job *job) {
    errand *e = (errand *)job;
    ff_city_apply(e->runner->city, e->batch, now_ms(e->runner));
    end_errand(e);
}

/* Commands. */

static void recall(ff_job *job) {
    errand *e = (errand *)job;
    e->status = ff_store_recall(e->runner->parts.store, &e->lookup, &e->recalled, &e->error);
}

static void list_rides(ff_job *job) {
    errand *e = (errand *)job;
    e->page = g_new(ff_ride_page, 1);
    e->status = ff_store_list_rides(e->runner->parts.store, &e->command.subject, e->command.page,
                                    e->page, &e->error);
}

static bool was_read(const errand *e) {
    if (e->status != FF_OK) {
        ff_say(FF_ERROR, "%s", e->error.detail);
        refuse(e->runner, &e->command, "the store cannot be read");
    }
    return e->status == FF_OK;
}

static void recalled(ff_job *job) {
    errand *e = (errand *)job;
    if (was_read(e)) {
        ff_city_handle(e->runner->city, &e->command, &e->recalled, now_ms(e->runner));
    }
    end_errand(e);
}

static void rides_listed(ff_job *job) {
    errand *e = (errand *)job;
    if (was_read(e)) {
        ff_message page = {.kind = FF_MESSAGE_RIDES,
                           .rides = {e->page->rides, e->page->count, e->page->next_cursor}};
        reply(e->runner, &e->command, &page);
    }
    g_free(e->page);
    end_errand(e);
}

static void report_status(const ff_runner *runner, const ff_command *command) {
    ff_message message = {
        .kind = FF_MESSAGE_STATUS,
        .status = {.owned = ff_city_is_loaded(runner->city), .clock_rate = runner->clock.rate}};
    memcpy(message.status.city, runner->rules.name, sizeof message.status.city);
    reply(runner, command, &message);
}

static void take_command(void *context, const ff_command *command) {
    ff_runner *runner = context;
    ff_lookup lookup;
    if (runner->on_stopped != NULL) {
        refuse(runner, command, "the server is stopping");
    } else if (command->kind == FF_COMMAND_GET_STATUS) {
        report_status(runner, command);
    } else if (command->kind == FF_COMMAND_LIST_RIDES) {
        errand *e = create_errand(runner, list_rides, rides_listed);
        e->command = *command;
        ff_worker_submit(runner->store_thread, &e->job);
    } else if (ff_city_needs(runner->city, command, &lookup)) {
        errand *e = create_errand(runner, recall, recalled);
        e->command = *command;
        e->lookup = lookup;
        ff_worker_submit(runner->store_thread, &e->job);
    } else {
        ff_city_handle(runner->city, command, NULL, now_ms(runner));
        pump_soon(runner);
    }
}

/* The loop. */

static void handle_closed(uv_handle_t *handle) {
    ff_runner *runner = handle->data;
    if (--runner->open_handles == 0) {
        ff_matcher_destroy(runner->matcher);
        ff_city_destroy(runner->city);
        g_free(runner);
    }
}

static void shut_down(ff_runner *runner) {
    ff_bus_attach_city(runner->parts.bus, NULL, NULL);
    ff_worker_stop(runner->store_thread);
    ff_worker_stop(runner->matcher_thread);
    runner->open_handles = 3;
    uv_close((uv_handle_t *)&runner->soon, handle_closed);
    uv_close((uv_handle_t *)&runner->due, handle_closed);
    uv_close((uv_handle_t *)&runner->retry, handle_closed);
    runner->on_stopped(runner->stop_context);
}

static void on_due(uv_timer_t *due) {
    pump_soon(due->data);
}

/* Runs once per turn of the loop at most, so all the commands of a turn share a group. */
static void pump(uv_idle_t *soon) {
    ff_runner *runner = soon->data;
    uv_idle_stop(soon);
    bool stopping = runner->on_stopped != NULL;
    ff_batch *batch = stopping ? NULL : ff_city_gather(runner->city, now_ms(runner));
    if (batch != NULL) {
        errand *e = create_errand(runner, solve, solved);
        e->batch = batch;
        ff_worker_submit(runner->matcher_thread, &e->job);
    }
    ff_group group;
    if (ff_city_seal(runner->city, &group)) {
        errand *e = create_errand(runner, commit, committed);
        e->group = group;
        ff_worker_submit(runner->store_thread, &e->job);
    }
    if (!stopping) {
        uint64_t wait_ms = ff_clock_wait_ms(&runner->clock, ff_city_due_ms(runner->city));
        uv_timer_start(&runner->due, on_due, wait_ms, 0);
    } else if (ff_worker_is_idle(runner->store_thread) &&
               ff_worker_is_idle(runner->matcher_thread)) {
        shut_down(runner);
    }
}

static void deliver(void *context, const ff_message *message) {
    const ff_runner *runner = context;
    ff_bus_publish(runner->parts.bus, message);
}

static void witness(void *context, int64_t at_ms, const ff_ping *pings, const uint8_t *verdicts,
                    size_t count) {
    const ff_runner *runner = context;
    ff_log_pings(runner->parts.log, runner->rules.name, at_ms, pings, verdicts, count);
}

static ff_clock start_clock(int64_t stored_ms, double rate) {
    int64_t wall_ms = ff_wall_ms();
    if (stored_ms > wall_ms + CLOCK_AHEAD_WARNING_MS) {
        ff_say(FF_WARNING,
               "the store is %.0f s ahead of this machine's clock, as after a run with clock.rate; "
               "city time goes on from there",
               (double)(stored_ms - wall_ms) / 1000);
    }
    return ff_clock_start(MAX(wall_ms, stored_ms), rate);
}

ff_status ff_runner_start(const ff_settings *settings, ff_runner_parts parts, ff_runner **out,
                          ff_error *error) {
    ff_snapshot snapshot;
    FF_TRY(ff_store_take_city(parts.store, settings->city.name, &snapshot, error));
    uint64_t seed;
    FF_CHECK(uv_random(NULL, NULL, &seed, sizeof seed, 0, NULL) == 0);

    ff_runner *runner = g_new(ff_runner, 1);
    *runner = (ff_runner){
        .parts = parts,
        .rules = settings->city,
        .clock = start_clock(snapshot.now_ms, settings->clock_rate),
        .city = ff_city_create(&settings->city, parts.roads, seed,
                               (ff_outlet){deliver, witness, runner}),
        .matcher = ff_matcher_create(parts.roads),
        .store_thread = ff_worker_start(parts.loop, "store"),
        .matcher_thread = ff_worker_start(parts.loop, "matcher"),
        .retry_ms = RETRY_FIRST_MS,
    };
    uv_idle_init(parts.loop, &runner->soon);
    uv_timer_init(parts.loop, &runner->due);
    uv_timer_init(parts.loop, &runner->retry);
    runner->soon.data = runner->due.data = runner->retry.data = runner;
    load(runner, &snapshot);
    ff_bus_attach_city(parts.bus, take_command, runner);
    pump_soon(runner);
    *out = runner;
    return FF_OK;
}

void ff_runner_stop(ff_runner *runner, void (*on_stopped)(void *context), void *context) {
    runner->on_stopped = on_stopped;
    runner->stop_context = context;
    pump_soon(runner);
}

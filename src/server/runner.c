#include "server/runner.h"

#include "base/check.h"
#include "server/errand.h"
#include "sys/say.h"

enum { RETRY_FIRST_MS = 50, RETRY_MAX_MS = 2000, CLOCK_AHEAD_WARNING_MS = 30 * 1000 };

static void pump(uv_idle_t *soon);

void ff_runner_pump_soon(ff_runner *runner) {
    uv_idle_start(&runner->soon, pump);
}

ff_errand *ff_errand_create(ff_runner *runner) {
    ff_errand *e = g_new0(ff_errand, 1);
    e->runner = runner;
    e->began_ns = uv_hrtime();
    return e;
}

void ff_errand_send(ff_errand *e, ff_worker *thread, ff_errand_step *work, ff_errand_step *finish) {
    e->job = (ff_job){work, finish};
    ff_worker_submit(thread, &e->job);
}

void ff_errand_end(ff_errand *e) {
    ff_runner_pump_soon(e->runner);
    g_free(e);
}

static void time_since(ff_histogram *histogram, uint64_t began_ns) {
    ff_histogram_add(histogram, (int64_t)(uv_hrtime() - began_ns));
}

/* Loading, and loading again after a failure. */

static void warn_of_strays(const ff_rules *rules, const ff_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->profile_count; i++) {
        const char *product = snapshot->profiles[i].profile.product;
        if (product[0] != '\0' && ff_rules_find_product(rules, product) < 0) {
            ff_say(FF_WARNING, "unknown_product",
                   "drivers of '%s' get no rides, as the settings have no such product", product);
            return;
        }
    }
}

static void load(ff_runner *runner, ff_snapshot *snapshot) {
    warn_of_strays(&runner->rules, snapshot);
    ff_city_load(runner->city, snapshot, ff_runner_now_ms(runner));
    ff_snapshot_clear(snapshot);
}

static void retry_later(ff_runner *runner);

static void take_city(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->status = ff_store_take_city(e->runner->parts.store, e->runner->rules.name, NULL,
                                   &e->snapshot, &e->error);
}

static void city_taken(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    if (e->status == FF_OK) {
        load(e->runner, &e->snapshot);
        ff_say(FF_INFO, "store_recovered", "the store works again");
    } else {
        retry_later(e->runner);
    }
    ff_errand_end(e);
}

static void retry_now(uv_timer_t *retry) {
    ff_runner *runner = retry->data;
    ff_errand_send(ff_errand_create(runner), runner->store_thread, take_city, city_taken);
}

static void retry_later(ff_runner *runner) {
    uv_timer_start(&runner->retry, retry_now, runner->retry_ms, 0);
    runner->retry_ms = MIN(2 * runner->retry_ms, RETRY_MAX_MS);
}

/* Storing, matching and metering. */

static void commit(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->status =
        ff_store_commit(e->runner->parts.store, e->runner->rules.name, &e->group, &e->error);
}

static void committed(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_runner *runner = e->runner;
    time_since(&runner->counts.commit, e->began_ns);
    runner->counts.commit_failures += e->status != FF_OK;
    if (e->status == FF_OK) {
        runner->retry_ms = RETRY_FIRST_MS;
        ff_log_events(runner->parts.log, runner->rules.name, &e->group);
        ff_city_stored(runner->city, ff_runner_now_ms(runner));
    } else {
        ff_say(FF_ERROR, "store_failed", "%s; only pings are taken until the store works again",
               e->error.detail);
        ff_city_store_failed(runner->city, ff_runner_now_ms(runner));
        retry_later(runner);
    }
    ff_errand_end(e);
}

static void solve(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_matcher_solve(e->runner->matcher, e->batch);
}

static void solved(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    time_since(&e->runner->counts.batch, e->began_ns);
    ff_city_apply(e->runner->city, e->batch, ff_runner_now_ms(e->runner));
    ff_errand_end(e);
}

void ff_errand_meter(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_metering_run(e->metering, e->runner->meter);
}

static void metered(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_city_metered(e->runner->city, e->metering, ff_runner_now_ms(e->runner));
    ff_errand_end(e);
}

/* The loop. */

static void handle_closed(uv_handle_t *handle) {
    ff_runner *runner = handle->data;
    if (--runner->open_handles == 0) {
        ff_matcher_destroy(runner->matcher);
        ff_meter_destroy(runner->meter);
        ff_live_speeds_destroy(runner->speeds);
        ff_city_destroy(runner->city);
        g_free(runner);
    }
}

static void shut_down(ff_runner *runner) {
    ff_bus_attach_city(runner->parts.bus, NULL, NULL);
    ff_worker_stop(runner->store_thread);
    ff_worker_stop(runner->archive_thread);
    ff_worker_stop(runner->matcher_thread);
    ff_worker_stop(runner->meter_thread);
    ff_worker_stop(runner->speeds_thread);
    runner->open_handles = 3;
    uv_close((uv_handle_t *)&runner->soon, handle_closed);
    uv_close((uv_handle_t *)&runner->due, handle_closed);
    uv_close((uv_handle_t *)&runner->retry, handle_closed);
    runner->on_stopped(runner->stop_context);
}

static void on_due(uv_timer_t *due) {
    ff_runner_pump_soon(due->data);
}

/* Runs once per turn of the loop at most, so all the commands of a turn share a group. */
static void pump(uv_idle_t *soon) {
    ff_runner *runner = soon->data;
    uv_idle_stop(soon);
    bool stopping = runner->on_stopped != NULL;
    ff_batch *batch = stopping ? NULL : ff_city_gather(runner->city, ff_runner_now_ms(runner));
    if (batch != NULL) {
        ff_errand *e = ff_errand_create(runner);
        e->batch = batch;
        ff_errand_send(e, runner->matcher_thread, solve, solved);
    }
    for (ff_metering *metering; !stopping && (metering = ff_city_next_metering(runner->city));) {
        ff_errand *e = ff_errand_create(runner);
        e->metering = metering;
        ff_errand_send(e, runner->meter_thread, ff_errand_meter, metered);
    }
    ff_group group;
    if (ff_city_seal(runner->city, &group)) {
        ff_errand *e = ff_errand_create(runner);
        e->group = group;
        ff_errand_send(e, runner->store_thread, commit, committed);
    }
    if (!stopping) {
        int64_t speeds_due_ms = ff_runner_tend_speeds(runner);
        int64_t city_due_ms = ff_city_due_ms(runner->city);
        uint64_t wait_ms = ff_clock_wait_ms(&runner->clock, MIN(city_due_ms, speeds_due_ms));
        uv_timer_start(&runner->due, on_due, wait_ms, 0);
    } else if (ff_worker_is_idle(runner->store_thread) &&
               ff_worker_is_idle(runner->archive_thread) &&
               ff_worker_is_idle(runner->matcher_thread) &&
               ff_worker_is_idle(runner->meter_thread) &&
               ff_worker_is_idle(runner->speeds_thread)) {
        shut_down(runner);
    }
}

static void deliver(void *context, const ff_message *message) {
    ff_runner *runner = context;
    /* The clock stops here, as a gateway on this thread words the reply before the city returns. */
    if (message->kind == FF_MESSAGE_CARS) {
        time_since(&runner->counts.index_query, runner->search_began_ns);
    }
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
        ff_say(FF_WARNING, "clock_ahead",
               "the store is %.0f s ahead of this machine's clock, as after a run with clock.rate; "
               "city time goes on from there",
               (double)(stored_ms - wall_ms) / 1000);
    }
    return ff_clock_start(MAX(wall_ms, stored_ms), rate);
}

ff_status ff_runner_start(const ff_settings *settings, ff_runner_parts parts, ff_runner **out,
                          ff_error *error) {
    ff_snapshot snapshot;
    FF_TRY(ff_store_take_city(parts.store, settings->city.name, NULL, &snapshot, error));
    uint64_t seed;
    FF_CHECK(uv_random(NULL, NULL, &seed, sizeof seed, 0, NULL) == 0);

    ff_runner *runner = g_new(ff_runner, 1);
    *runner = (ff_runner){
        .parts = parts,
        .rules = settings->city,
        .clock = start_clock(snapshot.now_ms, settings->clock_rate),
        .city = ff_city_create(&settings->city, parts.roads, seed,
                               (ff_outlet){deliver, witness, runner, false}),
        .matcher = ff_matcher_create(parts.roads),
        .meter = ff_meter_create(parts.roads),
        .store_thread = ff_worker_start(parts.loop, "store"),
        .archive_thread = ff_worker_start(parts.loop, "archive"),
        .matcher_thread = ff_worker_start(parts.loop, "matcher"),
        .meter_thread = ff_worker_start(parts.loop, "meter"),
        .speeds_thread = ff_worker_start(parts.loop, "speeds"),
        .retry_ms = RETRY_FIRST_MS,
        .counts = {.index_query.scale = FF_SCALE_MICROSECONDS,
                   .commit.scale = FF_SCALE_MILLISECONDS,
                   .batch.scale = FF_SCALE_MILLISECONDS,
                   .speeds = {.update.scale = FF_SCALE_MILLISECONDS, .time_ratio = 1}},
    };
    runner->speeds = ff_live_speeds_create(&settings->speeds, parts.roads, parts.model,
                                           ff_runner_now_ms(runner));
    uv_idle_init(parts.loop, &runner->soon);
    uv_timer_init(parts.loop, &runner->due);
    uv_timer_init(parts.loop, &runner->retry);
    runner->soon.data = runner->due.data = runner->retry.data = runner;
    load(runner, &snapshot);
    ff_bus_attach_city(parts.bus, ff_runner_take_command, runner);
    ff_runner_pump_soon(runner);
    *out = runner;
    return FF_OK;
}

void ff_runner_stop(ff_runner *runner, void (*on_stopped)(void *context), void *context) {
    runner->on_stopped = on_stopped;
    runner->stop_context = context;
    ff_city_save_trails(runner->city);
    ff_runner_pump_soon(runner);
}

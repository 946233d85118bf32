#include "server/runner.h"

#include "base/check.h"
#include "server/errand.h"
#include "server/residents.h"

static void pump(uv_idle_t *soon);

void ff_runner_pump_soon(ff_runner *runner) {
    uv_idle_start(&runner->soon, pump);
}

/* Matching and metering. */

static void solve(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_matcher_solve(e->runner->matcher, e->batch);
}

static void solved(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_errand_time(e, &e->runner->counts.batch);
    if (e->runner->on_stopped == NULL) {
        ff_city_apply(e->runner->city, e->batch, ff_runner_now_ms(e->runner));
    } else {
        ff_batch_destroy(e->batch);
    }
    ff_errand_end(e);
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
        ff_residents_destroy(runner->residents);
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
    runner->open_handles = 4;
    uv_close((uv_handle_t *)&runner->soon, handle_closed);
    uv_close((uv_handle_t *)&runner->due, handle_closed);
    uv_close((uv_handle_t *)&runner->retry, handle_closed);
    uv_close((uv_handle_t *)&runner->tick, handle_closed);
}

/* The city goes on to its next owner as soon as nothing can change it here. */
static bool has_wound_down(ff_runner *runner) {
    return !ff_id_is_set(&runner->erasing) && ff_worker_is_idle(runner->store_thread) &&
           ff_worker_is_idle(runner->meter_thread) && ff_lease_give_up(runner) &&
           ff_worker_is_idle(runner->archive_thread) && ff_worker_is_idle(runner->matcher_thread) &&
           ff_worker_is_idle(runner->speeds_thread);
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
    ff_residents_tend(runner);
    uint64_t rest_ms = ff_lease_store(runner);
    if (!stopping) {
        int64_t speeds_due_ms = ff_runner_tend_speeds(runner);
        int64_t purge_due_ms = ff_runner_tend_purge(runner);
        int64_t city_due_ms = ff_city_due_ms(runner->city);
        uint64_t wait_ms =
            ff_clock_wait_ms(&runner->clock, MIN(city_due_ms, MIN(speeds_due_ms, purge_due_ms)));
        uv_timer_start(&runner->due, on_due, MIN(wait_ms, rest_ms), 0);
    } else if (has_wound_down(runner)) {
        shut_down(runner);
        runner->on_stopped(runner->stop_context);
    }
}

static void deliver(void *context, const ff_message *message) {
    ff_runner *runner = context;
    /* The clock stops here, as a gateway on this thread words the reply before the city returns. */
    if (message->kind == FF_MESSAGE_CARS) {
        ff_histogram_add(&runner->counts.index_query,
                         (int64_t)(uv_hrtime() - runner->search_began_ns));
    }
    ff_message slowed;
    if (message->kind == FF_MESSAGE_VERDICTS) {
        message = ff_strain_verdicts(message, ff_strain_gauge(&runner->strain, runner->parts.loop),
                                     &slowed);
    }
    ff_bus_publish(runner->parts.bus, message);
}

static void witness(void *context, int64_t at_ms, const ff_ping *pings, const uint8_t *verdicts,
                    size_t count) {
    const ff_runner *runner = context;
    ff_log_pings(runner->parts.log, runner->rules.name, at_ms, pings, verdicts, count);
}

ff_status ff_runner_start(const ff_settings *settings, ff_runner_parts parts, ff_runner **out,
                          ff_error *error) {
    uint64_t seed;
    FF_CHECK(uv_random(NULL, NULL, &seed, sizeof seed, 0, NULL) == 0);

    ff_runner *runner = g_new(ff_runner, 1);
    *runner = (ff_runner){
        .parts = parts,
        .settings = settings,
        .rules = settings->city,
        .clock = ff_clock_start(ff_wall_ms(), settings->clock_rate),
        .city = ff_city_create(&settings->city, parts.roads, seed,
                               (ff_outlet){deliver, witness, runner, false}),
        .matcher = ff_matcher_create(parts.roads),
        .meter = ff_meter_create(parts.roads),
        .store_thread = ff_worker_start(parts.loop, "store"),
        .archive_thread = ff_worker_start(parts.loop, "archive"),
        .matcher_thread = ff_worker_start(parts.loop, "matcher"),
        .meter_thread = ff_worker_start(parts.loop, "meter"),
        .speeds_thread = ff_worker_start(parts.loop, "speeds"),
        .counts = {.index_query.scale = FF_SCALE_MICROSECONDS,
                   .commit.scale = FF_SCALE_MILLISECONDS,
                   .batch.scale = FF_SCALE_MILLISECONDS,
                   .speeds = {.update.scale = FF_SCALE_MILLISECONDS, .time_ratio = 1}},
    };
    if (parts.realm != NULL) {
        ff_city_join(runner->city, parts.realm);
    }
    runner->residents = ff_residents_create(runner);
    uv_idle_init(parts.loop, &runner->soon);
    uv_timer_init(parts.loop, &runner->due);
    uv_timer_init(parts.loop, &runner->retry);
    uv_timer_init(parts.loop, &runner->tick);
    runner->soon.data = runner->due.data = runner->retry.data = runner->tick.data = runner;
    ff_bus_attach_city(parts.bus, ff_runner_take_command, runner);
    if (ff_prices_start(runner, error) != FF_OK ||
        ff_lease_start(runner, settings->cluster.lease_ms, error) != FF_OK) {
        shut_down(runner);
        return error->status;
    }
    runner->speeds = ff_live_speeds_create(&settings->speeds, parts.roads, parts.model,
                                           ff_runner_now_ms(runner));
    *out = runner;
    return FF_OK;
}

void ff_runner_stop(ff_runner *runner, void (*on_stopped)(void *context), void *context) {
    runner->on_stopped = on_stopped;
    runner->stop_context = context;
    ff_lease_leave(runner);
    ff_city_save_trails(runner->city);
    ff_runner_pump_soon(runner);
}

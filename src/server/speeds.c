/* Sends the cars' latest fixes to the live speeds, on a thread of their own. */
#include "base/timers.h"
#include "city/probes.h"
#include "server/errand.h"
#include "sys/say.h"

static void update(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->report = ff_live_speeds_update(e->runner->speeds, g_steal_pointer(&e->probes));
}

static void say_if_news(uint64_t slow_before, uint32_t slow_now) {
    if (slow_before == 0 && slow_now > 0) {
        ff_say(FF_INFO, "roads_slow", "links that take twice their time or more: %u", slow_now);
    } else if (slow_before > 0 && slow_now == 0) {
        ff_say(FF_INFO, "roads_clear", "no link takes twice its time any more");
    }
}

static void count(ff_runner_counts *counts, const ff_speed_report *report) {
    counts->speeds.changes += report->has_changed;
    counts->speeds.cars += report->cars;
    counts->speeds.links = report->links;
    counts->speeds.slow_links = report->slow_links;
    counts->speeds.time_ratio = report->time_ratio;
}

static void updated(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_runner *runner = e->runner;
    if (e->report.has_changed) {
        ff_city_speeds_changed(runner->city);
    }
    say_if_news(runner->counts.speeds.slow_links, e->report.slow_links);
    count(&runner->counts, &e->report);
    ff_errand_time(e, &runner->counts.speeds.update);
    ff_errand_end(e);
}

int64_t ff_runner_tend_speeds(ff_runner *runner) {
    if (!ff_worker_is_idle(runner->speeds_thread)) {
        return FF_NEVER;
    }
    int64_t now_ms = ff_runner_now_ms(runner);
    int64_t due_ms = ff_live_speeds_due_ms(runner->speeds, ff_city_has_trips(runner->city));
    if (due_ms > now_ms) {
        return due_ms;
    }
    ff_errand *e = ff_errand_create(runner);
    e->probes = ff_city_probe(runner->city, now_ms);
    ff_errand_send(e, runner->speeds_thread, update, updated);
    return FF_NEVER;
}

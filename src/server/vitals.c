/* Joins what the core counts to what only its runner can measure. */
#include "server/errand.h"
#include "server/residents.h"

void ff_runner_report_vitals(ff_runner *runner, const ff_command *command) {
    ff_city_advance(runner->city, ff_runner_now_ms(runner));
    ff_runner_pump_soon(runner);
    ff_log_counters logged = ff_log_count(runner->parts.log);
    if (runner->parts.relay != NULL) {
        logged.events_written += ff_relay_count(runner->parts.relay);
    }
    ff_vitals vitals = {.tenure = runner->tenancy.tenure,
                        .store_works = runner->tenancy.store_works,
                        .clock_rate = runner->clock.rate,
                        .strain = ff_strain_gauge(&runner->strain, runner->parts.loop),
                        .runner = runner->counts,
                        .queues = {[FF_QUEUE_STORE] = ff_worker_backlog(runner->store_thread),
                                   [FF_QUEUE_ARCHIVE] = ff_worker_backlog(runner->archive_thread),
                                   [FF_QUEUE_MATCHER] = ff_worker_backlog(runner->matcher_thread),
                                   [FF_QUEUE_METER] = ff_worker_backlog(runner->meter_thread)},
                        .log_written = {logged.pings_written, logged.events_written},
                        .log_dropped = {logged.pings_dropped, logged.events_dropped}};
    memcpy(vitals.city, runner->rules.name, sizeof vitals.city);
    ff_webhook_health hooks = ff_webhooks_health(runner->parts.hooks);
    vitals.queues[FF_QUEUE_WEBHOOKS] = hooks.waiting;
    vitals.webhooks.delivered = hooks.delivered;
    vitals.webhooks.failures = hooks.failures;
    ff_city_count(runner->city, &vitals.core);
    vitals.queues[FF_QUEUE_CHANGES] = vitals.core.unstored_changes;
    vitals.queues[FF_QUEUE_GATE] = vitals.core.held_messages;
    vitals.queues[FF_QUEUE_DIRECTORY] =
        vitals.core.strangers + ff_residents_backlog(runner->residents);

    /* Every ping goes to the log, whatever its verdict. */
    uint64_t pings = 0;
    for (int verdict = 0; verdict < FF_PING_VERDICT_COUNT; verdict++) {
        pings += vitals.core.pings[verdict];
    }
    vitals.queues[FF_QUEUE_LOG] = pings - MIN(pings, logged.pings_written + logged.pings_dropped);
    ff_runner_reply(
        runner, command,
        &(ff_message){.kind = FF_MESSAGE_VITALS, .vitals = {.items = &vitals, .count = 1}});
}

/* Questions about past rides. The store holds all that a client can have been told, so they need no
 * city; and they have a thread and a connection of their own, so they hold up no commit. */
#include "server/errand.h"
#include "wire/sheet.h"
#include "wire/timeline.h"

enum { WAITING_MAX = 4096, PATIENCE_S = 15 };

/* By then its client has had a 503, and to read on would keep the queue from ever clearing. */
bool ff_errand_is_overdue(ff_errand *e) {
    bool overdue = uv_hrtime() - e->began_ns > PATIENCE_S * UINT64_C(1000000000);
    if (overdue) {
        e->status = FF_FAIL(&e->error, FF_UNAVAILABLE, "a question about past rides took over %d s",
                            PATIENCE_S);
    }
    return overdue;
}

void ff_errand_search(ff_errand *e, ff_ride_visitor *visit) {
    if (ff_errand_is_overdue(e)) {
        return;
    }
    e->status = ff_store_search(e->runner->parts.archive, &e->command.subject, &e->command.search,
                                visit, e, &e->found.next_cursor, &e->error);
}

static void keep_ride(void *context, const ff_ride *ride) {
    g_array_append_vals(((ff_errand *)context)->found.rides, ride, 1);
}

void ff_errand_list_rides(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->found.rides = g_array_new(false, false, sizeof(ff_ride));
    ff_errand_search(e, keep_ride);
}

static void rides_listed(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    g_autoptr(GArray) rides = e->found.rides;
    if (ff_errand_was_read(e)) {
        ff_message page = {.kind = FF_MESSAGE_RIDES,
                           .rides = {(ff_ride *)rides->data, rides->len, e->found.next_cursor}};
        ff_runner_reply(e->runner, &e->command, &page);
    }
    ff_errand_end(e);
}

static void add_row(void *context, const ff_ride *ride) {
    ff_errand *e = context;
    ff_sheet_add_ride(e->found.text, ride, e->runner->rules.time_zone);
}

static void export_rides(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->found.text = g_string_new("");
    if (e->command.search.page.cursor == 0) {
        ff_sheet_add_header(e->found.text);
    }
    ff_errand_search(e, add_row);
}

static void add_event(void *timeline, G_GNUC_UNUSED int64_t position, const ff_event *event) {
    ff_timeline_add(timeline, event);
}

static void tell_timeline(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_timeline *timeline = ff_timeline_create();
    if (!ff_errand_is_overdue(e)) {
        e->status = ff_store_read_ride_events(e->runner->parts.archive, &e->command.target,
                                              add_event, timeline, &e->error);
    }
    ff_timeline_finish(timeline, e->found.text = g_string_new(""));
}

static void document_written(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    g_autoptr(GString) text = e->found.text;
    ff_message message = {.kind = FF_MESSAGE_DOCUMENT,
                          .document = {text->str, text->len, e->found.next_cursor}};
    if (e->command.kind == FF_COMMAND_GET_TIMELINE && text->len == 0) {
        message.kind = FF_MESSAGE_ERROR;
        ff_error_set(&message.error, FF_NOT_FOUND, "there is no ride %s", e->command.target.text);
    } else if (e->status == FF_INVALID_FIELD) {
        message = (ff_message){.kind = FF_MESSAGE_ERROR, .error = e->error};
        e->status = FF_OK;
    }
    if (ff_errand_was_read(e)) {
        ff_runner_reply(e->runner, &e->command, &message);
    }
    ff_errand_end(e);
}

static void earnings_summed(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    if (ff_errand_was_read(e)) {
        ff_runner_reply(e->runner, &e->command,
                        &(ff_message){.kind = FF_MESSAGE_EARNINGS, .earnings = e->found.earnings});
    }
    ff_errand_end(e);
}

static void read_revocations(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->passes = g_array_new(false, false, sizeof(ff_pass));
    if (!ff_errand_is_overdue(e)) {
        e->status = ff_store_read_revocations(e->runner->parts.archive,
                                              e->command.search.page.from_ms, e->passes, &e->error);
    }
}

/* Gateways ask all the time, so a failure is no news. */
static void revocations_read(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    g_autoptr(GArray) passes = e->passes;
    if (e->status == FF_OK) {
        ff_runner_reply(e->runner, &e->command,
                        &(ff_message){.kind = FF_MESSAGE_PASSES,
                                      .passes = {(const ff_pass *)passes->data, passes->len, 0}});
    } else {
        ff_runner_refuse(e->runner, &e->command, "the store cannot be read");
    }
    ff_errand_end(e);
}

bool ff_records_take(ff_runner *runner, const ff_command *command) {
    static const struct {
        ff_errand_step *work, *finish;
    } jobs[FF_COMMAND_COUNT] = {
        [FF_COMMAND_LIST_RIDES] = {ff_errand_list_rides, rides_listed},
        [FF_COMMAND_EXPORT_RIDES] = {export_rides, document_written},
        [FF_COMMAND_GET_TIMELINE] = {tell_timeline, document_written},
        [FF_COMMAND_GET_EARNINGS] = {ff_takings_sum, earnings_summed},
        [FF_COMMAND_GET_STATEMENT] = {ff_takings_write_statement, document_written},
        [FF_COMMAND_EXPORT_STATEMENT] = {ff_takings_write_statement, document_written},
        [FF_COMMAND_EXPORT_RIDER] = {ff_privacy_export, document_written},
        [FF_COMMAND_ERASE_RIDER] = {ff_privacy_erase, ff_privacy_erased},
        [FF_COMMAND_LIST_REVOCATIONS] = {read_revocations, revocations_read},
    };
    if (jobs[command->kind].work == NULL) {
        return false;
    }
    if (ff_worker_backlog(runner->archive_thread) >= WAITING_MAX) {
        ff_runner_refuse(runner, command, "too many questions about past rides are waiting");
        return true;
    }
    if (command->kind == FF_COMMAND_ERASE_RIDER && !ff_privacy_may_erase(runner, command)) {
        return true;
    }
    ff_errand *e = ff_errand_for(runner, command);
    if (command->kind == FF_COMMAND_GET_EARNINGS ||
        jobs[command->kind].work == ff_takings_write_statement) {
        e->found.earnings = ff_takings_begin(runner, command->search.page);
    }
    ff_errand_send(e, runner->archive_thread, jobs[command->kind].work, jobs[command->kind].finish);
    return true;
}

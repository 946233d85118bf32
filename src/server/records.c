/* Questions about past rides. The store holds all that a client can have been told, so they need no
 * city; and they have a thread and a connection of their own, so they hold up no commit. */
#include "server/errand.h"
#include "store/search.h"
#include "wire/sheet.h"
#include "wire/timeline.h"

/* No ride that ends within a period was booked longer than this before it. */
enum { LONGEST_RIDE_MS = 2 * 24 * 60 * 60 * 1000 };

enum { WAITING_MAX = 4096, PATIENCE_S = 15 };

/* By then its client has had a 503, and to read on would keep the queue from ever clearing. */
static bool is_overdue(ff_errand *e) {
    bool overdue = uv_hrtime() - e->began_ns > PATIENCE_S * UINT64_C(1000000000);
    if (overdue) {
        e->status = FF_FAIL(&e->error, FF_UNAVAILABLE, "a question about past rides took over %d s",
                            PATIENCE_S);
    }
    return overdue;
}

static void search(ff_errand *e, ff_ride_visitor *visit) {
    if (is_overdue(e)) {
        return;
    }
    e->status = ff_store_search(e->runner->parts.archive, &e->command.subject, &e->command.search,
                                visit, e, &e->found.next_cursor, &e->error);
}

static void keep_ride(void *context, const ff_ride *ride) {
    g_array_append_vals(((ff_errand *)context)->found.rides, ride, 1);
}

static void list_rides(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->found.rides = g_array_new(false, false, sizeof(ff_ride));
    search(e, keep_ride);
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
    search(e, add_row);
}

static void add_event(void *timeline, G_GNUC_UNUSED int64_t position, const ff_event *event) {
    ff_timeline_add(timeline, event);
}

static void tell_timeline(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_timeline *timeline = ff_timeline_create();
    if (!is_overdue(e)) {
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
    }
    if (ff_errand_was_read(e)) {
        ff_runner_reply(e->runner, &e->command, &message);
    }
    ff_errand_end(e);
}

static void add_earning(void *context, const ff_ride *ride) {
    ff_earnings *sum = &((ff_errand *)context)->found.earnings;
    if (ride->ended_ms < sum->from_ms || ride->ended_ms >= sum->to_ms ||
        strcmp(ride->terms.tariff.currency, sum->tariff.currency) != 0) {
        return;
    }
    sum->trips += ride->status == FF_RIDE_COMPLETED;
    sum->provisional += ff_ride_is_open(ride);
    sum->fare_cents += ff_fare_total(&ride->fare);
    sum->tax_cents += ride->fare.lines[FF_LINE_TAX];
    sum->distance_m += ride->usage.distance_m;
    sum->duration_s += ride->usage.duration_s;
}

static void sum_earnings(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_page_request *page = &e->command.search.page;
    *page = (ff_page_request){.limit = FF_SEARCHED_MAX,
                              .from_ms = e->found.earnings.from_ms - LONGEST_RIDE_MS,
                              .to_ms = e->found.earnings.to_ms};
    do {
        search(e, add_earning);
        page->cursor = e->found.next_cursor;
    } while (e->status == FF_OK && page->cursor != 0);
}

static void earnings_summed(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    if (ff_errand_was_read(e)) {
        ff_runner_reply(e->runner, &e->command,
                        &(ff_message){.kind = FF_MESSAGE_EARNINGS, .earnings = e->found.earnings});
    }
    ff_errand_end(e);
}

/* The midnight before a time, or the one so many days after that. */
static int64_t midnight_ms(GTimeZone *zone, int64_t at_ms, int days) {
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(at_ms / 1000);
    g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
    g_autoptr(GDateTime) then = g_date_time_add_days(local, days);
    int year, month, day;
    g_date_time_get_ymd(then, &year, &month, &day);
    g_autoptr(GDateTime) midnight = g_date_time_new(zone, year, month, day, 0, 0, 0);
    return 1000 * g_date_time_to_unix(midnight);
}

static ff_earnings no_earnings(const ff_runner *runner, ff_page_request period) {
    GTimeZone *zone = runner->rules.time_zone;
    int64_t now_ms = ff_runner_now_ms(runner);
    return (ff_earnings){.from_ms =
                             period.from_ms != 0 ? period.from_ms : midnight_ms(zone, now_ms, 0),
                         .to_ms = period.to_ms != 0 ? period.to_ms : midnight_ms(zone, now_ms, 1),
                         .tariff = runner->rules.products[0].tariff};
}

bool ff_records_take(ff_runner *runner, const ff_command *command) {
    static const struct {
        ff_errand_step *work, *finish;
    } jobs[FF_COMMAND_COUNT] = {
        [FF_COMMAND_LIST_RIDES] = {list_rides, rides_listed},
        [FF_COMMAND_EXPORT_RIDES] = {export_rides, document_written},
        [FF_COMMAND_GET_TIMELINE] = {tell_timeline, document_written},
        [FF_COMMAND_GET_EARNINGS] = {sum_earnings, earnings_summed},
    };
    if (jobs[command->kind].work == NULL) {
        return false;
    }
    if (ff_worker_backlog(runner->archive_thread) >= WAITING_MAX) {
        ff_runner_refuse(runner, command, "too many questions about past rides are waiting");
        return true;
    }
    ff_errand *e = ff_errand_for(runner, command);
    if (command->kind == FF_COMMAND_GET_EARNINGS) {
        e->found.earnings = no_earnings(runner, command->search.page);
    }
    ff_errand_send(e, runner->archive_thread, jobs[command->kind].work, jobs[command->kind].finish);
    return true;
}

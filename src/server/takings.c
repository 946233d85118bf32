/* What a driver took in a period: the sums, and the statement. */
#include "server/errand.h"
#include "wire/sheet.h"
#include "wire/statement.h"

/* Rides are found by when they were requested. One that took longer than this held its driver
 * meanwhile, and so is among their last few before then. */
enum { USUAL_RIDE_MAX_MS = 2 * 24 * 60 * 60 * 1000, LAST_FEW = 10 };

enum { STATED_MAX = 10000 };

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

ff_earnings ff_takings_begin(const ff_runner *runner, ff_page_request period) {
    GTimeZone *zone = runner->rules.time_zone;
    int64_t now_ms = ff_runner_now_ms(runner);
    int64_t last_ms = period.to_ms != 0 ? MIN(period.to_ms - 1, now_ms) : now_ms;
    return (ff_earnings){.from_ms =
                             period.from_ms != 0 ? period.from_ms : midnight_ms(zone, last_ms, 0),
                         .to_ms = period.to_ms != 0 ? period.to_ms : midnight_ms(zone, now_ms, 1),
                         .tariff = runner->rules.products[0].tariff};
}

static void add_ride(void *context, const ff_ride *ride) {
    ff_errand *e = context;
    if (ff_earnings_add(&e->found.earnings, ride) && e->found.rides != NULL &&
        e->found.rides->len <= STATED_MAX) {
        g_array_append_vals(e->found.rides, ride, 1);
    }
}

void ff_takings_sum(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_page_request *page = &e->command.search.page;
    *page = (ff_page_request){.limit = FF_SEARCHED_MAX,
                              .from_ms = e->found.earnings.from_ms - USUAL_RIDE_MAX_MS,
                              .to_ms = e->found.earnings.to_ms};
    do {
        ff_errand_search(e, add_ride);
        page->cursor = e->found.next_cursor;
    } while (e->status == FF_OK && page->cursor != 0);
    if (e->status == FF_OK && page->from_ms > 0) {
        *page = (ff_page_request){.limit = LAST_FEW, .to_ms = page->from_ms};
        ff_errand_search(e, add_ride);
    }
    e->found.next_cursor = 0;
}

static int by_end(const void *a, const void *b) {
    int64_t gap_ms = ((const ff_ride *)a)->ended_ms - ((const ff_ride *)b)->ended_ms;
    return (gap_ms > 0) - (gap_ms < 0);
}

void ff_takings_write_statement(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    g_autoptr(GArray) rides = e->found.rides = g_array_new(false, false, sizeof(ff_ride));
    GString *text = e->found.text = g_string_new("");
    ff_takings_sum(job);
    g_array_sort(rides, by_end);
    if (rides->len > STATED_MAX) {
        e->status = FF_FAIL(&e->error, FF_INVALID_FIELD,
                            "from and to span over %d rides; ask for a shorter period", STATED_MAX);
    } else if (e->command.kind == FF_COMMAND_GET_STATEMENT) {
        ff_statement_write(text, &e->command.subject.id, &e->found.earnings,
                           (const ff_ride *)rides->data, rides->len);
    } else {
        ff_sheet_add_statement_header(text);
        for (guint i = 0; i < rides->len; i++) {
            ff_sheet_add_statement_line(text, &g_array_index(rides, ff_ride, i),
                                        e->runner->rules.time_zone);
        }
    }
}

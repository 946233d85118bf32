#include "wire/sheet.h"

#include <csv.h>
#include <inttypes.h>

void ff_sheet_add_header(GString *sheet) {
    g_string_append(sheet, "\xEF\xBB\xBF"
                           "ride_id,status,reason,ride_type,"
                           "requested_at,matched_at,arrived_at,picked_up_at,ended_at,"
                           "rider_id,rider_name,driver_id,driver_name,plate,"
                           "pickup_lat,pickup_lng,destination_lat,destination_lng,"
                           "distance_m,duration_s,surge_multiplier,currency,fare,tax,fare_status,"
                           "stars_by_rider,stars_by_driver,"
                           "payment,adjustment,adjustment_reason,source,pickup_at,stops\r\n");
}

/* Where a spreadsheet needs an apostrophe to leave text alone: before a formula, also after a
 * semicolon, at which many of them split a row; and before what it would turn into a date or into
 * another number, as 007 into 7. */
static const GRegex *perilous_places(void) {
    static GRegex *pattern;
    if (g_once_init_enter(&pattern)) {
        const char *source = "(?:^|(?<=;))(?=[\\s\"]*[-=+@])"
                             "|^(?![1-9]\\d{0,10}$)(?=\\.?\\d[-+\\d .,:/eE%]*$)";
        g_once_init_leave(&pattern, g_regex_new(source, 0, 0, NULL));
    }
    return pattern;
}

static void add_text(GString *sheet, const char *text) {
    if (text[0] != '\0') {
        g_autofree char *safe =
            g_regex_replace_literal(perilous_places(), text, -1, 0, "'", 0, NULL);
        size_t start = sheet->len, size = csv_write(NULL, 0, safe, strlen(safe));
        csv_write(g_string_set_size(sheet, start + size)->str + start, size, safe, strlen(safe));
    }
    g_string_append_c(sheet, ',');
}

static void add_time(GString *sheet, int64_t ms, GTimeZone *zone) {
    if (ms != 0) {
        g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(ms / 1000);
        g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
        g_autofree char *text = g_date_time_format(local, "%FT%T%:z");
        g_string_append(sheet, text);
    }
    g_string_append_c(sheet, ',');
}

/* Writes 1250 with two decimals as 12.50, or nothing if it is not known. */
static void add_number(GString *sheet, bool known, int64_t count, int64_t decimals) {
    int64_t unit = llround(pow(10, (double)decimals));
    if (known) {
        g_string_append_printf(sheet, "%s%" PRId64, count < 0 ? "-" : "", ABS(count) / unit);
    }
    if (known && decimals > 0) {
        g_string_append_printf(sheet, ".%0*" PRId64, (int)decimals, ABS(count) % unit);
    }
    g_string_append_c(sheet, ',');
}

static void add_fare(GString *sheet, const ff_ride *ride) {
    bool driven = ride->status == FF_RIDE_COMPLETED, ended = ff_ride_has_ended(ride->status);
    int64_t decimals = ride->terms.tariff.decimals;
    add_number(sheet, driven, ride->usage.distance_m, 0);
    add_number(sheet, driven, ride->usage.duration_s, 0);
    add_number(sheet, true, ride->terms.surge, 2);
    add_text(sheet, ride->terms.tariff.currency);
    add_number(sheet, ended, ff_fare_total(&ride->fare), decimals);
    add_number(sheet, ended, ride->fare.lines[FF_LINE_TAX], decimals);
    add_text(sheet, ended ? ff_fare_status_name(ride) : "");
}

static void add_settlement(GString *sheet, const ff_ride *ride) {
    add_text(sheet, ff_payment_names[ride->payment]);
    add_number(sheet, ride->adjustment_reason[0] != '\0', ride->fare.lines[FF_LINE_ADJUSTMENT],
               ride->terms.tariff.decimals);
    add_text(sheet, ride->adjustment_reason);
}

static void end_row(GString *sheet) {
    g_string_append(g_string_truncate(sheet, sheet->len - 1), "\r\n");
}

void ff_sheet_add_statement_header(GString *sheet) {
    g_string_append(sheet,
                    "\xEF\xBB\xBF"
                    "ride_id,status,ended_at,distance_m,duration_s,surge_multiplier,"
                    "currency,fare,tax,fare_status,payment,adjustment,adjustment_reason\r\n");
}

void ff_sheet_add_statement_line(GString *sheet, const ff_ride *ride, GTimeZone *zone) {
    add_text(sheet, ride->id.text);
    add_text(sheet, ff_ride_status_names[ride->status]);
    add_time(sheet, ride->ended_ms, zone);
    add_fare(sheet, ride);
    add_settlement(sheet, ride);
    end_row(sheet);
}

void ff_sheet_add_ride(GString *sheet, const ff_ride *ride, GTimeZone *zone) {
    const char *const names[] = {ride->id.text, ff_ride_status_names[ride->status],
                                 ff_ride_reason_names[ride->reason], ride->product};
    const int64_t times[] = {ride->requested_ms, ride->matched_ms, ride->arrived_ms,
                             ride->picked_up_ms, ride->ended_ms};
    const char *const people[] = {ride->rider_id.text, ride->rider.name, ride->driver_id.text,
                                  ride->driver.name, ride->driver.plate};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        add_text(sheet, names[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        add_time(sheet, times[i], zone);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(people); i++) {
        add_text(sheet, people[i]);
    }
    g_string_append_printf(sheet, "%.6f,%.6f,%.6f,%.6f,", ride->pickup.lat, ride->pickup.lng,
                           ride->destination.lat, ride->destination.lng);
    add_fare(sheet, ride);
    add_number(sheet, ride->stars_by_rider != 0, ride->stars_by_rider, 0);
    add_number(sheet, ride->stars_by_driver != 0, ride->stars_by_driver, 0);
    add_settlement(sheet, ride);
    add_text(sheet, ff_source_names[ride->source]);
    add_time(sheet, ride->wishes.pickup_at_ms, zone);
    add_number(sheet, true, ride->wishes.stops.count, 0);
    end_row(sheet);
}

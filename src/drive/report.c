#include "drive/report.h"

typedef struct {
    const char *key, *label;
    double value;
    int decimals;
} figure;

static void print_json(const figure *figures, size_t count, const char *currency,
                       const ff_trips *trips, FILE *out) {
    fprintf(out, "{\"currency\":\"%s\",", currency);
    for (const figure *each = figures; each < figures + count; each++) {
        fprintf(out, "\"%s\":%.*f,", each->key, each->decimals, each->value);
    }
    fputs("\"skipped\":[", out);
    for (size_t i = 0; i < trips->reason_count; i++) {
        const ff_skipped *skipped = &trips->skipped[i];
        /* The reasons are our own literals, with nothing in them to escape. */
        fprintf(out, "%s{\"reason\":\"%s\",\"rows\":%zu,\"first_line\":%u}", i > 0 ? "," : "",
                skipped->reason, skipped->count, skipped->first_line);
    }
    fputs("]}\n", out);
}

void ff_drive_report_print(const ff_drive_report *report, const ff_trips *trips, bool json,
                           FILE *out) {
    const ff_rider_tally *riders = &report->riders;
    const ff_driver_tally *drivers = &report->drivers;
    int decimals = report->currency_decimals;
    double unit_cents = pow(10, decimals), fares = (double)riders->fares_cents / unit_cents;
    g_autofree char *fares_label = g_strconcat("Fares ", report->currency, NULL);
    const figure figures[] = {
        {"requests", "Requests", (double)riders->requests, 0},
        {"served", "  served", (double)riders->served, 0},
        {"cancelled", "  cancelled", (double)riders->cancelled, 0},
        {"no_drivers_found", "  no drivers found", (double)riders->no_drivers_found, 0},
        {"priced_out", "  put off by the price", (double)riders->priced_out, 0},
        {"failed", "  refused or lost", (double)riders->failed, 0},
        {"unfinished", "  left unfinished", (double)riders->live, 0},
        {"wound_up", "Rides ended early at exit", (double)riders->wound_up, 0},
        {"skipped_rows", "Rows skipped", (double)trips->skipped_rows, 0},
        {"wait_mean_s", "Wait for pickup, mean (s)", report->waits.mean_s, 1},
        {"wait_p95_s", "Wait, 95th percentile (s)", report->waits.p95_s, 1},
        {"empty_km", "Driven empty (km)", ff_driven_empty_m(drivers) / 1000, 2},
        {"reposition_km", "  as suggested", drivers->driven_m[FF_REPOSITIONING] / 1000, 2},
        {"loaded_km", "Driven with a rider (km)", drivers->driven_m[FF_CARRYING] / 1000, 2},
        {"billed_km", "  billed", (double)riders->billed_m / 1000, 2},
        {"quotes", "Quotes", (double)report->quotes, 0},
        {"quotes_expired", "  expired before booking", (double)report->quotes_expired, 0},
        {"fares", fares_label, fares, decimals},
        {"fare_mean", "  mean", fares / (double)MAX(riders->served, 1), decimals},
        {"fees", "Cancellation fees", (double)riders->fees_cents / unit_cents, decimals},
        {"surged", "Trips with surge", (double)riders->surged, 0},
        {"fares_late", "Fares provisional at first", (double)riders->fares_late, 0},
        {"fares_provisional", "  and still at exit", (double)riders->fares_provisional, 0},
        {"ratings", "Ratings", (double)report->ratings, 0},
        {"offers", "Offers", (double)drivers->offers, 0},
        {"offers_refused", "  refused", (double)drivers->refused, 0},
        {"offers_ignored", "  ignored", (double)drivers->ignored, 0},
        {"driver_cancellations", "  accepted, then cancelled", (double)drivers->cancelled, 0},
        {"pings", "Pings", (double)report->pings, 0},
        {"pings_refused", "  refused", (double)report->pings_refused, 0},
        {"outages", "Networks lost", (double)drivers->outages, 0},
        {"pings_uploaded", "Pings uploaded late", (double)report->pings_uploaded, 0},
        {"retries", "Calls repeated", (double)report->retries, 0},
        {"reconnects", "Streams dropped", (double)report->reconnects, 0},
        {"resyncs", "Streams resynchronised", (double)report->resyncs, 0},
        {"unavailable", "Answers of 503", (double)report->unavailable, 0},
        {"connection_errors", "Attempts without an answer", (double)report->connection_errors, 0},
        {"other_errors", "Other passing errors", (double)report->other_errors, 0},
        {"losses", "Losses noticed", (double)report->losses, 0},
        {"digests_presented", "Digests presented", (double)report->digests_presented, 0},
        {"restored", "  trips rebuilt", (double)report->restored, 0},
        {"stranded", "Rides stranded", (double)report->stranded, 0},
        {"match_p50_ms", "Match, median (real ms)", report->match_p50_ms, 1},
        {"match_p95_ms", "  95th percentile", report->match_p95_ms, 1},
        {"booking_gap_ms", "Longest without booking (ms)", report->booking_gap_ms, 0},
        {"ping_gap_ms", "Longest without a ping (ms)", report->ping_gap_ms, 0},
        {"city_s", "City time (s)", report->city_s, 1},
        {"real_s", "Real time (s)", report->real_s, 1},
        {"violations", "Broken promises", (double)report->violations, 0},
    };
    if (json) {
        print_json(figures, G_N_ELEMENTS(figures), report->currency, trips, out);
        return;
    }
    for (const figure *each = figures; each < figures + G_N_ELEMENTS(figures); each++) {
        fprintf(out, "%-28s%12.*f\n", each->label, each->decimals, each->value);
    }
}

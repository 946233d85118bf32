#include "drive/report.h"

typedef struct {
    const char *key, *label;
    double value;
    int decimals;
} figure;

static void print_json(const figure *figures, size_t count, const ff_trips *trips, FILE *out) {
    fputc('{', out);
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
    const figure figures[] = {
        {"requests", "Requests", (double)riders->requests, 0},
        {"served", "  served", (double)riders->served, 0},
        {"cancelled", "  cancelled", (double)riders->cancelled, 0},
        {"no_drivers_found", "  no drivers found", (double)riders->no_drivers_found, 0},
        {"failed", "  refused or lost", (double)riders->failed, 0},
        {"unfinished", "  left unfinished", (double)riders->live, 0},
        {"wound_up", "Rides ended early at exit", (double)riders->wound_up, 0},
        {"skipped_rows", "Rows skipped", (double)trips->skipped_rows, 0},
        {"wait_mean_s", "Wait for pickup, mean (s)", report->waits.mean_s, 1},
        {"wait_p95_s", "Wait, 95th percentile (s)", report->waits.p95_s, 1},
        {"empty_km", "Driven empty (km)", drivers->empty_m / 1000, 2},
        {"loaded_km", "Driven with a rider (km)", drivers->loaded_m / 1000, 2},
        {"offers", "Offers", (double)drivers->offers, 0},
        {"offers_refused", "  refused", (double)drivers->refused, 0},
        {"offers_ignored", "  ignored", (double)drivers->ignored, 0},
        {"driver_cancellations", "  accepted, then cancelled", (double)drivers->cancelled, 0},
        {"pings", "Pings", (double)report->pings, 0},
        {"pings_refused", "  refused", (double)report->pings_refused, 0},
        {"retries", "Calls repeated", (double)report->retries, 0},
        {"reconnects", "Streams dropped", (double)report->reconnects, 0},
        {"city_s", "City time (s)", report->city_s, 1},
        {"real_s", "Real time (s)", report->real_s, 1},
        {"violations", "Broken promises", (double)report->violations, 0},
    };
    if (json) {
        print_json(figures, G_N_ELEMENTS(figures), trips, out);
        return;
    }
    for (const figure *each = figures; each < figures + G_N_ELEMENTS(figures); each++) {
        fprintf(out, "%-28s%12.*f\n", each->label, each->decimals, each->value);
    }
}

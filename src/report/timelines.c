/* The charts that run along time. */
#include "base/check.h"
#include "report/chart.h"
#include "report/parts.h"

enum { BINS_MAX = 100, RIDERS_PER_BIN = 20, BINS_MIN = 12, HOUR_MS = 3600000 };

static const double STRAY_SHARE = 0.005; /* Of the riders, at either end. */

/* Each of these gives NAN for one that does not count. */

static double one(G_GNUC_UNUSED const ff_rider_outcome *rider) {
    return 1;
}

static double wait_min(const ff_rider_outcome *rider) {
    return rider->fate == FF_FATE_SERVED ? rider->wait_s / 60 : NAN;
}

static double late_s(const ff_rider_outcome *rider) {
    return rider->fate == FF_FATE_SERVED && rider->took_s >= 0 ? rider->took_s - rider->eta_s : NAN;
}

static double failed_percent(const ff_rider_outcome *rider) {
    return rider->fate == FF_FATE_SERVED || rider->fate == FF_FATE_PRICED_OUT ? 0 : 100;
}

static double quoted_surge(const ff_rider_outcome *rider) {
    return rider->surge >= 1 ? rider->surge : NAN;
}

static double cars_online(const ff_sample *sample) {
    return sample->online;
}

static double busy_percent(const ff_sample *sample) {
    double busy = sample->to_pickup + sample->on_trip;
    return sample->online > 0 ? fmin(100, 100 * busy / sample->online) : NAN;
}

static double highest_surge(const ff_sample *sample) {
    return sample->surge_max;
}

/* The mean, in each stretch of time, of a value of the riders or of the samples. */
typedef struct {
    const char *name, *unit, *nothing;
    double (*of_rider)(const ff_rider_outcome *rider);
    double (*of_sample)(const ff_sample *sample);
    bool is_hourly; /* The sum for an hour, in place of the mean. */
    double y_from, y_to;
} timeline;

static const timeline timelines[] = {
    {"riders", "riders an hour", "Nobody asked for a ride.", .of_rider = one, .is_hourly = true},
    {"online", "cars", "No car was online.", .of_sample = cars_online},
    {"busy", "% of cars online", "No car had a ride.", .of_sample = busy_percent, .y_to = 100},
    {"wait", "minutes", "No rider had to wait for a pickup.", .of_rider = wait_min},
    {"late", "seconds later than promised", "No car came late or early.", .of_rider = late_s,
     .y_to = 10},
    {"failed", "% of riders", "No rider was failed.", .of_rider = failed_percent, .y_to = 10},
    {"quoted", "× the usual fare", "No rider was quoted a surge.", .of_rider = quoted_surge,
     .y_from = 1, .y_to = 1.5},
    {"highest", "× the usual fare", "There was no surge anywhere.", .of_sample = highest_surge,
     .y_from = 1, .y_to = 1.5},
};

/* In Unix time. */
typedef struct {
    int64_t from_ms, bin_ms;
    size_t bin_count;
    bool omits_strays;
} period;

/* From the first rider to the last, unless a few rows with far-off dates would squash the rest. */
static period period_of(const ff_study *study) {
    int64_t first_ms = INT64_MAX, last_ms = INT64_MIN;
    uint64_t riders = 0;
    bool omits_strays = false;
    for (size_t i = 0; i < study->report->outcome_count; i++) {
        const ff_outcome *run = &study->report->outcomes[i];
        if (run->requests == 0) {
            continue;
        }
        const ff_rider_outcome *first = run->riders, *last = first + run->requests - 1;
        size_t strays = (size_t)(STRAY_SHARE * (double)run->requests);
        int64_t reach_ms = MAX((last - strays)->at_ms - first[strays].at_ms, HOUR_MS);
        int64_t earliest_ms = first[strays].at_ms - reach_ms;
        int64_t latest_ms = (last - strays)->at_ms + reach_ms;
        for (; first->at_ms < earliest_ms; first++) {
            omits_strays = true;
        }
        for (; last->at_ms > latest_ms; last--) {
            omits_strays = true;
        }
        first_ms = MIN(first_ms, run->origin_ms + first->at_ms);
        last_ms = MAX(last_ms, run->origin_ms + last->at_ms);
        riders = MAX(riders, run->requests);
    }
    if (riders == 0) {
        first_ms = last_ms = study->report->outcomes->origin_ms;
    }
    /* Bins of one length, near to a round one, so that none is left part empty. */
    int64_t span_ms = MAX(last_ms + 1 - first_ms, HOUR_MS / 60);
    int64_t round_ms =
        ff_round_step_ms(span_ms, (int)CLAMP(riders / RIDERS_PER_BIN, BINS_MIN, BINS_MAX));
    int64_t bin_count = (span_ms + round_ms - 1) / round_ms;
    return (period){first_ms, (span_ms + bin_count - 1) / bin_count, (size_t)bin_count,
                    omits_strays};
}

typedef struct {
    double sum, count;
} bin;

static void add(bin *bins, period span, int64_t at_ms, double value) {
    int64_t index = (at_ms - span.from_ms) / span.bin_ms;
    if (at_ms >= span.from_ms && index < (int64_t)span.bin_count && !isnan(value)) {
        bins[index].sum += value;
        bins[index].count++;
    }
}

static void trace(const timeline *what, const ff_case *each, period span, GArray *points) {
    bin bins[BINS_MAX] = {0};
    for (size_t i = 0; i < each->runs->len; i++) {
        const ff_outcome *run = ff_case_run(each, i);
        for (size_t j = 0; what->of_rider != NULL && j < run->requests; j++) {
            add(bins, span, run->origin_ms + run->riders[j].at_ms, what->of_rider(&run->riders[j]));
        }
        for (size_t j = 0; what->of_sample != NULL && j < run->sample_count; j++) {
            add(bins, span, run->origin_ms + (int64_t)(j + 1) * run->step_ms,
                what->of_sample(&run->samples[j]));
        }
    }
    double hours = (double)span.bin_ms / HOUR_MS * each->runs->len;
    for (size_t i = 0; i < span.bin_count; i++) {
        ff_chart_point point = {.x = (double)span.from_ms + ((double)i + 0.5) * (double)span.bin_ms,
                                .y = what->is_hourly     ? bins[i].sum / hours
                                     : bins[i].count > 0 ? bins[i].sum / bins[i].count
                                                         : NAN};
        /* A bin that falls between two samples is no break. */
        if (what->of_rider != NULL || bins[i].count > 0) {
            g_array_append_val(points, point);
        }
    }
}

void ff_report_timeline(const ff_study *study, const char *which, GString *html) {
    const timeline *what = timelines;
    while (!g_str_equal(what->name, which)) {
        what++;
        FF_CHECK(what < timelines + G_N_ELEMENTS(timelines));
    }
    period span = period_of(study);
    g_autofree char *x_unit =
        g_strdup_printf("time, %s%s", g_time_zone_get_identifier(study->zone),
                        span.omits_strays ? "; a few riders on far-off dates are left out" : "");
    int64_t until_ms = span.from_ms + (int64_t)span.bin_count * span.bin_ms;
    g_auto(ff_chart) chart = {.x_unit = x_unit,
                              .y_unit = what->unit,
                              .x = ff_axis_of_time(span.from_ms, until_ms, study->zone),
                              .y_from = what->y_from,
                              .y_to = what->y_to,
                              .nothing = what->nothing};
    for (const ff_case *each = study->cases; each < study->cases + study->case_count; each++) {
        trace(what, each, span, ff_chart_add_line(&chart, each->label, each->ink));
    }
    ff_chart_merge_lines(&chart);
    ff_chart_draw(&chart, html);
}

#include "learn/summary.h"

#include "base/check.h"

#include <stdio.h>
#include <yyjson.h>

static const struct {
    const char *key, *label;
} predictors[FF_PREDICTOR_COUNT] = {
    [FF_BY_LIMITS] = {"plain", "Speed limits"},
    [FF_BY_FACTOR] = {"factor", "Best single factor"},
    [FF_BY_MODEL] = {"model", "Learned times"},
};

typedef struct {
    unsigned trips, trails, week_hours;
} coverage;

static coverage measure(const ff_course *course) {
    coverage found = {.trips = course->lessons->items->len};
    bool has_trips[FF_WEEK_HOURS] = {0};
    for (unsigned i = 0; i < found.trips; i++) {
        const ff_lesson *lesson = ff_lesson_at(course->lessons, i);
        bool *seen = &has_trips[ff_week_hour(course->zone, lesson->depart_ms)];
        found.trails += lesson->stretch_count > 0;
        found.week_hours += !*seen;
        *seen = true;
    }
    return found;
}

static void print_exam(const ff_summary *summary) {
    const ff_exam *exam = &summary->exam;
    if (exam->judged == 0) {
        printf("The error is unknown: no trip left out of the fit is over %d minutes and %d m.\n",
               FF_JUDGED_OVER_MS / 60000, FF_JUDGED_OVER_M);
        return;
    }
    printf("Errors on %zu trip%s %s%s (over %d minutes and %d m, without jumps):\n", exam->judged,
           exam->judged == 1 ? "" : "s", summary->test_path != NULL ? "of " : "left out of the fit",
           summary->test_path != NULL ? summary->test_path : "", FF_JUDGED_OVER_MS / 60000,
           FF_JUDGED_OVER_M);
    printf("  %-20s%8s%10s%10s%8s\n", "", "median", "", "9 in 10", "bias");
    for (int i = 0; i < FF_PREDICTOR_COUNT; i++) {
        ff_marks marks = exam->marks[i];
        printf("  %-20s%7.1f%%%8.0f s%9.1f%%%+7.1f%%\n", predictors[i].label,
               100 * marks.median_share, marks.median_s, 100 * marks.p90_share,
               100 * marks.bias_share);
    }
}

void ff_summary_print(const ff_summary *summary) {
    coverage found = measure(summary->course);
    ff_correction correction = summary->model->correction;
    printf("Learned from %u trips, %u with trails, in %u of the week's %d hours; skipped %zu.\n",
           found.trips, found.trails, found.week_hours, FF_WEEK_HOURS,
           summary->history->skipped.skipped_rows);
    printf("A trip takes its route's time %+.0f s %+.1f%% %+.1f s/km. The best single factor is "
           "roads.speed_factor=%.2f.\n\n",
           correction.fixed_ms / 1000, 100 * correction.share, correction.ms_per_m,
           1 / summary->factor);
    print_exam(summary);
    printf("\nUse it with --set roads.model=%s\n", summary->path);
}

static void add_rounded(yyjson_mut_doc *doc, yyjson_mut_val *object, const char *key,
                        double value) {
    yyjson_mut_obj_add_real(doc, object, key, round(100 * value) / 100);
}

static void add_exam(yyjson_mut_doc *doc, const ff_exam *exam) {
    yyjson_mut_obj_add_uint(doc, doc->root, "held_out", exam->judged);
    if (exam->judged == 0) {
        yyjson_mut_obj_add_null(doc, doc->root, "errors");
        return;
    }
    yyjson_mut_val *errors = yyjson_mut_obj_add_obj(doc, doc->root, "errors");
    for (int i = 0; i < FF_PREDICTOR_COUNT; i++) {
        yyjson_mut_val *own = yyjson_mut_obj_add_obj(doc, errors, predictors[i].key);
        add_rounded(doc, own, "median_percent", 100 * exam->marks[i].median_share);
        add_rounded(doc, own, "median_s", exam->marks[i].median_s);
        add_rounded(doc, own, "p90_percent", 100 * exam->marks[i].p90_share);
        add_rounded(doc, own, "bias_percent", 100 * exam->marks[i].bias_share);
    }
}

static void add_skipped(yyjson_mut_doc *doc, const ff_trips *skipped) {
    yyjson_mut_obj_add_uint(doc, doc->root, "skipped_rows", skipped->skipped_rows);
    yyjson_mut_val *list = yyjson_mut_obj_add_arr(doc, doc->root, "skipped");
    for (size_t i = 0; i < skipped->reason_count; i++) {
        yyjson_mut_val *item = yyjson_mut_arr_add_obj(doc, list);
        yyjson_mut_obj_add_str(doc, item, "reason", skipped->skipped[i].reason);
        yyjson_mut_obj_add_uint(doc, item, "rows", skipped->skipped[i].count);
        yyjson_mut_obj_add_uint(doc, item, "first_line", skipped->skipped[i].first_line);
    }
}

void ff_summary_print_json(const ff_summary *summary) {
    yyjson_mut_doc *doc = yyjson_mut_doc_new(NULL);
    yyjson_mut_val *root = yyjson_mut_obj(doc);
    FF_CHECK(root != NULL);
    yyjson_mut_doc_set_root(doc, root);
    coverage found = measure(summary->course);
    yyjson_mut_obj_add_uint(doc, root, "trips", found.trips);
    yyjson_mut_obj_add_uint(doc, root, "trails", found.trails);
    yyjson_mut_obj_add_uint(doc, root, "week_hours", found.week_hours);
    add_skipped(doc, &summary->history->skipped);
    add_rounded(doc, root, "speed_factor", 1 / summary->factor);
    yyjson_mut_val *correction = yyjson_mut_obj_add_obj(doc, root, "correction");
    add_rounded(doc, correction, "fixed_s", summary->model->correction.fixed_ms / 1000);
    add_rounded(doc, correction, "percent", 100 * summary->model->correction.share);
    add_rounded(doc, correction, "s_per_km", summary->model->correction.ms_per_m);
    add_exam(doc, &summary->exam);
    char *text = yyjson_mut_write(doc, YYJSON_WRITE_NOFLAG, NULL);
    FF_CHECK(text != NULL);
    puts(text);
    free(text);
    yyjson_mut_doc_free(doc);
}

#include "learn/exam.h"

#include "base/quantile.h"
#include "base/random.h"
#include "maps/model_file.h"
#include "roads/network.h"
#include "roads/router.h"

/* With this many trips judged, another fold would hardly move a median. */
enum { FOLDS = 5, JUDGED_ENOUGH = 3000 };

typedef struct {
    double taken_ms, told_ms[FF_PREDICTOR_COUNT];
} answer;

/* Of the judged trips or, where there is none, of the whole ones. */
static GArray *ratios_of(const GPtrArray *chosen) {
    GArray *ratios = g_array_new(false, false, sizeof(double));
    for (int is_strict = 1; is_strict >= 0 && ratios->len == 0; is_strict--) {
        for (guint i = 0; i < chosen->len; i++) {
            const ff_lesson *lesson = chosen->pdata[i];
            if (is_strict ? lesson->is_judged : lesson->is_whole) {
                g_array_append_vals(ratios, &(double){lesson->taken_ms / lesson->plain_ms}, 1);
            }
        }
    }
    return ratios;
}

/* The narrowest range that holds half of the ratios, and the factor that is equally far from both
 * of its ends: Rousseeuw's least median, for relative errors. */
double ff_best_factor(const GPtrArray *chosen) {
    g_autoptr(GArray) ratios = ratios_of(chosen);
    ff_sort_values(ratios);
    const double *sorted = (const void *)ratios->data;
    guint half = ratios->len / 2, best = 0;
    for (guint i = 1; i + half < ratios->len; i++) {
        if (sorted[i + half] / sorted[i] < sorted[best + half] / sorted[best]) {
            best = i;
        }
    }
    return 2 / (1 / sorted[best] + 1 / sorted[best + half]);
}

/* As `flagfall route` would answer: from the model as its file holds it, with each hour's costs. */
static void answer_all(const ff_course *course, const ff_speed_model *fitted, double factor,
                       const GPtrArray *questions, GArray *answers) {
    g_autoptr(ff_speed_model) model = ff_model_file_round_trip(fitted, course->roads);
    ff_roads *twin = ff_roads_create_twin(course->roads);
    ff_router *router = ff_router_create(twin);
    for (unsigned period = 0, done = 0; done < questions->len; period++) {
        bool is_in_force = false;
        for (guint i = 0; i < questions->len; i++) {
            const ff_lesson *trip = questions->pdata[i];
            if (ff_speed_model_period(model, trip->depart_ms) != period) {
                continue;
            }
            ff_progress_report(course->progress, "judging", done++, questions->len);
            if (!is_in_force) {
                ff_roads_set_costs(twin, ff_speed_model_costs(model, twin, trip->depart_ms));
                is_in_force = true;
            }
            ff_route route = {.trip_ms = FF_NEVER_MS};
            ff_router_route(router, &trip->from, &trip->to, &route);
            answer given = {trip->taken_ms,
                            {[FF_BY_LIMITS] = trip->plain_ms,
                             [FF_BY_FACTOR] = factor * trip->plain_ms,
                             [FF_BY_MODEL] = route.trip_ms}};
            g_array_append_val(answers, given);
        }
    }
    ff_router_destroy(router);
    ff_roads_destroy(twin);
}

static ff_marks mark(const GArray *answers, ff_predictor predictor) {
    g_autoptr(GArray) signed_shares = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) shares = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) seconds = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < answers->len; i++) {
        answer given = g_array_index(answers, answer, i);
        double error_ms = given.told_ms[predictor] - given.taken_ms;
        g_array_append_vals(signed_shares, &(double){error_ms / given.taken_ms}, 1);
        g_array_append_vals(shares, &(double){fabs(error_ms) / given.taken_ms}, 1);
        g_array_append_vals(seconds, &(double){fabs(error_ms) / 1000}, 1);
    }
    return (ff_marks){.median_share = ff_median(shares),
                      .p90_share = ff_quantile(shares, 0.9),
                      .median_s = ff_median(seconds),
                      .bias_share = ff_median(signed_shares)};
}

static ff_exam mark_all(const GArray *answers) {
    ff_exam exam = {.judged = answers->len};
    for (int i = 0; answers->len > 0 && i < FF_PREDICTOR_COUNT; i++) {
        exam.marks[i] = mark(answers, i);
    }
    return exam;
}

/* By its departure and its ends, so that a row which a file repeats is never on both sides. */
static unsigned fold_of(const ff_lesson *lesson) {
    uint64_t place = (uint64_t)lesson->from.segment << 32 | lesson->to.segment;
    ff_random random = ff_random_seeded((uint64_t)lesson->depart_ms ^ place);
    return ff_random_below(&random, FOLDS);
}

ff_exam ff_exam_by_folds(const ff_course *course) {
    static const char *const steps[FOLDS] = {
        "fitting without the first fifth", "fitting without the second fifth",
        "fitting without the third fifth", "fitting without the fourth fifth",
        "fitting without the last fifth",
    };
    g_autoptr(GArray) answers = g_array_new(false, false, sizeof(answer));
    for (unsigned fold = 0; fold < FOLDS && answers->len < JUDGED_ENOUGH; fold++) {
        g_autoptr(GPtrArray) chosen = g_ptr_array_new(), questions = g_ptr_array_new();
        bool can_fit = false;
        for (guint i = 0; i < course->lessons->items->len; i++) {
            const ff_lesson *lesson = ff_lesson_at(course->lessons, i);
            if (fold_of(lesson) != fold) {
                g_ptr_array_add(chosen, (void *)lesson);
                can_fit |= lesson->is_whole;
            } else if (lesson->is_judged) {
                g_ptr_array_add(questions, (void *)lesson);
            }
        }
        if (can_fit && questions->len > 0) {
            g_autoptr(ff_speed_model) model = ff_fit(course, chosen, steps[fold]);
            answer_all(course, model, ff_best_factor(chosen), questions, answers);
        }
    }
    return mark_all(answers);
}

ff_exam ff_exam_on(const ff_course *course, const ff_speed_model *model, const ff_lessons *unseen) {
    g_autoptr(GPtrArray) questions = g_ptr_array_new();
    for (guint i = 0; i < unseen->items->len; i++) {
        if (ff_lesson_at(unseen, i)->is_judged) {
            g_ptr_array_add(questions, (void *)ff_lesson_at(unseen, i));
        }
    }
    g_autoptr(GArray) answers = g_array_new(false, false, sizeof(answer));
    g_autoptr(GPtrArray) fitted = ff_lessons_list(course->lessons);
    answer_all(course, model, ff_best_factor(fitted), questions, answers);
    return mark_all(answers);
}

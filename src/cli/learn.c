/* flagfall learn: fits travel times to past trips, judges them, and writes the model's file. */
#include "cli/cli.h"
#include "learn/summary.h"
#include "maps/model_file.h"
#include "roads/network.h"
#include "sys/say.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* A median of fewer trips is mostly luck. */
enum { JUDGED_FEW = 30 };

typedef struct {
    ff_settings settings;
    char *trips_path, *test_path, *out_path;
    gboolean wants_json;
    ff_progress_sayer sayer;
    ff_history history, test_history;
    ff_roads *roads;
    ff_lessons lessons, test_lessons;
} job;

static ff_status check_out(const char *path, ff_error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && !(S_ISREG(status.st_mode) && status.st_size == 0) &&
        !ff_model_file_is_one(path)) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "%s exists and is not a model; give --out the name of a new file", path);
    }
    g_autofree char *folder = g_path_get_dirname(path);
    if (access(folder, W_OK) != 0) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot write the model into %s: %s", folder,
                       g_strerror(errno));
    }
    return FF_OK;
}

static bool are_one_file(const char *path, const char *other_path) {
    struct stat one, other;
    return path != NULL && other_path != NULL && stat(path, &one) == 0 &&
           stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static ff_status read_trips(job *work, ff_error *error) {
    GTimeZone *zone = work->settings.city.time_zone;
    ff_progress *progress = &work->sayer.progress;
    ff_history *history = &work->history;
    FF_TRY(work->trips_path != NULL
               ? ff_history_read_csv(work->trips_path, zone, progress, history, error)
               : ff_history_read_log(work->settings.data_dir, work->settings.city.name, progress,
                                     history, error));
    if (history->found > history->trips->len) {
        ff_say(FF_INFO, "trips_thinned", "using %u of the %zu trips, spread evenly over them",
               history->trips->len, history->found);
    }
    if (history->has_wall_time) {
        ff_say(FF_INFO, "trips_zone", "times without a zone are read as city.time_zone's, %s",
               g_time_zone_get_identifier(zone));
    }
    return work->test_path == NULL
               ? FF_OK
               : ff_history_read_csv(work->test_path, zone, progress, &work->test_history, error);
}

static ff_status lay_on_map(job *work, ff_error *error) {
    /* A model is relative to the speed limits, whatever factor the server's settings hold. */
    work->settings.roads.speed_factor = 1;
    FF_TRY(ff_cli_load_roads(&work->settings, &work->roads, error));
    work->lessons = ff_lessons_of(&work->history, work->roads, &work->sayer.progress);
    ff_trips_say_skipped(&work->history.skipped);
    FF_TRY(ff_fit_check(&work->lessons, &work->history.skipped, error));
    if (work->test_path != NULL) {
        work->test_lessons = ff_lessons_of(&work->test_history, work->roads, &work->sayer.progress);
        ff_trips_say_skipped(&work->test_history.skipped);
    }
    return FF_OK;
}

static void say_doubts(const ff_exam *exam) {
    if (exam->judged < JUDGED_FEW) {
        ff_say(FF_WARNING, "few_judged", "with under %d trips to judge by, the errors are rough",
               JUDGED_FEW);
    }
    if (exam->marks[FF_BY_MODEL].median_share >
        fmin(exam->marks[FF_BY_LIMITS].median_share, exam->marks[FF_BY_FACTOR].median_share)) {
        ff_say(FF_WARNING, "model_no_better",
               "on these trips, roads.speed_factor alone does better than the learned times");
    }
}

static ff_status learn(job *work, ff_error *error) {
    ff_effects effects = ff_effects_of(&work->roads->graph);
    ff_course course = {work->roads, &effects, &work->lessons, work->settings.city.time_zone,
                        &work->sayer.progress};
    g_autoptr(GPtrArray) all = ff_lessons_list(&work->lessons);
    g_autoptr(ff_speed_model) model = ff_fit(&course, all, "fitting all trips");
    ff_summary summary = {.path = work->out_path,
                          .test_path = work->test_path,
                          .history = &work->history,
                          .course = &course,
                          .model = model,
                          .factor = ff_best_factor(all),
                          .exam = work->test_path != NULL
                                      ? ff_exam_on(&course, model, &work->test_lessons)
                                      : ff_exam_by_folds(&course)};
    ff_status status = ff_model_file_write(work->out_path, model, work->roads, error);
    if (status == FF_OK) {
        say_doubts(&summary.exam);
        (work->wants_json ? ff_summary_print_json : ff_summary_print)(&summary);
    }
    ff_effects_clear(&effects);
    return status;
}

static ff_status run(job *work, char **arguments, ff_error *error) {
    const GOptionEntry own[] = {
        {"trips", 0, 0, G_OPTION_ARG_FILENAME, &work->trips_path,
         "Trips with trails, or with ends and durations (the data folder's log)", "CSV"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &work->out_path, "The file to write, for roads.model",
         "FILE"},
        {"test", 0, 0, G_OPTION_ARG_FILENAME, &work->test_path,
         "Judge on these other trips, instead of by cross-validation", "CSV"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &work->wants_json, "Print the result as JSON", NULL},
        G_OPTION_ENTRY_NULL,
    };
    FF_TRY(ff_cli_parse(arguments,
                        "Fits travel times to past trips, and reports the error on trips that the "
                        "fit did not see.",
                        FF_CLI_SETTINGS | FF_CLI_MAP | FF_CLI_DATA, own, &work->settings, error));
    if (work->settings.map[0] == '\0') {
        return FF_FAIL(error, FF_BAD_USAGE, "name an .osm.pbf or .osm file with --map");
    }
    if (work->out_path == NULL || work->out_path[0] == '\0') {
        return FF_FAIL(error, FF_BAD_USAGE, "name the file to write with --out");
    }
    if (are_one_file(work->test_path, work->trips_path)) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "--test takes other trips than --trips; leave it out to cross-validate");
    }
    /* The files are checked before the map is loaded, which can take minutes. */
    FF_TRY(check_out(work->out_path, error));
    FF_TRY(read_trips(work, error));
    FF_TRY(lay_on_map(work, error));
    return learn(work, error);
}

ff_status ff_cli_learn(char **arguments, ff_error *error) {
    job work = {.sayer = ff_say_progress()};
    ff_status status = run(&work, arguments, error);
    ff_lessons_clear(&work.lessons);
    ff_lessons_clear(&work.test_lessons);
    ff_history_clear(&work.history);
    ff_history_clear(&work.test_history);
    ff_roads_destroy(work.roads);
    g_free(work.trips_path);
    g_free(work.test_path);
    g_free(work.out_path);
    return status;
}

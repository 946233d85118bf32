#include "cli/traffic.h"

#include "drive/report.h"
#include "sys/clock.h"
#include "sys/say.h"

#include <inttypes.h>
#include <signal.h>

enum {
    DRIVERS_USUAL = 200,
    DRIVERS_MAX = 1000000,
    /* Published files hold strays that are years off, and nobody wants to sit through those. */
    LONGEST_LULL_MS = 10 * 60000,
};

static atomic_bool interrupted;

void ff_traffic_clear(ff_traffic *traffic) {
    g_clear_pointer(&traffic->plan.secret, g_bytes_unref);
    ff_demand_destroy(traffic->plan.demand);
    ff_speed_model_destroy(traffic->true_model);
    ff_speed_model_destroy(traffic->model);
    ff_roads_destroy(traffic->roads);
    ff_settings_clear(&traffic->settings);
    ff_trips_clear(&traffic->trips);
    g_free(traffic->trips_path);
}

ff_status ff_traffic_parse(ff_traffic *traffic, char **arguments, const char *summary,
                           unsigned shared, const GOptionEntry *extra, ff_error *error) {
    int driver_count = DRIVERS_USUAL;
    gint64 seed = 1;
    double seconds = INFINITY;
    const GOptionEntry options[] = {
        {"trips", 0, 0, G_OPTION_ARG_FILENAME, &traffic->trips_path,
         "Trips to replay; without them, riders are made up", "CSV"},
        {"drivers", 0, 0, G_OPTION_ARG_INT, &driver_count, "How many drivers (200)", "N"},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &seconds, "Wind up after this much real time", "N"},
        {"seed", 0, 0, G_OPTION_ARG_INT64, &seed, "The seed of everyone's choices (1)", "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &traffic->json, "Report in one line of JSON", NULL},
    };
    g_autoptr(GArray) all = g_array_new(true, true, sizeof(GOptionEntry));
    g_array_append_vals(all, options, G_N_ELEMENTS(options));
    for (; extra != NULL && extra->long_name != NULL; extra++) {
        g_array_append_vals(all, extra, 1);
    }
    FF_TRY(ff_cli_parse(arguments, summary, shared, (const GOptionEntry *)all->data,
                        &traffic->settings, error));
    if (driver_count < 1 || driver_count > DRIVERS_MAX) {
        return FF_FAIL(error, FF_BAD_USAGE, "--drivers takes a number from 1 to %d", DRIVERS_MAX);
    }
    if (!(seconds > 0)) {
        return FF_FAIL(error, FF_BAD_USAGE, "--seconds takes a number above 0");
    }
    traffic->plan = (ff_drive_plan){.habits = ff_habits_of(&traffic->settings.sim),
                                    .seed = (uint64_t)seed,
                                    .driver_count = (uint32_t)driver_count,
                                    .seconds = seconds,
                                    .stop = &interrupted};
    return FF_OK;
}

static void on_signal(G_GNUC_UNUSED int number) {
    interrupted = true;
}

ff_status ff_traffic_prepare(ff_traffic *traffic, ff_error *error) {
    ff_drive_plan *plan = &traffic->plan;
    if (traffic->trips_path != NULL) {
        ff_progress_sayer sayer = ff_say_progress();
        FF_TRY(ff_trips_read(traffic->trips_path, &sayer.progress, &traffic->trips, error));
    }
    FF_TRY(ff_cli_load_roads(&traffic->settings, &traffic->roads, error));
    const ff_roads *roads = traffic->roads;
    FF_TRY(ff_cli_load_model(&traffic->settings, roads, &traffic->model, error));
    FF_TRY(ff_cli_load_true_model(&traffic->settings, roads, &traffic->true_model, error));
    plan->world =
        (ff_world_plan){.roads = roads,
                        .model = traffic->true_model != NULL ? traffic->true_model : traffic->model,
                        .settings = &traffic->settings.sim,
                        .origin_ms = ff_wall_ms()};
    if (traffic->trips_path == NULL) {
        plan->demand = ff_demand_generate(roads, plan->driver_count, plan->seed);
    } else {
        FF_TRY(ff_demand_sift(&traffic->trips, roads, error));
        ff_trips_say_skipped(&traffic->trips);
        plan->demand = ff_demand_replay(&traffic->trips, roads, LONGEST_LULL_MS, plan->seed);
    }
    /* A second signal ends the process at once. */
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return FF_OK;
}

ff_status ff_traffic_play(ff_traffic *traffic, ff_error *error) {
    ff_drive_report report;
    ff_status status = ff_drive(&traffic->plan, &report, error);
    if (status == FF_OK || report.riders.requests > 0) {
        ff_drive_report_print(&report, &traffic->trips, traffic->json, stdout);
    }
    FF_TRY(status);
    if (report.violations > 0) {
        return FF_FAIL(error, FF_CONFLICT, "the clients saw broken promises (%" PRIu64 ")",
                       report.violations);
    }
    if (report.stranded > 0) {
        return FF_FAIL(error, FF_TIMED_OUT, "some rides could not be wound up (%" PRIu64 ")",
                       report.stranded);
    }
    return FF_OK;
}

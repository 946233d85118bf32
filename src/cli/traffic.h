/* What `drive` and `demo` share: their options, their demand and their report. The main thread
 * only. */
#ifndef FF_CLI_TRAFFIC_H
#define FF_CLI_TRAFFIC_H

#include "cli/cli.h"
#include "drive/drive.h"

/* Starts zeroed, and is cleared whatever has failed. */
typedef struct {
    ff_settings settings;
    char *trips_path;
    gboolean json;
    ff_trips trips;
    ff_roads *roads;
    ff_speed_model *model, *true_model; /* Either may be NULL. */
    ff_drive_plan plan;                 /* The command gives it the secret and the URL. */
} ff_traffic;

void ff_traffic_clear(ff_traffic *traffic);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ff_traffic, ff_traffic_clear)

/* As ff_cli_parse(), with the traffic's options and a list of more, which may be NULL. */
ff_status ff_traffic_parse(ff_traffic *traffic, char **arguments, const char *summary,
                           unsigned shared, const GOptionEntry *extra, ff_error *error);

/* Loads the trips and the map. From then on, SIGINT and SIGTERM ask the play to wind up. */
ff_status ff_traffic_prepare(ff_traffic *traffic, ff_error *error);

/* Plays, and prints the report. Fails after it if a promise was broken or a ride is still live. */
ff_status ff_traffic_play(ff_traffic *traffic, ff_error *error);

#endif

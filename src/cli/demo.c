/* flagfall demo */
#include "auth/token.h"
#include "cli/traffic.h"
#include "server/node.h"
#include "sys/say.h"

static void *serve(void *node) {
    ff_node_run(node);
    return NULL;
}

ff_status ff_cli_demo(char **arguments, ff_error *error) {
    g_auto(ff_traffic) traffic = {0};
    FF_TRY(ff_traffic_parse(&traffic, arguments,
                            "Runs the server and plays drivers and riders against it, until the\n"
                            "trips run out or until SIGINT or SIGTERM.",
                            FF_CLI_SETTINGS | FF_CLI_MAP | FF_CLI_DATA | FF_CLI_LISTEN |
                                FF_CLI_SAMPLE_FARES,
                            NULL, error));
    ff_settings *settings = &traffic.settings;
    settings->is_demo = true;
    if (settings->city_count > 1) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "the demo plays one city, and the settings name %zu; use 'flagfall serve', "
                       "and 'flagfall drive' for each",
                       settings->city_count);
    }
    FF_TRY(ff_settings_check_serving(settings, error));
    FF_TRY(ff_secret_load(settings->data_dir, true, &traffic.plan.secret, error));
    if (settings->map[0] == '\0') {
        FF_TRY(ff_cli_use_town(settings, error));
    }
    FF_TRY(ff_traffic_prepare(&traffic, error));
    if (traffic.trips_path == NULL) {
        ff_demand_open_with_a_rush(traffic.plan.demand, traffic.plan.driver_count);
    }

    ff_node *node;
    ff_land land = {*settings, traffic.roads, traffic.model};
    FF_TRY(ff_node_start(&land, traffic.plan.secret, &node, error));
    printf("Flagfall is listening on %s\n", ff_node_url(node));
    fflush(stdout);
    ff_say(FF_INFO, "started", "open %s to watch the city and book a ride", ff_node_url(node));
    GThread *server = g_thread_new("server", serve, node);

    traffic.plan.url = ff_node_url(node);
    traffic.plan.fleet_name = "demo";
    ff_status status = ff_traffic_play(&traffic, error);

    ff_node_stop(node);
    g_thread_join(server);
    ff_node_destroy(node);
    return status;
}

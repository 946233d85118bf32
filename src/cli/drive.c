/* flagfall drive */
#include "auth/token.h"
#include "cli/traffic.h"

ff_status ff_cli_drive(char **arguments, ff_error *error) {
    g_auto(ff_traffic) traffic = {0};
    g_auto(GStrv) urls = NULL;
    g_autofree char *told_path = NULL;
    int ping_ms = INT_MIN;
    gboolean expects_loss = false;
    const GOptionEntry own[] = {
        {"url", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &urls,
         "The server, as http://HOST:PORT; repeat it for more nodes", "URL"},
        {"told", 0, 0, G_OPTION_ARG_FILENAME, &told_path,
         "Write what the clients are told, for audit --told", "FILE"},
        {"ping-ms", 0, 0, G_OPTION_ARG_INT, &ping_ms,
         "Ping this often in city time (as the server asks)", "N"},
        {"expect-loss", 0, 0, G_OPTION_ARG_NONE, &expects_loss,
         "The store may lose its last writes, as when a site is lost", NULL},
        G_OPTION_ENTRY_NULL,
    };
    FF_TRY(ff_traffic_parse(&traffic, arguments,
                            "Plays drivers and riders against a running server, signing their\n"
                            "tokens with FLAGFALL_SECRET or the key in the server's data folder.",
                            FF_CLI_SETTINGS | FF_CLI_MAP | FF_CLI_DATA, own, error));
    if (ping_ms != INT_MIN && ping_ms < 1) {
        return FF_FAIL(error, FF_BAD_USAGE, "--ping-ms takes a number above 0");
    }
    if (urls == NULL) {
        return FF_FAIL(error, FF_BAD_USAGE, "name the server, as in --url http://127.0.0.1:8080");
    }
    if (traffic.settings.map[0] == '\0') {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "the cars need roads: name the server's map with --map");
    }
    g_autofree char *url = g_strjoinv(",", urls);
    traffic.plan.url = url;
    traffic.plan.told_path = told_path;
    traffic.plan.ping_ms = MAX(ping_ms, 0);
    traffic.plan.expects_loss = expects_loss;
    FF_TRY(ff_secret_load(traffic.settings.data_dir, false, &traffic.plan.secret, error));
    FF_TRY(ff_traffic_prepare(&traffic, error));
    return ff_traffic_play(&traffic, error);
}

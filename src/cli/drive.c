/* flagfall drive */
#include "auth/token.h"
#include "cli/traffic.h"

ff_status ff_cli_drive(char **arguments, ff_error *error) {
    g_auto(ff_traffic) traffic = {0};
    g_autofree char *url = NULL;
    const GOptionEntry url_option = {
        "url", 0, 0, G_OPTION_ARG_FILENAME, &url, "The server, as http://HOST:PORT", "URL"};
    FF_TRY(ff_traffic_parse(&traffic, arguments,
                            "Plays drivers and riders against a running server, signing their\n"
                            "tokens with FLAGFALL_SECRET or the key in the server's data folder.",
                            FF_CLI_SETTINGS | FF_CLI_MAP | FF_CLI_DATA, &url_option, error));
    if (url == NULL) {
        return FF_FAIL(error, FF_BAD_USAGE, "name the server, as in --url http://127.0.0.1:8080");
    }
    if (traffic.settings.map[0] == '\0') {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "the cars need roads: name the server's map with --map");
    }
    traffic.plan.url = url;
    FF_TRY(ff_secret_load(traffic.settings.data_dir, false, &traffic.plan.secret, error));
    FF_TRY(ff_traffic_prepare(&traffic, error));
    return ff_traffic_play(&traffic, error);
}

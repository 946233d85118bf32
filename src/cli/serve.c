/* flagfall serve */
#include "auth/token.h"
#include "cli/cli.h"
#include "server/node.h"
#include "sys/say.h"

#include <signal.h>

static ff_node *volatile running;

static void stop(G_GNUC_UNUSED int number) {
    ff_node_stop(running);
}

static void handle_stop_signals(void (*handler)(int)) {
    /* A second signal ends the process at once. */
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

ff_status ff_cli_serve(char **arguments, ff_error *error) {
    ff_settings settings;
    FF_TRY(ff_cli_parse(arguments, "Runs the dispatch server until SIGINT or SIGTERM.",
                        FF_CLI_SETTINGS | FF_CLI_MAP | FF_CLI_DATA | FF_CLI_LISTEN, NULL, &settings,
                        error));
    g_autoptr(GBytes) secret = NULL;
    FF_TRY(ff_secret_load(settings.data_dir, true, &secret, error));
    ff_roads *roads;
    FF_TRY(ff_cli_load_roads(&settings, &roads, error));

    g_autoptr(ff_speed_model) model = NULL;
    ff_node *node = NULL;
    ff_status status = ff_cli_load_model(&settings, roads, &model, error);
    if (status == FF_OK) {
        status = ff_node_start(&settings, roads, model, secret, &node, error);
    }
    if (status == FF_OK) {
        running = node;
        handle_stop_signals(stop);
        printf("Flagfall is listening on %s\n", ff_node_url(node));
        fflush(stdout);
        ff_say(FF_INFO, "started", "version " FF_VERSION " serves %s", settings.city.name);
        ff_node_run(node);
        ff_say(FF_INFO, "stopped", "stopped, with all that was acknowledged stored");
        handle_stop_signals(SIG_DFL);
    }
    ff_node_destroy(node);
    ff_roads_destroy(roads);
    return status;
}

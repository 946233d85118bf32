/* flagfall settings */
#include "cli/cli.h"

ff_status ff_cli_settings(char **arguments, ff_error *error) {
    gboolean check = false;
    const GOptionEntry options[] = {
        {"check", 0, 0, G_OPTION_ARG_NONE, &check, "Only check --config and --set", NULL},
        G_OPTION_ENTRY_NULL,
    };
    ff_settings settings;
    FF_TRY(ff_cli_parse(arguments, "Lists every setting with its default and its meaning.",
                        FF_CLI_SETTINGS, options, &settings, error));
    if (!check) {
        ff_settings_describe(stdout);
    }
    return FF_OK;
}

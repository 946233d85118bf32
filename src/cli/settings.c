/* flagfall settings */
#include "cli/cli.h"

static ff_status check_cities(const ff_settings *settings, ff_error *error) {
    for (size_t place = 0; place < settings->city_count; place++) {
        ff_settings city;
        ff_settings_of_city(settings, place, &city);
        g_autoptr(ff_territory) territory = NULL;
        FF_TRY(ff_settings_read_area(&city, &territory, error));
        g_autoptr(ff_zones) zones = NULL;
        FF_TRY(ff_settings_read_zones(&city, &zones, error));
    }
    return ff_settings_check_serving(settings, error);
}

ff_status ff_cli_settings(char **arguments, ff_error *error) {
    gboolean check = false;
    const GOptionEntry options[] = {
        {"check", 0, 0, G_OPTION_ARG_NONE, &check, "Only check --config and --set", NULL},
        G_OPTION_ENTRY_NULL,
    };
    ff_settings settings = {0};
    ff_status status =
        ff_cli_parse(arguments, "Lists every setting with its default and its meaning.",
                     FF_CLI_SETTINGS | FF_CLI_OPEN, options, &settings, error);
    if (status == FF_OK && check) {
        status = check_cities(&settings, error);
    } else if (status == FF_OK) {
        ff_settings_describe(stdout);
    }
    ff_settings_clear(&settings);
    return status;
}

/* flagfall token */
#include "auth/token.h"
#include "cli/cli.h"
#include "sys/clock.h"

enum { DAYS_MAX = 3650 };

ff_status ff_cli_token(char **arguments, ff_error *error) {
    g_autofree char *role = NULL, *id = NULL;
    double days = 30;
    const GOptionEntry options[] = {
        {"role", 0, 0, G_OPTION_ARG_STRING, &role, "rider, driver or operator", "ROLE"},
        {"id", 0, 0, G_OPTION_ARG_STRING, &id, "Whom the token names", "ID"},
        {"days", 0, 0, G_OPTION_ARG_DOUBLE, &days, "How long it lasts (30)", "N"},
        G_OPTION_ENTRY_NULL,
    };
    ff_settings settings;
    FF_TRY(ff_cli_parse(arguments,
                        "Prints a token, signed with FLAGFALL_SECRET or the data folder's key.",
                        FF_CLI_SETTINGS | FF_CLI_DATA, options, &settings, error));

    int found = role != NULL ? ff_name_find(ff_role_names, role) : -1;
    if (found <= FF_SYSTEM) {
        return FF_FAIL(error, FF_BAD_USAGE, "--role must be rider, driver or operator");
    }
    ff_person person = {.role = (ff_role)found};
    if (id == NULL || !ff_id_parse(id, strlen(id), &person.id)) {
        return FF_FAIL(error, FF_BAD_USAGE, "--id must be " FF_ID_RULE);
    }
    if (!(days > 0 && days <= DAYS_MAX)) {
        return FF_FAIL(error, FF_BAD_USAGE, "--days must be above 0 and at most %d", DAYS_MAX);
    }

    g_autoptr(GBytes) secret = NULL;
    FF_TRY(ff_secret_load(settings.data_dir, true, &secret, error));
    int64_t life_ms = llround(days * G_TIME_SPAN_DAY / G_TIME_SPAN_MILLISECOND);
    g_autofree char *token = ff_token_mint(secret, &person, ff_wall_ms() + life_ms);
    puts(token);
    return FF_OK;
}

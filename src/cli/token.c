/* flagfall token */
#include "auth/token.h"
#include "api/links.h"
#include "cli/cli.h"
#include "sys/clock.h"

enum { DAYS_MAX = 3650 };

static char *link_to_page(const ff_settings *settings, ff_role role, const char *token) {
    g_autofree char *base = settings->public_url[0] != '\0'
                                ? g_strdup(settings->public_url)
                                : g_strconcat("http://", settings->listen, NULL);
    return ff_page_link(base, ff_page_of(role), "token", token);
}

ff_status ff_cli_token(char **arguments, ff_error *error) {
    g_autofree char *role = NULL, *id = NULL;
    double days = 30;
    gboolean link_only = false;
    const GOptionEntry options[] = {
        {"role", 0, 0, G_OPTION_ARG_STRING, &role, "rider, driver, dispatcher or operator", "ROLE"},
        {"id", 0, 0, G_OPTION_ARG_STRING, &id, "Whom the token names", "ID"},
        {"days", 0, 0, G_OPTION_ARG_DOUBLE, &days, "How long it lasts (30)", "N"},
        {"link", 0, 0, G_OPTION_ARG_NONE, &link_only, "Print the link in place of the token", NULL},
        G_OPTION_ENTRY_NULL,
    };
    ff_settings settings;
    FF_TRY(
        ff_cli_parse(arguments,
                     "Prints a token, signed with FLAGFALL_SECRET or the data folder's key, and\n"
                     "on stderr a link that opens the person's page with it.",
                     FF_CLI_SETTINGS | FF_CLI_DATA | FF_CLI_LISTEN, options, &settings, error));

    int found = role != NULL ? ff_name_find(ff_role_names, role) : -1;
    if (found <= FF_SYSTEM) {
        return FF_FAIL(error, FF_BAD_USAGE, "--role must be rider, driver, dispatcher or operator");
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
    g_autofree char *token = ff_token_mint(secret, &person, ff_wall_ms(), ff_wall_ms() + life_ms);
    g_autofree char *link = link_to_page(&settings, person.role, token);
    puts(link_only ? link : token);
    if (!link_only) {
        fprintf(stderr, "To sign in as %s, open %s\n", person.id.text, link);
    }
    return FF_OK;
}

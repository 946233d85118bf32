/* flagfall copy: moves an installation from SQLite to PostgreSQL. */
#include "store/copy.h"

#include "cli/cli.h"
#include "sys/say.h"

#include <inttypes.h>

static ff_status copy(const char *from_url, const char *data_dir, const char *to_url,
                      ff_error *error) {
    ff_progress_sayer sayer = ff_say_progress();
    g_autoptr(GArray) tables = g_array_new(false, false, sizeof(ff_copied_table));
    FF_TRY(ff_store_copy(from_url, data_dir, to_url, &sayer.progress, tables, error));
    for (size_t i = 0; i < tables->len; i++) {
        const ff_copied_table *table = &g_array_index(tables, ff_copied_table, i);
        printf("%-20s%" PRId64 "\n", table->name, table->rows);
    }
    return FF_OK;
}

ff_status ff_cli_copy(char **arguments, ff_error *error) {
    char *from = NULL, *to = NULL;
    const GOptionEntry own[] = {
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &from,
         "A file in the data folder other than flagfall.db", "sqlite:NAME"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &to, "An empty PostgreSQL database (store.url)", "URL"},
        G_OPTION_ENTRY_NULL,
    };
    ff_settings settings;
    ff_status status = ff_cli_parse(
        arguments, "Copies the SQLite store of a stopped server into PostgreSQL, whole.",
        FF_CLI_SETTINGS | FF_CLI_DATA, own, &settings, error);
    if (status == FF_OK) {
        status = copy(from != NULL ? from : "", settings.data_dir,
                      to != NULL ? to : settings.store_url, error);
    }
    g_free(from);
    g_free(to);
    return status;
}

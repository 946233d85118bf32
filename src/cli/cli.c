#include "cli/cli.h"

#include "maps/map_file.h"
#include "maps/model_file.h"
#include "maps/town.h"
#include "speeds/model_parts.h"
#include "sys/say.h"

#include <errno.h>

typedef struct {
    char *config, **assignments, *map, *data, *listen;
} shared_options;

static void add_shared_options(GOptionContext *context, unsigned shared, shared_options *options) {
    /* GLib passes a file name on as it is, whatever the locale. */
    const struct {
        unsigned flag;
        GOptionEntry entry;
    } all[] = {
        {FF_CLI_SETTINGS,
         {"config", 0, 0, G_OPTION_ARG_FILENAME, &options->config, "An INI file of settings",
          "FILE"}},
        {FF_CLI_SETTINGS,
         {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->assignments,
          "Override a setting; 'flagfall settings' lists them", "KEY=VALUE"}},
        {FF_CLI_MAP,
         {"map", 0, 0, G_OPTION_ARG_FILENAME, &options->map, "An .osm.pbf or .osm file", "FILE"}},
        {FF_CLI_DATA,
         {"data", 0, 0, G_OPTION_ARG_FILENAME, &options->data, "The data folder (flagfall-data)",
          "DIR"}},
        {FF_CLI_LISTEN,
         {"listen", 0, 0, G_OPTION_ARG_FILENAME, &options->listen,
          "Where to listen (127.0.0.1:8080)", "HOST:PORT"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        if (shared & all[i].flag) {
            const GOptionEntry entries[] = {all[i].entry, G_OPTION_ENTRY_NULL};
            g_option_context_add_main_entries(context, entries, NULL);
        }
    }
}

static bool may_set_prices(const shared_options *options) {
    bool found = options->config != NULL;
    for (char **each = options->assignments; each != NULL && *each != NULL; each++) {
        found |= g_regex_match_simple("\\b(fare\\.|product\\.|products\\s*=)", *each,
                                      G_REGEX_CASELESS | G_REGEX_RAW, 0);
    }
    return found;
}

/* These are not kept as assignments, which reports list: they may hold passwords. */
static ff_status read_environment(ff_settings *settings, ff_error *error) {
    const struct {
        const char *name;
        char *field;
    } variables[] = {{"FLAGFALL_STORE_URL", settings->store_url},
                     {"FLAGFALL_BUS_URL", settings->bus_url},
                     {"FLAGFALL_LOG_URL", settings->log_url},
                     {"FLAGFALL_INGEST_URL", settings->ingest.url},
                     {"FLAGFALL_WEBHOOK_SECRET", settings->webhook.secret}};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *text = g_getenv(variables[i].name);
        if (text != NULL && text[0] != '\0' &&
            g_strlcpy(variables[i].field, text, sizeof(ff_setting_text)) > FF_SETTING_TEXT_MAX) {
            return FF_FAIL(error, FF_BAD_USAGE, "%s must be at most %d bytes long",
                           variables[i].name, FF_SETTING_TEXT_MAX);
        }
    }
    return FF_OK;
}

static ff_status apply(const shared_options *options, unsigned shared, ff_settings *settings,
                       ff_error *error) {
    ff_settings_init(settings);
    if ((shared & FF_CLI_SAMPLE_FARES) && !may_set_prices(options)) {
        FF_TRY(ff_settings_set_pair(settings, "product.xl.base=450", error));
        FF_TRY(ff_settings_set_pair(settings, "product.xl.per_km=190", error));
        FF_TRY(ff_settings_set_pair(settings, "product.xl.minimum=800", error));
    }
    if (options->config != NULL) {
        FF_TRY(ff_settings_read(settings, options->config, error));
    }
    FF_TRY(read_environment(settings, error));
    for (char **each = options->assignments; each != NULL && *each != NULL; each++) {
        FF_TRY(ff_settings_set_pair(settings, *each, error));
    }
    const char *const shorthands[][2] = {{"city.map", options->map},
                                         {"server.data", options->data},
                                         {"server.listen", options->listen}};
    for (size_t i = 0; i < G_N_ELEMENTS(shorthands); i++) {
        if (shorthands[i][1] != NULL) {
            FF_TRY(ff_settings_set(settings, shorthands[i][0], shorthands[i][1], error));
        }
    }
    if (settings->data_dir[0] == '\0') {
        return FF_FAIL(error, FF_BAD_USAGE, "the data folder's name is empty");
    }
    ff_settings_remember(settings);
    return ff_settings_resolve(settings, error);
}

ff_status ff_cli_parse(char **arguments, const char *summary, unsigned shared,
                       const GOptionEntry *own, ff_settings *settings, ff_error *error) {
    g_autofree char *program = g_strconcat("flagfall ", arguments[0], NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, summary);
    if (own != NULL) {
        g_option_context_add_main_entries(context, own, NULL);
    }
    shared_options options = {0};
    add_shared_options(context, shared, &options);

    g_auto(GStrv) rest = g_strdupv(arguments);
    g_autoptr(GError) failure = NULL;
    ff_status status;
    if (!g_option_context_parse_strv(context, &rest, &failure)) {
        status = FF_FAIL(error, FF_BAD_USAGE, "%s; see '%s --help'", failure->message, program);
    } else if (rest[1] != NULL) {
        status = FF_FAIL(error, FF_BAD_USAGE, "'%s' belongs to no option; see '%s --help'", rest[1],
                         program);
    } else {
        status = apply(&options, shared, settings, error);
        if (!(shared & FF_CLI_OPEN)) {
            ff_settings_clear(settings);
        }
    }
    g_free(options.config);
    g_strfreev(options.assignments);
    g_free(options.map);
    g_free(options.data);
    g_free(options.listen);
    return status;
}

ff_status ff_cli_load_roads(const ff_settings *settings, ff_roads **out, ff_error *error) {
    if (settings->map[0] == '\0') {
        ff_say(FF_INFO, "no_map",
               "no map was given: serving the whole globe with straight-line times");
        *out = ff_roads_create_straight(settings->roads);
        return FF_OK;
    }
    g_autofree char *cache_dir = g_build_filename(settings->data_dir, "maps", NULL);
    ff_progress_sayer sayer = ff_say_progress();
    return ff_map_file_load(settings->map, cache_dir, settings->roads, &sayer.progress, out, error);
}

ff_status ff_cli_use_town(ff_settings *settings, ff_error *error) {
    if (g_mkdir_with_parents(settings->data_dir, 0700) != 0) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot make the data folder %s: %s",
                       settings->data_dir, g_strerror(errno));
    }
    g_autofree char *path = g_build_filename(settings->data_dir, "town.osm", NULL);
    ff_say(FF_INFO, "no_map", "no map was given: using a made-up town, %s", path);
    FF_TRY(ff_town_write(path, error));
    settings->is_made_up = true;
    return ff_settings_set(settings, "city.map", path, error);
}

static void say_what_differs(const ff_settings *settings, const ff_speed_model *model) {
    const char *own_zone = g_time_zone_get_identifier(model->zone);
    const char *city_zone = g_time_zone_get_identifier(settings->city.time_zone);
    if (strcmp(own_zone, city_zone) != 0) {
        ff_say(FF_WARNING, "model_zone",
               "the model's hours are those of %s, and city.time_zone is %s; if the trips had "
               "local times, learn again with the city's zone",
               own_zone, city_zone);
    }
    if (settings->roads.speed_factor != 1) {
        ff_say(FF_WARNING, "model_scaled",
               "roads.speed_factor multiplies the learned speeds by %g; leave it at 1 to use them "
               "as they are",
               settings->roads.speed_factor);
    }
}

static ff_status load_model(const ff_settings *settings, const char *key, const char *path,
                            const ff_roads *roads, ff_speed_model **out, ff_error *error) {
    const double refreshed_share = 0.9; /* A newer extract of the same place has more. */
    *out = NULL;
    if (path[0] == '\0') {
        return FF_OK;
    }
    if (settings->map[0] == '\0') {
        return FF_FAIL(error, FF_BAD_USAGE, "%s needs a map; name one with --map", key);
    }
    double found_share;
    FF_TRY(ff_model_file_read(path, roads, out, &found_share, error));
    ff_say(found_share < refreshed_share ? FF_WARNING : FF_INFO, "model_loaded",
           "using the times of %s; %.0f%% of its roads are on this map", path, 100 * found_share);
    say_what_differs(settings, *out);
    return FF_OK;
}

ff_status ff_cli_load_model(const ff_settings *settings, const ff_roads *roads,
                            ff_speed_model **out, ff_error *error) {
    return load_model(settings, "roads.model", settings->model, roads, out, error);
}

ff_status ff_cli_load_true_model(const ff_settings *settings, const ff_roads *roads,
                                 ff_speed_model **out, ff_error *error) {
    return load_model(settings, "sim.model", settings->sim_model, roads, out, error);
}

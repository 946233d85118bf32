/* Every setting, from defaults, an INI file and `--set`. Any thread. */
#ifndef FF_SETTINGS_SETTINGS_H
#define FF_SETTINGS_SETTINGS_H

#include "base/status.h"
#include "city/rules.h"
#include "sim/settings.h"
#include "speeds/rules.h"

#include <stdio.h>

enum { FF_SETTING_TEXT_MAX = 1023 };
typedef char ff_setting_text[FF_SETTING_TEXT_MAX + 1];

typedef struct {
    ff_rules city;
    ff_road_options roads;
    ff_speed_rules speeds;
    ff_setting_text model; /* Empty for none. */
    ff_setting_text map;   /* Empty for none. */
    ff_setting_text data_dir;
    ff_setting_text listen;
    ff_setting_text public_url, tile_url, tile_attribution; /* Empty for none. */
    ff_setting_text store_url, log_url;                     /* Empty for the embedded ones. */
    int64_t log_retention_days;
    double clock_rate;
    ff_sim_settings sim;
    ff_setting_text sim_model; /* Empty for the same as `model`. */
    bool is_demo;              /* Has no key, so that no file can switch it on. */
    bool is_made_up;           /* The map is the generated town. No key either. */
    GArray *assignments;       /* What was set, or NULL. */
} ff_settings;

/* Gives every setting its default, ready for use. */
void ff_settings_init(ff_settings *settings);

/* Frees what setting and reading have collected. The values stay. */
void ff_settings_clear(ff_settings *settings);

/* The caller clears the copy. */
ff_settings ff_settings_copy(const ff_settings *settings);

/* What was set since the last clearing, each key once as `section.key=value`, with the value that
 * was set last. The caller frees it with g_strfreev(). */
char **ff_settings_changes(const ff_settings *settings);

/* These fail with FF_BAD_USAGE. The key is `section.key`. A value is checked at once, but one that
 * belongs in `city` gets there only by ff_settings_resolve(). */
ff_status ff_settings_set(ff_settings *settings, const char *name, const char *value,
                          ff_error *error);
ff_status ff_settings_read(ff_settings *settings, const char *path, ff_error *error);
ff_status ff_settings_set_pair(ff_settings *settings, const char *key_is_value, ff_error *error);

/* Works out `city` from all that was set. Fails with FF_BAD_USAGE, changing nothing, if keys
 * contradict each other. */
ff_status ff_settings_resolve(ff_settings *settings, ff_error *error);

/* Writes a Markdown table of every key, with its default and its meaning. */
void ff_settings_describe(FILE *out);

#endif

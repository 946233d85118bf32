#include "settings/settings.h"

#include "base/check.h"
#include "settings/keys.h"

enum { KEY_LENGTH_MAX = 128 };

void ff_settings_init(ff_settings *settings) {
    *settings = (ff_settings){0};
    for (const ff_key *key = ff_keys; key->name != NULL; key++) {
        ff_error error;
        FF_CHECK(key->parse(key, key->initial, (char *)settings + key->offset, &error) == FF_OK);
    }
}

/* Levenshtein's distance, except that what is missing from the front of `typed` costs little, so
 * that a key in the wrong section or in none still finds its place. */
static size_t difference(const char *typed, const char *known) {
    enum { EDIT = 8, MISSING_AT_FRONT = 1 };
    size_t row[KEY_LENGTH_MAX + 1], length = strlen(known);
    for (size_t k = 0; k <= length; k++) {
        row[k] = k * MISSING_AT_FRONT;
    }
    for (size_t t = 0; typed[t] != '\0' && t < KEY_LENGTH_MAX; t++) {
        size_t diagonal = row[0];
        row[0] += EDIT;
        for (size_t k = 1; k <= length; k++) {
            size_t replaced = diagonal + (g_ascii_tolower(typed[t]) == known[k - 1] ? 0 : EDIT);
            diagonal = row[k];
            row[k] = MIN(replaced, MIN(row[k], row[k - 1]) + EDIT);
        }
    }
    return row[length];
}

static const ff_key *nearest_key(const char *name) {
    const ff_key *nearest = ff_keys;
    for (const ff_key *key = ff_keys; key->name != NULL; key++) {
        nearest = difference(name, key->name) < difference(name, nearest->name) ? key : nearest;
    }
    return nearest;
}

ff_status ff_settings_set(ff_settings *settings, const char *name, const char *value,
                          ff_error *error) {
    const ff_key *key = nearest_key(name);
    if (g_ascii_strcasecmp(name, key->name) != 0) {
        return FF_FAIL(error, FF_BAD_USAGE, "there is no setting '%.80s'; did you mean '%s'?", name,
                       key->name);
    }
    ff_error cause;
    if (key->parse(key, value, (char *)settings + key->offset, &cause) != FF_OK) {
        return FF_FAIL(error, FF_BAD_USAGE, "%s %s, not '%.80s'", key->name, cause.detail, value);
    }
    return FF_OK;
}

void ff_settings_describe(FILE *out) {
    fputs("| Key | Default | Meaning |\n|---|---|---|\n", out);
    for (const ff_key *key = ff_keys; key->name != NULL; key++) {
        const char *quote = key->initial[0] != '\0' ? "`" : "";
        fprintf(out, "| `%s` | %s%s%s | %s |\n", key->name, quote, key->initial, quote,
                key->meaning);
    }
}

/* The table of settings, for the files of this folder. */
#ifndef FF_SETTINGS_KEYS_H
#define FF_SETTINGS_KEYS_H

#include "settings/settings.h"

typedef struct ff_key ff_key;

/* Writes the value to the field, or says what a value must be, as in "must be true or false". */
typedef ff_status ff_value_parser(const ff_key *key, const char *text, void *field,
                                  ff_error *error);

struct ff_key {
    const char *name;
    ff_value_parser *parse;
    size_t offset;       /* Of the field. */
    const char *initial; /* The default, as a user would write it. */
    double least, most;  /* Of a number. */
    const char *meaning;
};

extern const ff_key ff_keys[]; /* Ends with a NULL name. */

ff_value_parser ff_parse_integer, ff_parse_real, ff_parse_switch, ff_parse_text, ff_parse_name,
    ff_parse_policy, ff_parse_products;

#endif

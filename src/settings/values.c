/* The kinds of value that a setting can have. */
#include "settings/keys.h"

ff_status ff_parse_integer(const ff_key *key, const char *text, void *field, ff_error *error) {
    int64_t least = (int64_t)key->least, most = (int64_t)key->most;
    if (!g_ascii_string_to_signed(text, 10, least, most, field, NULL)) {
        return FF_FAIL(error, FF_BAD_USAGE, "must be a whole number from %.0f to %.0f", key->least,
                       key->most);
    }
    return FF_OK;
}

ff_status ff_parse_real(const ff_key *key, const char *text, void *field, ff_error *error) {
    char *end;
    double value = g_ascii_strtod(text, &end);
    if (end == text || *end != '\0' || !(value >= key->least && value <= key->most)) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "must be a number from %g to %g, with a point before any decimals",
                       key->least, key->most);
    }
    *(double *)field = value;
    return FF_OK;
}

/* Returns the word's place in a list that ends in NULL, whatever its case, or -1. */
static int find_word(const char *const *words, const char *text) {
    g_autofree char *word = g_ascii_strdown(text, -1);
    return ff_name_find(words, word);
}

ff_status ff_parse_switch(G_GNUC_UNUSED const ff_key *key, const char *text, void *field,
                          ff_error *error) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    int place = find_word(words, text);
    if (place < 0) {
        return FF_FAIL(error, FF_BAD_USAGE, "must be true or false");
    }
    *(bool *)field = place % 2;
    return FF_OK;
}

ff_status ff_parse_policy(G_GNUC_UNUSED const ff_key *key, const char *text, void *field,
                          ff_error *error) {
    static const char *const words[] = {
        [FF_MATCH_BATCH] = "batch", [FF_MATCH_CLOSEST] = "closest", NULL};
    int place = find_word(words, text);
    if (place < 0) {
        return FF_FAIL(error, FF_BAD_USAGE, "must be batch or closest");
    }
    *(ff_match_policy *)field = (ff_match_policy)place;
    return FF_OK;
}

ff_status ff_parse_text(G_GNUC_UNUSED const ff_key *key, const char *text, void *field,
                        ff_error *error) {
    if (strlen(text) > FF_SETTING_TEXT_MAX) {
        return FF_FAIL(error, FF_BAD_USAGE, "must be at most %d bytes long", FF_SETTING_TEXT_MAX);
    }
    g_strlcpy(field, text, sizeof(ff_setting_text));
    return FF_OK;
}

ff_status ff_parse_name(G_GNUC_UNUSED const ff_key *key, const char *text, void *field,
                        ff_error *error) {
    size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
    if (length == 0 || length > FF_NAME_MAX || text[length] != '\0') {
        return FF_FAIL(error, FF_BAD_USAGE, "must be 1 to %d characters of A-Z a-z 0-9 _ -",
                       FF_NAME_MAX);
    }
    g_strlcpy(field, text, FF_NAME_MAX + 1);
    return FF_OK;
}

ff_status ff_parse_products(const ff_key *key, const char *text, void *field, ff_error *error) {
    g_auto(GStrv) names = g_strsplit(text, ",", -1);
    ff_rules rules = *(ff_rules *)field;
    bool valid = names[0] != NULL && g_strv_length(names) <= FF_PRODUCTS_MAX;
    for (rules.product_count = 0; valid && names[rules.product_count] != NULL;) {
        const char *name = g_strstrip(names[rules.product_count]);
        valid = ff_rules_find_product(&rules, name) < 0 &&
                ff_parse_name(key, name, rules.products[rules.product_count].name, error) == FF_OK;
        rules.product_count++;
    }
    if (!valid) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "must be 1 to %d different names of A-Z a-z 0-9 _ -, with commas between",
                       FF_PRODUCTS_MAX);
    }
    *(ff_rules *)field = rules;
    return FF_OK;
}

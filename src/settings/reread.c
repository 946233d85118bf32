/* The settings as they are now, for a server that runs on. */
#include "settings/keys.h"

static ff_status read_all(const ff_settings *running, ff_settings *all, ff_error *error) {
    if (running->source.file != NULL) {
        FF_TRY(ff_settings_read(all, running->source.file, error));
    }
    if (running->source.file_has_keys && !all->source.file_has_keys) {
        return FF_FAIL(error, FF_BAD_USAGE, "%s has no settings in it", running->source.file);
    }
    g_auto(GStrv) pairs =
        g_strsplit(running->source.pairs != NULL ? running->source.pairs : "", "\n", -1);
    for (char **pair = pairs; *pair != NULL; pair++) {
        FF_TRY(ff_settings_set_pair(all, *pair, error));
    }
    return ff_settings_resolve(all, error);
}

static ff_status pick_city(const ff_settings *all, const char *name, ff_settings *out,
                           ff_error *error) {
    for (size_t place = 0; place < all->city_count; place++) {
        if (strcmp(all->cities[place].name, name) == 0) {
            ff_settings_of_city(all, place, out);
            return FF_OK;
        }
    }
    return FF_FAIL(error, FF_BAD_USAGE,
                   "the settings no longer name the city %s, which needs a restart", name);
}

/* Drivers, rides and surge know a product by its place, and a day's takings are in one currency. */
static ff_status check_alike(const ff_rules *old, const ff_rules *new, ff_error *error) {
    bool has_same_products = old->product_count == new->product_count;
    for (size_t i = 0; has_same_products && i < old->product_count; i++) {
        has_same_products = strcmp(old->products[i].name, new->products[i].name) == 0;
    }
    if (!has_same_products) {
        return FF_FAIL(error, FF_BAD_USAGE, "a change of city.products needs a restart");
    }
    const ff_tariff *before = &old->products[0].tariff, *after = &new->products[0].tariff;
    if (strcmp(before->currency, after->currency) != 0 || before->decimals != after->decimals) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "a change of fare.currency or fare.decimals needs a restart");
    }
    return FF_OK;
}

ff_status ff_settings_reread(const ff_settings *settings, ff_settings *out, ff_error *error) {
    ff_settings all;
    ff_settings_init(&all);
    ff_status status = read_all(settings, &all, error);
    if (status == FF_OK) {
        status = pick_city(&all, settings->city.name, out, error);
    }
    ff_settings_clear(&all);
    FF_TRY(status);
    if (settings->zones[0] != '\0' && out->zones[0] == '\0') { /* As when the file is cut short. */
        return FF_FAIL(error, FF_BAD_USAGE,
                       "city.zones is gone; to do without zones, name a file that has no features");
    }
    return check_alike(&settings->city, &out->city, error);
}

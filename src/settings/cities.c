/* Which cities the settings name, and what they must agree on. */
#include "base/check.h"
#include "settings/keys.h"

static ff_assignments assignments_for(const ff_settings *settings, const char *city) {
    const GArray *all = settings->assignments;
    return all != NULL ? (ff_assignments){(const ff_assignment *)all->data, all->len, city}
                       : (ff_assignments){.city = city};
}

static int find_city(const ff_settings *settings, const char *name) {
    for (size_t i = 0; i < settings->city_count; i++) {
        if (g_ascii_strcasecmp(settings->cities[i].name, name) == 0) {
            return (int)i;
        }
    }
    return FF_NO_CITY;
}

/* In the order of their first mention, and as that spells them. Without any, `city.name` alone. */
static ff_status list_cities(ff_settings *settings, size_t *chosen, ff_error *error) {
    ff_assignments all = assignments_for(settings, "");
    settings->city_count = 0;
    for (size_t i = 0; i < all.count; i++) {
        const ff_assignment *each = &all.items[i];
        if (each->city[0] == '\0' || find_city(settings, each->city) != FF_NO_CITY) {
            continue;
        }
        if (settings->city_count == FF_CITIES_MAX) {
            return FF_FAIL(error, FF_BAD_USAGE, "%sthere may be %d cities, and %s is one more",
                           each->origin, FF_CITIES_MAX, each->city);
        }
        settings->cities[settings->city_count++].name = g_intern_string(each->city);
    }
    *chosen = 0;
    const ff_assignment *named = ff_winner(all, "city.name", "");
    if (settings->city_count == 0) {
        FF_TRY(ff_resolve_city(all, settings, error));
        settings->cities[settings->city_count++].name = g_intern_string(settings->city.name);
    } else if (named != NULL && find_city(settings, named->text) == FF_NO_CITY) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "%scity.name is %s, but other cities have sections and it has none; add "
                       "[city.%s] with its map",
                       named->origin, named->text, named->text);
    } else if (named != NULL) {
        *chosen = (size_t)find_city(settings, named->text);
    }
    return FF_OK;
}

static ff_status resolve_each(ff_settings *settings, ff_error *error) {
    for (size_t i = 0; i < settings->city_count; i++) {
        const char *name = settings->cities[i].name;
        ff_error cause;
        if (ff_resolve_city(assignments_for(settings, name), settings, &cause) != FF_OK) {
            bool is_alone = settings->city_count == 1;
            return FF_FAIL(error, cause.status, "%s%s%s", cause.detail, is_alone ? "" : "; in ",
                           is_alone ? "" : name);
        }
        const char *own = settings->city_store_url;
        settings->cities[i].store_url = g_intern_string(own[0] != '\0' ? own : settings->store_url);
    }
    return FF_OK;
}

/* In the assignment's own city, or in any if they all share it. */
static bool is_offered(const ff_settings *settings, const ff_assignment *assignment) {
    for (size_t i = 0; i < settings->city_count; i++) {
        const char *name = settings->cities[i].name;
        if ((assignment->city[0] == '\0' || g_ascii_strcasecmp(assignment->city, name) == 0) &&
            ff_city_offers(assignments_for(settings, name), assignment->product)) {
            return true;
        }
    }
    return false;
}

static ff_status check_product_names(const ff_settings *settings, ff_error *error) {
    ff_assignments all = assignments_for(settings, "");
    for (size_t i = 0; i < all.count; i++) {
        const ff_assignment *each = &all.items[i];
        if (each->product[0] != '\0' && !is_offered(settings, each)) {
            return FF_FAIL(error, FF_BAD_USAGE,
                           "%sthere are settings for product.%s, but city.%s%sproducts lacks '%s'; "
                           "add it there",
                           each->origin, each->product, each->city,
                           each->city[0] != '\0' ? "." : "", each->product);
        }
    }
    return FF_OK;
}

static ff_status resolve_candidacies(ff_settings *settings, ff_error *error) {
    ff_cluster_settings *cluster = &settings->cluster;
    const ff_assignment *given = ff_winner(assignments_for(settings, ""), "cluster.cities", "");
    bool is_none = g_ascii_strcasecmp(cluster->cities, "none") == 0;
    bool is_all = given == NULL || g_ascii_strcasecmp(cluster->cities, "all") == 0;
    cluster->candidacies = is_all ? UINT64_MAX : 0;
    if (is_all || is_none) {
        return FF_OK;
    }
    g_auto(GStrv) names = g_strsplit(cluster->cities, ",", -1);
    for (size_t i = 0; i == 0 || names[i] != NULL; i++) {
        const char *name = names[i] != NULL ? g_strstrip(names[i]) : "";
        int city = find_city(settings, name);
        if (city == FF_NO_CITY) {
            return FF_FAIL(error, FF_BAD_USAGE,
                           "%scluster.cities must be all, none or names of cities, and there is no "
                           "city '%.80s'",
                           given->origin, name);
        }
        cluster->candidacies |= UINT64_C(1) << city;
    }
    return FF_OK;
}

ff_status ff_settings_resolve(ff_settings *settings, ff_error *error) {
    ff_settings trial = *settings;
    size_t chosen;
    FF_TRY(list_cities(&trial, &chosen, error));
    FF_TRY(check_product_names(&trial, error));
    FF_TRY(resolve_each(&trial, error));
    FF_TRY(resolve_candidacies(&trial, error));
    FF_TRY(ff_resolve_city(assignments_for(&trial, trial.cities[chosen].name), &trial, error));
    *settings = trial;
    return FF_OK;
}

void ff_settings_of_city(const ff_settings *settings, size_t place, ff_settings *out) {
    *out = *settings;
    out->assignments = NULL;
    ff_error error;
    FF_CHECK(ff_resolve_city(assignments_for(settings, settings->cities[place].name), out,
                             &error) == FF_OK);
}

char **ff_settings_databases(const ff_settings *settings) {
    GPtrArray *urls = g_ptr_array_new();
    g_ptr_array_add(urls, g_strdup(settings->store_url));
    for (size_t i = 0; i < settings->city_count; i++) {
        const char *url = settings->cities[i].store_url;
        if (!g_ptr_array_find_with_equal_func(urls, url, g_str_equal, NULL)) {
            g_ptr_array_add(urls, g_strdup(url));
        }
    }
    g_ptr_array_add(urls, NULL);
    return (char **)g_ptr_array_free(urls, false);
}

static bool is_sqlite(const char *url) {
    return url[0] == '\0' || g_strcmp0(g_uri_peek_scheme(url), "sqlite") == 0;
}

ff_status ff_settings_check_serving(const ff_settings *settings, ff_error *error) {
    bool is_clustered = settings->bus_url[0] != '\0';
    if (is_clustered && settings->cluster.candidacies != 0 && is_sqlite(settings->store_url)) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "bus.url needs store.url to be postgresql://..., as nodes cannot share an "
                       "SQLite file");
    }
    for (size_t i = 0; i < settings->city_count; i++) {
        const char *name = settings->cities[i].name, *url = settings->cities[i].store_url;
        if (!is_clustered && !(settings->cluster.candidacies >> i & 1)) {
            return FF_FAIL(error, FF_BAD_USAGE,
                           "cluster.cities leaves %s to other nodes, which needs bus.url", name);
        }
        if (url[0] != '\0' && is_sqlite(url) && !is_sqlite(settings->store_url)) {
            return FF_FAIL(error, FF_BAD_USAGE,
                           "the store_url of %s must be postgresql://..., as store.url is", name);
        }
    }
    if (settings->webhook.url[0] != '\0' && settings->webhook.secret[0] == '\0') {
        return FF_FAIL(
            error, FF_BAD_USAGE,
            "webhook.url needs a key to sign with; set webhook.secret, or FLAGFALL_WEBHOOK_SECRET");
    }
    if (settings->ingest.topic[0] != '\0' && settings->ingest.url[0] == '\0' &&
        settings->log_url[0] == '\0') {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "ingest.topic needs brokers; set ingest.url or log.url to kafka://...");
    }
    return FF_OK;
}

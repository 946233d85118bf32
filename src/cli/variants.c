#include "cli/variants.h"

enum { LABEL_MAX_BYTES = 200 };

static const ff_scenario_variant policies[] = {
    {"closest", "match.policy=closest match.back_to_back=false reposition.enabled=false"},
    {"batch", "match.policy=batch match.back_to_back=false reposition.enabled=false"},
    {"back-to-back", "match.policy=batch match.back_to_back=true reposition.enabled=false"},
    {"reposition", "match.policy=batch match.back_to_back=false reposition.enabled=true"},
    {"everything", "match.policy=batch match.back_to_back=true reposition.enabled=true"},
};

static const ff_scenario_variant unchanged = {"", ""};

static void free_variant(void *element) {
    ff_variant *variant = element;
    ff_speed_model_destroy(variant->true_model);
    ff_speed_model_destroy(variant->model);
    ff_settings_clear(&variant->settings);
    g_free(variant->label);
    g_free(variant);
}

static ff_status add_policy(GArray *chosen, const char *name, ff_error *error) {
    for (size_t i = 0; i < G_N_ELEMENTS(policies); i++) {
        if (g_ascii_strcasecmp(name, policies[i].label) == 0) {
            g_array_append_val(chosen, policies[i]);
            return FF_OK;
        }
    }
    return FF_FAIL(error, FF_BAD_USAGE,
                   "--policy takes closest, batch, back-to-back, reposition or everything, with "
                   "commas between them, not '%.80s'",
                   name);
}

char **ff_settings_to_show(char **pairs) {
    const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_CASELESS;
    g_autoptr(GStrvBuilder) shown = g_strv_builder_new();
    g_autoptr(GRegex) folder = g_regex_new("\\.model *=\\K.*/", flags, 0, NULL);
    for (char **each = pairs; *each != NULL; each++) {
        g_autofree char *brief = g_regex_replace_literal(folder, *each, -1, 0, "", 0, NULL);
        if (g_regex_match_simple(
                "^ *((driver|match|reposition|offer|fare|product|quote|surge|trail|"
                "roads|sim)\\.|city\\.(products|time_zone) *=)",
                brief, flags, 0)) {
            g_strv_builder_add(shown, brief);
        }
    }
    return g_strv_builder_end(shown);
}

static ff_status split(const char *text, char ***pairs, ff_error *error) {
    if (text[strspn(text, " ")] == '\0') {
        *pairs = g_new0(char *, 1);
    } else if (!g_shell_parse_argv(text, NULL, pairs, NULL)) {
        return FF_FAIL(error, FF_BAD_USAGE, "--compare has an unclosed quote: %.80s", text);
    }
    return FF_OK;
}

static bool share_a_stage(const ff_settings *a, const ff_settings *b) {
    const ff_tariff *left = &a->city.products[0].tariff, *right = &b->city.products[0].tariff;
    return g_str_equal(a->map, b->map) && a->roads.speed_factor == b->roads.speed_factor &&
           a->roads.snap_m == b->roads.snap_m && a->city.time_zone == b->city.time_zone &&
           g_str_equal(left->currency, right->currency) && left->decimals == right->decimals;
}

static gboolean has_label(const void *variant, const void *label) {
    return g_str_equal(((const ff_variant *)variant)->label, label);
}

/* Two that read alike once they are cut short, or rid of their folders, get numbers. */
static char *label_of(GPtrArray *earlier, const char *policy, const char *comparison) {
    bool has_both = policy[0] != '\0' && comparison[0] != '\0';
    g_autofree char *whole = g_strconcat(policy, has_both ? ", " : "", comparison, NULL);
    const char *mark = strlen(whole) > LABEL_MAX_BYTES ? "…" : "";
    char *label = g_strdup_printf("%.*s%s", LABEL_MAX_BYTES, whole, mark);
    for (int n = 2; g_ptr_array_find_with_equal_func(earlier, label, has_label, NULL); n++) {
        g_free(label);
        label = g_strdup_printf("%.*s%s (%d)", LABEL_MAX_BYTES, whole, mark, n);
    }
    return label;
}

/* A comparison without a label goes by its settings. */
static ff_status add_variant(GPtrArray *variants, const ff_settings *shared,
                             ff_scenario_variant policy, ff_scenario_variant comparison,
                             ff_error *error) {
    g_auto(GStrv) fixed = g_strsplit(policy.settings, " ", -1), compared = NULL;
    FF_TRY(split(comparison.settings, &compared, error));
    g_auto(GStrv) shown = ff_settings_to_show(compared);
    g_autofree char *listed = g_strjoinv(" ", shown);
    ff_variant *variant = g_new0(ff_variant, 1);
    variant->label =
        label_of(variants, policy.label, comparison.label != NULL ? comparison.label : listed);
    variant->settings = ff_settings_copy(shared);
    g_ptr_array_add(variants, variant);
    for (char **pair = fixed; *pair != NULL; pair++) {
        FF_TRY(ff_settings_set_pair(&variant->settings, *pair, error));
    }
    for (char **pair = compared; *pair != NULL; pair++) {
        FF_TRY(ff_settings_set_pair(&variant->settings, *pair, error));
    }
    FF_TRY(ff_settings_resolve(&variant->settings, error));
    if (!share_a_stage(shared, &variant->settings)) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "all runs share the map, roads.speed_factor, roads.snap_m, the time zone "
                       "and the currency; give those with --set, not with --compare");
    }
    if (g_strv_length(shown) < g_strv_length(compared)) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "--compare has a setting of the server's, which has no effect on a run");
    }
    return FF_OK;
}

static GArray *list_comparisons(char **given, const ff_scenario *scenario) {
    GArray *all = g_array_new(false, false, sizeof(ff_scenario_variant));
    for (size_t i = 0; given != NULL && given[i] != NULL; i++) {
        const char *pairs = g_strstrip(given[i]);
        ff_scenario_variant each = {pairs[0] != '\0' ? NULL : "unchanged", pairs};
        g_array_append_val(all, each);
    }
    if (all->len == 1 && g_array_index(all, ff_scenario_variant, 0).label == NULL) {
        /* One thing is compared with what it changes. */
        g_array_prepend_vals(all, &(ff_scenario_variant){"unchanged", ""}, 1);
    }
    for (size_t i = 0; given == NULL && scenario != NULL && scenario->variants[i].label; i++) {
        g_array_append_val(all, scenario->variants[i]);
    }
    return all->len > 0 ? all : g_array_append_val(all, unchanged);
}

static ff_status check_distinct(const GArray *list, const char *option, ff_error *error) {
    const ff_scenario_variant *all = (const ff_scenario_variant *)list->data;
    for (size_t i = 0; i < list->len; i++) {
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (g_str_equal(all[earlier].settings, all[i].settings)) {
                return FF_FAIL(error, FF_BAD_USAGE, "%s has '%.80s' twice", option,
                               all[i].label != NULL ? all[i].label : all[i].settings);
            }
        }
    }
    return FF_OK;
}

ff_status ff_variants_of(const ff_settings *shared, const char *policy_names, char **comparisons,
                         const ff_scenario *scenario, GPtrArray **out, ff_error *error) {
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(ff_scenario_variant));
    g_auto(GStrv) names = g_strsplit(policy_names != NULL ? policy_names : "", ",", -1);
    for (char **name = names; *name != NULL; name++) {
        FF_TRY(add_policy(chosen, g_strstrip(*name), error));
    }
    if (chosen->len == 0) {
        g_array_append_val(chosen, unchanged);
    }
    g_autoptr(GArray) compared = list_comparisons(comparisons, scenario);
    FF_TRY(check_distinct(chosen, "--policy", error));
    FF_TRY(check_distinct(compared, "--compare", error));
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func(free_variant);
    for (size_t p = 0; p < chosen->len; p++) {
        for (size_t c = 0; c < compared->len; c++) {
            FF_TRY(add_variant(variants, shared, g_array_index(chosen, ff_scenario_variant, p),
                               g_array_index(compared, ff_scenario_variant, c), error));
        }
    }
    *out = g_steal_pointer(&variants);
    return FF_OK;
}

static bool is_off_map(const ff_jam *jam, const ff_roads *roads) {
    ff_bounds map = ff_roads_bounds(roads);
    ff_point nearest = {CLAMP(jam->centre.lat, map.south_west.lat, map.north_east.lat),
                        CLAMP(jam->centre.lng, map.south_west.lng, map.north_east.lng)};
    bool spans_antimeridian = map.south_west.lng > map.north_east.lng;
    return !spans_antimeridian && !ff_is_within(jam->centre, nearest, jam->radius_m);
}

ff_status ff_variant_check(const ff_variant *variant, const ff_roads *roads, uint32_t driver_count,
                           ff_error *error) {
    const ff_settings *own = &variant->settings;
    if (driver_count > own->city.driver.max_count) {
        return FF_FAIL(error, FF_BAD_USAGE, "%u drivers are more than driver.max_count lets in",
                       driver_count);
    }
    if (own->sim.jam.radius_m > 0 && is_off_map(&own->sim.jam, roads)) {
        return FF_FAIL(error, FF_BAD_USAGE, "sim.jam is off the map; its latitude comes first");
    }
    return FF_OK;
}

ff_status ff_variant_load_models(ff_variant *variant, const ff_settings *shared,
                                 const ff_roads *roads, ff_error *error) {
    if (!g_str_equal(variant->settings.model, shared->model)) {
        FF_TRY(ff_cli_load_model(&variant->settings, roads, &variant->model, error));
    }
    if (!g_str_equal(variant->settings.sim_model, shared->sim_model)) {
        FF_TRY(ff_cli_load_true_model(&variant->settings, roads, &variant->true_model, error));
    }
    return FF_OK;
}

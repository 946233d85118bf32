#include "cli/variants.h"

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

static ff_status change(ff_settings *settings, const char *pairs, ff_error *error) {
    g_auto(GStrv) each = NULL;
    if (pairs[strspn(pairs, " ")] != '\0' && !g_shell_parse_argv(pairs, NULL, &each, NULL)) {
        return FF_FAIL(error, FF_BAD_USAGE, "--compare has an unclosed quote: %.80s", pairs);
    }
    for (size_t i = 0; each != NULL && each[i] != NULL; i++) {
        FF_TRY(ff_settings_set_pair(settings, each[i], error));
    }
    return FF_OK;
}

static bool share_a_stage(const ff_settings *a, const ff_settings *b) {
    const ff_tariff *left = &a->city.products[0].tariff, *right = &b->city.products[0].tariff;
    return g_str_equal(a->map, b->map) && a->roads.speed_factor == b->roads.speed_factor &&
           a->roads.snap_m == b->roads.snap_m && a->city.time_zone == b->city.time_zone &&
           g_str_equal(left->currency, right->currency) && left->decimals == right->decimals;
}

static ff_status add_variant(GPtrArray *variants, const ff_settings *shared,
                             ff_scenario_variant policy, ff_scenario_variant comparison,
                             ff_error *error) {
    bool has_both = policy.label[0] != '\0' && comparison.label[0] != '\0';
    ff_variant *variant = g_new0(ff_variant, 1);
    variant->label = g_strconcat(policy.label, has_both ? ", " : "", comparison.label, NULL);
    variant->settings = ff_settings_copy(shared);
    g_ptr_array_add(variants, variant);
    for (size_t i = 0; i + 1 < variants->len; i++) {
        if (g_str_equal(((ff_variant *)variants->pdata[i])->label, variant->label)) {
            return FF_FAIL(error, FF_BAD_USAGE, "'%.80s' is to be compared twice", variant->label);
        }
    }
    FF_TRY(change(&variant->settings, policy.settings, error));
    FF_TRY(change(&variant->settings, comparison.settings, error));
    FF_TRY(ff_settings_resolve(&variant->settings, error));
    if (!share_a_stage(shared, &variant->settings)) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "all runs share the map, roads.speed_factor, roads.snap_m, the time zone "
                       "and the currency; give those with --set, not with --compare");
    }
    return FF_OK;
}

static GArray *list_comparisons(char **given, const ff_scenario *scenario) {
    GArray *all = g_array_new(false, false, sizeof(ff_scenario_variant));
    for (size_t i = 0; given != NULL && given[i] != NULL; i++) {
        const char *pairs = g_strstrip(given[i]);
        ff_scenario_variant each = {pairs[0] != '\0' ? pairs : "unchanged", pairs};
        g_array_append_val(all, each);
    }
    if (all->len == 1 && given[0][0] != '\0') { /* One thing is compared with what it changes. */
        g_array_prepend_vals(all, &(ff_scenario_variant){"unchanged", ""}, 1);
    }
    for (size_t i = 0; given == NULL && scenario != NULL && scenario->variants[i].label; i++) {
        g_array_append_val(all, scenario->variants[i]);
    }
    return all->len > 0 ? all : g_array_append_val(all, unchanged);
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

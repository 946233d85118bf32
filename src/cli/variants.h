/* The sets of settings that one call of `simulate` compares. The main thread only. */
#ifndef FF_CLI_VARIANTS_H
#define FF_CLI_VARIANTS_H

#include "cli/cli.h"
#include "sim/scenario.h"

typedef struct {
    char *label; /* Short, fit to show, and no other variant's. */
    ff_settings settings;
    ff_speed_model *model, *true_model; /* Only where its own settings name another file. */
} ff_variant;

/* Yields an array of pointers: each policy of a list such as "closest,batch", with each comparison,
 * such as "surge.cap=1 fare.base=300". Without comparisons, the scenario's stand in. Any of the
 * three may be NULL. */
ff_status ff_variants_of(const ff_settings *shared, const char *policy_names, char **comparisons,
                         const ff_scenario *scenario, GPtrArray **out, ff_error *error);

/* Of some KEY=VALUE, those that bear on a run, without their folders. A report gets passed around,
 * so it names no address, no password and no folder. The caller frees them. */
char **ff_settings_to_show(char **pairs);

/* Refuses settings that would quietly not do what they say. */
ff_status ff_variant_check(const ff_variant *variant, const ff_roads *roads, uint32_t driver_count,
                           ff_error *error);

ff_status ff_variant_load_models(ff_variant *variant, const ff_settings *shared,
                                 const ff_roads *roads, ff_error *error);

#endif

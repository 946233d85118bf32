/* Runs of the production city core against simulated people, in virtual time. The same trial
 * always has the same outcome. Any thread. */
#ifndef FF_SIMULATE_TRIAL_H
#define FF_SIMULATE_TRIAL_H

#include "settings/settings.h"
#include "sim/scenario.h"
#include "simulate/outcome.h"
#include "speeds/model.h"

#include <stdatomic.h>

/* Where, and who rides: a scenario's people, or else sifted trips, or else made-up ones. */
typedef struct {
    const ff_roads *roads;
    const ff_scenario *scenario;
    const ff_trips *trips;
    struct {
        uint32_t driver_count; /* That they would keep busy about half of the time, */
        double per_hour;       /* unless this is above zero. */
        int64_t duration_ms;
    } made_up;
} ff_stage;

/* It only borrows, and trials may share all of it. */
typedef struct {
    const ff_stage *stage;
    const char *variant;
    const ff_settings *settings;
    const ff_speed_model *model, *true_model; /* Either may be NULL. */
    uint32_t driver_count;
    uint64_t seed;
} ff_trial;

enum { FF_TRIAL_STEPS = 1000 };

/* Adds FF_TRIAL_STEPS to *progress as it goes. The caller clears the outcome. */
ff_outcome ff_trial_run(const ff_trial *trial, atomic_size_t *progress);

/* Runs them on all processors, and writes an outcome for each. */
void ff_trials_run(const ff_trial *trials, size_t count, ff_progress *progress,
                   ff_outcome *outcomes);

#endif

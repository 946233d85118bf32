/* Fits a model of travel times to past trips. One thread only. */
#ifndef FF_LEARN_FIT_H
#define FF_LEARN_FIT_H

#include "learn/effects.h"
#include "learn/lessons.h"

enum { FF_FIT_TRIPS_MIN = 10 };

/* What all fits of one set of trips share. The roads have a speed factor of 1. */
typedef struct {
    const ff_roads *roads;
    const ff_effects *effects;
    const ff_lessons *lessons;
    GTimeZone *zone;
    ff_progress *progress;
} ff_course;

/* Fails with FF_BAD_FILE if the trips are too few, or their durations cannot be those of cars. */
ff_status ff_fit_check(const ff_lessons *lessons, const ff_trips *skipped, ff_error *error);

/* Sees only the chosen lessons, of which at least one is whole. `step` names the work to the
 * progress. The caller owns the model. */
ff_speed_model *ff_fit(const ff_course *course, const GPtrArray *chosen, const char *step);

#endif

/* How far off the times are for trips that a fit has not seen. One thread only. */
#ifndef FF_LEARN_EXAM_H
#define FF_LEARN_EXAM_H

#include "learn/fit.h"

typedef enum { FF_BY_LIMITS, FF_BY_FACTOR, FF_BY_MODEL, FF_PREDICTOR_COUNT } ff_predictor;

/* The shares are of a trip's real duration. */
typedef struct {
    double median_share, p90_share, median_s;
    double bias_share; /* The median with its sign: above zero if trips end sooner than told. */
} ff_marks;

typedef struct {
    size_t judged; /* If zero, there are no marks. */
    ff_marks marks[FF_PREDICTOR_COUNT];
} ff_exam;

/* Cross-validation: leaves out each fifth of the course's trips in turn, fits the rest and judges
 * that fifth, until enough are judged. */
ff_exam ff_exam_by_folds(const ff_course *course);

/* Judges a model, which was fitted to the whole course, on other trips. */
ff_exam ff_exam_on(const ff_course *course, const ff_speed_model *model, const ff_lessons *unseen);

/* The one factor on the speed limits' times that gives these lessons the least median error. */
double ff_best_factor(const GPtrArray *chosen);

#endif

/* Travel times learned from past trips, laid over one map. Any number of threads may read a model.
 */
#ifndef FF_SPEEDS_MODEL_H
#define FF_SPEEDS_MODEL_H

#include "roads/metric.h"
#include "roads/roads.h"

typedef struct ff_speed_model ff_speed_model;

void ff_speed_model_destroy(ff_speed_model *model); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ff_speed_model, ff_speed_model_destroy)

/* The usual times at a moment, divided by the roads' speed factor, with the correction of whole
 * trips. Without a model, those of the speed limits. The roads have the graph that the model was
 * laid over. The caller owns the costs. */
ff_costs ff_speed_model_costs(const ff_speed_model *model, const ff_roads *roads, int64_t unix_ms);

/* Moments of one period have the same costs. Without a model, all are of period 0. */
unsigned ff_speed_model_period(const ff_speed_model *model, int64_t unix_ms);

/* Multiplies the time of each link, and of the turns at its end, by the link's factor. */
void ff_costs_scale(ff_costs *costs, const ff_graph *graph, const double *factors);

#endif

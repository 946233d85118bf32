/* The unknowns of a fit. Most are slownesses, which many roads or hours share, so that a road or an
 * hour with few trips goes by its neighbours. Any number of threads may read them. */
#ifndef FF_LEARN_EFFECTS_H
#define FF_LEARN_EFFECTS_H

#include "learn/ridge.h"
#include "speeds/model_parts.h"

/* The first effects: the parts of the correction, and the slowness of all roads at all hours. */
enum { FF_EFFECT_FIXED_MS, FF_EFFECT_SHARE, FF_EFFECT_MS_PER_M, FF_EFFECT_OVERALL };

/* A link's effects of place, after its areas. A street is the roads of one name, class and compass
 * quarter in one of the largest areas. */
enum { FF_PLACE_STREET = FF_AREA_LEVELS, FF_PLACE_OWN, FF_PLACE_COUNT };

typedef struct {
    const ff_graph *graph;
    GArray *deviations;                  /* By effect, of its prior. */
    uint32_t (*of_link)[FF_PLACE_COUNT]; /* By link. */
    GHashTable *areas, *streets;         /* To effects. */
} ff_effects;

/* The graph must outlive them. */
ff_effects ff_effects_of(const ff_graph *graph);
void ff_effects_clear(ff_effects *effects);

/* A link's slowness in an hour of the week is the sum of these two. `values` are by effect. */
double ff_effects_of_place(const ff_effects *effects, const double *values, uint32_t link);
double ff_effects_of_time(const double *values, ff_road_class road_class, unsigned hour);

/* Each adds to the current row, whose value rises with that slowness by `slope`. */
void ff_effects_add_place(const ff_effects *effects, ff_ridge *ridge, uint32_t link, double slope);
void ff_effects_add_time(ff_ridge *ridge, ff_road_class road_class, unsigned hour, double slope);

ff_correction ff_effects_correction(const double *values);

/* The caller owns the model, which is complete. */
ff_speed_model *ff_effects_model(const ff_effects *effects, const double *values, GTimeZone *zone);

#endif

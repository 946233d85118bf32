/* Lays the links of one edition of a map over another by their shapes alone, as editors split,
 * join, renumber and nudge ways. One thread only. */
#ifndef FF_SPEEDS_MODEL_OVERLAY_H
#define FF_SPEEDS_MODEL_OVERLAY_H

#include "speeds/model_parts.h"

typedef struct {
    const ff_roads *roads;
    ff_speed_model *model;
    float *covered_m;       /* By link. */
    double laid_m, found_m; /* Of all the shapes, and of those parts that lie on a road. */
} ff_overlay;

/* The model is new, and of these roads. */
ff_overlay ff_overlay_begin(const ff_roads *roads, ff_speed_model *model);

/* Adds a straight piece of a link, in the direction of driving. */
void ff_overlay_add(ff_overlay *overlay, ff_point from, ff_point to, float slowness);

/* Gives each link the mean slowness along it, and completes the model. */
void ff_overlay_end(ff_overlay *overlay);

#endif

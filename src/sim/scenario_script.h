/* What a scenario is made of. Times are minutes since it began. */
#ifndef FF_SIM_SCENARIO_SCRIPT_H
#define FF_SIM_SCENARIO_SCRIPT_H

#include "maps/town.h"

enum { FF_SCRIPT_ROWS_MAX = 16 };

/* The streets around a landmark, or with no spread every street of the town. */
typedef struct {
    ff_town_landmark_id landmark;
    double spread_m;
} ff_quarter;

/* Riders who go from one quarter to another. Their rate climbs evenly from nothing to a peak and
 * falls back, or with no peak stays level. */
typedef struct {
    uint32_t riders;
    ff_quarter from, to;
    int begins_min, peak_min, ends_min;
    /* Drivers start, and cruise of their own accord, only where the usual riders are. */
    enum { FF_FLOW_USUAL, FF_FLOW_SUDDEN } kind;
} ff_flow;

/* A point of a curve, which runs straight to the next one, and level after the last. */
typedef struct {
    int at_min;
    double share;
} ff_knot;

/* Each list ends at a row of zeros. */
typedef struct ff_script {
    ff_flow flows[FF_SCRIPT_ROWS_MAX];
    ff_knot speed[FF_SCRIPT_ROWS_MAX];
} ff_script;

#endif

/* How long a car spent on each link that it drove, beside how long that usually takes. One
 * stopwatch per thread. */
#ifndef FF_SPEEDS_STOPWATCH_H
#define FF_SPEEDS_STOPWATCH_H

#include "roads/metric.h"
#include "roads/roads.h"
#include "speeds/probes.h"

typedef struct ff_stopwatch ff_stopwatch;

/* All or part of a link, and the turn at its end if the car took that. A car that stood still has
 * a usual time of zero. */
typedef struct {
    uint32_t link;
    float taken_s, usual_s;
} ff_lap;

/* The roads must outlive the stopwatch. */
ff_stopwatch *ff_stopwatch_create(const ff_roads *roads);
void ff_stopwatch_destroy(ff_stopwatch *watch); /* Accepts NULL. */

/* Takes a probe's fixes. The laps are the stopwatch's, until its next call. */
const GArray *ff_stopwatch_time(ff_stopwatch *watch, const ff_costs *usual, const ff_fix *fixes,
                                size_t count);

#endif

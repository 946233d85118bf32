/* What a whole trip takes beyond its route's time: getting under way, stopping, and the detours of
 * a driver who does not know the fastest route. Any thread. */
#ifndef FF_ROADS_CORRECTION_H
#define FF_ROADS_CORRECTION_H

#include <math.h>
#include <stdint.h>

/* Three amounts to add. Zeroed, it corrects nothing. */
typedef struct {
    double fixed_ms;
    double share; /* Of the route's time. */
    double ms_per_m;
} ff_correction;

/* No trip becomes more than twice as quick as its route, and one that goes nowhere takes no time.
 */
static inline uint32_t ff_correct_ms(const ff_correction *correction, uint32_t route_ms,
                                     double distance_m) {
    double trip_ms = correction->fixed_ms + (1 + correction->share) * route_ms +
                     correction->ms_per_m * distance_m;
    return route_ms == 0 ? 0 : (uint32_t)fmin(fmax(trip_ms, route_ms / 2.0) + 0.5, INT32_MAX);
}

#endif

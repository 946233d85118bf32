/* What a whole trip takes beyond its route's time. */
#ifndef FF_ROADS_CORRECTION_H
#define FF_ROADS_CORRECTION_H

#include <stdint.h>

/* Zeroed, it corrects nothing. */
typedef struct {
    float offset_ms;
} ff_correction;

static inline uint32_t ff_correct_ms(const ff_correction *correction, uint32_t route_ms,
                                     double distance_m) {
    (void)distance_m;
    return route_ms + (uint32_t)correction->offset_ms;
}

#endif

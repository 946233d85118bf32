/* The settings by which road speeds follow the fleet. */
#ifndef FF_SPEEDS_RULES_H
#define FF_SPEEDS_RULES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool live;
    int64_t live_cars; /* The most whose trails are matched to the roads in one update. */
} ff_speed_rules;

#endif

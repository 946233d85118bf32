/* The settings of simulated people and their world. */
#ifndef FF_SIM_SETTINGS_H
#define FF_SIM_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool ideal;
} ff_sim_settings;

#endif

/* The settings by which idle drivers are told where to wait. */
#ifndef FF_REPOSITION_RULES_H
#define FF_REPOSITION_RULES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool enabled;
} ff_reposition_rules;

#endif

/* The settings by which idle drivers are told where to wait. */
#ifndef FF_REPOSITION_RULES_H
#define FF_REPOSITION_RULES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool enabled;
    int64_t interval_ms; /* From the end of one round to the next. */
    int64_t memory_s;    /* A request's weight falls to 1/e in this time. */
    int64_t horizon_s;   /* How far ahead riders and cars are counted. */
    int64_t max_eta_s;
    int64_t rest_s;  /* After a suggestion has run its course, before the next. */
    double min_gain; /* Of waiting saved, per unit of time driven empty. */
} ff_reposition_rules;

#endif

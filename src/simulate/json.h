/* An outcome as one line of JSON, which holds nothing that differs between two runs of a trial. Any
 * thread. */
#ifndef FF_SIMULATE_JSON_H
#define FF_SIMULATE_JSON_H

#include "simulate/outcome.h"

#include <stdio.h>

/* The details are each rider, each driver and each step. */
void ff_outcome_print_json(const ff_outcome *outcome, uint64_t skipped_rows, bool with_details,
                           FILE *out);

#endif

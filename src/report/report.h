/* One self-contained HTML page about the runs of a simulation. Any thread. */
#ifndef FF_REPORT_REPORT_H
#define FF_REPORT_REPORT_H

#include "base/status.h"
#include "sim/scenario.h"
#include "simulate/outcome.h"

#include <stdio.h>

/* All of it is borrowed. Text need not be valid UTF-8. */
typedef struct {
    const ff_scenario *scenario; /* Or NULL. */
    const char *map_path;        /* NULL for the made-up town. */
    const char *trips_path;      /* NULL for made-up riders. */
    uint64_t skipped_rows;
    const char *const *changed; /* KEY=VALUE for what all runs changed, and then NULL. */
    const ff_roads *roads;
    const char *time_zone;
    const ff_outcome *outcomes; /* At least one. Those that differ only in seed are averaged. */
    size_t outcome_count;
} ff_report;

/* False if there is a file with anything in it but an earlier report. */
bool ff_report_may_replace(const char *path);

/* Replaces the file in one step. */
ff_status ff_report_write(const ff_report *report, const char *path, ff_error *error);

/* Prints the chief figures as a table. */
void ff_report_print(const ff_report *report, FILE *out);

#endif

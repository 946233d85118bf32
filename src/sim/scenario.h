/* Named stories, set in the made-up town: who rides, who is on shift, and how the roads run. Any
 * thread. Times are milliseconds since the simulation began. */
#ifndef FF_SIM_SCENARIO_H
#define FF_SIM_SCENARIO_H

#include "sim/demand.h"

typedef struct {
    const char *label;
    const char *settings; /* As `--compare` takes them. */
} ff_scenario_variant;

typedef struct {
    const char *name;    /* As it is typed, such as "wet-monday". */
    const char *title;   /* Such as "A wet Monday". */
    const char *summary; /* One or two sentences. */
    int64_t start_ms;    /* Unix time. The town keeps UTC. */

    /* The caller's own choices win over these three. */
    uint32_t driver_count;           /* On shift at the peak. */
    const char *shifts;              /* As `sim.shifts`, or NULL. */
    ff_scenario_variant variants[3]; /* What it compares. Ends with one that has no label. */

    const struct ff_script *script;
} ff_scenario;

extern const ff_scenario ff_scenarios[]; /* Ends with one that has no name. */

/* NULL if there is none of that name. */
const ff_scenario *ff_scenario_find(const char *name);

/* The riders, who are the same whatever the fleet. The roads must be the town's, and outlive the
 * demand. The caller owns the result. */
ff_demand *ff_scenario_demand(const ff_scenario *scenario, const ff_roads *roads, uint64_t seed);

/* True speeds as a share of those on a dry and empty road. The dispatcher is not told. It changes
 * only on the half hour. */
double ff_scenario_speed_share(const ff_scenario *scenario, int64_t at_ms);

#endif

/* Keeps a road network's times in step with the hour and with the fleet. The same probes always
 * give the same times. One thread at a time, while any others query the roads.
 *
 * Whoever runs it must, by ff_live_speeds_due_ms(), take probes from the city (city/probes.h), pass
 * them to ff_live_speeds_update(), and tell the city if the times changed. It is safe to be late.
 */
#ifndef FF_SPEEDS_LIVE_H
#define FF_SPEEDS_LIVE_H

#include "speeds/model.h"
#include "speeds/probes.h"
#include "speeds/rules.h"

typedef struct ff_live_speeds ff_live_speeds;

/* Of one update. */
typedef struct {
    bool has_changed;    /* The roads have new times. */
    uint32_t cars;       /* That were matched to the roads. */
    uint32_t links;      /* With recent evidence of their own. */
    uint32_t slow_links; /* That take twice as long as their class would, or more. */
    double time_ratio;   /* Of what the fleet's driving takes, to what is usual at this hour. */
} ff_speed_report;

/* Gives the roads the model's times for this moment, and is the only one to set their costs from
 * then on. The model may be NULL. It and the roads must outlive the speeds. */
ff_live_speeds *ff_live_speeds_create(const ff_speed_rules *rules, ff_roads *roads,
                                      const ff_speed_model *model, int64_t now_ms);
void ff_live_speeds_destroy(ff_live_speeds *speeds); /* Accepts NULL. */

/* When the next update is due, which may be in the past, or FF_NEVER. Cheap. */
int64_t ff_live_speeds_due_ms(const ff_live_speeds *speeds, bool has_trips);

/* The slow step. Destroys the probes. */
ff_speed_report ff_live_speeds_update(ff_live_speeds *speeds, ff_probes *probes);

#endif

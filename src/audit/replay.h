/* The audit's model of cities, rides and claims, and the checks on each event. One thread only. */
#ifndef FF_AUDIT_REPLAY_H
#define FF_AUDIT_REPLAY_H

#include "audit/crossings.h"

typedef struct ff_replay ff_replay;

/* Of one database. The arguments must outlive it. The crossings are NULL if there is no other. */
ff_replay *ff_replay_create(const ff_audit_options *options, ff_crossings *crossings,
                            ff_audit_counts *counts);
void ff_replay_destroy(ff_replay *replay);

/* An ff_event_visitor, whose context is the replay. */
void ff_replay_event(void *context, int64_t position, const ff_event *event);

/* Judges the rides that the last event left open in a city. */
void ff_replay_finish(ff_replay *replay, const ff_lease *lease);

#endif

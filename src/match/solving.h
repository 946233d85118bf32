/* What the steps of solving a batch share: timing, assigning and dealing. The matcher's thread
 * only.
 */
#ifndef FF_MATCH_SOLVING_H
#define FF_MATCH_SOLVING_H

#include "match/assign.h"
#include "match/batch.h"

typedef struct {
    ff_place place;
    bool on_map;
    bool dealt;
} ff_car_state;

typedef struct {
    ff_router *router;
    ff_batch *batch;
    const ff_batch_car *cars;
    ff_car_state *states;   /* By car. */
    uint32_t *group_by_car; /* As assigned. */
    ff_edge *edges;         /* Laid out like the batch's candidates. */
    ff_edge_list *lists;    /* By group. */
    uint32_t rider_limit;   /* Riders from here on are deferred. */
    /* Room for the longest list. */
    ff_place *origins;
    uint32_t *etas_ms;
    ff_edge *queue;
} ff_solving;

/* Prices the cars for this rider's pickup, drops those that are too slow, and keeps the order. */
void ff_time_edges(ff_solving *s, const ff_batch_rider *rider, ff_edge_list *list);

/* Fills each group's list with its candidates, priced for its anchor, nearest first. */
void ff_time_groups(ff_solving *s);

/* From the cars assigned to groups, to a proposal for each rider. */
void ff_deal(ff_solving *s);

#endif

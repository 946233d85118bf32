/* How many times its usual time each link takes now. A link without evidence of its own goes by its
 * class, a class by the whole fleet, and the fleet by the usual times. One thread at a time. */
#ifndef FF_SPEEDS_BELIEF_H
#define FF_SPEEDS_BELIEF_H

#include "speeds/stopwatch.h"
#include "speeds/tally.h"

typedef struct {
    ff_tally *tally; /* NULL without votes. */
    double ratio;
} ff_estimate;

typedef struct {
    const ff_graph *graph;
    ff_estimate fleet, classes[FF_ROAD_CLASS_COUNT], *links;
    GArray *heard; /* The votes since the last revision, which their classes have yet to count. */
    /* As of the last revision: the links with votes, and those of twice their class's ratio. */
    uint32_t voted_links, slow_links;
} ff_belief;

/* The graph must outlive the belief. */
ff_belief ff_belief_create(const ff_graph *graph);
void ff_belief_clear(ff_belief *belief);

/* Takes one car's laps. Only a car of a fair sample speaks for roads that it did not drive. */
void ff_belief_hear(ff_belief *belief, uint32_t car, const GArray *laps, bool is_fair,
                    int64_t now_ms);

/* Works out the ratios anew. */
void ff_belief_revise(ff_belief *belief, int64_t now_ms);

static inline double ff_belief_class_ratio(const ff_belief *belief, uint32_t link) {
    return belief->classes[ff_link_segment(belief->graph, link)->road_class].ratio;
}

#endif

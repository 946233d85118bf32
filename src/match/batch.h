/* A batch's insides, shared by the steps that gather and solve it. One thread at a time. */
#ifndef FF_MATCH_BATCH_H
#define FF_MATCH_BATCH_H

#include "match/match.h"

#include <glib.h>

/* Riders past this many are deferred unseen. */
enum { FF_BATCH_RIDERS_MAX = 10000 };

/* Each of the three terms of a cost is held to this, six days, so that their sum fits. */
enum { FF_TERM_MAX_MS = 1 << 29 };

#define FF_NO_RIDER UINT32_MAX

typedef struct {
    ff_place pickup;
    ff_point asked;
    int32_t credit_ms; /* For the wait so far. */
    uint32_t group;
    uint32_t next; /* The next oldest in the group, or FF_NO_RIDER. */
    ff_proposal proposal;
} ff_batch_rider;

/* Riders of one product who share a road query and a list of candidates. */
typedef struct {
    uint32_t oldest, youngest, size;
    uint32_t anchor; /* The rider whose pickup stands for all. */
    bool scattered;  /* Their pickups differ, so the anchor's times are only an estimate. */
    uint32_t first_candidate, candidate_count;
    double
        unseen_m; /* A miss would bring free cars from this far away into the list, or INFINITY. */
} ff_batch_group;

typedef struct {
    uint32_t driver, version;
    ff_pose pose;
    uint32_t busy_ms;    /* Before it can set out. */
    int32_t handicap_ms; /* What refusals and doubt add to its cost, less what idling takes off. */
} ff_batch_car;

struct ff_batch {
    ff_match_rules rules;
    ff_batch_rider *riders;
    size_t rider_count;
    ff_batch_group *groups; /* In the order of their oldest riders. */
    size_t group_count;     /* Riders of later groups than these are deferred. */
    GArray *cars;           /* ff_batch_car */
    GArray *candidates;     /* uint32_t: places in `cars`, nearest first within a group. */
};

/* Fills the groups, but for their candidates, and each rider's `group` and `next`. */
void ff_batch_form_groups(ff_batch *batch, const ff_match_rider *riders);

#endif

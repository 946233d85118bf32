/* Pairs waiting riders with free cars. A batch is gathered on the city's thread, solved on the
 * matcher's, and read on the city's again; it shares no memory with the city. */
#ifndef FF_MATCH_MATCH_H
#define FF_MATCH_MATCH_H

#include "index/index.h"
#include "roads/router.h"

typedef enum { FF_MATCH_BATCH, FF_MATCH_CLOSEST } ff_match_policy;

typedef struct {
    ff_match_policy policy;
    int64_t window_ms;
    int64_t radius_m;
    int64_t max_eta_s;
    /* What the cost weighs beside road time. */
    int64_t refusal_cost_s; /* Added for a driver who accepts nothing; less in proportion. */
    double idle_weight;     /* Seconds taken off for each second that a driver has been idle. */
    double wait_weight;     /* Seconds taken off for each second that a rider has waited. */
} ff_match_rules;

typedef struct {
    ff_place pickup;
    ff_point asked; /* The pickup before it was snapped; the radius is measured from here. */
    uint8_t product;
    int64_t waited_ms;
    uint32_t misses;        /* Batches in a row that found this rider no car. */
    const uint32_t *barred; /* Drivers who may not get this ride. */
    size_t barred_count;
    uint32_t needs; /* Of a car, as the fleet's suits() reads them. Zero for none. */
    uint8_t traits; /* In the index, that every car which suits them has. */
} ff_match_rider;

typedef struct {
    ff_pose pose;
    uint32_t version; /* Of the driver's availability; comes back in a choice. */
    float acceptance; /* 0 to 1. */
    int64_t idle_ms;
    /* The rest of the trip that they are finishing, at whose end `pose` is. Zero only if free. */
    uint32_t busy_ms;
} ff_match_car;

/* Where a batch finds its cars. */
typedef struct {
    ff_index *index;
    uint16_t traits;
    ff_match_car (*describe)(void *context, uint32_t driver);
    void *context;
    ff_index *finishing; /* Cars about to end a trip, at where they will; may be NULL. */
    bool (*suits)(const void *context, uint32_t driver, uint32_t needs);
} ff_match_fleet;

typedef struct {
    uint32_t driver, version;
    uint32_t eta_ms; /* With the rest of a trip that they are finishing. */
    int32_t cost_ms;
} ff_choice;

enum { FF_CHOICES_MAX = 8 };

typedef struct {
    enum {
        FF_DEFERRED,  /* Past this batch's cap on work; not looked at. */
        FF_UNMATCHED, /* No car is left for this rider. */
        FF_MATCHED,
    } outcome;
    bool may_look_farther; /* If unmatched: this miss will widen their list of candidates. */
    /* The car assigned, then the next best ones to fall back on. */
    ff_choice choices[FF_CHOICES_MAX];
    size_t choice_count;
} ff_proposal;

typedef struct ff_batch ff_batch;
typedef struct ff_matcher ff_matcher;

/* Riders come oldest first. The caller owns the batch. */
ff_batch *ff_batch_gather(const ff_match_rules *rules, const ff_match_fleet *fleet,
                          const ff_match_rider *riders, size_t rider_count);
void ff_batch_destroy(ff_batch *batch); /* Accepts NULL. */

/* Of a solved batch, by the rider's place in the list that was gathered. */
const ff_proposal *ff_batch_proposal(const ff_batch *batch, size_t rider);

/* The roads must outlive the matcher. One matcher per thread. */
ff_matcher *ff_matcher_create(const ff_roads *roads);
void ff_matcher_destroy(ff_matcher *matcher); /* Accepts NULL. */

/* The same batch always gets the same proposals. */
void ff_matcher_solve(ff_matcher *matcher, ff_batch *batch);

#endif

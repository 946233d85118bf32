/* The likeliest way that a car went past its sightings: a hidden Markov model, after Newson and
 * Krumm, in which a car may also be off the roads. One tracer per thread. */
#ifndef FF_PRICING_TRACER_H
#define FF_PRICING_TRACER_H

#include "pricing/sieve.h"
#include "roads/graph.h"
#include "roads/roads.h"

typedef struct ff_tracer ff_tracer;

/* A stretch of one link, or a straight line off the roads. Between two sightings, the time is
 * shared out by length. A passage that starts later than the last one ended follows a stop. */
typedef struct {
    uint32_t link;      /* FF_NONE off the roads. */
    float from_m, to_m; /* Along the link. */
    ff_fix from, to;
    int64_t unseen_ms; /* The time between the sightings on either side. */
    uint32_t sighting; /* The one that the car reaches next, or is at. */
} ff_passage;

/* The roads must outlive the tracer. */
ff_tracer *ff_tracer_create(const ff_roads *roads);
void ff_tracer_destroy(ff_tracer *tracer); /* Accepts NULL. */

/* Renews the allowance of work that the following traces share. Once that is spent, they go in
 * straight lines. The other arguments are as in the sieve. */
void ff_tracer_begin(ff_tracer *tracer, double noise_m, double haste);

/* Cuts that allowance to so many visits of a vertex. */
void ff_tracer_limit(ff_tracer *tracer, int64_t visits);

/* Appends the passages through one or more sightings with no leap between them. The first passage
 * has no length, and says where the car began. Returns how many sightings were passed over. */
size_t ff_tracer_trace(ff_tracer *tracer, const ff_sighting *sightings, size_t count,
                       GArray *passages);

#endif

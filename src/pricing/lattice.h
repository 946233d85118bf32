/* The tracer's states, and the passages that a chain of them stands for. One thread at a time. */
#ifndef FF_PRICING_LATTICE_H
#define FF_PRICING_LATTICE_H

#include "pricing/tracer.h"

/* Where the car may have been at one sighting, and its likeliest way there. */
typedef struct {
    double cost;
    uint32_t vertex; /* FF_NONE off the roads. */
    float along_m;
    uint32_t layer;     /* The sighting. */
    uint32_t previous;  /* A state, or FF_NONE. */
    bool came_straight; /* From there, and not by road. */
    bool turned_round;  /* Where the previous state was. */
    /* The links entered since the previous state, last first. */
    uint32_t first_link, link_count;
} ff_state;

typedef struct {
    const ff_graph *graph;
    const ff_sighting *sightings;
    const ff_state *states;
    const uint32_t *links;
} ff_lattice;

/* Appends the passages of the chain that ends in a state, and returns how many states it has. */
size_t ff_lattice_unwind(const ff_lattice *lattice, uint32_t last, GArray *passages);

#endif

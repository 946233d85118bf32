/* Turn restrictions, as an Aho-Corasick automaton over the links that a car drives. Its states are
 * the vertices of the turn graph: first one for each link, with the link's own number, and then one
 * for each point part of the way through a restriction. One thread only. */
#ifndef FF_ROADS_RESTRICTIONS_H
#define FF_ROADS_RESTRICTIONS_H

#include "roads/import.h"

typedef struct ff_restrictions ff_restrictions;

/* Leaves out restrictions whose members are missing, do not join up, or could mean two turns. */
ff_restrictions *ff_restrictions_create(const ff_osm *osm, const ff_graph *graph,
                                        const ff_groups *exits);
void ff_restrictions_destroy(ff_restrictions *restrictions);

uint32_t ff_restrictions_state_count(const ff_restrictions *restrictions);

/* The link that a car in this state is on. */
uint32_t ff_restrictions_link(const ff_restrictions *restrictions, uint32_t number);

/* The state after turning into a link, or FF_NONE if the turn is banned. The automaton is completed
 * on the way, so the states must be taken in ascending order, each with all of its exits. */
uint32_t ff_restrictions_follow(ff_restrictions *restrictions, uint32_t number, uint32_t link);

#endif

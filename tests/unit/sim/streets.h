/* A square grid of two-way streets, for the simulation's tests. */
#ifndef FF_TESTS_SIM_STREETS_H
#define FF_TESTS_SIM_STREETS_H

#include "roads/roads.h"

enum { JUNCTIONS = 11, BLOCK_M = 200 };

extern ff_roads *streets;

/* Metres from the south-west corner. */
ff_point at(double north_m, double east_m);

/* A cmocka group's set-up and tear-down. */
int build_streets(void **state);
int destroy_streets(void **state);

#endif

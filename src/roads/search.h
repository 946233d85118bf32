/* Fastest paths from any number of vertices to one goal, along the elimination tree. The goal's
 * search is done once, and each start reuses what earlier ones found (Lazy RPHAST, by Strasser and
 * Zeitz). One thread per search. */
#ifndef FF_ROADS_SEARCH_H
#define FF_ROADS_SEARCH_H

#include "roads/metric.h"

typedef struct ff_search ff_search;

/* The hierarchy must outlive the search. */
ff_search *ff_search_create(const ff_hierarchy *hierarchy);
void ff_search_destroy(ff_search *search); /* Accepts NULL. */

/* A goal is set by one reset, then each vertex that it lies on, then one spread. None allocates.
 * The metric must last for as long as the goal is asked about. */
void ff_search_reset(ff_search *search, const ff_metric *metric);
void ff_search_add_goal(ff_search *search, uint32_t vertex, uint32_t from_start_ms);
void ff_search_spread(ff_search *search);

/* A hint that the vertex's time will soon be asked for. */
void ff_search_prefetch(const ff_search *search, uint32_t vertex);

/* From the start of the vertex to the goal, or FF_NEVER_MS. Never allocates. */
uint32_t ff_search_time_ms(ff_search *search, uint32_t vertex);

/* Appends every vertex of the path whose time ff_search_time_ms() has given, with both ends. */
void ff_search_path(const ff_search *search, uint32_t vertex, GArray *path);

#endif

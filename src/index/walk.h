/* The search that suits any place, distance and crowd: a best-first walk of the trees (Hjaltason
 * and Samet). One thread only. */
#ifndef FF_INDEX_WALK_H
#define FF_INDEX_WALK_H

#include "index/shortlist.h"

GArray *ff_walk_create_frontier(void); /* Room that walks reuse. */

/* Lists the nearest drivers, and few others. */
void ff_walk(ff_shortlist *list, GArray *frontier);

#endif

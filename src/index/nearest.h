/* Finds the nearest drivers in the trees. One thread only. */
#ifndef FF_INDEX_NEAREST_H
#define FF_INDEX_NEAREST_H

#include "index/shortlist.h"

typedef struct ff_searcher ff_searcher;

ff_searcher *ff_searcher_create(const ff_trees *trees, ff_sieve *sieve);
void ff_searcher_destroy(ff_searcher *searcher);

/* What it returns lasts until the next search, or change to the trees. */
ff_ranking ff_searcher_find(ff_searcher *searcher, const ff_search *search, ff_driver_set except,
                            size_t wanted);

#endif

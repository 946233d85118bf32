/* Finds the nearest drivers in the trees. One thread only. */
#ifndef FF_INDEX_NEAREST_H
#define FF_INDEX_NEAREST_H

#include "index/sieve.h"

typedef struct ff_searcher ff_searcher;

ff_searcher *ff_searcher_create(const ff_trees *trees, ff_sieve *sieve);
void ff_searcher_destroy(ff_searcher *searcher);

/* As ff_index_nearest_except(). */
size_t ff_searcher_find(ff_searcher *searcher, const ff_search *search, ff_driver_set except,
                        ff_hit *hits, size_t wanted);

#endif

/* Items of one size in one array, known by numbers that stay good while it grows. One thread only.
 *
 * The index is bound by cache misses, and a number is half the size of a pointer. */
#ifndef FF_INDEX_POOL_H
#define FF_INDEX_POOL_H

#include <stddef.h>
#include <stdint.h>

#define FF_POOL_NONE UINT32_MAX

typedef struct {
    void *items; /* Starts on a cache line. Moves when an item is taken. */
    void *memory;
    size_t item_size;
    uint32_t count, capacity;
    uint32_t first_free; /* The first bytes of a free item number the next. */
} ff_pool;

ff_pool ff_pool_of(size_t item_size);
void ff_pool_clear(ff_pool *pool);

/* Makes sure that taking the next item moves none. */
void ff_pool_reserve(ff_pool *pool);

uint32_t ff_pool_take(ff_pool *pool); /* The item is not initialized. */
void ff_pool_give_back(ff_pool *pool, uint32_t number);

#endif

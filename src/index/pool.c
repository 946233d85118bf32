#include "index/pool.h"

#include <glib.h>

enum { CACHE_LINE = 64 };

ff_pool ff_pool_of(size_t item_size) {
    return (ff_pool){.item_size = item_size, .first_free = FF_POOL_NONE};
}

void ff_pool_clear(ff_pool *pool) {
    g_free(pool->memory);
}

static char *item_at(const ff_pool *pool, uint32_t number) {
    return (char *)pool->items + number * pool->item_size;
}

/* By realloc(), which moves a large array without copying it, and so keeps its alignment. */
static void grow(ff_pool *pool) {
    size_t old_padding = (uintptr_t)pool->items - (uintptr_t)pool->memory;
    pool->capacity += pool->capacity / 16 + 4;
    char *memory = g_realloc(pool->memory, pool->capacity * pool->item_size + CACHE_LINE);
    size_t padding = -(uintptr_t)memory % CACHE_LINE;
    if (padding != old_padding) {
        memmove(memory + padding, memory + old_padding, pool->count * pool->item_size);
    }
    pool->memory = memory;
    pool->items = memory + padding;
}

void ff_pool_reserve(ff_pool *pool) {
    if (pool->first_free == FF_POOL_NONE && pool->count == pool->capacity) {
        grow(pool);
    }
}

uint32_t ff_pool_take(ff_pool *pool) {
    uint32_t number = pool->first_free;
    if (number != FF_POOL_NONE) {
        memcpy(&pool->first_free, item_at(pool, number), sizeof pool->first_free);
        return number;
    }
    ff_pool_reserve(pool);
    return pool->count++;
}

void ff_pool_give_back(ff_pool *pool, uint32_t number) {
    memcpy(item_at(pool, number), &pool->first_free, sizeof pool->first_free);
    pool->first_free = number;
}

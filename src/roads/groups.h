/* Numbers grouped by a small key, in two flat arrays. Any number of threads may read them. */
#ifndef FF_ROADS_GROUPS_H
#define FF_ROADS_GROUPS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The items of a key run from first[key] up to first[key + 1]. */
typedef struct {
    uint32_t *first;
    uint32_t *items;
} ff_groups;

typedef struct {
    const uint32_t *begin, *end;
} ff_members;

/* An empty list of pairs, for ff_pairs_add() and then ff_groups_of(). */
GArray *ff_pairs_create(void);
void ff_pairs_add(GArray *pairs, uint32_t key, uint32_t item);

/* Frees the pairs. The items of a key stay in the order in which they were added. */
ff_groups ff_groups_of(GArray *pairs, uint32_t key_count);
void ff_groups_clear(ff_groups *groups);

static inline ff_members ff_groups_at(const ff_groups *groups, uint32_t key) {
    return (ff_members){groups->items + groups->first[key], groups->items + groups->first[key + 1]};
}

static inline uint32_t ff_members_count(ff_members group) {
    return (uint32_t)(group.end - group.begin);
}

#endif

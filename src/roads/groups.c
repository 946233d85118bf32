#include "roads/groups.h"

typedef struct {
    uint32_t key, item;
} pair;

GArray *ff_pairs_create(void) {
    return g_array_new(false, false, sizeof(pair));
}

void ff_pairs_add(GArray *pairs, uint32_t key, uint32_t item) {
    g_array_append_vals(pairs, &(pair){key, item}, 1);
}

/* A counting sort. */
ff_groups ff_groups_of(GArray *pairs, uint32_t key_count) {
    ff_groups groups = {.first = g_new0(uint32_t, (size_t)key_count + 1),
                        .items = g_new(uint32_t, (size_t)pairs->len + 1)};
    for (guint i = 0; i < pairs->len; i++) {
        groups.first[g_array_index(pairs, pair, i).key]++;
    }
    for (uint32_t key = 0; key < key_count; key++) {
        groups.first[key + 1] += groups.first[key];
    }
    for (guint i = pairs->len; i-- > 0;) {
        pair next = g_array_index(pairs, pair, i);
        groups.items[--groups.first[next.key]] = next.item;
    }
    g_array_unref(pairs);
    return groups;
}

void ff_groups_clear(ff_groups *groups) {
    g_clear_pointer(&groups->first, g_free);
    g_clear_pointer(&groups->items, g_free);
}

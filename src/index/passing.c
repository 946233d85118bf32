/* A search for a rare kind of car: it asks for ever more of the nearest until enough of them pass.
 */
#include "index/index.h"

#include <glib.h>

enum { GROWTH = 8 };

size_t ff_index_nearest_passing(ff_index *index, ff_search search, ff_driver_set except,
                                ff_driver_test test, ff_hit *hits, size_t capacity,
                                size_t *looked_at) {
    if (test.passes == NULL || capacity == 0) {
        size_t found = ff_index_nearest_except(index, search, except, hits, capacity);
        *looked_at += found;
        return found;
    }
    for (size_t asked = GROWTH * capacity;; asked *= GROWTH) {
        asked = MIN(asked, ff_index_count(index) + 1);
        g_autofree ff_hit *all = g_new(ff_hit, asked);
        size_t found = ff_index_nearest_except(index, search, except, all, asked), count = 0;
        for (size_t i = 0; i < found && count < capacity; i++) {
            if (test.passes(test.context, all[i].driver)) {
                hits[count++] = all[i];
            }
        }
        *looked_at += found;
        if (count == capacity || found < asked) {
            return count;
        }
    }
}

#include "index/shortlist.h"

#include "base/order.h"

#include <stdlib.h>

#define SLACK 1.0001F
/* For where rounding is not relative, such as at a pole. About a micrometre. */
#define SLACK_KEY 1e-22F

enum { BUCKETS = 32 };

static float with_slack(float key) {
    return key * SLACK + SLACK_KEY;
}

static float key_of(double distance_m) {
    double arc_deg = MIN(distance_m * (1 / FF_METRES_PER_DEGREE), 180);
    return (float)(arc_deg * arc_deg);
}

void ff_shortlist_clear(ff_shortlist *list) {
    g_free(list->keys);
    g_free(list->seats);
    g_free(list->points);
    g_free(list->distances_m);
    g_free(list->hits);
}

void ff_shortlist_restart(ff_shortlist *list, double radius_m) {
    list->search.radius_m = radius_m;
    list->limit = with_slack(key_of(radius_m));
    list->count = 0;
}

static void make_room(ff_shortlist *list, size_t leaf_count) {
    size_t needed = list->count + leaf_count * FF_LEAF_MAX;
    if (needed > list->capacity) {
        list->capacity = 2 * needed;
        list->keys = g_renew(float, list->keys, list->capacity);
        list->seats = g_renew(ff_seat, list->seats, list->capacity);
        list->points = g_renew(ff_point, list->points, list->capacity);
        list->distances_m = g_renew(double, list->distances_m, list->capacity);
        list->hits = g_renew(ff_hit, list->hits, list->capacity);
    }
}

/* Of those listed from `first` on. */
static void drop_excepted(ff_shortlist *list, size_t first) {
    if (list->except.word_count == 0) {
        return;
    }
    size_t kept = first;
    for (size_t i = first; i < list->count; i++) {
        list->keys[kept] = list->keys[i];
        list->seats[kept] = list->seats[i];
        kept += !ff_driver_set_has(list->except, ff_driver_at(list->trees, list->seats[i]));
    }
    list->count = kept;
}

void ff_shortlist_sift(ff_shortlist *list, const ff_mesh *mesh, const ff_link *leaves,
                       size_t leaf_count) {
    make_room(list, leaf_count);
    size_t first = list->count;
    list->count +=
        list->sieve(list->trees, mesh, leaves, leaf_count, list->keys + first, list->seats + first);
    drop_excepted(list, first);
}

void ff_shortlist_measure(ff_shortlist *list, ff_link leaf) {
    make_room(list, 1);
    const ff_leaf *held = ff_leaf_at(list->trees, leaf.node);
    double distances_m[FF_LEAF_MAX];
    ff_distances_m(list->search.from, held->points, leaf.count, distances_m);
    size_t first = list->count, count = first;
    for (uint32_t i = 0; i < leaf.count; i++) {
        float key = key_of(distances_m[i]);
        list->keys[count] = key;
        list->seats[count] = leaf.node * FF_LEAF_MAX + i;
        count += (key <= list->limit) & ((list->search.traits & ~held->traits[i]) == 0);
    }
    list->count = count;
    drop_excepted(list, first);
}

/* A key that at least `wanted` do not exceed, and few more. Among evenly spread drivers the keys
 * are evenly spread too, so a histogram finds one without sorting or branching. */
static float cut_of(const float *keys, size_t count, size_t wanted) {
    float least = INFINITY, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, keys[i]);
        most = MAX(most, keys[i]);
    }
    float width = (most - least + SLACK_KEY) / (BUCKETS - 1), per_key = 1 / width;
    uint32_t sizes[BUCKETS] = {0};
    for (size_t i = 0; i < count; i++) {
        sizes[(int)((keys[i] - least) * per_key)]++;
    }
    int buckets = 0;
    for (size_t total = 0; total < wanted; buckets++) {
        total += sizes[buckets];
    }
    return least + (float)buckets * width;
}

void ff_shortlist_tighten(ff_shortlist *list) {
    size_t before = SIZE_MAX;
    while (list->count < before && list->count >= list->wanted) {
        before = list->count;
        float cut = with_slack(cut_of(list->keys, before, list->wanted));
        float limit = MIN(list->limit, cut);
        size_t kept = 0;
        for (size_t i = 0; i < before; i++) {
            float key = list->keys[i];
            list->keys[kept] = key;
            list->seats[kept] = list->seats[i];
            kept += key <= limit;
        }
        list->limit = limit;
        list->count = kept;
        if (kept <= list->wanted + list->wanted / 4 + 2) {
            return;
        }
    }
}

static void enter(ff_shortlist *list, size_t place, ff_seat seat) {
    list->points[place] = *ff_point_at(list->trees, seat);
    list->hits[place].driver = ff_driver_at(list->trees, seat);
}

/* Enters those who make the cut for the ranking, in the order of their keys. Returns how many. */
static size_t enter_in_order(ff_shortlist *list) {
    uint16_t positions[FF_ORDER_MAX];
    ff_order_roughly(list->keys, list->count, positions);
    size_t count = MIN(list->count, list->wanted);
    float cut = with_slack(list->keys[positions[count - 1]]);
    while (count < list->count && list->keys[positions[count]] <= cut) {
        count++;
    }
    for (size_t i = 0; i < count; i++) {
        enter(list, i, list->seats[positions[i]]);
    }
    return count;
}

static size_t enter_all(ff_shortlist *list) {
    for (size_t i = 0; i < list->count; i++) {
        enter(list, i, list->seats[i]);
    }
    return list->count;
}

static bool precedes(const ff_hit *a, const ff_hit *b) {
    return a->distance_m < b->distance_m ||
           (a->distance_m == b->distance_m && a->driver < b->driver);
}

static int compare_hits(const void *a, const void *b) {
    return precedes(b, a) - precedes(a, b);
}

static void sort_nearly_sorted(ff_hit *hits, size_t count) {
    for (size_t i = 1; i < count; i++) {
        for (ff_hit *at = &hits[i]; at > hits && G_UNLIKELY(precedes(at, at - 1)); at--) {
            ff_hit hit = *at;
            at[0] = at[-1];
            at[-1] = hit;
        }
    }
}

size_t ff_shortlist_rank(ff_shortlist *list, ff_hit *hits) {
    if (list->count == 0) {
        return 0;
    }
    if (list->count > FF_ORDER_MAX) {
        ff_shortlist_tighten(list);
    }
    bool is_short = list->count <= FF_ORDER_MAX;
    size_t count = is_short ? enter_in_order(list) : enter_all(list);
    ff_distances_m(list->search.from, list->points, count, list->distances_m);
    for (size_t i = 0; i < count; i++) {
        list->hits[i].distance_m = list->distances_m[i];
    }
    if (is_short) {
        sort_nearly_sorted(list->hits, count);
    } else {
        qsort(list->hits, count, sizeof *hits, compare_hits);
    }
    count = MIN(count, list->wanted);
    while (count > 0 && list->hits[count - 1].distance_m > list->search.radius_m) {
        count--;
    }
    memcpy(hits, list->hits, count * sizeof *hits);
    return count;
}

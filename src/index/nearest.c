/* The nearest drivers, by a best-first walk of the trie (Hjaltason and Samet).
 *
 * The walk compares keys: squared chords, in degrees, which need no trigonometry at short range.
 * Keys are slightly off, so whatever is within SLACK of making the cut is kept, and the great
 * circle ranks those few at the end. */
#include "index/tree.h"

#include "base/check.h"

#include <stdlib.h>

/* Up to this difference in latitude and in longitude, a flat key is within 0.002% of the truth. */
#define FLAT_UP_TO_DEG 0.25
#define SLACK 1.0001
/* For where rounding is not relative, such as at a pole. About a micrometre. */
#define SLACK_KEY 1e-22

enum { BUCKETS = 32, INSERTION_SORT_MAX = 96 };

typedef struct {
    double key; /* No driver below has a smaller one. */
    const ff_node *node;
} lead;

typedef struct {
    double key;
    const ff_entry *entry;
} candidate;

typedef struct {
    ff_index *index;
    ff_search search;
    ff_driver_set except;
    size_t wanted;
    double cos_lat, sin_lat;
    double limit; /* A driver with a greater key is not among the nearest. */
    size_t lead_count, candidate_count;
} walk;

void ff_index_create_search_room(ff_index *index) {
    index->frontier = g_array_new(false, false, sizeof(lead));
    index->candidates = g_array_new(false, false, sizeof(candidate));
    index->ranking = g_array_new(false, false, sizeof(ff_hit));
}

void ff_index_destroy_search_room(ff_index *index) {
    g_array_unref(index->frontier);
    g_array_unref(index->candidates);
    g_array_unref(index->ranking);
}

static void *room_for(GArray *array, size_t count) {
    if (array->len < count) {
        g_array_set_size(array, (guint)count);
    }
    return array->data;
}

static double with_slack(double key) {
    return key * SLACK + SLACK_KEY;
}

static double key_of_arc(double arc_deg) {
    double chord = ff_degrees(2 * sin(ff_radians(arc_deg) / 2));
    return chord * chord;
}

/* The haversine formula, scaled. */
static double round_key(const walk *w, double north_deg, double east_deg, double at_lat) {
    return key_of_arc(north_deg) + w->cos_lat * cos(ff_radians(at_lat)) * key_of_arc(east_deg);
}

static double key_of_point(const walk *w, ff_point point) {
    double north = point.lat - w->search.from.lat, east = point.lng - w->search.from.lng;
    if (G_UNLIKELY(fabs(north) > FLAT_UP_TO_DEG || fabs(east) > FLAT_UP_TO_DEG)) {
        return round_key(w, north, east, point.lat);
    }
    double cos_there = w->cos_lat - w->sin_lat * ff_radians(north);
    return north * north + w->cos_lat * cos_there * east * east;
}

/* Written as a sum so that it compiles to no branch. */
static double at_least_zero(double value) {
    return (value + fabs(value)) / 2;
}

static double key_of_box(const walk *w, const ff_box *box) {
    double to_south = box->south - w->search.from.lat, to_north = w->search.from.lat - box->north;
    double to_west = box->west - w->search.from.lng, to_east = w->search.from.lng - box->east;
    double north = at_least_zero(MAX(to_south, to_north));
    double directly = at_least_zero(MAX(to_west, to_east));
    double round_the_back = 360 + MIN(to_west, to_east);
    /* Less a little, for what the sum with 360 rounds off. */
    double east = MIN(directly, at_least_zero(round_the_back - 1e-12));
    if (G_UNLIKELY(north > FLAT_UP_TO_DEG || east > FLAT_UP_TO_DEG)) {
        return round_key(w, north, east, MAX(-box->south, box->north));
    }
    /* A cosine falls no faster than its angle grows. */
    double least_cos = at_least_zero(w->cos_lat + ff_radians(MIN(to_south, to_north)));
    return north * north + w->cos_lat * least_cos * east * east;
}

/* The frontier is a binary heap, least key first. */
static void push_lead(walk *w, const ff_node *node) {
    double key = key_of_box(w, &node->box);
    if (key > w->limit) {
        return;
    }
    lead *heap = room_for(w->index->frontier, w->lead_count + 1);
    size_t at = w->lead_count++;
    for (; at > 0 && heap[(at - 1) / 2].key > key; at = (at - 1) / 2) {
        heap[at] = heap[(at - 1) / 2];
    }
    heap[at] = (lead){.key = key, .node = node};
}

/* Asks for all the boxes before it reads the first, so that the cache misses overlap. */
static void push_children(walk *w, const ff_node *node) {
    for (unsigned rest = node->branches; rest != 0; rest &= rest - 1) {
        const ff_node *child = node->children[__builtin_ctz(rest)];
        __builtin_prefetch(&child->box);
        __builtin_prefetch(&child->entries);
        __builtin_prefetch(&child->children[FF_FAN_OUT - 1]);
    }
    for (unsigned rest = node->branches; rest != 0; rest &= rest - 1) {
        push_lead(w, node->children[__builtin_ctz(rest)]);
    }
}

/* Returns NULL once no node can hold a driver who makes the cut. */
static const ff_node *pop_lead(walk *w) {
    lead *heap = (lead *)w->index->frontier->data;
    if (w->lead_count == 0 || heap[0].key > w->limit) {
        return NULL;
    }
    const ff_node *nearest = heap[0].node;
    lead last = heap[--w->lead_count];
    size_t at = 0;
    for (size_t child = 1; child < w->lead_count; at = child, child = 2 * child + 1) {
        child += heap[child + 1].key < heap[child].key;
        if (heap[child].key >= last.key) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = last;
    return nearest;
}

static void scan_leaf(walk *w, const ff_node *leaf) {
    for (size_t i = 0; i < leaf->count; i += 2) {
        __builtin_prefetch(&leaf->entries[i]);
    }
    candidate *candidates = room_for(w->index->candidates, w->candidate_count + FF_LEAF_MAX);
    const walk fixed = *w; /* A copy stays in registers while candidates are written. */
    size_t count = w->candidate_count;
    for (const ff_entry *entry = leaf->entries; entry < leaf->entries + leaf->count; entry++) {
        if ((fixed.search.traits & ~entry->traits) != 0 ||
            ff_driver_set_has(fixed.except, entry->driver)) {
            continue;
        }
        double key = key_of_point(&fixed, entry->point);
        candidates[count] = (candidate){.key = key, .entry = entry};
        count += key <= fixed.limit;
    }
    w->candidate_count = count;
}

/* Drivers on one point are filed by number, which is also their rank, so the first few will do. */
static void scan_pile(walk *w, const ff_node *node, size_t enough) {
    if (node->branches == 0) {
        scan_leaf(w, node);
    }
    for (int digit = 0; digit < FF_FAN_OUT && w->candidate_count < enough; digit++) {
        if (node->children[digit] != NULL) {
            scan_pile(w, node->children[digit], enough);
        }
    }
}

/* A key that at least `wanted` candidates do not exceed, and few more. Among evenly spread drivers
 * the keys are evenly spread too, so a histogram finds one without sorting or branching. */
static double cut_of(const candidate *candidates, size_t count, size_t wanted) {
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, candidates[i].key);
        most = MAX(most, candidates[i].key);
    }
    double width = (most - least + SLACK_KEY) / (BUCKETS - 1), per_key = 1 / width;
    uint32_t sizes[BUCKETS] = {0};
    for (size_t i = 0; i < count; i++) {
        sizes[(int)((candidates[i].key - least) * per_key)]++;
    }
    int buckets = 0;
    for (size_t total = 0; total < wanted; buckets++) {
        total += sizes[buckets];
    }
    return least + buckets * width;
}

/* Lowers the limit to about the key of the last driver wanted, and drops those beyond it. */
static void tighten(walk *w) {
    candidate *candidates = (candidate *)w->index->candidates->data;
    size_t before;
    do {
        before = w->candidate_count;
        double cut = with_slack(cut_of(candidates, before, w->wanted));
        double limit = MIN(w->limit, cut);
        size_t kept = 0;
        for (size_t i = 0; i < before; i++) {
            candidate next = candidates[i];
            candidates[kept] = next;
            kept += next.key <= limit;
        }
        w->limit = limit;
        w->candidate_count = kept;
    } while (w->candidate_count < before && w->candidate_count > w->wanted + w->wanted / 4 + 2);
}

static void find_candidates(walk *w) {
    for (int product = 0; product < FF_PRODUCTS_MAX; product++) {
        if ((w->search.products >> product & 1) != 0 && w->index->roots[product] != NULL) {
            push_lead(w, w->index->roots[product]);
        }
    }
    size_t tighten_at = w->wanted;
    for (const ff_node *node; (node = pop_lead(w)) != NULL;) {
        while (node->branches != 0 && (node->branches & (node->branches - 1)) == 0) {
            node = node->children[__builtin_ctz(node->branches)];
        }
        if (node->branches == 0) {
            scan_leaf(w, node);
        } else if (node->box.south == node->box.north && node->box.west == node->box.east) {
            scan_pile(w, node, w->candidate_count + w->wanted);
        } else {
            push_children(w, node);
        }
        if (w->candidate_count >= tighten_at) {
            tighten(w);
            tighten_at = w->candidate_count + w->candidate_count / 2 + 1;
        }
    }
    if (w->candidate_count > w->wanted + 2) {
        tighten(w);
    }
}

static bool precedes(const ff_hit *a, const ff_hit *b) {
    return a->distance_m < b->distance_m ||
           (a->distance_m == b->distance_m && a->driver < b->driver);
}

static int compare_hits(const void *a, const void *b) {
    return precedes(b, a) - precedes(a, b);
}

static void sort_hits(ff_hit *hits, size_t count) {
    if (count > INSERTION_SORT_MAX) {
        qsort(hits, count, sizeof *hits, compare_hits);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        ff_hit hit = hits[i];
        size_t at = i;
        for (; at > 0 && precedes(&hit, &hits[at - 1]); at--) {
            hits[at] = hits[at - 1];
        }
        hits[at] = hit;
    }
}

static size_t rank_candidates(const walk *w, ff_hit *hits) {
    const candidate *candidates = (candidate *)w->index->candidates->data;
    ff_hit *ranking = room_for(w->index->ranking, w->candidate_count);
    size_t count = 0;
    for (size_t i = 0; i < w->candidate_count; i++) {
        const ff_entry *entry = candidates[i].entry;
        double distance_m = ff_distance_m(w->search.from, entry->point);
        if (distance_m <= w->search.radius_m) {
            ranking[count++] = (ff_hit){.driver = entry->driver, .distance_m = distance_m};
        }
    }
    sort_hits(ranking, count);
    count = MIN(count, w->wanted);
    for (size_t i = 0; i < count; i++) {
        hits[i] = ranking[i];
    }
    return count;
}

size_t ff_index_nearest_except(ff_index *index, ff_search search, ff_driver_set except,
                               ff_hit *hits, size_t capacity) {
    FF_CHECK(ff_point_is_valid(search.from) && search.radius_m >= 0);
    if (capacity == 0 || index->count == 0) {
        return 0;
    }
    walk w = {.index = index,
              .search = search,
              .except = except,
              .wanted = MIN(capacity, index->count),
              .cos_lat = cos(ff_radians(search.from.lat)),
              .sin_lat = sin(ff_radians(search.from.lat)),
              .limit = with_slack(key_of_arc(MIN(search.radius_m / FF_METRES_PER_DEGREE, 180)))};
    find_candidates(&w);
    return rank_candidates(&w, hits);
}

size_t ff_index_nearest(ff_index *index, ff_search search, ff_hit *hits, size_t capacity) {
    return ff_index_nearest_except(index, search, (ff_driver_set){0}, hits, capacity);
}

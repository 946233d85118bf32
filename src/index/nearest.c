/* A search first glances: it guesses from the density of drivers a radius that holds enough of
 * them, and reads the few leaves within it all at once, so that their cache misses overlap. If that
 * radius does hold enough, nobody beyond it is nearer. What a few glances cannot settle is walked.
 */
#include "index/nearest.h"

#include "index/walk.h"

enum { GLANCES = 3, NODES_MAX = 128, CACHE_LINE = 64 };

/* How many times the area may grow from one glance to the next. */
#define WIDENING_MAX 6.0

struct ff_searcher {
    ff_shortlist list;
    GArray *frontier;
};

/* The squares from `least` to `most`, as a range of each word of a path. */
typedef struct {
    uint32_t least[FF_PATH_WORDS], most[FF_PATH_WORDS];
} window;

ff_searcher *ff_searcher_create(const ff_trees *trees, ff_sieve *sieve) {
    ff_searcher *searcher = g_new(ff_searcher, 1);
    *searcher = (ff_searcher){.list = {.trees = trees, .sieve = sieve},
                              .frontier = ff_walk_create_frontier()};
    return searcher;
}

void ff_searcher_destroy(ff_searcher *searcher) {
    ff_shortlist_clear(&searcher->list);
    g_array_unref(searcher->frontier);
    g_free(searcher);
}

/* Drivers per square, in the smallest fork around the point that has a fair sample of them. */
static double density_at(const ff_trees *trees, ff_link link, ff_point point, size_t sample) {
    if (!link.is_fork) {
        return 0;
    }
    uint32_t square[] = {[FF_COLUMN] = ff_square_at(point.lng), [FF_ROW] = ff_square_at(point.lat)};
    const ff_fork *fork = ff_fork_at(trees, link);
    while (fork->depth < FF_GRID_DEPTH) {
        int side = square[fork->word] >= fork->split;
        ff_link next = fork->sides[side], other = fork->sides[!side];
        __builtin_prefetch(other.is_fork ? ff_fork_at(trees, other) : fork); /* For the glance. */
        if (next.count < sample) {
            double squares = (double)(UINT64_MAX >> fork->depth);
            return link.count / squares;
        }
        link = next;
        fork = ff_fork_at(trees, link);
    }
    return link.count;
}

/* Infinite if the drivers are too few to tell. */
static double radius_to_hold(const ff_shortlist *list, double drivers, double cos_lat) {
    size_t sample = MAX(list->wanted, FF_LEAF_MAX + 1); /* No leaf is that large. */
    double density = 0;
    for (uint32_t rest = list->search.products; rest != 0; rest &= rest - 1) {
        density += density_at(list->trees, list->trees->roots[__builtin_ctz(rest)],
                              list->search.from, sample);
    }
    double square_m = FF_METRES_PER_DEGREE / FF_SQUARES_PER_DEGREE;
    return density > 0 ? square_m * sqrt(drivers * cos_lat / (M_PI * density)) : INFINITY;
}

/* False unless all that is within the limit is flat, and clear of the antimeridian. */
static bool find_window(const ff_shortlist *list, double cos_lat, window *out) {
    ff_point from = list->search.from;
    double north = sqrtf(list->limit);
    double least_cos = cos_lat - ff_radians(north); /* It falls no faster than its angle grows. */
    if (north >= FF_FLAT_UP_TO_DEG * least_cos) {
        return false;
    }
    double east = north / least_cos;
    if (fabs(from.lng) + east >= 180) {
        return false;
    }
    memset(out->least, 0, sizeof out->least);
    memset(out->most, UINT8_MAX, sizeof out->most);
    out->least[FF_COLUMN] = ff_square_at(from.lng - east);
    out->most[FF_COLUMN] = ff_square_at(from.lng + east);
    out->least[FF_ROW] = ff_square_at(from.lat - north);
    out->most[FF_ROW] = ff_square_at(from.lat + north);
    return true;
}

/* Inlined by force, as GCC drops a call to a function that does nothing but prefetch. */
G_ALWAYS_INLINE static inline void expect_leaf(const ff_trees *trees, ff_link link) {
    const ff_leaf *leaf = ff_leaf_at(trees, link.node);
    for (size_t i = 0; i < FF_LEAF_MAX; i += CACHE_LINE / sizeof(ff_point)) {
        __builtin_prefetch(&leaf->points[MIN(i, link.count - 1)]);
    }
    __builtin_prefetch(&leaf->drivers[0]);
    __builtin_prefetch(&leaf->drivers[link.count - 1]);
}

/* Nodes that are sorted into forks and leaves as they come, without a branch. */
typedef struct {
    ff_link *forks, *leaves;
    size_t fork_count, leaf_count;
} harvest;

static inline void gather_if(harvest *h, ff_link link, bool wanted) {
    h->forks[h->fork_count] = h->leaves[h->leaf_count] = link;
    h->fork_count += wanted & link.is_fork;
    h->leaf_count += wanted & !link.is_fork;
}

/* Lists the leaves that the window touches, and returns how many: none if they are over `most`. */
static size_t find_leaves(const ff_shortlist *list, const window *w, size_t most,
                          ff_link leaves[NODES_MAX]) {
    ff_link forks[NODES_MAX];
    harvest h = {.forks = forks, .leaves = leaves};
    for (uint32_t rest = list->search.products; rest != 0; rest &= rest - 1) {
        gather_if(&h, list->trees->roots[__builtin_ctz(rest)], true);
    }
    for (size_t next = 0; next < h.fork_count; next++) {
        if (h.fork_count + 2 > NODES_MAX || h.leaf_count > most) {
            return 0;
        }
        const ff_fork *fork = ff_fork_at(list->trees, forks[next]);
        gather_if(&h, fork->sides[0], w->least[fork->word] < fork->split);
        gather_if(&h, fork->sides[1], w->most[fork->word] >= fork->split);
    }
    return h.leaf_count;
}

/* Lists everyone within the limit, unless that takes more than a glance. */
static bool glance(ff_shortlist *list, double cos_lat) {
    window w;
    if (!find_window(list, cos_lat, &w)) {
        return false;
    }
    ff_link leaves[NODES_MAX];
    size_t leaf_count = find_leaves(list, &w, MIN(32 + list->wanted / 4, NODES_MAX - 2), leaves);
    if (leaf_count == 0) {
        return false;
    }
    for (size_t i = 0; i < leaf_count; i++) {
        expect_leaf(list->trees, leaves[i]);
    }
    double sin_lat = copysign(sqrt(fabs(1 - cos_lat * cos_lat)), list->search.from.lat);
    ff_mesh mesh = {.from = list->search.from,
                    .east_scale = (float)(cos_lat * cos_lat),
                    .east_slope = (float)ff_radians(cos_lat * sin_lat),
                    .limit = list->limit,
                    .traits = list->search.traits};
    ff_shortlist_sift(list, &mesh, leaves, leaf_count);
    return true;
}

size_t ff_searcher_find(ff_searcher *searcher, const ff_search *search, ff_driver_set except,
                        ff_hit *hits, size_t wanted) {
    ff_shortlist *list = &searcher->list;
    list->search = *search;
    list->search.products &= list->trees->products;
    list->except = except;
    list->wanted = wanted;
    if (wanted == 0 || list->search.products == 0) {
        return 0;
    }
    /* Chance leaves too few in the circle about one time in ten. */
    double hoped = (double)wanted + 2 * sqrt((double)wanted) + 2;
    double cos_lat = ff_cos_lat(search->from.lat), guess_m = radius_to_hold(list, hoped, cos_lat);
    for (int glances = 0; glances < GLANCES; glances++) {
        bool is_whole = guess_m >= search->radius_m;
        ff_shortlist_restart(list, is_whole ? search->radius_m : guess_m);
        if (!glance(list, cos_lat)) {
            break;
        }
        if (list->count >= wanted || is_whole) {
            size_t count = ff_shortlist_rank(list, hits);
            if (count == wanted || is_whole) {
                return count;
            }
        }
        guess_m *= sqrt(MIN(hoped / (double)(MIN(list->count, wanted) + 1), WIDENING_MAX));
    }
    ff_shortlist_restart(list, search->radius_m);
    ff_walk(list, searcher->frontier);
    return ff_shortlist_rank(list, hits);
}

/* Decides which riders of a batch are treated as one: those with the same pickup, and crowds. */
#include "match/batch.h"

/* This many riders in a square this wide are a crowd. */
enum { CROWD_MIN = 16 };
#define SQUARE_M 150.0

/* Where a rider is, exactly or by square, and what they want. */
typedef struct {
    ff_point asked, pickup;
    uint8_t product;
    uint32_t needs;
} group_key;

static gboolean keys_equal(const void *a, const void *b) {
    const group_key *left = a, *right = b;
    return ff_point_equal(left->asked, right->asked) &&
           ff_point_equal(left->pickup, right->pickup) && left->product == right->product &&
           left->needs == right->needs;
}

static guint hash_key(const void *data) {
    const group_key *key = data;
    uint32_t lat = (uint32_t)(int64_t)(key->asked.lat * 1e7);
    uint32_t lng = (uint32_t)(int64_t)(key->asked.lng * 1e7);
    return (lat * 2654435761U + lng) * FF_PRODUCTS_MAX + key->product;
}

static group_key exact_key(const ff_match_rider *rider) {
    return (group_key){.asked = rider->asked,
                       .pickup = rider->pickup.point,
                       .product = rider->product,
                       .needs = rider->needs};
}

static group_key square_key(const ff_match_rider *rider) {
    double height_deg = SQUARE_M / FF_METRES_PER_DEGREE;
    double lat = round(rider->asked.lat / height_deg) * height_deg;
    double width_deg = height_deg / fabs(cos(ff_radians(lat)));
    ff_point centre = {.lat = lat, .lng = round(rider->asked.lng / width_deg) * width_deg};
    return (group_key){
        .asked = centre, .pickup = centre, .product = rider->product, .needs = rider->needs};
}

/* Returns the number of the first rider with this one's key. */
static uint32_t first_alike(GHashTable *seen, group_key *keys, uint32_t rider) {
    const group_key *first = g_hash_table_lookup(seen, &keys[rider]);
    if (first == NULL) {
        g_hash_table_add(seen, &keys[rider]);
        return rider;
    }
    return (uint32_t)(first - keys);
}

/* Writes, for each rider, the oldest rider of their group. One who is barred from some car cannot
 * share a list, and stays alone. */
static void find_company(const ff_match_rider *riders, size_t count, uint32_t *oldest) {
    group_key *squares = g_new(group_key, count);
    group_key *pickups = g_new(group_key, count);
    uint32_t *square_sizes = g_new0(uint32_t, count);
    GHashTable *seen = g_hash_table_new(hash_key, keys_equal);
    for (uint32_t i = 0; i < count; i++) {
        squares[i] = square_key(&riders[i]);
        oldest[i] = riders[i].barred_count == 0 ? first_alike(seen, squares, i) : i;
        square_sizes[oldest[i]]++;
    }
    g_hash_table_remove_all(seen);
    for (uint32_t i = 0; i < count; i++) {
        if (square_sizes[oldest[i]] > 1 && square_sizes[oldest[i]] < CROWD_MIN) {
            pickups[i] = exact_key(&riders[i]);
            oldest[i] = first_alike(seen, pickups, i);
        }
    }
    g_hash_table_unref(seen);
    g_free(square_sizes);
    g_free(pickups);
    g_free(squares);
}

static void start_group(ff_batch *batch, uint32_t rider) {
    batch->riders[rider].group = (uint32_t)batch->group_count;
    batch->groups[batch->group_count++] =
        (ff_batch_group){.oldest = rider, .youngest = rider, .size = 1, .anchor = rider};
}

static void join_group(ff_batch *batch, const ff_match_rider *riders, uint32_t rider,
                       uint32_t oldest) {
    ff_batch_rider *joining = &batch->riders[rider];
    joining->group = batch->riders[oldest].group;
    ff_batch_group *group = &batch->groups[joining->group];
    ff_batch_rider *ahead = &batch->riders[group->youngest];
    ahead->next = rider;
    joining->credit_ms = MIN(joining->credit_ms, ahead->credit_ms); /* A group is a queue. */
    group->youngest = rider;
    group->size++;
    group_key ours = exact_key(&riders[rider]), theirs = exact_key(&riders[oldest]);
    group->scattered |= !keys_equal(&ours, &theirs);
}

/* The anchor changes after each miss, so that one awkward pickup cannot hold up a crowd. */
static void choose_anchor(const ff_batch *batch, ff_batch_group *group, uint32_t misses) {
    for (uint32_t turns = misses % group->size; turns > 0; turns--) {
        group->anchor = batch->riders[group->anchor].next;
    }
}

void ff_batch_form_groups(ff_batch *batch, const ff_match_rider *riders) {
    bool grouping = batch->rules.policy == FF_MATCH_BATCH;
    uint32_t *oldest = g_new(uint32_t, batch->rider_count);
    if (grouping) {
        find_company(riders, batch->rider_count, oldest);
    }
    batch->groups = g_new0(ff_batch_group, batch->rider_count);
    for (uint32_t rider = 0; rider < batch->rider_count; rider++) {
        batch->riders[rider].next = FF_NO_RIDER;
        if (!grouping || oldest[rider] == rider) {
            start_group(batch, rider);
        } else {
            join_group(batch, riders, rider, oldest[rider]);
        }
    }
    g_free(oldest);
    for (size_t i = 0; i < batch->group_count; i++) {
        choose_anchor(batch, &batch->groups[i], riders[batch->groups[i].oldest].misses);
    }
}

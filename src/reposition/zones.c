#include "reposition/zones.h"

enum { SIGHTINGS = 1 << 17 };

/* Riders are remembered in a table of fixed size, where one may push out another. That takes a
 * hundred thousand riders, among whom one who is counted twice makes no difference. */
struct ff_sighting {
    uint32_t hash, at_s;
};

static const double FADED = 0.1;

/* A rate is not drawn from less than this share of memory_s. */
static const double SHORTEST_SPELL = 0.2;

static guint hash_zone(const void *data) {
    const ff_zone *zone = data;
    return ff_cell_id_hash(&zone->cell) + zone->product;
}

static gboolean zones_equal(const void *a, const void *b) {
    const ff_zone *left = a, *right = b;
    return left->cell == right->cell && left->product == right->product;
}

void ff_zones_init(ff_zones *zones, const ff_reposition_rules *rules) {
    *zones = (ff_zones){.rules = *rules,
                        .all = g_ptr_array_new_with_free_func(g_free),
                        .by_key = g_hash_table_new(hash_zone, zones_equal)};
}

void ff_zones_clear(ff_zones *zones) {
    g_hash_table_unref(zones->by_key);
    g_ptr_array_unref(zones->all);
    g_free(zones->sightings);
}

ff_zone *ff_zones_find(const ff_zones *zones, H3Index cell, uint8_t product) {
    return g_hash_table_lookup(zones->by_key, &(ff_zone){.cell = cell, .product = product});
}

/* FNV-1a, folded. */
static uint32_t hash_rider(const char *rider_id, uint8_t product) {
    uint64_t bits = UINT64_C(0xcbf29ce484222325) + product;
    for (const char *c = rider_id; *c != '\0'; c++) {
        bits = (bits ^ (uint8_t)*c) * UINT64_C(0x100000001b3);
    }
    return (uint32_t)(bits ^ bits >> 32);
}

static bool is_new(ff_zones *zones, uint32_t rider, int64_t at_ms) {
    if (zones->sightings == NULL) {
        zones->sightings = g_new0(struct ff_sighting, SIGHTINGS);
    }
    struct ff_sighting now = {rider, (uint32_t)(at_ms / 1000)};
    struct ff_sighting *last = &zones->sightings[now.hash % SIGHTINGS];
    bool known = last->hash == now.hash;
    int32_t since_s = (int32_t)(now.at_s - last->at_s);
    if (!known || since_s > 0) {
        *last = now;
    }
    return !known || since_s > zones->rules.memory_s;
}

/* What is left of a weight after some time. */
static double fading(const ff_zones *zones, int64_t elapsed_ms) {
    return exp((double)-elapsed_ms / 1000 / (double)zones->rules.memory_s);
}

static void weigh(const ff_zones *zones, ff_zone *zone, int64_t now_ms) {
    if (now_ms > zone->weighed_ms) {
        zone->weight *= fading(zones, now_ms - zone->weighed_ms);
        zone->weighed_ms = now_ms;
    }
}

void ff_zones_note(ff_zones *zones, const char *rider_id, ff_point pickup, uint8_t product,
                   int64_t at_ms) {
    uint32_t rider = hash_rider(rider_id, product);
    if (!is_new(zones, rider, at_ms)) {
        return;
    }
    zones->since_ms = zones->all->len == 0 ? at_ms : MIN(zones->since_ms, at_ms);
    H3Index cell = ff_cell_id_at(pickup);
    ff_zone *zone = ff_zones_find(zones, cell, product);
    if (zone == NULL) {
        zone = g_new(ff_zone, 1);
        *zone =
            (ff_zone){.cell = cell, .product = product, .weighed_ms = at_ms, .first_rider = rider};
        g_ptr_array_add(zones->all, zone);
        g_hash_table_add(zones->by_key, zone);
    }
    weigh(zones, zone, at_ms);
    zone->weight += fading(zones, zone->weighed_ms - at_ms);
    zone->is_shared |= rider != zone->first_rider;
    zone->pickups[zone->rider_count++ % FF_ZONE_PICKUPS] = pickup;
}

bool ff_zones_forecast(ff_zones *zones, size_t place, int64_t now_ms) {
    ff_zone *zone = g_ptr_array_index(zones->all, place);
    weigh(zones, zone, now_ms);
    if (zone->weight < FADED) {
        g_hash_table_remove(zones->by_key, zone);
        g_ptr_array_remove_index_fast(zones->all, (guint)place);
        return false;
    }
    double spell = fmax(SHORTEST_SPELL, 1 - fading(zones, now_ms - zones->since_ms));
    double per_s = zone->weight / (spell * (double)zones->rules.memory_s);
    zone->expected = zone->is_shared ? per_s * (double)zones->rules.horizon_s : 0;
    return true;
}

/* A car helps in two ways. If the zone would have run out, it saves a rider the trip from the next
 * cell; the square root of a Poisson count is about normal, with a deviation of a half. And it
 * brings the nearest car nearer to every rider, a distance that falls as the root of their number.
 */
double ff_car_worth(double expected_riders, double cars) {
    if (expected_riders == 0) {
        return 0;
    }
    cars = fmax(cars, 1);
    double needed = erfc(M_SQRT2 * (sqrt(cars - 0.25) - sqrt(expected_riders))) / 2;
    double standing = 1 + fmax(1, cars - 0.5 * expected_riders);
    return needed + 0.35 * fmin(expected_riders, cars) / (standing * sqrt(standing));
}

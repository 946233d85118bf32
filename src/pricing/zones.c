#include "pricing/zones.h"

#include <string.h>

static void destroy_zone(void *context) {
    ff_zone *zone = context;
    g_ptr_array_unref(zone->polygons);
    g_array_unref(zone->flat_fares);
    g_free(zone);
}

ff_zones *ff_zones_create(void) {
    ff_zones *zones = g_new0(ff_zones, 1);
    zones->zones = g_ptr_array_new_with_free_func(destroy_zone);
    return zones;
}

void ff_zones_destroy(ff_zones *zones) {
    if (zones != NULL) {
        g_ptr_array_unref(zones->zones);
        g_free(zones->geojson);
        g_free(zones);
    }
}

ff_zone *ff_zones_add(ff_zones *zones, const char *name) {
    ff_zone *zone = g_new0(ff_zone, 1);
    g_strlcpy(zone->name, name, sizeof zone->name);
    zone->polygons = g_ptr_array_new_with_free_func((GDestroyNotify)ff_territory_destroy);
    zone->flat_fares = g_array_new(false, false, sizeof(ff_flat_fare));
    g_ptr_array_add(zones->zones, zone);
    return zone;
}

ff_zone *ff_zones_find(const ff_zones *zones, const char *name) {
    for (size_t i = 0; i < ff_zones_count(zones); i++) {
        if (g_ascii_strcasecmp(ff_zones_at(zones, i)->name, name) == 0) {
            return g_ptr_array_index(zones->zones, i);
        }
    }
    return NULL;
}

static bool is_set_point(const ff_zone *zone, ff_point point) {
    return zone->moves_pickups && ff_point_equal(zone->pickup, point);
}

bool ff_zone_contains(const ff_zone *zone, ff_point point) {
    for (guint i = 0; i < zone->polygons->len; i++) {
        if (ff_territory_contains(g_ptr_array_index(zone->polygons, i), point)) {
            return true;
        }
    }
    return is_set_point(zone, point);
}

bool ff_zones_serve(const ff_zones *zones, ff_point pickup) {
    bool has_area = false;
    for (size_t i = 0; i < ff_zones_count(zones); i++) {
        const ff_zone *zone = ff_zones_at(zones, i);
        if (zone->is_service_area && ff_zone_contains(zone, pickup)) {
            return true;
        }
        has_area |= zone->is_service_area;
    }
    return !has_area;
}

/* A set point stays, whatever else it lies in, so a pickup that has moved can be sent again. */
const ff_zone *ff_zones_gather(const ff_zones *zones, ff_point pickup) {
    const ff_zone *first = NULL;
    for (size_t i = 0; i < ff_zones_count(zones); i++) {
        const ff_zone *zone = ff_zones_at(zones, i);
        if (is_set_point(zone, pickup)) {
            return zone;
        }
        if (first == NULL && zone->moves_pickups && ff_zone_contains(zone, pickup)) {
            first = zone;
        }
    }
    return first;
}

/* Zero for none. A product's own fare comes before that for all. */
static int64_t flat_from(const ff_zone *zone, ff_point destination, int product) {
    int64_t for_all_cents = 0;
    for (guint i = 0; i < zone->flat_fares->len; i++) {
        const ff_flat_fare *fare = &g_array_index(zone->flat_fares, ff_flat_fare, i);
        if (fare->product == product && ff_zone_contains(fare->to, destination)) {
            return fare->cents;
        }
        if (for_all_cents == 0 && fare->product == FF_EVERY_PRODUCT &&
            ff_zone_contains(fare->to, destination)) {
            for_all_cents = fare->cents;
        }
    }
    return for_all_cents;
}

void ff_zones_price(const ff_zones *zones, ff_point pickup, const ff_point *destination,
                    int product, bool is_direct, ff_terms *terms) {
    int64_t out_cents = 0, back_cents = 0, surcharge_cents = 0;
    for (size_t i = 0; i < ff_zones_count(zones); i++) {
        const ff_zone *zone = ff_zones_at(zones, i);
        if (ff_zone_contains(zone, pickup)) {
            surcharge_cents += zone->pickup_surcharge_cents;
            if (out_cents == 0 && destination != NULL) {
                out_cents = flat_from(zone, *destination, product);
            }
        }
        if (destination != NULL && ff_zone_contains(zone, *destination)) {
            surcharge_cents += zone->dropoff_surcharge_cents;
            back_cents = back_cents != 0 ? back_cents : flat_from(zone, pickup, product);
        }
    }
    terms->flat_cents = !is_direct ? 0 : out_cents != 0 ? out_cents : back_cents;
    terms->surcharge_cents = terms->flat_cents == 0 ? MIN(surcharge_cents, FF_AMOUNT_MAX) : 0;
}

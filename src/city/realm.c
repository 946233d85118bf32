#include "city/realm.h"

void ff_realm_clear(ff_realm *realm) {
    for (size_t i = 0; i < realm->count; i++) {
        g_clear_pointer(&realm->cities[i].territory, ff_territory_destroy);
    }
    realm->count = 0;
}

static int find(const ff_realm *realm, const char *name, size_t length) {
    enum { CASE_BIT = 'a' ^ 'A' };
    for (size_t i = 0; i < realm->count && length >= 1 && length <= FF_NAME_MAX; i++) {
        /* Every parcel's sender is looked up, so most names are passed over by their ends. */
        const char *known = realm->cities[i].name;
        if (known[length] == '\0' &&
            (known[length - 1] | CASE_BIT) == (name[length - 1] | CASE_BIT) &&
            g_ascii_strncasecmp(known, name, length) == 0) {
            return (int)i;
        }
    }
    return FF_NO_CITY;
}

int ff_realm_find(const ff_realm *realm, const char *name) {
    return find(realm, name, strlen(name));
}

int ff_realm_maker_of(const ff_realm *realm, const ff_id *id) {
    const char *dash = strrchr(id->text, '-');
    return dash != NULL ? find(realm, id->text, (size_t)(dash - id->text)) : FF_NO_CITY;
}

int ff_realm_city_at(const ff_realm *realm, ff_point point) {
    for (size_t i = 0; i < realm->count; i++) {
        const ff_territory *territory = realm->cities[i].territory;
        if (territory == NULL || ff_territory_contains(territory, point)) {
            return (int)i;
        }
    }
    return FF_NO_CITY;
}

int ff_realm_nearest_city(const ff_realm *realm, ff_point point) {
    int nearest = ff_realm_city_at(realm, point);
    if (nearest != FF_NO_CITY) {
        return nearest;
    }
    double least_m = INFINITY;
    for (size_t i = 0; i < realm->count; i++) {
        double distance_m = ff_territory_distance_m(realm->cities[i].territory, point);
        if (distance_m < least_m) {
            least_m = distance_m;
            nearest = (int)i;
        }
    }
    return nearest;
}

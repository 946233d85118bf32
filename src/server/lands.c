#include "server/lands.h"

static ff_status find_territory(const ff_land *land, ff_territory **out, ff_error *error) {
    const ff_settings *settings = &land->settings;
    FF_TRY(ff_settings_read_area(settings, out, error));
    if (*out != NULL) {
        g_autoptr(ff_territory) map = ff_territory_of_bounds(ff_roads_bounds(land->roads));
        if (!ff_territory_borders(*out, map, settings->roads.snap_m)) {
            return FF_FAIL(error, FF_BAD_USAGE,
                           "the area of %s is off its map; a box is south,west,north,east, and "
                           "GeoJSON has [lng, lat]",
                           settings->city.name);
        }
    } else if (settings->map[0] != '\0') {
        *out = ff_territory_of_bounds(ff_roads_bounds(land->roads));
    } else if (settings->city_count > 1) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "the city %s needs a map or an area, as there are several",
                       settings->city.name);
    }
    return FF_OK;
}

static ff_status meet(const ff_land *lands, size_t a, size_t b, ff_realm *realm, ff_error *error) {
    const ff_settings *one = &lands[a].settings, *other = &lands[b].settings;
    bool is_same_place = strcmp(one->area, other->area) == 0 &&
                         (one->area[0] != '\0' || strcmp(one->map, other->map) == 0);
    if (is_same_place) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "the cities %s and %s cover the same ground; give each an area of its own",
                       one->city.name, other->city.name);
    }
    int64_t reach_m = MAX(one->city.match.radius_m, other->city.match.radius_m);
    if (!ff_territory_borders(realm->cities[a].territory, realm->cities[b].territory,
                              (double)reach_m)) {
        return FF_OK;
    }
    if (strcmp(one->cities[a].store_url, one->cities[b].store_url) != 0) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "%s and %s are neighbours, within match.radius_m of each other, so they "
                       "must have the same store_url",
                       one->city.name, other->city.name);
    }
    realm->cities[a].neighbours |= UINT64_C(1) << b;
    realm->cities[b].neighbours |= UINT64_C(1) << a;
    return FF_OK;
}

ff_status ff_lands_survey(const ff_land *lands, ff_realm *out, ff_error *error) {
    *out = (ff_realm){.count = lands[0].settings.city_count};
    for (size_t city = 0; city < out->count; city++) {
        memcpy(out->cities[city].name, lands[city].settings.city.name, FF_NAME_MAX + 1);
        FF_TRY(find_territory(&lands[city], &out->cities[city].territory, error));
        for (size_t earlier = 0; earlier < city; earlier++) {
            FF_TRY(meet(lands, earlier, city, out, error));
        }
    }
    return FF_OK;
}

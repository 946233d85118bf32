/* The search for free cars near a point, which never waits for the store. */
#include "city/state.h"

ff_status ff_handle_nearby(ff_city *city, const ff_command *command,
                           G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                           ff_error *error) {
    ff_search search = {
        .from = command->nearby.from, .radius_m = command->nearby.radius_m, .products = UINT32_MAX};
    if (ff_roads_look_swapped(city->roads, search.from)) {
        return FF_FAIL(error, FF_SWAPPED,
                       "lat and lng look swapped: as given, they are off the map");
    }
    if (command->nearby.product[0] != '\0') {
        int8_t product;
        FF_TRY(ff_city_find_product(city, "product", command->nearby.product, &product, error));
        search.products = 1U << product;
    }
    ff_census_count_request(&city->census, search.from);
    FF_CHECK(command->nearby.limit <= FF_NEARBY_MAX);
    size_t count = ff_index_nearest(city->index, search, city->hits, command->nearby.limit);
    for (size_t i = 0; i < count; i++) {
        const ff_driver *driver = ff_roster_at(&city->drivers, city->hits[i].driver);
        __builtin_prefetch(&driver->track.pose);
        __builtin_prefetch(&driver->product);
    }
    for (size_t i = 0; i < count; i++) {
        const ff_driver *driver = ff_roster_at(&city->drivers, city->hits[i].driver);
        city->cars[i] = (ff_car){.driver_id = driver->id,
                                 .product = city->rules.products[driver->product].name,
                                 .pose = driver->track.pose,
                                 .distance_m = city->hits[i].distance_m};
    }
    reply->kind = FF_MESSAGE_CARS;
    reply->cars.items = city->cars;
    reply->cars.count = count;
    return FF_OK;
}

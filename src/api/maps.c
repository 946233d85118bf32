#include "api/maps.h"

struct ff_maps {
    const ff_roads *roads;
};

ff_maps *ff_maps_create(const ff_roads *roads) {
    return g_memdup2(&(ff_maps){roads}, sizeof(ff_maps));
}

void ff_maps_destroy(ff_maps *maps) {
    g_free(maps);
}

ff_status ff_answer_map(G_GNUC_UNUSED const ff_services *services, const ff_input *input) {
    return FF_FAIL(input->error, FF_UNAVAILABLE, "the map is not served yet");
}

ff_status ff_answer_streets(const ff_services *services, const ff_input *input) {
    return ff_answer_map(services, input);
}

ff_status ff_answer_places(const ff_services *services, const ff_input *input) {
    return ff_answer_map(services, input);
}

ff_status ff_answer_directions(const ff_services *services, const ff_input *input) {
    return ff_answer_map(services, input);
}

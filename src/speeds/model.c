#include "speeds/model.h"

#include "roads/network.h"

void ff_speed_model_destroy(ff_speed_model *model) {
    g_free(model);
}

ff_costs ff_speed_model_costs(G_GNUC_UNUSED const ff_speed_model *model, const ff_roads *roads,
                              G_GNUC_UNUSED int64_t unix_ms) {
    return ff_costs_of(&roads->graph, roads->options.speed_factor);
}

unsigned ff_speed_model_period(G_GNUC_UNUSED const ff_speed_model *model,
                               G_GNUC_UNUSED int64_t unix_ms) {
    return 0;
}

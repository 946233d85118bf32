#include "city/metering.h"

ff_metering *ff_metering_create(const ff_ride *ride, const GArray *trail, int64_t now_ms) {
    ff_metering *metering = g_new(ff_metering, 1);
    GArray *copy = g_array_append_vals(ff_trail_create(), trail->data, trail->len);
    *metering =
        (ff_metering){.ride_id = ride->id,
                      .trail = copy,
                      .journey = {.fixes = (const ff_fix *)copy->data,
                                  .fix_count = copy->len,
                                  .from_ms = ride->picked_up_ms,
                                  .to_ms = ride->ended_ms != 0 ? ride->ended_ms : now_ms,
                                  .has_pickup = true,
                                  .has_destination = ride->ended_ms != 0 && !ride->open_ended,
                                  .pickup = ride->pickup,
                                  .destination = ride->destination}};
    return metering;
}

void ff_metering_destroy(ff_metering *metering) {
    if (metering != NULL) {
        g_clear_pointer(&metering->reading.route, g_array_unref);
        g_array_unref(metering->trail);
        g_free(metering);
    }
}

void ff_metering_run(ff_metering *metering, ff_meter *meter) {
    metering->reading = ff_meter_read(meter, &metering->journey);
}

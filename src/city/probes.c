#include "city/probes.h"

#include "city/state.h"

/* Bounds what the city's thread copies. Larger fleets take turns. */
enum { TRIPS_MAX = 8192 };

/* A car this near its destination may be letting its rider out. */
static const double ARRIVING_M = 100;

static bool is_under_way(const ff_live_ride *ride) {
    return ride != NULL && ride->ride.status == FF_RIDE_IN_PROGRESS && ride->claim != NULL &&
           !ff_is_within(ride->claim->driver->track.pose.point, ride->destination.point,
                         ARRIVING_M);
}

bool ff_city_has_trips(const ff_city *city) {
    return city->census.drivers[FF_STATE_ON_TRIP] > 0;
}

ff_probes *ff_city_probe(const ff_city *city, int64_t now_ms) {
    ff_probes *probes = ff_probes_create(now_ms);
    guint stride = 1 + city->census.drivers[FF_STATE_ON_TRIP] / TRIPS_MAX;
    guint first = (guint)((uint64_t)now_ms / FF_SPEEDS_INTERVAL_MS % stride);
    for (guint slot = first; slot < city->rides->len; slot += stride) {
        const ff_live_ride *ride = g_ptr_array_index(city->rides, slot);
        if (is_under_way(ride)) {
            ff_probes_add(probes, ride->claim->driver->number, ride->trail.fixes);
        }
    }
    return probes;
}

void ff_city_speeds_changed(ff_city *city) {
    for (guint slot = 0; slot < city->rides->len; slot++) {
        ff_live_ride *ride = g_ptr_array_index(city->rides, slot);
        if (ride == NULL) {
            continue;
        }
        ride->eta.at_ms = 0;
        /* Its review was timed by how fast a car can lose time, and a jam loses it at once. */
        if (ride->ride.queued) {
            ride->review_ms = MAX(city->now_ms, city->grace_ms);
            ff_ride_set_timer(city, ride);
        }
    }
}

/* Takes a city back to what the store holds. */
#include "city/state.h"

static void forget_durable_state(ff_city *city) {
    ff_matching_reset(city);
    ff_rides_clear(city);
    ff_rides_init(city);
    ff_ranks_forget(city);
    ff_residence_forget(city);
    for (guint i = 0; i < city->drivers.count; i++) {
        ff_driver *driver = ff_roster_at(&city->drivers, i);
        driver->claim = NULL;
        if (ff_driver_next(city, driver) != NULL) {
            ff_roster_open_annex(&city->drivers, driver)->next = NULL;
        }
        driver->offline = driver->suspended = driver->unsettled = false;
        driver->acceptance = 1;
        ff_driver_set_profile(city, driver, NULL);
    }
}

static void load_drivers(ff_city *city, const ff_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->standing_count; i++) {
        const ff_standing *standing = &snapshot->standings[i];
        ff_driver_set_standing(city, ff_driver_of_store(city, &standing->id), standing);
    }
    for (size_t i = 0; i < snapshot->profile_count; i++) {
        const ff_profile_record *record = &snapshot->profiles[i];
        ff_driver_set_profile(city, ff_driver_of_store(city, &record->person.id), &record->profile);
    }
}

static void load_rides(ff_city *city, const ff_snapshot *snapshot, GHashTable *trails) {
    for (size_t i = 0; i < snapshot->ride_count; i++) {
        ff_live_ride *ride = ff_ride_add(city, &snapshot->rides[i]);
        ride->review_ms = ride->ride.queued ? city->grace_ms : city->now_ms;
        if (ride->ride.picked_up_ms != 0) {
            ff_trail_begin(city, ride);
        }
    }
    ff_trails_load(city, snapshot, trails);
    for (size_t i = 0; i < snapshot->offer_count; i++) {
        const ff_offer *offer = &snapshot->offers[i];
        ff_live_ride *ride = g_hash_table_lookup(city->rides_by_id, offer->ride_id.text);
        FF_CHECK(ride != NULL);
        ff_claim_add(city, ride, ff_driver_of_store(city, &offer->driver_id), offer);
    }
    for (guint slot = 0; slot < city->rides->len; slot++) {
        ff_live_ride *ride = g_ptr_array_index(city->rides, slot);
        if (ride->ride.status == FF_RIDE_SEARCHING) {
            ff_search_begin(city, ride);
        } else if (ride->ride.final_by_ms != 0) {
            ff_fare_await_trail(city, ride, ff_driver_of_store(city, &ride->ride.driver_id));
        } else {
            FF_CHECK(ride->claim != NULL || ride->ride.status == FF_RIDE_SCHEDULED);
        }
        ff_ride_set_timer(city, ride);
    }
}

/* Or a queue that came back would give them a place that they have long since left. */
static void strike_lost_places(ff_city *city, const ff_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->standing_count; i++) {
        const ff_standing *standing = &snapshot->standings[i];
        const ff_driver *driver =
            standing->queue[0] != '\0' ? ff_driver_of_store(city, &standing->id) : NULL;
        if (driver != NULL && !driver->ranked) {
            ff_driver_record(city, driver, FF_CHANGE_STANDING);
        }
    }
}

void ff_city_load(ff_city *city, const ff_snapshot *snapshot, int64_t now_ms) {
    ff_city_advance(city, MAX(now_ms, snapshot->now_ms));
    city->loaded_ms = city->now_ms;
    /* Drivers could not be heard while the city was away, so they get time to ping again. */
    city->grace_ms = city->now_ms + city->rules.driver.ttl_ms;
    g_autoptr(GHashTable) trails = ff_trails_salvage(city);
    forget_durable_state(city);
    load_drivers(city, snapshot);
    load_rides(city, snapshot, trails);
    ff_demand_load(city, snapshot);
    ff_passes_load(city, snapshot);
    if (city->realm != NULL) {
        ff_residence_load(city, snapshot);
    }
    ff_gate_start(&city->gate, snapshot->epoch, snapshot->is_contested);
    ff_city_save_trails(city);
    strike_lost_places(city, snapshot);
    ff_gate_bypass(&city->gate, &(ff_message){.kind = FF_MESSAGE_RESYNC}, city->now_ms);
}

/* Takes a city back to what the store holds. */
#include "city/state.h"

static void forget_durable_state(ff_city *city) {
    ff_matching_reset(city);
    ff_rides_clear(city);
    ff_rides_init(city);
    for (guint i = 0; i < city->drivers.count; i++) {
        ff_driver *driver = ff_roster_at(&city->drivers, i);
        driver->claim = NULL;
        driver->offline = false;
        driver->acceptance = 1;
        ff_driver_set_profile(city, driver, NULL);
    }
}

/* What is stored is never refused, even past driver.max_count. */
static ff_driver *stored_driver(ff_city *city, const ff_id *id) {
    ff_driver *driver = ff_roster_find(&city->drivers, id->text);
    return driver != NULL ? driver : ff_roster_add(&city->drivers, id->text);
}

static void load_drivers(ff_city *city, const ff_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->standing_count; i++) {
        const ff_standing *standing = &snapshot->standings[i];
        ff_driver *driver = stored_driver(city, &standing->id);
        driver->offline = standing->offline;
        driver->acceptance = (float)standing->acceptance;
        ff_driver_changed(city, driver);
    }
    for (size_t i = 0; i < snapshot->profile_count; i++) {
        const ff_profile_record *record = &snapshot->profiles[i];
        ff_driver_set_profile(city, stored_driver(city, &record->person.id), &record->profile);
    }
}

static void load_rides(ff_city *city, const ff_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->ride_count; i++) {
        ff_ride_add(city, &snapshot->rides[i]);
    }
    for (size_t i = 0; i < snapshot->offer_count; i++) {
        const ff_offer *offer = &snapshot->offers[i];
        ff_live_ride *ride = g_hash_table_lookup(city->rides_by_id, offer->ride_id.text);
        FF_CHECK(ride != NULL);
        ff_claim_add(city, ride, stored_driver(city, &offer->driver_id), offer);
    }
    for (guint slot = 0; slot < city->rides->len; slot++) {
        ff_live_ride *ride = g_ptr_array_index(city->rides, slot);
        if (ride->ride.status == FF_RIDE_SEARCHING) {
            ff_search_begin(city, ride);
        } else {
            FF_CHECK(ride->claim != NULL);
        }
        ff_ride_set_timer(city, ride);
    }
}

void ff_city_load(ff_city *city, const ff_snapshot *snapshot, int64_t now_ms) {
    ff_city_advance(city, MAX(now_ms, snapshot->now_ms));
    /* Drivers could not be heard while the city was away, so they get time to ping again. */
    city->grace_ms = city->now_ms + city->rules.driver.ttl_ms;
    forget_durable_state(city);
    load_drivers(city, snapshot);
    load_rides(city, snapshot);
    ff_gate_start(&city->gate, snapshot->epoch);
    ff_gate_bypass(&city->gate, &(ff_message){.kind = FF_MESSAGE_RESYNC}, city->now_ms);
}

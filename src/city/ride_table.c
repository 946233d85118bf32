/* The rides and offers in memory, and the ways to find them. */
#include "city/state.h"

static void destroy_ride(void *ride) {
    if (ride != NULL) {
        ff_trail_end(ride);
        g_ptr_array_unref(((ff_live_ride *)ride)->claims);
        g_free(ride);
    }
}

void ff_rides_init(ff_city *city) {
    city->rides = g_ptr_array_new_with_free_func(destroy_ride);
    city->free_slots = g_array_new(false, false, sizeof(uint32_t));
    city->rides_by_id = g_hash_table_new(g_str_hash, g_str_equal);
    city->rides_by_rider = g_hash_table_new(g_str_hash, g_str_equal);
    city->claims_by_id = g_hash_table_new(g_str_hash, g_str_equal);
    city->unsettled = g_hash_table_new(NULL, NULL);
    g_queue_init(&city->leaving);
    ff_schedule_init(city);
}

void ff_rides_clear(ff_city *city) {
    ff_schedule_clear(city);
    g_queue_clear(&city->to_meter);
    g_hash_table_unref(city->unsettled);
    ff_timers_clear(&city->ride_timers);
    g_hash_table_unref(city->claims_by_id);
    g_hash_table_unref(city->rides_by_rider);
    g_hash_table_unref(city->rides_by_id);
    g_array_unref(city->free_slots);
    g_ptr_array_unref(city->rides);
}

static uint32_t take_slot(ff_city *city) {
    GArray *free_slots = city->free_slots;
    if (free_slots->len == 0) {
        g_ptr_array_add(city->rides, NULL);
        return city->rides->len - 1;
    }
    uint32_t slot = g_array_index(free_slots, uint32_t, free_slots->len - 1);
    g_array_set_size(free_slots, free_slots->len - 1);
    return slot;
}

static bool snap_stop(const ff_city *city, ff_point point, ff_place *out) {
    return ff_roads_snap(city->roads, (ff_pose){point, FF_NO_HEADING}, FF_SNAP_STOP, out);
}

void ff_ride_place(const ff_city *city, ff_live_ride *live) {
    const ff_ride *ride = &live->ride;
    live->on_map = snap_stop(city, ride->pickup, &live->pickup) &&
                   snap_stop(city, ride->destination, &live->destination);
    for (int64_t i = 0; i < ride->wishes.stops.count; i++) {
        live->on_map &= snap_stop(city, ride->wishes.stops.points[i], &live->stops[i]);
    }
}

void ff_ride_go_live(ff_city *city, ff_live_ride *live) {
    live->earlier = g_hash_table_lookup(city->rides_by_rider, live->ride.rider_id.text);
    FF_CHECK(live->earlier == NULL || !ff_ride_is_live(live->earlier->ride.status));
    g_hash_table_replace(city->rides_by_rider, live->ride.rider_id.text, live);
}

ff_live_ride *ff_ride_add(ff_city *city, const ff_ride *ride) {
    ff_live_ride *live = g_new0(ff_live_ride, 1);
    live->ride = *ride;
    live->slot = take_slot(city);
    live->product = (int8_t)ff_rules_find_product(&city->rules, ride->product);
    live->timer_ms = FF_NEVER;
    live->claims = g_ptr_array_new_with_free_func(g_free);
    city->rides->pdata[live->slot] = live;
    FF_CHECK(g_hash_table_insert(city->rides_by_id, live->ride.id.text, live));
    if (!ff_ride_has_ended(ride->status)) {
        live->needs = ff_features_pack(city, &ride->wishes.needs);
        ff_ride_place(city, live);
    }
    if (ff_ride_is_live(ride->status)) {
        ff_ride_go_live(city, live);
    }
    if (ride->wishes.pickup_at_ms != 0) {
        ff_schedule_add(city, live);
    }
    return live;
}

ff_claim *ff_claim_add(ff_city *city, ff_live_ride *ride, ff_driver *driver,
                       const ff_offer *offer) {
    ff_claim *claim = g_new(ff_claim, 1);
    *claim = (ff_claim){*offer, ride, driver};
    g_ptr_array_add(ride->claims, claim);
    FF_CHECK(g_hash_table_insert(city->claims_by_id, claim->offer.id.text, claim));
    if (ff_offer_holds(offer->state)) {
        FF_CHECK(ride->claim == NULL && *ff_claim_slot(city, claim) == NULL);
        ride->claim = *ff_claim_slot(city, claim) = claim;
        ff_driver_changed(city, driver);
    }
    return claim;
}

ff_live_ride *ff_ride_of_rider(const ff_city *city, const ff_id *rider_id) {
    ff_live_ride *newest = g_hash_table_lookup(city->rides_by_rider, rider_id->text);
    return newest != NULL && ff_ride_is_live(newest->ride.status) ? newest : NULL;
}

ff_status ff_rider_check_free(const ff_city *city, const ff_id *rider_id, ff_error *error) {
    const ff_live_ride *ride = ff_ride_of_rider(city, rider_id);
    return ride == NULL ? FF_OK
                        : FF_FAIL(error, FF_RIDER_BUSY, "this rider already has the live ride %s",
                                  ride->ride.id.text);
}

/* A ride that had already ended when it came into memory is not in its rider's chain. */
static void unlink_from_rider(ff_city *city, const ff_live_ride *ride) {
    ff_live_ride *newest = g_hash_table_lookup(city->rides_by_rider, ride->ride.rider_id.text);
    ff_live_ride **link = &newest;
    while (*link != NULL && *link != ride) {
        link = &(*link)->earlier;
    }
    if (*link != NULL) {
        *link = ride->earlier;
    }
    if (newest != NULL) {
        g_hash_table_replace(city->rides_by_rider, newest->ride.rider_id.text, newest);
    } else {
        g_hash_table_remove(city->rides_by_rider, ride->ride.rider_id.text);
    }
}

void ff_ride_let_go(ff_city *city, ff_live_ride *ride) {
    if (ride->leaving.data != NULL) {
        g_queue_unlink(&city->leaving, &ride->leaving);
    }
    ride->leaving.data = ride;
    g_queue_push_tail_link(&city->leaving, &ride->leaving);
}

void ff_rides_evict(ff_city *city) {
    ff_live_ride *ride;
    while ((ride = g_queue_peek_head(&city->leaving)) != NULL &&
           ride->group <= city->gate.stored_number) {
        g_queue_unlink(&city->leaving, &ride->leaving);
        for (guint i = 0; i < ride->claims->len; i++) {
            const ff_claim *claim = g_ptr_array_index(ride->claims, i);
            g_hash_table_remove(city->claims_by_id, claim->offer.id.text);
        }
        if (ride->trail.unsettled) {
            ff_fare_cease_awaiting(city, ride);
        }
        if (ride->ride.wishes.pickup_at_ms != 0) {
            ff_schedule_remove(city, ride);
        }
        unlink_from_rider(city, ride);
        g_hash_table_remove(city->rides_by_id, ride->ride.id.text);
        city->rides->pdata[ride->slot] = NULL;
        g_array_append_val(city->free_slots, ride->slot);
        destroy_ride(ride);
    }
}

static gboolean is_closed_ride_of(G_GNUC_UNUSED void *id, void *live, void *rider_id) {
    const ff_ride *ride = &((const ff_live_ride *)live)->ride;
    return !ff_ride_is_open(ride) && ff_id_equal(&ride->rider_id, rider_id);
}

bool ff_city_is_amending(const ff_city *city, const ff_id *rider_id) {
    return g_hash_table_find(city->rides_by_id, is_closed_ride_of, (void *)rider_id) != NULL;
}

/* Rebuilds a trip from its driver's digest, after a failover to a store that missed its last
 * writes.
 *
 * A digest was true once. What the store holds is either older than that, and is brought up to
 * date, or has happened since, and wins. Epochs and versions cannot always tell which, as a store
 * that went back may give the same numbers out again; the ride's claims and its people's other
 * rides do.
 */
#include "city/state.h"

enum {
    /* Clients may have seen versions that neither the store nor the phone has. */
    VERSION_LEAP = 100,
    /* After its last step and its foreseen duration. Any later, the trip is surely over, and to
     * complete it now would bill the rider for the outage. */
    DIGEST_LIFE_MS = 3600 * 1000,
};

typedef struct {
    ff_city *city;
    const ff_digest *digest;
    const ff_recollection *recalled;
    ff_live_ride *ride; /* NULL if the store lacks it. */
    ff_driver *driver;  /* Likewise. */
} restoration;

/* Judging. */

/* Whatever happened after the city was loaded came after the loss, even if the clock went back. */
static bool is_since(const restoration *r, int64_t at_ms, int64_t digest_ms) {
    return at_ms != 0 && at_ms >= MIN(digest_ms, r->city->loaded_ms);
}

static bool holds_rider(const restoration *r) {
    return r->ride != NULL && r->ride->ride.status != FF_RIDE_SCHEDULED;
}

static bool is_drivers(const restoration *r) {
    return r->ride != NULL && ff_id_equal(&r->ride->ride.driver_id, &r->digest->driver_id);
}

/* Whether the store saw the driver part with the ride after the digest. No trip goes back once the
 * rider is aboard, so then only the driver's own word counts. An earlier parting does not, as a
 * dispatcher may have given them the ride again. */
static bool has_parted(const restoration *r) {
    bool is_aboard = r->digest->status == FF_RIDE_IN_PROGRESS;
    bool is_behind = r->ride->ride.version < r->digest->version;
    for (guint i = 0; i < r->ride->claims->len; i++) {
        const ff_claim *claim = g_ptr_array_index(r->ride->claims, i);
        ff_offer_state state = claim->offer.state;
        bool was_replaced = (state == FF_OFFER_LOST || state == FF_OFFER_RELEASED) && !is_behind;
        bool is_recent = is_since(r, claim->offer.closed_ms, r->digest->matched_ms);
        bool was_ended = is_recent && (state == FF_OFFER_REJECTED || state == FF_OFFER_REASSIGNED);
        if (claim->driver == r->driver && ((is_recent && state == FF_OFFER_ABANDONED) ||
                                           (!is_aboard && (was_ended || was_replaced)))) {
            return true;
        }
    }
    return false;
}

static bool is_up_to_date(const restoration *r) {
    if (!is_drivers(r)) {
        return false;
    }
    const ff_ride *ride = &r->ride->ride;
    return (ride->status >= r->digest->status && ride->version >= r->digest->version) ||
           has_parted(r);
}

static ff_status check_ride(const restoration *r, ff_error *error) {
    const ff_ride *ride = &r->ride->ride;
    /* Another driver's match is out of date only if the digest's own came after it. */
    if (ff_id_is_set(&ride->driver_id) && !is_drivers(r) &&
        (ride->version >= r->digest->version || ride->status == FF_RIDE_IN_PROGRESS ||
         is_since(r, ride->matched_ms, r->digest->matched_ms))) {
        return FF_FAIL(error, FF_CONFLICT, "the ride has gone to another driver");
    }
    if (has_parted(r)) {
        return FF_FAIL(error, FF_CONFLICT, "the driver has since given the ride up, or lost it");
    }
    return FF_OK;
}

static bool is_later_match(const restoration *r, const ff_claim *claim) {
    return claim != NULL && claim->ride != r->ride && claim->offer.state == FF_OFFER_ACCEPTED &&
           is_since(r, claim->ride->ride.matched_ms, r->digest->matched_ms);
}

static bool has_driver_moved_on(const restoration *r) {
    return is_since(r, r->recalled->driver_matched_ms, r->digest->matched_ms) ||
           (r->driver != NULL && (is_later_match(r, r->driver->claim) ||
                                  is_later_match(r, ff_driver_next(r->city, r->driver))));
}

static bool has_rider_moved_on(const restoration *r) {
    int64_t latest_ms = r->recalled->rider_booked_ms;
    const ff_live_ride *other =
        g_hash_table_lookup(r->city->rides_by_rider, r->digest->rider_id.text);
    if (other != NULL) {
        latest_ms = MAX(latest_ms, MAX(other->ride.requested_ms, other->ride.picked_up_ms));
    }
    return is_since(r, latest_ms, r->digest->requested_ms);
}

static int64_t set_off_ms(const ff_digest *digest) {
    return MAX(digest->matched_ms, digest->promoted_ms);
}

static ff_status judge(const restoration *r, ff_error *error) {
    const ff_digest *digest = r->digest;
    if (r->ride != NULL) {
        FF_TRY(check_ride(r, error));
    }
    if (!holds_rider(r) && has_rider_moved_on(r)) {
        return FF_FAIL(error, FF_CONFLICT, "the rider has since booked another ride");
    }
    if (r->driver != NULL && r->driver->suspended && digest->status != FF_RIDE_IN_PROGRESS) {
        return FF_FAIL(error, FF_CONFLICT, "the driver is suspended");
    }
    bool is_their_trip = is_drivers(r) && !r->ride->ride.queued;
    if (!is_their_trip && has_driver_moved_on(r)) {
        return FF_FAIL(error, FF_CONFLICT, "the driver has since taken another ride");
    }
    int64_t last_step_ms = MAX(set_off_ms(digest), MAX(digest->arrived_ms, digest->picked_up_ms));
    if (digest->picked_up_ms == 0) {
        last_step_ms = MAX(last_step_ms, digest->wishes.pickup_at_ms);
    }
    if (r->city->now_ms > last_step_ms + 1000 * digest->terms.duration_s + DIGEST_LIFE_MS) {
        return FF_FAIL(error, FF_CONFLICT,
                       "the digest is too old: its trip was due to end over an hour ago");
    }
    return FF_OK;
}

/* Making room: what still holds the ride or its people is from before the digest, or a mere offer.
 */

/* Its end was lost. It is taken to have lasted as foreseen, or as long as its trail shows. */
static void complete_by(ff_city *city, ff_live_ride *trip, int64_t latest_ms) {
    int64_t picked_up_ms = trip->ride.picked_up_ms;
    int64_t ended_ms = picked_up_ms + 1000 * trip->ride.terms.duration_s;
    const GArray *trail = trip->trail.fixes;
    if (trail->len > 0) {
        ended_ms = MAX(ended_ms, g_array_index(trail, ff_fix, trail->len - 1).at_ms);
    }
    ended_ms = MIN(ended_ms, MIN(latest_ms, city->now_ms));
    ff_ride_write_off(city, trip, MAX(ended_ms, picked_up_ms));
}

static void clear_ride(const restoration *r) {
    if (!holds_rider(r)) {
        ff_live_ride *earlier = ff_ride_of_rider(r->city, &r->digest->rider_id);
        if (earlier != NULL && earlier->ride.status == FF_RIDE_IN_PROGRESS) {
            complete_by(r->city, earlier, r->digest->requested_ms);
        } else if (earlier != NULL) {
            ff_ride_write_off(r->city, earlier, r->city->now_ms);
        }
        if (r->ride != NULL) {
            ff_ride_dispatch(r->city, r->ride);
            r->ride->ride.requested_ms = r->digest->requested_ms;
        }
    } else if (r->ride->ride.status != FF_RIDE_SEARCHING && !is_drivers(r)) {
        ff_ride_unmatch(r->city, r->ride);
    }
    if (r->ride != NULL && r->ride->ride.status == FF_RIDE_SEARCHING && r->ride->claim != NULL) {
        ff_offer_close(r->city, r->ride->claim, FF_OFFER_WITHDRAWN);
    }
}

/* A ride that never got to its pickup searches again, which any later news can still put right. */
static void clear_claim(const restoration *r, ff_claim *claim) {
    if (claim == NULL || claim->ride == r->ride) {
        return;
    }
    if (claim->offer.state == FF_OFFER_OPEN) {
        ff_offer_close(r->city, claim, FF_OFFER_WITHDRAWN);
        ff_search_go_on(r->city, claim->ride);
    } else if (claim->ride->ride.status == FF_RIDE_IN_PROGRESS) {
        complete_by(r->city, claim->ride, set_off_ms(r->digest));
    } else {
        ff_ride_unmatch(r->city, claim->ride);
    }
}

static void clear_driver(const restoration *r) {
    if (r->driver->claim != NULL && r->driver->claim->ride != r->ride) {
        clear_claim(r, ff_driver_next(r->city, r->driver));
        clear_claim(r, r->driver->claim);
    }
}

/* The store may have lost their move along with the trip. The same rules then hold across the
 * border, where only the person and the trip's beginning matter. */
bool ff_restore_make_room(ff_city *city, const ff_person *person, int64_t lost_trip_ms) {
    static const ff_recollection nothing;
    const ff_digest digest = {
        .rider_id = person->id, .requested_ms = lost_trip_ms, .matched_ms = lost_trip_ms};
    restoration r = {.city = city, .digest = &digest, .recalled = &nothing};
    if (person->role == FF_RIDER) {
        if (has_rider_moved_on(&r)) {
            return false;
        }
        clear_ride(&r);
        return true;
    }
    r.driver = ff_roster_find(&city->drivers, person->id.text);
    if (has_driver_moved_on(&r)) {
        return false;
    }
    if (r.driver != NULL) {
        clear_driver(&r);
    }
    return true;
}

/* Rebuilding. */

/* This site's clock may be behind the lost one's, and no duration may come out negative. */
static void keep_to_the_past(ff_ride *ride, int64_t now_ms) {
    int64_t *times_ms[] = {&ride->requested_ms, &ride->matched_ms, &ride->promoted_ms,
                           &ride->arrived_ms, &ride->picked_up_ms};
    for (size_t i = 0; i < G_N_ELEMENTS(times_ms); i++) {
        *times_ms[i] = MIN(*times_ms[i], now_ms);
    }
}

static void take_steps(ff_ride *ride, const ff_digest *digest) {
    ride->status = digest->status;
    ride->reason = FF_NO_REASON;
    ride->matched_ms = digest->matched_ms;
    ride->promoted_ms = digest->promoted_ms;
    ride->arrived_ms = digest->arrived_ms;
    ride->picked_up_ms = digest->picked_up_ms;
}

static void take_itinerary(ff_ride *ride, const ff_digest *digest) {
    ride->rerouted |= !ff_point_equal(ride->destination, digest->destination) ||
                      !ff_stops_equal(&ride->wishes.stops, &digest->wishes.stops);
    ride->destination = digest->destination;
    ride->open_ended = digest->open_ended;
    ride->wishes.stops = digest->wishes.stops;
    ride->stops_made = digest->stops_made;
    ride->terms = digest->terms;
    ride->payment = digest->payment;
}

static ff_live_ride *bring_up_to_date(const restoration *r) {
    ff_city *city = r->city;
    ff_live_ride *live = r->ride;
    if (live == NULL) {
        ff_ride lost = ff_digest_ride(r->digest);
        lost.rider = r->recalled->profile;
        /* A phone cannot hold the PIN, so it is left to the office to start the trip. */
        lost.pin_failures = city->rules.asks_pin && lost.picked_up_ms == 0 ? FF_PIN_GUESSES : 0;
        live = ff_ride_add(city, &lost);
    } else if (live->ride.status < r->digest->status) {
        if (live->ride.status == FF_RIDE_SEARCHING) {
            ff_search_end(city, live);
        }
        take_steps(&live->ride, r->digest);
    }
    ff_ride *ride = &live->ride;
    if (ride->version < r->digest->version) {
        take_itinerary(ride, r->digest);
        ff_ride_place(city, live);
    }
    ff_schedule_update(live);
    keep_to_the_past(ride, city->now_ms);
    ride->version = MAX(ride->version, r->digest->version) + VERSION_LEAP;
    ride->driver_id = r->digest->driver_id;
    if (live->claim == NULL && r->driver->profiled) {
        ride->driver = ff_driver_profile(city, r->driver);
    }
    if (ride->status == FF_RIDE_IN_PROGRESS && live->trail.fixes == NULL) {
        ff_ranks_leave(city, r->driver);
        ff_trail_begin(city, live);
    }
    live->eta.at_ms = 0;
    live->restored_ms = city->now_ms;
    return live;
}

static void claim_driver(ff_city *city, ff_live_ride *live, ff_driver *driver) {
    ff_offer offer = {.id = ff_city_new_id(city),
                      .ride_id = live->ride.id,
                      .driver_id = live->ride.driver_id,
                      .state = FF_OFFER_ACCEPTED,
                      .made_ms = city->now_ms,
                      .expires_ms = city->now_ms};
    ff_claim_add(city, live, driver, &offer);
    ff_city_record(city,
                   &(ff_change){.kind = FF_CHANGE_OFFER, .news = FF_NEWS_RESTORED, .offer = offer});
}

static ff_live_ride *rebuild(const restoration *r) {
    ff_city *city = r->city;
    uint32_t stored_version = r->ride != NULL ? r->ride->ride.version : 0;
    ff_live_ride *live = bring_up_to_date(r);
    live->group = ff_city_record(city, &(ff_change){.kind = FF_CHANGE_RIDE,
                                                    .news = FF_NEWS_RESTORED,
                                                    .replaces = stored_version,
                                                    .ride = live->ride});
    if (live->claim == NULL) {
        claim_driver(city, live, r->driver);
    }
    ff_driver_index(city, r->driver);
    ff_ride_set_timer(city, live);
    ff_message push = {.kind = FF_MESSAGE_RIDE,
                       .to_rider = live->ride.rider_id,
                       .to_driver = live->ride.driver_id,
                       .ride = ff_view_ride(city, live)};
    ff_gate_post(&city->gate, &push, city->now_ms);
    return live;
}

ff_status ff_handle_restore(ff_city *city, const ff_command *command,
                            const ff_recollection *recalled, ff_message *reply, ff_error *error) {
    const ff_digest *digest = &command->digest;
    restoration r = {city, digest, recalled,
                     g_hash_table_lookup(city->rides_by_id, digest->id.text),
                     ff_roster_find(&city->drivers, digest->driver_id.text)};
    const ff_ride *known = r.ride != NULL ? &r.ride->ride : &recalled->ride;
    if (known->ended_ms != 0) {
        return FF_FAIL(error, FF_CONFLICT, "the ride has ended: its status is %s",
                       ff_ride_status_names[known->status]);
    }
    /* Live, and not of this city's rides: it was renamed, or the ride is a neighbour's. */
    if (r.ride == NULL && (ff_id_is_set(&known->id) || !ff_city_made(city, &digest->id))) {
        return FF_FAIL(error, FF_NOT_FOUND, "the ride %s is not of the city %s", digest->id.text,
                       city->rules.name);
    }
    if (is_up_to_date(&r)) {
        return ff_reply_ride(city, r.ride, reply);
    }
    FF_TRY(judge(&r, error));

    r.driver = ff_driver_of_store(city, &digest->driver_id);
    clear_ride(&r);
    clear_driver(&r);
    return ff_reply_ride(city, rebuild(&r), reply);
}

/* What an ended ride costs, from the first reading of its trail until the fare is final. */
#include "city/state.h"

/* A backlog may come in several uploads, so one counts as over only after this long. */
enum { QUIET_MS = 5000 };

static int64_t seconds_between(int64_t from_ms, int64_t to_ms) {
    return MAX(to_ms - from_ms + 500, 0) / 1000;
}

static int64_t longest_hole_ms(const ff_live_ride *live) {
    return ff_trail_gap_ms(live->trail.fixes, live->ride.picked_up_ms, live->ride.ended_ms);
}

static bool has_gap(const ff_city *city, const ff_live_ride *live) {
    return longest_hole_ms(live) > 1000 * city->rules.trail.gap_s;
}

/* In the middle of a backlog, even a hole too short to be a gap is about to be filled. */
static bool is_uploading(const ff_city *city, const ff_live_ride *live) {
    return city->now_ms < live->trail.uploaded_ms + QUIET_MS &&
           longest_hole_ms(live) > 2 * city->rules.driver.ping_interval_ms;
}

static guint count_until(const GArray *trail, int64_t until_ms) {
    guint count = trail->len;
    while (count > 0 && g_array_index(trail, ff_fix, count - 1).at_ms > until_ms) {
        count--;
    }
    return count;
}

/* A trail only grows, so one with as many fixes has the same ones. */
static bool is_current(const ff_live_ride *live, const ff_metering *metering) {
    int64_t ended_ms = live->ride.ended_ms;
    return count_until(live->trail.fixes, ended_ms) == count_until(metering->trail, ended_ms);
}

static void bill(ff_ride *ride, int64_t distance_m, ff_method method) {
    ride->method = method;
    ride->usage =
        (ff_usage){.distance_m = distance_m,
                   .duration_s = seconds_between(ride->picked_up_ms, ride->ended_ms),
                   .waiting_s = seconds_between(ff_ride_waiting_from_ms(ride), ride->picked_up_ms)};
    ride->fare = ff_fare_of_trip(&ride->terms, ride->usage);
}

static void finalise(ff_city *city, ff_live_ride *live, const ff_reading *reading) {
    ff_record_fixes(city, FF_CHANGE_ROUTE, &live->ride.id, reading->route);
    live->ride.final_by_ms = 0;
    ff_trail_end(live);
}

void ff_fare_await_trail(ff_city *city, ff_live_ride *live, ff_driver *driver) {
    live->trail.next_unsettled = g_hash_table_lookup(city->unsettled, driver);
    g_hash_table_insert(city->unsettled, driver, live);
    driver->unsettled = live->trail.unsettled = true;
}

void ff_fare_cease_awaiting(ff_city *city, const ff_live_ride *live) {
    ff_driver *driver = ff_roster_find(&city->drivers, live->ride.driver_id.text);
    ff_live_ride *first = g_hash_table_lookup(city->unsettled, driver), **link = &first;
    while (*link != live) {
        link = &(*link)->trail.next_unsettled;
    }
    *link = live->trail.next_unsettled;
    driver->unsettled = first != NULL;
    if (first != NULL) {
        g_hash_table_insert(city->unsettled, driver, first);
    } else {
        g_hash_table_remove(city->unsettled, driver);
    }
}

static void bill_trip(ff_city *city, ff_live_ride *live) {
    ff_ride *ride = &live->ride;
    const ff_metering *metering = live->trail.metering;
    ff_driver *driver = ff_roster_find(&city->drivers, ride->driver_id.text);
    if (ride->open_ended && driver->track.seen_ms != 0) {
        ride->destination = driver->track.pose.point;
    }
    ff_trail_save(city, live);
    if (metering == NULL) {
        bill(ride, ride->terms.distance_m, FF_UNMETERED);
    } else {
        ride->ended_ms = metering->journey.to_ms; /* The rider does not pay for our metering. */
        bill(ride, llround(metering->reading.distance_m), metering->reading.method);
    }
    if (metering != NULL && is_current(live, metering) && !has_gap(city, live) &&
        !is_uploading(city, live)) {
        finalise(city, live, &metering->reading);
    } else {
        g_clear_pointer(&live->trail.metering, ff_metering_destroy);
        ride->final_by_ms = city->now_ms + 1000 * city->rules.trail.grace_s;
    }
    ff_fare_await_trail(city, live, driver);
}

void ff_fare_charge(ff_city *city, ff_live_ride *live) {
    ff_ride *ride = &live->ride;
    if (ride->status == FF_RIDE_COMPLETED) {
        bill_trip(city, live);
        return;
    }
    if (ride->arrived_ms != 0) {
        ride->usage.waiting_s = seconds_between(ff_ride_waiting_from_ms(ride), ride->ended_ms);
    }
    if (ride->reason == FF_RIDER_NO_SHOW) {
        ride->fare = ff_fare_of_no_show(&ride->terms, ride->usage.waiting_s);
    } else if (ride->reason == FF_RIDER_CANCELLED && ride->matched_ms != 0 && !ride->queued) {
        /* The fee is for a drive to the pickup, which a queued ride's car has yet to begin. */
        int64_t set_off_ms = MAX(ride->matched_ms, ride->promoted_ms);
        ride->fare =
            ff_fare_of_cancellation(&ride->terms, seconds_between(set_off_ms, ride->ended_ms));
    }
}

int64_t ff_fare_grace_ends_ms(const ff_city *city, const ff_live_ride *live) {
    return MAX(live->ride.final_by_ms, city->grace_ms);
}

int64_t ff_fare_due_ms(const ff_city *city, const ff_live_ride *live) {
    if (live->trail.at_meter) {
        return FF_NEVER;
    }
    int64_t quiet_ms = MAX(live->trail.grown_ms, live->trail.uploaded_ms) + QUIET_MS;
    int64_t whole_ms = has_gap(city, live) ? FF_NEVER : quiet_ms;
    return MIN(whole_ms, ff_fare_grace_ends_ms(city, live));
}

void ff_fare_settle(ff_city *city, ff_live_ride *live) {
    live->trail.at_meter = true;
    g_queue_push_tail(&city->to_meter, live);
}

static ff_metering *create_metering(const ff_city *city, const ff_live_ride *live) {
    ff_metering *metering = ff_metering_create(&live->ride, live->trail.fixes, city->now_ms);
    metering->epoch = city->gate.epoch;
    metering->journey.has_destination = !live->ride.open_ended;
    return metering;
}

ff_metering *ff_city_next_metering(ff_city *city) {
    const ff_live_ride *live = ff_city_is_loaded(city) ? g_queue_pop_head(&city->to_meter) : NULL;
    return live != NULL ? create_metering(city, live) : NULL;
}

ff_metering *ff_city_needs_meter(ff_city *city, const ff_command *command, int64_t now_ms) {
    if (command->kind != FF_COMMAND_STEP || command->step != FF_STEP_COMPLETE ||
        !ff_city_is_loaded(city)) {
        return NULL;
    }
    ff_city_advance(city, now_ms);
    const ff_live_ride *live = g_hash_table_lookup(city->rides_by_id, command->target.text);
    bool completes = live != NULL && live->ride.status == FF_RIDE_IN_PROGRESS &&
                     ff_ride_admits(&live->ride, &command->subject);
    return completes ? create_metering(city, live) : NULL;
}

void ff_city_handle_metered(ff_city *city, const ff_command *command, ff_metering *metering,
                            int64_t now_ms) {
    ff_live_ride *live = g_hash_table_lookup(city->rides_by_id, metering->ride_id.text);
    if (live != NULL && live->ride.status == FF_RIDE_IN_PROGRESS &&
        metering->epoch == city->gate.epoch && ff_city_is_loaded(city)) {
        live->trail.metering = g_steal_pointer(&metering);
    }
    ff_metering_destroy(metering);
    ff_city_handle(city, command, NULL, now_ms);
}

void ff_city_metered(ff_city *city, ff_metering *metering, int64_t now_ms) {
    ff_city_advance(city, now_ms);
    if (ff_city_is_loaded(city) && metering->epoch == city->gate.epoch) {
        ff_live_ride *live = g_hash_table_lookup(city->rides_by_id, metering->ride_id.text);
        live->trail.at_meter = false;
        if (is_current(live, metering)) {
            bill(&live->ride, llround(metering->reading.distance_m), metering->reading.method);
            finalise(city, live, &metering->reading);
            ff_ride_publish(city, live, FF_NEWS_FARE_FINAL, &live->ride.driver_id);
        }
        ff_ride_set_timer(city, live);
    }
    ff_metering_destroy(metering);
}

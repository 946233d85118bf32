/* Back-to-back rides: who may get a next ride, and what becomes of it if their trip overruns. */
#include "city/state.h"

enum {
    REVIEW_MS = 2000, /* How often a ride that is late looks for another car. */
    RELIEF_CARS = 20, /* How many it times by road. */
    QUOTED_CARS = 4,
};

/* Candidates. */

static ff_live_ride *trip_of(const ff_driver *driver) {
    return driver->state == FF_STATE_ON_TRIP ? driver->claim->ride : NULL;
}

void ff_queue_file(ff_city *city, ff_driver *driver) {
    const ff_live_ride *trip = city->rules.back_to_back.enabled ? trip_of(driver) : NULL;
    bool finishing = trip != NULL && trip->nearly_over && !trip->overran &&
                     ff_driver_next(city, driver) == NULL && driver->heard && !driver->cut_off &&
                     !driver->offline && !driver->stranger && driver->product != FF_NO_PRODUCT;
    if (finishing) {
        ff_index_put(city->finishing, driver->number, trip->destination.point,
                     (uint8_t)driver->product, FF_REACHABLE | driver->traits);
    } else if (driver->finishing) {
        ff_index_remove(city->finishing, driver->number);
    }
    driver->finishing = finishing;
}

void ff_queue_follow(ff_city *city, ff_driver *driver) {
    ff_live_ride *trip = city->rules.back_to_back.enabled ? trip_of(driver) : NULL;
    if (trip == NULL) {
        return;
    }
    int64_t limit_ms = 1000 * city->rules.back_to_back.look_ahead_s;
    bool nearly_over = trip->ride.stops_made == trip->ride.wishes.stops.count &&
                       ff_tracking_rough_rest_ms(city, trip, limit_ms) <= limit_ms;
    if (trip->nearly_over != nearly_over) {
        trip->nearly_over = nearly_over;
        ff_driver_changed(city, driver);
    }
}

uint32_t ff_queue_soonest_ms(ff_city *city, ff_search around, uint32_t needs,
                             const ff_place *pickup, uint32_t best_ms) {
    ff_hit hits[QUOTED_CARS];
    ff_place drop_offs[QUOTED_CARS];
    uint32_t rests_ms[QUOTED_CARS], onward_ms[QUOTED_CARS];
    size_t found = ff_find_cars(city, city->finishing, around, needs, hits, QUOTED_CARS), count = 0;
    for (size_t i = 0; i < found; i++) {
        ff_live_ride *trip = ff_roster_at(&city->drivers, hits[i].driver)->claim->ride;
        drop_offs[count] = trip->destination;
        rests_ms[count] = ff_tracking_eta_ms(city, trip);
        count += rests_ms[count] < best_ms;
    }
    if (count > 0) {
        ff_router_times_to(city->router, drop_offs, count, pickup, onward_ms);
    }
    for (size_t i = 0; i < count; i++) {
        best_ms = (uint32_t)MIN(best_ms, (uint64_t)rests_ms[i] + onward_ms[i]);
    }
    return best_ms;
}

/* Promotion. */

void ff_queue_promote(ff_city *city, ff_driver *driver) {
    ff_annex *annex = ff_roster_open_annex(&city->drivers, driver);
    ff_claim *claim = g_steal_pointer(&annex->next);
    FF_CHECK(driver->claim == NULL);
    driver->claim = claim;
    claim->offer.queued = false;
    ff_driver_changed(city, driver);
    ff_city_record(
        city,
        &(ff_change){.kind = FF_CHANGE_OFFER, .news = FF_NEWS_PROMOTED, .offer = claim->offer});
    ff_live_ride *ride = claim->ride;
    if (ride->ride.queued) {
        ride->ride.queued = false;
        ride->ride.promoted_ms = city->now_ms;
        ride->eta.at_ms = 0;
        ff_ride_publish(city, ride, FF_NEWS_PROMOTED, &ride->ride.driver_id);
        ff_tracking_show_rider(city, ride);
    }
}

/* Overruns. */

static int compare_choices(const void *a, const void *b) {
    const ff_choice *left = a, *right = b;
    return left->eta_ms != right->eta_ms ? (left->eta_ms > right->eta_ms ? 1 : -1)
                                         : (left->driver > right->driver ? 1 : -1);
}

/* The free cars that could be at the pickup within that time, soonest first. It asks no batch, in
 * which it would keep a car from a rider who has none, only to find that car too far. */
static ff_proposal find_relief(ff_city *city, const ff_live_ride *ride, int64_t within_ms) {
    ff_proposal relief = {.outcome = FF_MATCHED};
    if (!ride->on_map || ride->product == FF_NO_PRODUCT) {
        return relief;
    }
    ff_search around = ff_cars_around(city, ride->ride.pickup, ride->product);
    ff_hit hits[RELIEF_CARS];
    ff_choice choices[RELIEF_CARS];
    size_t found = ff_find_cars(city, city->index, around, ride->needs, hits, RELIEF_CARS),
           count = 0;
    for (size_t i = 0; i < found; i++) {
        const ff_driver *driver = ff_roster_at(&city->drivers, hits[i].driver);
        uint32_t eta_ms = ff_tracking_time_to(city, driver, &ride->pickup);
        if (eta_ms <= within_ms && !ff_ride_bars(city, ride, driver)) {
            choices[count++] = (ff_choice){.driver = driver->number,
                                           .version = driver->version,
                                           .eta_ms = eta_ms,
                                           .cost_ms = (int32_t)eta_ms};
        }
    }
    qsort(choices, count, sizeof *choices, compare_choices);
    relief.choice_count = MIN(count, FF_CHOICES_MAX);
    memcpy(relief.choices, choices, relief.choice_count * sizeof *choices);
    return relief;
}

void ff_queue_review(ff_city *city, ff_live_ride *ride) {
    const ff_offer *offer = &ride->claim->offer;
    uint32_t known_ms = ff_tracking_eta_ms(city, ride);
    int64_t eta_ms = known_ms != FF_UNREACHABLE ? known_ms : 0;
    int64_t late_ms = city->now_ms + eta_ms - (offer->made_ms + offer->eta_ms);
    int64_t slack_ms = 1000 * city->rules.back_to_back.overrun_s - late_ms;
    /* A car that drives the wrong way loses two seconds in each. */
    ride->review_ms = city->now_ms + MAX(slack_ms / 2, REVIEW_MS);
    if (slack_ms > 0) {
        return;
    }
    ride->claim->driver->claim->ride->overran = true;
    /* A trip that has lost this much may well lose as much again. Without that allowance, a car
     * that stands for ever round the corner would always seem the best. */
    ff_proposal relief =
        find_relief(city, ride, MIN(eta_ms + late_ms, 1000 * city->rules.match.max_eta_s));
    if (relief.choice_count > 0 || -slack_ms >= 1000 * city->rules.give_up_s) {
        ff_ride_release(city, ride);
        ride->proposal = relief;
        ride->next_choice = 0;
        ff_search_go_on(city, ride);
    }
}

#include "sim/drivers.h"

#include "base/check.h"
#include "base/timers.h"
#include "sim/vehicle.h"

enum {
    USUAL_PING_MS = 4000, /* Until the server says otherwise. */
    CRUISE_CHOICES = 6,   /* An idle driver heads for the nearest of this many likely pickups. */
};

/* A driver keeps these appointments, and has a timer for each. */
typedef enum { PING, ANSWER, STEP, RATING, NETWORK, APPOINTMENT_COUNT } appointment;

typedef struct {
    ff_random random; /* Their own, so that one driver's luck does not shift another's. */
    ff_vehicle car;
    int64_t due_ms[APPOINTMENT_COUNT];
    int64_t ping_interval_ms;

    ff_id offer_id;

    ff_id ride_id;
    ff_ride_status status; /* FF_RIDE_INVALID while idle. */
    bool cancelling;       /* The next step is to give the ride back. */
    ff_id driven_id;       /* The last trip, to be rated. */

    bool cut_off;
    int64_t outage_ends_ms;
} driver;

struct ff_drivers {
    const ff_roads *roads;
    const ff_demand *demand;
    ff_router *router;
    ff_habits habits;
    driver *all;
    uint32_t count;
    ff_timers timers;
    bool winding_up;
    ff_driver_tally tally;
};

static void appoint(ff_drivers *drivers, driver *self, appointment what, int64_t due_ms) {
    self->due_ms[what] = due_ms;
    if (due_ms != FF_NEVER) {
        uint32_t number = (uint32_t)(self - drivers->all);
        ff_timers_add(&drivers->timers, due_ms, number * APPOINTMENT_COUNT + what);
    }
}

static void rest(ff_drivers *drivers, driver *self, int64_t from_ms) {
    const ff_habits *habits = &drivers->habits;
    bool restless = habits->cruise_chance > 0 && !drivers->winding_up;
    appoint(drivers, self, STEP,
            restless ? from_ms + 1 + ff_span_draw_ms(habits->resting, &self->random) : FF_NEVER);
}

ff_drivers *ff_drivers_create(uint32_t count, const ff_roads *roads, const ff_demand *demand,
                              const ff_habits *habits, uint64_t seed) {
    FF_CHECK(count <= UINT32_MAX / APPOINTMENT_COUNT);
    ff_drivers *drivers = g_new(ff_drivers, 1);
    *drivers = (ff_drivers){.roads = roads,
                            .demand = demand,
                            .router = ff_router_create(roads),
                            .habits = *habits,
                            .all = g_new0(driver, count),
                            .count = count};
    ff_random seeds = ff_random_seeded(seed);
    for (driver *self = drivers->all; self < drivers->all + count; self++) {
        self->random = ff_random_seeded(ff_random_bits(&seeds));
        self->car.pose = (ff_pose){ff_demand_spot(demand, &self->random), FF_NO_HEADING};
        self->ping_interval_ms = USUAL_PING_MS;
        appoint(drivers, self, PING, ff_random_below(&self->random, USUAL_PING_MS));
        self->due_ms[ANSWER] = self->due_ms[RATING] = self->due_ms[NETWORK] = FF_NEVER;
        rest(drivers, self, 0);
    }
    return drivers;
}

void ff_drivers_destroy(ff_drivers *drivers) {
    if (drivers == NULL) {
        return;
    }
    for (uint32_t i = 0; i < drivers->count; i++) {
        ff_vehicle_park(&drivers->all[i].car);
    }
    ff_timers_clear(&drivers->timers);
    ff_router_destroy(drivers->router);
    g_free(drivers->all);
    g_free(drivers);
}

static driver *find(ff_drivers *drivers, uint32_t number) {
    FF_CHECK(number < drivers->count);
    return &drivers->all[number];
}

static void advance(ff_drivers *drivers, driver *self, int64_t now_ms) {
    double before_m = self->car.odometer_m;
    ff_vehicle_advance(&self->car, now_ms);
    double *total_m =
        self->status == FF_RIDE_IN_PROGRESS ? &drivers->tally.loaded_m : &drivers->tally.empty_m;
    *total_m += self->car.odometer_m - before_m;
}

static int64_t drive_to(ff_drivers *drivers, driver *self, ff_point to, int64_t now_ms) {
    return ff_vehicle_drive_to(&self->car, drivers->roads, drivers->router, to, now_ms);
}

static void idle(ff_drivers *drivers, driver *self, int64_t now_ms) {
    if (!ff_random_chance(&self->random, drivers->habits.cruise_chance)) {
        rest(drivers, self, now_ms);
        return;
    }
    ff_point nearest = self->car.pose.point;
    double nearest_m = INFINITY;
    for (int i = 0; i < CRUISE_CHOICES; i++) {
        ff_point spot = ff_demand_spot(drivers->demand, &self->random);
        double distance_m = ff_distance_m(self->car.pose.point, spot);
        if (distance_m < nearest_m) {
            nearest = spot;
            nearest_m = distance_m;
        }
    }
    rest(drivers, self, drive_to(drivers, self, nearest, now_ms));
}

static void ping(ff_drivers *drivers, driver *self, int64_t due_ms, int64_t now_ms, ff_act *out) {
    /* Pings that were missed in a stall are dropped, and the rest keep their beat, or the whole
     * fleet would fall into step. */
    int64_t late_ms = (now_ms - due_ms) % self->ping_interval_ms;
    appoint(drivers, self, PING, now_ms - late_ms + self->ping_interval_ms);
    out->kind = FF_ACT_PING;
    out->metered = self->status == FF_RIDE_IN_PROGRESS;
    out->pose = self->car.pose;
    out->pose.point = ff_scatter(out->pose.point, drivers->habits.gps_noise_m, &self->random);
}

static void answer(ff_drivers *drivers, driver *self, ff_act *out) {
    bool refuses =
        drivers->winding_up || ff_random_chance(&self->random, drivers->habits.refuse_chance);
    drivers->tally.refused += refuses;
    out->kind = refuses ? FF_ACT_REJECT : FF_ACT_ACCEPT;
    out->target = self->offer_id;
}

static void step(ff_drivers *drivers, const driver *self, ff_act *out) {
    static const ff_act_kind next[FF_RIDE_STATUS_COUNT] = {
        [FF_RIDE_MATCHED] = FF_ACT_ARRIVE,
        [FF_RIDE_ARRIVED] = FF_ACT_PICK_UP,
        [FF_RIDE_IN_PROGRESS] = FF_ACT_COMPLETE,
    };
    drivers->tally.cancelled += self->cancelling && !drivers->winding_up;
    out->kind = self->cancelling ? FF_ACT_DRIVER_CANCEL : next[self->status];
    out->target = self->ride_id;
}

static void rate(const ff_drivers *drivers, driver *self, ff_act *out) {
    out->kind = FF_ACT_RATE_RIDER;
    out->target = self->driven_id;
    out->stars = ff_habits_draw_stars(&drivers->habits, &self->random);
}

static void switch_network(ff_drivers *drivers, driver *self, ff_act *out) {
    self->cut_off = !self->cut_off;
    drivers->tally.outages += self->cut_off;
    out->kind = self->cut_off ? FF_ACT_LOSE_NETWORK : FF_ACT_REGAIN_NETWORK;
    appoint(drivers, self, NETWORK, self->cut_off ? self->outage_ends_ms : FF_NEVER);
}

bool ff_drivers_act(ff_drivers *drivers, int64_t now_ms, ff_act *out) {
    ff_timer timer;
    while (ff_timers_take(&drivers->timers, now_ms, &timer)) {
        appointment what = timer.subject % APPOINTMENT_COUNT;
        out->person = timer.subject / APPOINTMENT_COUNT;
        driver *self = &drivers->all[out->person];
        if (self->due_ms[what] != timer.due_ms) {
            continue;
        }
        self->due_ms[what] = FF_NEVER;
        advance(drivers, self, now_ms);
        if (what == PING) {
            ping(drivers, self, timer.due_ms, now_ms, out);
        } else if (what == ANSWER) {
            answer(drivers, self, out);
        } else if (what == RATING) {
            rate(drivers, self, out);
        } else if (what == NETWORK) {
            switch_network(drivers, self, out);
        } else if (self->status != FF_RIDE_INVALID) {
            step(drivers, self, out);
        } else {
            idle(drivers, self, now_ms);
            continue;
        }
        return true;
    }
    return false;
}

int64_t ff_drivers_next_ms(const ff_drivers *drivers) {
    return ff_timers_next_ms(&drivers->timers);
}

void ff_drivers_hear_offer(ff_drivers *drivers, uint32_t number, const ff_id *offer_id,
                           int64_t now_ms) {
    driver *self = find(drivers, number);
    if (ff_id_equal(offer_id, &self->offer_id)) {
        return;
    }
    self->offer_id = *offer_id;
    drivers->tally.offers++;
    int64_t thinking_ms = ff_span_draw_ms(drivers->habits.thinking, &self->random);
    bool ignores = ff_random_chance(&self->random, drivers->habits.ignore_chance);
    drivers->tally.ignored += ignores;
    appoint(drivers, self, ANSWER, ignores ? FF_NEVER : now_ms + thinking_ms);
}

void ff_drivers_hear_offer_closed(ff_drivers *drivers, uint32_t number, const ff_id *offer_id) {
    driver *self = find(drivers, number);
    if (ff_id_equal(offer_id, &self->offer_id)) {
        appoint(drivers, self, ANSWER, FF_NEVER);
    }
}

static void hurry(ff_drivers *drivers, driver *self, int64_t now_ms) {
    self->cancelling = self->status != FF_RIDE_IN_PROGRESS;
    appoint(drivers, self, NETWORK, self->cut_off ? now_ms : FF_NEVER);
    appoint(drivers, self, STEP,
            self->status == FF_RIDE_INVALID ? FF_NEVER : now_ms + self->cut_off);
}

/* Returns when the trip can be completed, which takes a network. */
static int64_t begin_trip(ff_drivers *drivers, driver *self, ff_point destination, int64_t now_ms) {
    int64_t there_ms = drive_to(drivers, self, destination, now_ms);
    if (!ff_random_chance(&self->random, drivers->habits.outage_chance)) {
        return there_ms;
    }
    int64_t lost_ms =
        now_ms + (int64_t)ff_random_between(&self->random, 0, (double)(there_ms - now_ms));
    self->outage_ends_ms = lost_ms + ff_span_draw_ms(drivers->habits.outage, &self->random);
    appoint(drivers, self, NETWORK, lost_ms);
    return MAX(there_ms, self->outage_ends_ms + 1);
}

/* Sets about the stage that the ride has reached, and returns when it will be done. */
static int64_t begin_stage(ff_drivers *drivers, driver *self, const ff_ride_news *ride,
                           int64_t now_ms) {
    if (ride->status == FF_RIDE_ARRIVED) {
        return now_ms + ff_span_draw_ms(drivers->habits.boarding, &self->random);
    }
    if (ride->status == FF_RIDE_IN_PROGRESS) {
        return begin_trip(drivers, self, ride->destination, now_ms);
    }
    int64_t way_ms = drive_to(drivers, self, ride->pickup, now_ms) - now_ms;
    self->cancelling = ff_random_chance(&self->random, drivers->habits.driver_cancel_chance);
    double share = self->cancelling ? ff_random_between(&self->random, 0, 1) : 1;
    return now_ms + (int64_t)((double)way_ms * share);
}

void ff_drivers_hear_ride(ff_drivers *drivers, uint32_t number, const ff_ride_news *ride,
                          int64_t now_ms) {
    driver *self = find(drivers, number);
    bool holds = ride != NULL && ff_ride_has_driver(ride->status);
    ff_ride_status status = holds ? ride->status : FF_RIDE_INVALID;
    bool concerns_current = ride == NULL || ff_id_equal(&ride->id, &self->ride_id);
    if (concerns_current ? status == self->status : !holds) {
        return;
    }
    advance(drivers, self, now_ms);
    ff_vehicle_park(&self->car);
    drivers->tally.busy += holds - (self->status != FF_RIDE_INVALID);
    /* A trip can end in only one way, so the driver need not have heard how. */
    if (self->status == FF_RIDE_IN_PROGRESS && !holds) {
        self->driven_id = self->ride_id;
        appoint(drivers, self, RATING, now_ms);
        appoint(drivers, self, NETWORK, self->cut_off ? self->outage_ends_ms : FF_NEVER);
    }
    self->status = status;
    self->cancelling = false;
    if (holds) {
        self->ride_id = ride->id;
    }
    if (drivers->winding_up) {
        hurry(drivers, self, now_ms);
    } else if (holds) {
        appoint(drivers, self, STEP, begin_stage(drivers, self, ride, now_ms));
    } else {
        rest(drivers, self, now_ms);
    }
}

void ff_drivers_hear_ping_interval(ff_drivers *drivers, uint32_t number, int64_t next_ping_ms) {
    FF_CHECK(next_ping_ms > 0);
    driver *self = find(drivers, number);
    int64_t sooner_ms = self->ping_interval_ms - next_ping_ms;
    self->ping_interval_ms = next_ping_ms;
    if (sooner_ms > 0) {
        appoint(drivers, self, PING, self->due_ms[PING] - sooner_ms);
    }
}

void ff_drivers_wind_up(ff_drivers *drivers, int64_t now_ms) {
    drivers->winding_up = true;
    for (driver *self = drivers->all; self < drivers->all + drivers->count; self++) {
        /* Whoever has just taken a step hurries when its news comes. */
        if (self->due_ms[STEP] != FF_NEVER) {
            hurry(drivers, self, now_ms);
        }
    }
}

ff_driver_tally ff_drivers_tally(const ff_drivers *drivers) {
    return drivers->tally;
}

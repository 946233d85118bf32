#include "base/timers.h"
#include "sim/drivers.h"
#include "sim/riders.h"
#include "streets.h"
#include "testing.h"

enum { HOUR_MS = 3600000 };

typedef struct {
    ff_demand *demand;
    ff_drivers *drivers;
    ff_riders *riders;
    int64_t now_ms;
    ff_pose pinged;
    ff_ride_news ride;
} scene;

/* Everyone starts 100 m along the southernmost street. */
static scene begin(ff_habits habits, uint32_t driver_count, uint32_t rider_count) {
    g_autofree ff_trip *items = g_new(ff_trip, rider_count);
    for (uint32_t i = 0; i < rider_count; i++) {
        items[i] = (ff_trip){.pickup = at(0, 100), .destination = at(0, 900), .depart_ms = 1};
    }
    scene self = {.ride = {.id = {"ride"}, .pickup = at(0, 700), .destination = at(500, 1000)}};
    ff_error error;
    ff_trips trips = {.items = items, .count = rider_count};
    assert_int_equal(ff_demand_replay(&trips, streets, FF_NEVER, 1, &self.demand, &error), FF_OK);
    self.drivers = ff_drivers_create(driver_count, streets, self.demand, &habits, 1);
    self.riders = ff_riders_create(self.demand, &habits, 1);
    return self;
}

static void end(scene *self) {
    ff_riders_destroy(self->riders);
    ff_drivers_destroy(self->drivers);
    ff_demand_destroy(self->demand);
}

static ff_act next_act(scene *self) {
    ff_act act;
    while (!ff_drivers_act(self->drivers, self->now_ms, &act)) {
        self->now_ms = ff_drivers_next_ms(self->drivers);
    }
    if (act.kind == FF_ACT_PING) {
        self->pinged = act.pose;
    }
    return act;
}

/* The next act other than a ping; FF_ACT_PING if an hour holds nothing else. */
static ff_act_kind next_deed(scene *self) {
    ff_act act = {0};
    for (int64_t until_ms = self->now_ms + HOUR_MS;
         act.kind == FF_ACT_PING && self->now_ms < until_ms;) {
        act = next_act(self);
    }
    return act.kind;
}

static const ff_ride_news *news(scene *self, ff_ride_status status) {
    self->ride.status = status;
    self->ride.version++;
    self->ride.bill.status = ff_ride_is_live(status) ? FF_UNBILLED : FF_BILL_FINAL;
    return &self->ride;
}

static void tell_driver(scene *self, ff_ride_status status) {
    ff_drivers_hear_ride(self->drivers, 0, news(self, status), self->now_ms);
}

TEST(an_ideal_driver_sees_a_ride_through_along_the_streets) {
    scene self = begin(ff_habits_of(true), 1, 1);
    ff_drivers_hear_offer(self.drivers, 0, &(ff_id){"offer"}, 0);
    assert_int_equal(next_deed(&self), FF_ACT_ACCEPT);
    assert_int_equal(self.now_ms, 0);

    tell_driver(&self, FF_RIDE_MATCHED);
    assert_int_equal(next_deed(&self), FF_ACT_ARRIVE);
    assert_int_equal(self.pinged.heading, 90);
    tell_driver(&self, FF_RIDE_ARRIVED);
    assert_int_equal(next_deed(&self), FF_ACT_PICK_UP);

    tell_driver(&self, FF_RIDE_IN_PROGRESS);
    for (ff_act act; (act = next_act(&self)).kind != FF_ACT_COMPLETE;) {
        ff_place place;
        assert_true(ff_roads_snap(streets, act.pose, FF_SNAP_CAR, &place));
        assert_near(ff_distance_m(place.point, act.pose.point), 0, 0.5);
    }
    tell_driver(&self, FF_RIDE_COMPLETED);
    assert_int_equal(next_deed(&self), FF_ACT_RATE_RIDER);
    assert_int_equal(next_deed(&self), FF_ACT_PING);
    assert_near(ff_distance_m(self.pinged.point, self.ride.destination), 0, 1);

    ff_driver_tally tally = ff_drivers_tally(self.drivers);
    assert_near(tally.empty_m, 600, 2);
    assert_near(tally.loaded_m, 800, 2);
    assert_int_equal(tally.busy, 0);
    end(&self);
}

TEST(a_driver_drops_what_is_no_longer_theirs) {
    scene self = begin((ff_habits){.thinking = {2000, 2000}}, 1, 1);
    ff_drivers_hear_offer(self.drivers, 0, &(ff_id){"offer"}, 0);
    ff_drivers_hear_offer_closed(self.drivers, 0, &(ff_id){"offer"});
    assert_int_equal(next_deed(&self), FF_ACT_PING);

    tell_driver(&self, FF_RIDE_MATCHED);
    tell_driver(&self, FF_RIDE_CANCELLED);
    assert_int_equal(next_deed(&self), FF_ACT_PING);

    tell_driver(&self, FF_RIDE_MATCHED);
    ff_drivers_hear_ride(self.drivers, 0, NULL, self.now_ms);
    assert_int_equal(next_deed(&self), FF_ACT_PING);
    end(&self);
}

TEST(old_news_does_not_distract_a_driver) {
    scene self = begin(ff_habits_of(true), 1, 1);
    tell_driver(&self, FF_RIDE_MATCHED);
    ff_ride_news earlier = {.id = {"earlier"}, .status = FF_RIDE_CANCELLED};
    ff_drivers_hear_ride(self.drivers, 0, &earlier, 0);
    assert_int_equal(next_deed(&self), FF_ACT_ARRIVE);
    ff_drivers_hear_ride(self.drivers, 0, &self.ride, self.now_ms);
    assert_int_equal(next_deed(&self), FF_ACT_PING);
    end(&self);
}

TEST(pings_are_noisy_and_follow_the_interval_that_the_server_asks_for) {
    scene self = begin((ff_habits){.gps_noise_m = 4}, 1, 1);
    ff_drivers_hear_ping_interval(self.drivers, 0, 1000);
    double squares = 0;
    for (int i = 0; i < 1000; i++) {
        squares += pow(ff_distance_m(next_act(&self).pose.point, at(0, 100)), 2);
    }
    assert_near((double)self.now_ms, 998000, 2000);
    assert_near(sqrt(squares / 2000), 4, 0.3);

    ff_act act;
    assert_true(ff_drivers_act(self.drivers, HOUR_MS, &act));
    assert_false(ff_drivers_act(self.drivers, HOUR_MS, &act));
    end(&self);
}

TEST(everyday_drivers_refuse_some_offers_and_ignore_others) {
    enum { COUNT = 2000 };
    ff_habits habits = ff_habits_of(false);
    scene self = begin(habits, COUNT, 1);
    for (uint32_t i = 0; i < COUNT; i++) {
        ff_drivers_hear_offer(self.drivers, i, &(ff_id){"offer"}, 0);
    }
    double acts[FF_ACT_COUNT] = {0};
    while (self.now_ms <= habits.thinking.most_ms) {
        ff_act act = next_act(&self);
        assert_true(act.kind == FF_ACT_PING || self.now_ms >= habits.thinking.least_ms);
        acts[act.kind]++;
    }
    double answers = acts[FF_ACT_ACCEPT] + acts[FF_ACT_REJECT];
    assert_near(acts[FF_ACT_REJECT] / answers, habits.refuse_chance, 0.02);
    assert_near(1 - answers / (double)COUNT, habits.ignore_chance, 0.015);
    end(&self);
}

static double idle_m_in_an_hour(uint64_t seed) {
    ff_habits habits = ff_habits_of(false);
    scene self = {.demand = ff_demand_generate(streets, 10, seed)};
    self.drivers = ff_drivers_create(10, streets, self.demand, &habits, seed);
    assert_int_equal(next_deed(&self), FF_ACT_PING);
    double empty_m = ff_drivers_tally(self.drivers).empty_m;
    end(&self);
    return empty_m;
}

TEST(idle_drivers_cruise_and_one_seed_gives_one_result) {
    double empty_m = idle_m_in_an_hour(5);
    assert_true(empty_m > 10000);
    assert_near(idle_m_in_an_hour(5), empty_m, 0);
    assert_true(idle_m_in_an_hour(6) != empty_m);
}

TEST(winding_up_frees_every_driver_at_once) {
    scene self = begin(ff_habits_of(true), 1, 1);
    tell_driver(&self, FF_RIDE_MATCHED);
    ff_drivers_wind_up(self.drivers, 0);
    assert_int_equal(next_deed(&self), FF_ACT_DRIVER_CANCEL);
    tell_driver(&self, FF_RIDE_IN_PROGRESS);
    assert_int_equal(next_deed(&self), FF_ACT_COMPLETE);
    ff_drivers_hear_offer(self.drivers, 0, &(ff_id){"offer"}, 0);
    assert_int_equal(next_deed(&self), FF_ACT_REJECT);
    assert_int_equal(self.now_ms, 0);
    end(&self);
}

static const ff_habits bad_network = {.outage_chance = 1, .outage = {600000, 600000}};

TEST(a_driver_without_a_network_drives_on_and_completes_once_it_is_back) {
    scene self = begin(bad_network, 1, 1);
    assert_false(next_act(&self).metered);
    tell_driver(&self, FF_RIDE_IN_PROGRESS);
    assert_int_equal(next_deed(&self), FF_ACT_LOSE_NETWORK);
    int64_t lost_ms = self.now_ms;
    assert_true(next_act(&self).metered);
    assert_int_equal(next_deed(&self), FF_ACT_REGAIN_NETWORK);
    assert_int_equal(self.now_ms - lost_ms, 600000);
    assert_near(ff_distance_m(self.pinged.point, self.ride.destination), 0, 1);
    assert_int_equal(next_deed(&self), FF_ACT_COMPLETE);

    ff_drivers_hear_ride(self.drivers, 0, NULL, self.now_ms);
    assert_int_equal(next_deed(&self), FF_ACT_RATE_RIDER);
    assert_int_equal(next_deed(&self), FF_ACT_PING);
    assert_int_equal(ff_drivers_tally(self.drivers).outages, 1);
    end(&self);
}

TEST(winding_up_brings_the_network_back) {
    scene self = begin(bad_network, 1, 1);
    tell_driver(&self, FF_RIDE_IN_PROGRESS);
    assert_int_equal(next_deed(&self), FF_ACT_LOSE_NETWORK);
    int64_t lost_ms = self.now_ms;
    ff_drivers_wind_up(self.drivers, lost_ms);
    assert_int_equal(next_deed(&self), FF_ACT_REGAIN_NETWORK);
    assert_int_equal(next_deed(&self), FF_ACT_COMPLETE);
    assert_near((double)self.now_ms, (double)lost_ms, 1);
    end(&self);
}

static void book_all(scene *self) {
    self->now_ms = FF_DEMAND_START_MS;
    for (ff_act act; ff_riders_act(self->riders, self->now_ms, &act);) {
        assert_int_equal(act.kind, FF_ACT_BOOK);
        ff_riders_hear_ride(self->riders, act.person, news(self, FF_RIDE_SEARCHING), self->now_ms);
    }
}

TEST(only_a_rider_without_a_driver_loses_patience) {
    scene self = begin((ff_habits){.patience = {60000, 60000}}, 1, 2);
    book_all(&self);
    ff_riders_hear_ride(self.riders, 0, news(&self, FF_RIDE_MATCHED), self.now_ms);
    ff_act act;
    assert_false(ff_riders_act(self.riders, self.now_ms + 59999, &act));
    assert_true(ff_riders_act(self.riders, self.now_ms + 60000, &act));
    assert_int_equal(act.kind, FF_ACT_RIDER_CANCEL);
    assert_int_equal(act.person, 1);
    assert_false(ff_riders_act(self.riders, HOUR_MS, &act));

    ff_riders_wind_up(self.riders, HOUR_MS);
    assert_true(ff_riders_act(self.riders, HOUR_MS, &act));
    assert_int_equal(act.person, 0);
    end(&self);
}

TEST(every_request_is_accounted_for_with_its_wait) {
    scene self = begin(ff_habits_of(true), 1, 103);
    book_all(&self);
    assert_int_equal(ff_riders_next_ms(self.riders), FF_NEVER);
    for (uint32_t i = 0; i < 100; i++) {
        self.now_ms += 1000;
        ff_riders_hear_ride(self.riders, i, news(&self, FF_RIDE_IN_PROGRESS), self.now_ms);
        ff_riders_hear_ride(self.riders, i, news(&self, FF_RIDE_COMPLETED), self.now_ms);
    }
    ff_riders_hear_ride(self.riders, 100, news(&self, FF_RIDE_CANCELLED), self.now_ms);
    ff_riders_hear_ride(self.riders, 101, news(&self, FF_RIDE_NO_DRIVERS_FOUND), self.now_ms);
    for (ff_act act; ff_riders_act(self.riders, self.now_ms, &act);) {
        assert_int_equal(act.kind, FF_ACT_RATE_DRIVER);
    }
    assert_false(ff_riders_are_done(self.riders));
    ff_riders_hear_ride(self.riders, 102, NULL, self.now_ms);
    assert_true(ff_riders_are_done(self.riders));

    ff_rider_tally tally = ff_riders_tally(self.riders);
    ff_rider_tally expected = {
        .requests = 103, .served = 100, .cancelled = 1, .no_drivers_found = 1, .failed = 1};
    assert_memory_equal(&tally, &expected, sizeof tally);
    assert_near(ff_riders_waits(self.riders).mean_s, 50.5, 1e-9);
    assert_near(ff_riders_waits(self.riders).p95_s, 95, 0);
    end(&self);
}

TEST(a_rider_waits_for_the_final_fare_unless_the_run_winds_up) {
    scene self = begin(ff_habits_of(true), 1, 2);
    book_all(&self);
    news(&self, FF_RIDE_COMPLETED);
    self.ride.bill = (ff_bill){FF_BILL_PROVISIONAL, .fare_cents = 700, .distance_m = 1000};
    ff_riders_hear_ride(self.riders, 0, &self.ride, self.now_ms);
    ff_riders_hear_ride(self.riders, 1, &self.ride, self.now_ms);
    ff_act act;
    assert_false(ff_riders_act(self.riders, HOUR_MS, &act));

    self.ride.version++;
    self.ride.bill = (ff_bill){FF_BILL_FINAL, 900, 1500, .surged = true};
    ff_riders_hear_ride(self.riders, 1, &self.ride, HOUR_MS);
    assert_true(ff_riders_act(self.riders, HOUR_MS, &act));
    assert_true(act.kind == FF_ACT_RATE_DRIVER && act.person == 1 && act.stars == 5);
    assert_false(ff_riders_are_done(self.riders));

    ff_riders_wind_up(self.riders, HOUR_MS);
    assert_true(ff_riders_act(self.riders, HOUR_MS, &act));
    assert_true(ff_riders_are_done(self.riders));
    ff_rider_tally tally = ff_riders_tally(self.riders);
    ff_rider_tally expected = {.requests = 2,
                               .served = 2,
                               .fares_cents = 1600,
                               .billed_m = 2500,
                               .surged = 1,
                               .fares_late = 2,
                               .fares_provisional = 1};
    assert_memory_equal(&tally, &expected, sizeof tally);
    end(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ideal_driver_sees_a_ride_through_along_the_streets),
        cmocka_unit_test(a_driver_drops_what_is_no_longer_theirs),
        cmocka_unit_test(old_news_does_not_distract_a_driver),
        cmocka_unit_test(pings_are_noisy_and_follow_the_interval_that_the_server_asks_for),
        cmocka_unit_test(everyday_drivers_refuse_some_offers_and_ignore_others),
        cmocka_unit_test(idle_drivers_cruise_and_one_seed_gives_one_result),
        cmocka_unit_test(winding_up_frees_every_driver_at_once),
        cmocka_unit_test(a_driver_without_a_network_drives_on_and_completes_once_it_is_back),
        cmocka_unit_test(winding_up_brings_the_network_back),
        cmocka_unit_test(only_a_rider_without_a_driver_loses_patience),
        cmocka_unit_test(every_request_is_accounted_for_with_its_wait),
        cmocka_unit_test(a_rider_waits_for_the_final_fare_unless_the_run_winds_up),
    };
    return cmocka_run_group_tests(tests, build_streets, destroy_streets);
}

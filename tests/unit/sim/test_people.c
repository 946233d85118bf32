#include "base/timers.h"
#include "sim/drivers.h"
#include "sim/riders.h"
#include "streets.h"
#include "testing.h"

enum { HOUR_MS = 3600000 };

static const ff_habits ideal;
static const ff_habits everyday = {.thinking = {2000, 6000},
                                   .refuse_chance = 0.08,
                                   .ignore_chance = 0.03,
                                   .resting = {20000, 180000},
                                   .cruise_chance = 0.4};

typedef struct {
    ff_world *world;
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
    ff_trips trips = {.items = items, .count = rider_count};
    self.world = ff_world_create((ff_world_plan){.roads = streets});
    self.demand = ff_demand_replay(&trips, streets, FF_NEVER, 1);
    self.drivers = ff_drivers_create(driver_count, self.world, self.demand, &habits, 1);
    self.riders = ff_riders_create(self.demand, &habits, 1);
    return self;
}

static void end(scene *self) {
    ff_riders_destroy(self->riders);
    ff_drivers_destroy(self->drivers);
    ff_demand_destroy(self->demand);
    ff_world_destroy(self->world);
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
    scene self = begin(ideal, 1, 1);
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
    assert_near(tally.driven_m[FF_FETCHING], 600, 2);
    assert_near(tally.driven_m[FF_CARRYING], 800, 2);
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
    scene self = begin(ideal, 1, 1);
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
    ff_habits habits = everyday;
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
    ff_habits habits = everyday;
    scene self = {.world = ff_world_create((ff_world_plan){.roads = streets}),
                  .demand = ff_demand_generate(streets, 10, seed)};
    self.drivers = ff_drivers_create(10, self.world, self.demand, &habits, seed);
    assert_int_equal(next_deed(&self), FF_ACT_PING);
    double empty_m = ff_drivers_tally(self.drivers).driven_m[FF_CRUISING];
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
    scene self = begin(ideal, 1, 1);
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

TEST(a_rider_waits_twice_as_long_once_a_car_is_coming) {
    scene self = begin((ff_habits){.patience = {60000, 60000}}, 1, 3);
    book_all(&self);
    ff_riders_hear_ride(self.riders, 2, news(&self, FF_RIDE_MATCHED), self.now_ms);
    ff_riders_hear_ride(self.riders, 2, news(&self, FF_RIDE_ARRIVED), self.now_ms);
    ff_riders_hear_ride(self.riders, 0, news(&self, FF_RIDE_MATCHED), self.now_ms);
    ff_act act;
    assert_false(ff_riders_act(self.riders, self.now_ms + 59999, &act));
    assert_true(ff_riders_act(self.riders, self.now_ms + 60000, &act));
    assert_int_equal(act.kind, FF_ACT_RIDER_CANCEL);
    assert_int_equal(act.person, 1);
    ff_riders_hear_ride(self.riders, 1, news(&self, FF_RIDE_CANCELLED), self.now_ms + 60000);
    assert_false(ff_riders_act(self.riders, self.now_ms + 119999, &act));
    assert_true(ff_riders_act(self.riders, self.now_ms + 120000, &act));
    assert_int_equal(act.person, 0);
    ff_riders_hear_ride(self.riders, 0, news(&self, FF_RIDE_CANCELLED), self.now_ms + 120000);
    assert_false(ff_riders_act(self.riders, HOUR_MS, &act));

    ff_riders_wind_up(self.riders, HOUR_MS);
    assert_true(ff_riders_act(self.riders, HOUR_MS, &act));
    assert_int_equal(act.person, 2);
    end(&self);
}

static double share_that_books(double elasticity, double surge) {
    enum { COUNT = 4000 };
    scene self = begin((ff_habits){.elasticity = elasticity}, 1, COUNT);
    double booked = 0;
    for (ff_act act; ff_riders_act(self.riders, HOUR_MS, &act);) {
        booked += ff_riders_hear_quote(self.riders, act.person, surge);
    }
    ff_rider_tally tally = ff_riders_tally(self.riders);
    assert_int_equal(tally.live, booked);
    assert_int_equal(tally.priced_out, COUNT - booked);
    end(&self);
    return booked / COUNT;
}

TEST(fewer_riders_book_at_a_higher_price) {
    assert_near(share_that_books(1, 1), 1, 0);
    assert_near(share_that_books(0, 3), 1, 0);
    assert_near(share_that_books(1, 2), 0.5, 0.03);
    assert_near(share_that_books(0.5, 4), 0.5, 0.03);
    assert_near(share_that_books(2, 2), 0.25, 0.03);
}

TEST(a_queued_ride_waits_for_its_turn) {
    scene self = begin(ideal, 1, 1);
    tell_driver(&self, FF_RIDE_IN_PROGRESS);
    ff_ride_news next = {.id = {"next"}, .status = FF_RIDE_MATCHED, .pickup = at(0, 100)};
    next.queued = true;
    ff_drivers_hear_ride(self.drivers, 0, &next, 0);
    assert_int_equal(next_deed(&self), FF_ACT_COMPLETE);
    tell_driver(&self, FF_RIDE_COMPLETED);
    next.queued = false;
    ff_drivers_hear_ride(self.drivers, 0, &next, self.now_ms);
    assert_int_equal(next_deed(&self), FF_ACT_RATE_RIDER);
    assert_int_equal(next_deed(&self), FF_ACT_ARRIVE);
    end(&self);
}

TEST(an_idle_driver_follows_a_suggestion_unless_stubborn) {
    for (int stubborn = 0; stubborn <= 1; stubborn++) {
        scene self = begin((ff_habits){.stubborn_chance = stubborn}, 1, 1);
        ff_drivers_hear_suggestion(self.drivers, 0, at(0, 700), 0);
        ff_drivers_hear_suggestion(self.drivers, 0, at(0, 700), 0);
        assert_int_equal(next_deed(&self), FF_ACT_PING);
        ff_driver_tally tally = ff_drivers_tally(self.drivers);
        assert_int_equal(tally.suggestions, 1);
        assert_near(tally.driven_m[FF_REPOSITIONING], stubborn ? 0 : 600, 2);
        end(&self);
    }
}

TEST(an_idle_driver_drifts_to_the_most_tempting_surge) {
    scene self = begin((ff_habits){.resting = {60000, 60000}, .chase_chance = 1}, 1, 1);
    assert_int_equal(next_deed(&self), FF_ACT_PING);
    assert_near(ff_distance_m(self.pinged.point, at(0, 100)), 0, 1);
    const ff_surge_spot spots[] = {{at(0, 0), 1.05}, {at(1000, 1000), 2}, {at(20000, 0), 9}};
    ff_drivers_hear_surges(self.drivers, spots, G_N_ELEMENTS(spots));
    assert_int_equal(next_deed(&self), FF_ACT_PING);
    assert_true(ff_is_within(self.pinged.point, at(1000, 1000), 600));
    end(&self);
}

TEST(a_parked_driver_may_spare_their_pings_and_keeps_their_beat) {
    scene self = begin(ideal, 1, 1);
    ff_drivers_spare_pings(self.drivers);
    assert_true(next_act(&self).still);
    int64_t first_ms = self.now_ms;
    assert_int_equal(ff_drivers_next_ms(self.drivers), FF_NEVER);
    self.now_ms += 61000;
    tell_driver(&self, FF_RIDE_MATCHED);
    assert_false(next_act(&self).still);
    assert_int_equal(self.now_ms - first_ms, 64000);
    end(&self);
}

TEST(the_longest_shift_ends_first_and_overtime_counts) {
    scene self = begin(ideal, 3, 1);
    tell_driver(&self, FF_RIDE_IN_PROGRESS);
    ff_drivers_staff(self.drivers, 1, 1000);
    assert_int_equal(ff_drivers_census(self.drivers).online, 2);
    self.now_ms = 5000;
    tell_driver(&self, FF_RIDE_COMPLETED);
    ff_drivers_staff(self.drivers, 2, 8000);
    ff_drivers_doze(self.drivers, true, 10000);
    assert_int_equal(ff_drivers_worked_ms(self.drivers, 0, HOUR_MS), 5000 + 2000);
    assert_int_equal(ff_drivers_worked_ms(self.drivers, 1, HOUR_MS), 1000);
    assert_int_equal(ff_drivers_worked_ms(self.drivers, 2, HOUR_MS), 10000);
    end(&self);

    ff_shifts shifts = {{{6 * 60, 0.2}, {18 * 60, 1}}, 2};
    assert_near(ff_shifts_share(&shifts, 6 * 60), 0.2, 1e-9);
    assert_near(ff_shifts_share(&shifts, 9 * 60), 0.4, 1e-9);
    assert_near(ff_shifts_share(&shifts, 21 * 60), 0.8, 1e-9);
    assert_near(ff_shifts_share(&shifts, 3 * 60), 0.4, 1e-9);
}

static double driving_s(const ff_sim_settings *settings, int64_t from_ms) {
    ff_world *world = ff_world_create((ff_world_plan){.roads = streets, .settings = settings});
    size_t count;
    g_autofree ff_waypoint *way =
        ff_world_drive(world, (ff_pose){at(0, 100), 90}, at(0, 900), from_ms, &count);
    ff_world_destroy(world);
    return way[count - 1].elapsed_ms / 1000.0;
}

TEST(true_times_follow_the_factor_and_the_jam_while_it_lasts) {
    double usual_s = driving_s(NULL, 0);
    assert_near(driving_s(&(ff_sim_settings){.speed_factor = 0.5}, 0), 2 * usual_s, 0.01);
    ff_sim_settings jammed = {.speed_factor = 1, .jam = {at(0, 500), 1000, 10, 60, 0.25}};
    assert_near(driving_s(&jammed, 0), usual_s, 0.01);
    assert_near(driving_s(&jammed, HOUR_MS / 2), 4 * usual_s, 0.01);
    assert_near(driving_s(&jammed, HOUR_MS), usual_s, 0.01);
    jammed.jam.centre = at(3000, 500);
    assert_near(driving_s(&jammed, HOUR_MS / 2), usual_s, 0.01);
}

TEST(every_request_is_accounted_for_with_its_wait) {
    scene self = begin(ideal, 1, 103);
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
    scene self = begin(ideal, 1, 2);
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
        cmocka_unit_test(a_rider_waits_twice_as_long_once_a_car_is_coming),
        cmocka_unit_test(fewer_riders_book_at_a_higher_price),
        cmocka_unit_test(a_queued_ride_waits_for_its_turn),
        cmocka_unit_test(an_idle_driver_follows_a_suggestion_unless_stubborn),
        cmocka_unit_test(an_idle_driver_drifts_to_the_most_tempting_surge),
        cmocka_unit_test(a_parked_driver_may_spare_their_pings_and_keeps_their_beat),
        cmocka_unit_test(the_longest_shift_ends_first_and_overtime_counts),
        cmocka_unit_test(true_times_follow_the_factor_and_the_jam_while_it_lasts),
        cmocka_unit_test(every_request_is_accounted_for_with_its_wait),
        cmocka_unit_test(a_rider_waits_for_the_final_fare_unless_the_run_winds_up),
    };
    return cmocka_run_group_tests(tests, build_streets, destroy_streets);
}

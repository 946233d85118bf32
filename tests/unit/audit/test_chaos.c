/* The city, the store and the audit together: people do random things, commits fail and the city
 * restarts. The store must refuse nothing, the audit find nothing, and in the end every ride ends.
 */
#include "audit/audit.h"
#include "base/random.h"
#include "city/city.h"
#include "outlines.h"
#include "seeds.h"
#include "stored_city.h"

enum { SEEDS = 2, STEPS = 4000, DRIVERS = 5, RIDERS = 10, RECENT = 8 };

typedef struct {
    stored_city *disk;
    ff_rules rules;
    ff_roads *roads;
    ff_matcher *matcher;
    ff_meter *meter;
    ff_city *city;
    ff_batch *batch; /* Comes back late, so that proposals go stale. */
    ff_random random;
    int64_t now_ms;
    ff_message reply;
    uint64_t promotions[2], releases; /* The promotions by whether the offer was accepted. */
    ff_id recent[RECENT];             /* A ring of the last rides booked. */
    uint64_t bookings;
    ff_digest digests[RECENT]; /* Most are out of date. */
    uint64_t news[FF_NEWS_COUNT], reasons[FF_RIDE_REASON_COUNT], hails, dispatches, queuings;
} world;

static bool chance(world *w, double share) {
    return ff_random_between(&w->random, 0, 1) < share;
}

static ff_point somewhere(world *w, double reach_m) {
    double bearing = ff_random_between(&w->random, 0, 360);
    return ff_point_moved((ff_point){41.15, -8.61}, bearing,
                          ff_random_between(&w->random, 0, reach_m));
}

static void deliver(void *context, const ff_message *message) {
    if (message->ticket != 0) {
        ((world *)context)->reply = *message;
    }
}

static void load(world *w) {
    take_city(w->disk);
    ff_city_load(w->city, &w->disk->snapshot, w->now_ms);
}

static uint64_t pick(world *w, uint64_t count) {
    return ff_random_bits(&w->random) % count;
}

static void change_zones(world *w) {
    ff_zones *zones = chance(w, 0.15) ? NULL : ff_zones_create();
    if (zones != NULL) {
        ff_zone *airport = add_square_zone(zones, "airport", somewhere(w, 200), 200);
        ff_zone *lot =
            add_square_zone(zones, chance(w, 0.8) ? "lot" : "rank", somewhere(w, 50), 120);
        airport->moves_pickups = chance(w, 0.5);
        airport->pickup = somewhere(w, 200);
        airport->pickup_surcharge_cents = airport->dropoff_surcharge_cents = 175;
        airport->queue_for = chance(w, 0.3) ? airport : NULL;
        lot->queue_for = chance(w, 0.9) ? airport : NULL;
        add_flat_fare(airport, add_square_zone(zones, "centre", somewhere(w, 600), 300),
                      FF_EVERY_PRODUCT, 2500);
    }
    w->rules.products[0].tariff.per_km = 50 + (int64_t)pick(w, 50);
    w->rules.products[0].tariff.tax_ppm = (int64_t)pick(w, 230000);
    w->rules.products[0].tariff.upfront = chance(w, 0.5);
    ff_city_set_prices(w->city, w->rules.products, zones);
}

static void restart(world *w) {
    g_clear_pointer(&w->batch, ff_batch_destroy);
    ff_city_destroy(w->city);
    w->rules.back_to_back.enabled = chance(w, 0.8);
    w->rules.asks_pin = chance(w, 0.3);
    w->city = ff_city_create(&w->rules, w->roads, ff_random_bits(&w->random),
                             (ff_outlet){.deliver = deliver, .context = w});
    change_zones(w);
    load(w);
}

static void note_ride(world *w, const ff_change *change) {
    const ff_ride *ride = &change->ride;
    w->news[change->news]++;
    w->reasons[ride->reason]++;
    w->dispatches += ride->booked_ms != 0 && ride->status == FF_RIDE_SEARCHING;
    if (ride->version == 1) {
        w->recent[w->bookings++ % RECENT] = ride->id;
        w->hails += ride->source == FF_FROM_HAIL;
    }
}

static void store_group(world *w, const ff_group *group) {
    if (commit_at(w->disk, group->now_ms, group->changes, group->change_count) != FF_OK) {
        fail_msg("%s", w->disk->error.detail);
    }
    for (const ff_change *c = group->changes; c < group->changes + group->change_count; c++) {
        if (c->kind == FF_CHANGE_OFFER) {
            w->promotions[c->offer.state == FF_OFFER_ACCEPTED] += c->news == FF_NEWS_PROMOTED;
            w->releases += c->offer.state == FF_OFFER_RELEASED;
        } else if (c->kind == FF_CHANGE_RIDE) {
            note_ride(w, c);
        } else if (c->kind == FF_CHANGE_STANDING) {
            w->queuings += c->standing.queue[0] != '\0';
        }
    }
}

/* A commit that fails may have been stored all the same. */
static void store(world *w) {
    for (ff_group group; ff_city_seal(w->city, &group);) {
        bool fails = chance(w, 0.01);
        if (!fails || chance(w, 0.5)) {
            store_group(w, &group);
        }
        if (fails) {
            ff_city_store_failed(w->city, w->now_ms);
            load(w);
        } else {
            ff_city_stored(w->city, w->now_ms);
        }
    }
}

static ff_message ask(world *w, ff_person who, ff_command command) {
    command.author = command.subject = who;
    command.ticket = 1;
    ff_lookup lookup;
    ff_recollection recalled;
    bool needs = ff_city_needs(w->city, &command, &lookup);
    if (needs) {
        assert_int_equal(ff_store_recall(w->disk->store, &lookup, &recalled, &w->disk->error),
                         FF_OK);
    }
    ff_city_handle(w->city, &command, needs ? &recalled : NULL, w->now_ms);
    store(w);
    return w->reply;
}

static ff_person person(ff_role role, uint64_t number) {
    ff_person who = {.role = role};
    g_snprintf(who.id.text, sizeof who.id.text, "%s-%d", ff_role_names[role], (int)number);
    return who;
}

static ff_message state_of(world *w, ff_person who) {
    ff_message state;
    do {
        state = ask(w, who, (ff_command){.kind = FF_COMMAND_GET_STATE});
    } while (state.kind != FF_MESSAGE_STATE);
    return state;
}

static void step(world *w, ff_person who, const ff_ride_view *view, ff_step which) {
    ff_command command = {.kind = FF_COMMAND_STEP, .target = view->ride.id, .step = which};
    g_strlcpy(command.pin, chance(w, 0.5) ? "1234" : "4321", sizeof command.pin);
    command.stop = (int64_t)pick(w, 2);
    ask(w, who, command);
}

static ff_stops some_stops(world *w) {
    ff_stops stops = {.count = chance(w, 0.25) ? 1 + (int64_t)pick(w, 2) : 0};
    for (int64_t i = 0; i < stops.count; i++) {
        stops.points[i] = somewhere(w, 200);
    }
    return stops;
}

static ff_features some_features(world *w, double share) {
    ff_features features = {.seats = chance(w, share) ? 5 : 0};
    g_strlcpy(features.attributes, chance(w, share) ? "wheelchair" : "",
              sizeof features.attributes);
    return features;
}

static void hail(world *w, ff_person driver) {
    ff_command command = {.kind = FF_COMMAND_HAIL, .booking.source = FF_FROM_HAIL};
    g_snprintf(command.target.text, sizeof command.target.text, "hail-%u", (unsigned)w->bookings);
    command.booking.open_ended = chance(w, 0.5);
    command.booking.destination = somewhere(w, 800);
    ask(w, driver, command);
}

static void advance_ride(world *w, ff_person driver, const ff_ride_view *view) {
    static const ff_step next[FF_RIDE_STATUS_COUNT] = {[FF_RIDE_MATCHED] = FF_STEP_ARRIVE,
                                                       [FF_RIDE_ARRIVED] = FF_STEP_PICK_UP,
                                                       [FF_RIDE_IN_PROGRESS] = FF_STEP_COMPLETE};
    step(w, driver, view, next[view->ride.status]);
}

static void act_as_driver(world *w, ff_person driver) {
    ff_ping ping = {driver.id, {somewhere(w, 150), FF_NO_HEADING}, 0};
    if (chance(w, 0.8)) {
        ask(w, driver, (ff_command){.kind = FF_COMMAND_PINGS, .pings = {&ping, .count = 1}});
    }
    ff_message said = state_of(w, driver);
    bool on_trip = said.state.has_ride && said.state.ride.ride.status == FF_RIDE_IN_PROGRESS;
    assert_false(said.state.has_ride && said.state.ride.ride.queued);
    assert_true(!said.state.has_next_ride || (on_trip && said.state.next_ride.ride.queued));
    assert_true(!said.state.has_offer || said.state.offer.offer.queued == on_trip);
    assert_false(said.state.suspended &&
                 (said.state.online || said.state.has_offer || said.state.has_ride != on_trip ||
                  said.state.has_next_ride));
    assert_false(said.state.rank_place.place != 0 && (on_trip || !said.state.online));

    if (said.state.has_ride) {
        assert_true(ff_digest_of(&said.state.ride.ride, &w->digests[pick(w, RECENT)]));
    }

    if (chance(w, said.state.online ? 0.02 : 0.5)) {
        ask(w, driver, (ff_command){.kind = FF_COMMAND_SET_DUTY, .offline = said.state.online});
    } else if (chance(w, 0.05)) {
        ff_command command = {.kind = FF_COMMAND_PUT_PROFILE};
        g_strlcpy(command.profile.product, chance(w, 0.2) ? "xl" : "", FF_NAME_MAX);
        command.profile.features = some_features(w, 0.5);
        ask(w, driver, command);
    } else if (chance(w, 0.02)) {
        hail(w, driver);
    } else if (on_trip && chance(w, 0.1)) {
        step(w, driver, &said.state.ride, FF_STEP_REACH_STOP);
    } else if (chance(w, 0.03)) {
        ask(w, driver, (ff_command){.kind = FF_COMMAND_STREAM_DROPPED});
    } else if (said.state.has_offer && chance(w, 0.7)) {
        ask(w, driver,
            (ff_command){.kind = FF_COMMAND_RESPOND,
                         .target = said.state.offer.offer.id,
                         .accept = chance(w, 0.85)});
    } else if (said.state.has_next_ride && chance(w, 0.1)) {
        step(w, driver, &said.state.next_ride, chance(w, 0.5) ? FF_STEP_CANCEL : FF_STEP_ARRIVE);
    } else if (said.state.has_ride && chance(w, 0.03)) {
        step(w, driver, &said.state.ride, chance(w, 0.7) ? FF_STEP_CANCEL : FF_STEP_NO_SHOW);
    } else if (said.state.has_ride && chance(w, on_trip ? 0.2 : 0.9)) {
        advance_ride(w, driver, &said.state.ride);
    }
}

static void act_as_rider(world *w, ff_person rider) {
    ff_message said = state_of(w, rider);
    bool is_ahead = chance(w, 0.08);
    if (!said.state.has_ride || is_ahead) {
        ff_command command = {.kind = FF_COMMAND_BOOK, .booking.pin = "1234"};
        command.booking.wishes = (ff_wishes){is_ahead ? w->now_ms + (int64_t)pick(w, 300000) : 0,
                                             some_stops(w), some_features(w, 0.1)};
        command.booking.pickup = somewhere(w, 400);
        command.booking.destination = somewhere(w, 800);
        ask(w, rider, command);
    } else if (chance(w, 0.1)) {
        step(w, rider, &said.state.ride, FF_STEP_CANCEL);
    }
}

static ff_command some_amendment(world *w) {
    ff_command command = {.target = w->recent[pick(w, RECENT)]};
    uint64_t roll = pick(w, 10);
    if (roll < 4) {
        command.kind = FF_COMMAND_ASSIGN;
        command.assignment.driver_id = person(FF_DRIVER, pick(w, DRIVERS + 1)).id;
        command.assignment.only_offers = chance(w, 0.5);
    } else if (roll < 6) {
        command.kind = FF_COMMAND_REROUTE;
        command.itinerary.has_destination = chance(w, 0.7);
        command.itinerary.has_stops = chance(w, 0.5);
        command.itinerary.destination = somewhere(w, 800);
        command.itinerary.stops = some_stops(w);
    } else if (roll < 7) {
        command.kind = FF_COMMAND_PAY;
        command.payment = (ff_payment)(FF_CASH + pick(w, 3));
    } else if (roll < 9) {
        command.kind = FF_COMMAND_ADJUST;
        command.adjustment.fare_cents = (int64_t)pick(w, 3000);
        g_strlcpy(command.adjustment.reason, "goodwill", sizeof command.adjustment.reason);
    } else {
        command.kind = FF_COMMAND_STEP;
        command.step = FF_STEP_PICK_UP;
        command.overrides_pin = true;
    }
    return command;
}

static void act_as_office(world *w) {
    if (chance(w, 0.05)) {
        change_zones(w);
    } else if (chance(w, 0.2)) {
        ff_command command = {.kind = FF_COMMAND_SUSPEND, .suspension.suspends = chance(w, 0.1)};
        ask(w, person(FF_DRIVER, pick(w, DRIVERS)), command);
    } else if (chance(w, 0.05)) {
        ask(w, person(FF_OPERATOR, 0),
            (ff_command){.kind = FF_COMMAND_LIST_UPCOMING, .search.page.limit = 5});
    } else {
        ff_command command = some_amendment(w);
        ff_message reply = ask(w, person(FF_OPERATOR, 0), command);
        if (command.kind == FF_COMMAND_ADJUST && reply.kind == FF_MESSAGE_RIDE) {
            assert_int_equal(ff_fare_total(&reply.ride.ride.fare), command.adjustment.fare_cents);
        }
    }
}

/* No store has gone back, so it must change nothing. */
static void present_digest(world *w) {
    ff_command command = {.kind = FF_COMMAND_RESTORE, .digest = w->digests[pick(w, RECENT)]};
    if (command.digest.version != 0) {
        ask(w, (ff_person){FF_DRIVER, command.digest.driver_id}, command);
        assert_int_equal(w->news[FF_NEWS_RESTORED], 0);
    }
}

static void pass_time(world *w) {
    w->now_ms += (int64_t)ff_random_between(&w->random, 0, chance(w, 0.003) ? 200000 : 2000);
    ff_city_advance(w->city, w->now_ms);
    if (w->batch != NULL) {
        ff_matcher_solve(w->matcher, w->batch);
        ff_city_apply(w->city, w->batch, w->now_ms);
    }
    w->batch = ff_city_gather(w->city, w->now_ms);
    for (ff_metering *metering; (metering = ff_city_next_metering(w->city)) != NULL;) {
        ff_metering_run(metering, w->meter);
        ff_city_metered(w->city, metering, w->now_ms);
    }
    store(w);
}

/* Nobody books, pings or answers any more; drivers only complete the trips that they have begun. */
static void wind_down(world *w) {
    for (int64_t end_ms = w->now_ms + 1500000; w->now_ms < end_ms;) {
        pass_time(w);
        ff_person driver = person(FF_DRIVER, ff_random_bits(&w->random) % DRIVERS);
        ff_message said = state_of(w, driver);
        if (said.state.has_ride && said.state.ride.ride.status == FF_RIDE_IN_PROGRESS) {
            advance_ride(w, driver, &said.state.ride);
        }
    }
    for (uint64_t number = 0; number < RIDERS; number++) {
        assert_false(state_of(w, person(FF_RIDER, number)).state.has_ride);
    }
    restart(w);
    assert_int_equal(w->disk->snapshot.ride_count, 0);
}

static void fail_on(G_GNUC_UNUSED void *context, const ff_violation *violation) {
    fail_msg("%s: %s", ff_audit_check_code(violation->check), violation->detail);
}

static void play(world *w, uint64_t seed) {
    w->random = ff_random_seeded(seed);
    restart(w);
    for (int i = 0; i < STEPS; i++) {
        uint64_t number = ff_random_bits(&w->random);
        if (chance(w, 0.003)) {
            restart(w);
        } else if (chance(w, 0.85)) {
            act_as_driver(w, person(FF_DRIVER, number % DRIVERS));
        } else {
            act_as_rider(w, person(FF_RIDER, number % RIDERS));
        }
        if (chance(w, 0.2)) {
            act_as_office(w);
        } else if (chance(w, 0.1)) {
            present_digest(w);
        }
        pass_time(w);
    }
    wind_down(w);
}

static void no_run_of_events_breaks_a_promise(void **state) {
    world w = {.disk = *state,
               .rules = {.name = "porto",
                         .time_zone = g_time_zone_new_utc(),
                         .products = {{"standard", 4, .tariff = usual_terms.tariff},
                                      {"xl", 6, .tariff = usual_terms.tariff}},
                         .product_count = 2,
                         .attributes = "pets,wheelchair",
                         .schedule = {.lead_s = 30, .late_s = 60, .max_days = 1},
                         .queue_grace_s = 60,
                         .driver = {.ttl_ms = 20000,
                                    .ping_interval_ms = 4000,
                                    .en_route_silence_ms = 120000,
                                    .max_speed_kmh = 250,
                                    .max_count = DRIVERS},
                         .offer = {15000, 10000},
                         .match = {.window_ms = 1000, .radius_m = 3000, .max_eta_s = 720},
                         .back_to_back = {.look_ahead_s = 80, .overrun_s = 20},
                         .give_up_s = 60,
                         .surge = {.interval_ms = 60000, .window_s = 300, .cap = FF_NO_SURGE},
                         .trail = {30, 45, 60}},
               .roads = ff_roads_create_straight((ff_road_options){.speed_factor = 1}),
               .now_ms = START_MS};
    w.matcher = ff_matcher_create(w.roads);
    w.meter = ff_meter_create(w.roads);
    for (uint64_t seed = 1; seed <= count_seeds(SEEDS); seed++) {
        play(&w, seed);
    }

    ff_audit_options options = {.ttl_ms = w.rules.driver.ttl_ms, .report = fail_on};
    ff_audit_counts counts;
    assert_int_equal(ff_audit_run(&w.disk->store, 1, &options, &counts, &w.disk->error), FF_OK);
    assert_true(w.promotions[false] > 0 && w.promotions[true] > 0 && w.releases > 0);
    assert_true(w.hails > 0 && w.dispatches > 0 && w.queuings > 0);
    assert_true(w.reasons[FF_REASSIGNED] > 0 && w.reasons[FF_PICKUP_MISSED] > 0);
    for (int news = FF_NEWS_REROUTED; news < FF_NEWS_COUNT; news++) {
        assert_true(w.news[news] > 0);
    }

    ff_batch_destroy(w.batch);
    ff_city_destroy(w.city);
    ff_meter_destroy(w.meter);
    ff_matcher_destroy(w.matcher);
    ff_roads_destroy(w.roads);
    g_time_zone_unref(w.rules.time_zone);
}

int main(void) {
    const struct CMUnitTest tests[] = {STORE_TEST(no_run_of_events_breaks_a_promise)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Three cities under seeded faults: lost and reordered post, failed commits, restarts. The ledger
 * fails the test if a city ever books for, offers to, moves or stores anything of a person who is
 * not its own or is held. Then the faults stop, and all must come right. */
#include "base/random.h"
#include "outlines.h"
#include "seeds.h"
#include "world.h"

enum { DRIVERS = 12, RIDERS = 10, SEEDS = 12, TURNS = 1500, TURN_MS = 200 };

typedef struct {
    world *w;
    ff_random random;
    double at_m[DRIVERS], speed[DRIVERS];
    size_t lent, failures, hails;
} chaos;

static guint pick(chaos *c, guint count) {
    return (guint)(ff_random_bits(&c->random) % count);
}

static ff_id name_of(char kind, guint number) {
    ff_id id;
    g_snprintf(id.text, sizeof id.text, "%c%u", kind, number);
    return id;
}

static double near_a_border(chaos *c) {
    return pick(c, 2) * MID_ENDS_M + (double)pick(c, 2400) - 1200;
}

/* A rank on each border. */
static ff_zones *make_zones(void) {
    ff_zones *zones = ff_zones_create();
    for (int i = 0; i < 2; i++) {
        ff_zone *rank =
            add_square_zone(zones, i == 0 ? "station" : "port", east(i * MID_ENDS_M), 400);
        rank->queue_for = rank;
    }
    return zones;
}

static void send_to_maker(world *w, ff_command command, ff_id target) {
    command.target = target;
    world_route(w, ff_realm_maker_of(&w->realm, &target), command);
}

/* Does what comes next with whatever the driver holds. */
static void work(world *w, const char *driver, bool accepts) {
    static const ff_step steps[FF_RIDE_STATUS_COUNT] = {[FF_RIDE_MATCHED] = FF_STEP_ARRIVE,
                                                        [FF_RIDE_ARRIVED] = FF_STEP_PICK_UP,
                                                        [FF_RIDE_IN_PROGRESS] = FF_STEP_COMPLETE};
    const ff_offer *offer = ledger_claim(&w->ledger, driver);
    if (offer != NULL && offer->state == FF_OFFER_OPEN) {
        ff_command respond = command_of(FF_COMMAND_RESPOND, FF_DRIVER, driver);
        respond.accept = accepts;
        send_to_maker(w, respond, offer->id);
    } else if (offer != NULL) {
        const ff_ride *ride = g_hash_table_lookup(w->ledger.rides, offer->ride_id.text);
        ff_command next = command_of(FF_COMMAND_STEP, FF_DRIVER, driver);
        next.step = steps[ride->status];
        send_to_maker(w, next, ride->id);
    }
}

static void cancel(world *w, const char *rider) {
    const ff_ride *ride = ledger_live_ride(&w->ledger, rider);
    if (ride != NULL) {
        ff_command command = command_of(FF_COMMAND_STEP, FF_RIDER, rider);
        command.step = FF_STEP_CANCEL;
        send_to_maker(w, command, ride->id);
    }
}

static void act_as_driver(chaos *c, guint number) {
    ff_id id = name_of('d', number);
    c->speed[number] *= pick(c, 150) == 0 ? -1 : 1;
    c->at_m[number] += c->speed[number] * TURN_MS / 1000;
    guint roll = pick(c, 400);
    ff_command command = command_of(FF_COMMAND_SET_DUTY, FF_DRIVER, id.text);
    if (roll < 40) {
        world_ping(c->w, id.text, c->at_m[number]);
    } else if (roll < 48) {
        world_ping_at(c->w, (int)pick(c, TOWN_COUNT), id.text, c->at_m[number]);
    } else if (roll < 100) {
        work(c->w, id.text, pick(c, 4) != 0);
    } else if (roll < 104) {
        command.offline = roll == 100;
        world_route(c->w, (int)pick(c, TOWN_COUNT), command);
    } else if (roll < 106) {
        command.kind = FF_COMMAND_PUT_PROFILE;
        world_route(c->w, (int)pick(c, TOWN_COUNT), command);
    } else if (roll < 108) {
        command.kind = FF_COMMAND_RELEASE;
        g_strlcpy(command.release.to, c->w->towns[pick(c, TOWN_COUNT)].name,
                  sizeof command.release.to);
        world_route(c->w, (int)pick(c, TOWN_COUNT), command);
    } else if (roll < 109) {
        command.kind = FF_COMMAND_HAIL;
        command.target = name_of('h', (guint)c->hails++);
        command.booking = (ff_booking){.source = FF_FROM_HAIL, .open_ended = true};
        world_route(c->w, (int)pick(c, TOWN_COUNT), command);
    } else if (roll < 112) {
        command.kind = FF_COMMAND_SUSPEND;
        command.suspension.suspends = pick(c, 8) == 0;
        world_route(c->w, (int)pick(c, TOWN_COUNT), command);
    }
}

static void act_as_rider(chaos *c, guint number) {
    ff_id id = name_of('r', number);
    guint roll = pick(c, 100);
    for (guint taps = roll < 2 ? 1 + roll : 0; taps > 0; taps--) {
        double metres = near_a_border(c);
        world_route(c->w, world_place_at(c->w, metres), booking_of(id.text, metres, ""));
    }
    if (roll == 2) {
        cancel(c->w, id.text);
    } else if (roll == 3 && pick(c, 4) == 0) {
        double metres = near_a_border(c);
        ff_command ahead = booking_of(id.text, metres, "");
        ahead.booking.wishes.pickup_at_ms = c->w->now_ms + pick(c, 60000);
        world_route(c->w, world_place_at(c->w, metres), ahead);
    }
}

/* Takes any ride, past ones too, or NULL. */
static const ff_ride *pick_ride(chaos *c) {
    guint count;
    g_autofree void **ids = g_hash_table_get_keys_as_array(c->w->ledger.rides, &count);
    return count > 0 ? g_hash_table_lookup(c->w->ledger.rides, ids[pick(c, count)]) : NULL;
}

static void act_as_office(chaos *c) {
    const ff_ride *ride = pick(c, 2) == 0
                              ? pick_ride(c)
                              : ledger_live_ride(&c->w->ledger, name_of('r', pick(c, RIDERS)).text);
    ff_command command = command_of(FF_COMMAND_ASSIGN, FF_OPERATOR, "desk");
    guint roll = pick(c, 100);
    if (roll == 0) {
        ff_city_set_prices(c->w->towns[pick(c, TOWN_COUNT)].city, c->w->rules.products,
                           c->w->now_ms % 3 == 0 ? NULL : make_zones());
    }
    if (ride == NULL || roll >= 40) {
        return;
    }
    if (roll < 25) {
        command.assignment.driver_id = name_of('d', pick(c, DRIVERS));
        command.assignment.only_offers = roll % 2 == 0;
    } else if (roll < 30) {
        command.kind = FF_COMMAND_REROUTE;
        command.itinerary =
            (ff_itinerary){.has_destination = true, .destination = east(near_a_border(c))};
    } else if (roll < 35) {
        command.kind = FF_COMMAND_PAY;
        command.payment = (ff_payment)(FF_CASH + roll % 3);
    } else {
        command.kind = FF_COMMAND_ADJUST;
        command.adjustment.fare_cents = pick(c, 2000);
    }
    send_to_maker(c->w, command, ride->id);
}

static void misbehave(chaos *c) {
    world *w = c->w;
    int place = (int)pick(c, TOWN_COUNT);
    guint roll = pick(c, 300);
    w->loses_post = pick(c, 6) == 0;
    if (roll < 6) {
        w->towns[place].next_commit = roll % 2 == 0 ? FAILS_BEFORE : FAILS_AFTER;
        c->failures++;
    } else if (roll == 6) {
        c->lent += world_counts(w, place).lent;
        world_restart(w, place);
    }
    for (guint moves = pick(c, 80); moves > 0; moves--) {
        place = (int)pick(c, TOWN_COUNT);
        roll = pick(c, 4);
        if (roll == 0) {
            world_pump(w, place);
        } else if (roll == 1) {
            world_carry(w, pick(c, 3));
        } else {
            world_store(w, place);
        }
    }
}

/* Everyone finishes what they have, and stands still. */
static void calm_down(chaos *c) {
    world *w = c->w;
    w->loses_post = false;
    for (int place = 0; place < TOWN_COUNT; place++) {
        w->towns[place].next_commit = STORES;
        /* A queue would send for a car that another rider needs. */
        ff_city_set_prices(w->towns[place].city, w->rules.products, NULL);
    }
    for (int round = 0; round < 45; round++) {
        for (guint i = 0; i < RIDERS; i++) {
            cancel(w, name_of('r', i).text);
        }
        for (guint i = 0; i < DRIVERS; i++) {
            ff_id id = name_of('d', i);
            work(w, id.text, true);
            world_route(w, WEST, command_of(FF_COMMAND_SUSPEND, FF_DRIVER, id.text));
            world_route(w, WEST, command_of(FF_COMMAND_SET_DUTY, FF_DRIVER, id.text));
            world_ping(w, id.text, c->at_m[i]);
        }
        world_wait(w, 4000);
    }
}

static void assert_at_rest(chaos *c) {
    world *w = c->w;
    size_t residents[TOWN_COUNT] = {0}, referrals = w->referrals, moves = w->ledger.moves;
    for (guint i = 0; i < DRIVERS; i++) {
        ff_id id = name_of('d', i);
        assert_int_equal(world_ping(w, id.text, c->at_m[i]), FF_PING_ACCEPTED);
        assert_null(ledger_claim(&w->ledger, id.text));
        int place = ff_realm_find(&w->realm, ledger_city_of(&w->ledger, FF_DRIVER, id.text));
        assert_true(
            ff_territory_is_within(w->realm.cities[place].territory, east(c->at_m[i]), 251));
        residents[place]++;
    }
    for (int place = 0; place < TOWN_COUNT; place++) {
        ff_snapshot left = ledger_load(&w->ledger, w->towns[place].name);
        assert_int_equal(left.ride_count, 0);
        ff_snapshot_clear(&left);
    }
    world_wait(w, 4000);
    assert_int_equal(w->referrals, referrals);
    assert_int_equal(w->ledger.moves, moves);
    for (int place = 0; place < TOWN_COUNT; place++) {
        assert_int_equal(world_count_cars(w, place), residents[place]);
        c->lent += world_counts(w, place).lent;
    }
    /* And every car can be had. */
    for (guint i = 0; i < DRIVERS; i++) {
        ff_command booking = booking_of(name_of('r', i).text, c->at_m[i], "");
        assert_int_equal(world_call(w, world_place_at(w, c->at_m[i]), booking).kind,
                         FF_MESSAGE_RIDE);
        world_wait(w, 1100);
    }
    for (guint i = 0; i < DRIVERS; i++) {
        assert_non_null(ledger_claim(&w->ledger, name_of('d', i).text));
    }
}

TEST(the_promises_hold_and_all_converges) {
    for (uint64_t seed = 1; seed <= count_seeds(SEEDS); seed++) {
        chaos c = {.w = world_create(), .random = ff_random_seeded(seed)};
        c.w->rules.trail.grace_s = 20;
        c.w->rules.schedule.late_s = 60;
        c.w->make_zones = make_zones;
        for (int place = 0; place < TOWN_COUNT; place++) {
            world_restart(c.w, place);
        }
        for (guint i = 0; i < DRIVERS; i++) {
            c.at_m[i] = near_a_border(&c);
            c.speed[i] = (double)pick(&c, 61) - 30;
        }
        for (int turn = 0; turn < TURNS; turn++) {
            c.w->now_ms += TURN_MS;
            for (guint i = 0; i < DRIVERS; i++) {
                act_as_driver(&c, i);
            }
            for (guint i = 0; i < RIDERS; i++) {
                act_as_rider(&c, i);
            }
            act_as_office(&c);
            misbehave(&c);
        }
        calm_down(&c);
        assert_at_rest(&c);
        /* Or it has proved little. */
        assert_true(c.w->ledger.moves > 50 && c.lent > 0 && c.failures > 10);
        assert_true(g_hash_table_size(c.w->ledger.offers) > 50);
        world_destroy(c.w);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_promises_hold_and_all_converges)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

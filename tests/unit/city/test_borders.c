/* Who belongs to which city, and how people and cars cross between them. */
#include "world.h"

#define assert_driver_in(w, id, city)                                                              \
    assert_string_equal(ledger_city_of(&(w)->ledger, FF_DRIVER, id), city)
#define assert_rider_in(w, id, city)                                                               \
    assert_string_equal(ledger_city_of(&(w)->ledger, FF_RIDER, id), city)

static void assert_elsewhere(ff_message reply, const char *city) {
    assert_int_equal(reply.kind, FF_MESSAGE_ELSEWHERE);
    assert_string_equal(reply.residence.city, city);
}

static ff_status outcome(ff_message reply) {
    assert_int_not_equal(reply.kind, FF_MESSAGE_ELSEWHERE);
    return status_of(&reply);
}

static void appear(world *w, const char *driver, double metres) {
    assert_int_equal(world_ping(w, driver, metres), FF_PING_ACCEPTED);
    world_settle(w);
}

/* At 50 m/s, which a track believes. */
static void drive(world *w, const char *driver, double from_m, double to_m) {
    int steps = (int)ceil(fabs(to_m - from_m) / 200);
    for (int i = 1; i <= steps; i++) {
        world_wait(w, 4000);
        appear(w, driver, from_m + (to_m - from_m) * i / steps);
    }
}

static void stand(world *w, const char *driver, double metres, int seconds) {
    for (int i = 0; i < seconds; i += 2) {
        world_wait(w, 2000);
        appear(w, driver, metres);
    }
}

static ff_id hail(world *w, const char *rider, double metres) {
    ff_message reply = world_call(w, world_place_at(w, metres), booking_of(rider, metres, ""));
    assert_int_equal(reply.kind, FF_MESSAGE_RIDE);
    return reply.ride.ride.id;
}

static ff_message act(world *w, ff_command command, ff_id target) {
    command.target = target;
    return world_ask(w, ff_realm_maker_of(&w->realm, &target), command);
}

static void take_step(world *w, ff_role role, const char *who, ff_id ride, ff_step step) {
    ff_command command = command_of(FF_COMMAND_STEP, role, who);
    command.step = step;
    assert_int_equal(outcome(act(w, command, ride)), FF_OK);
}

static void answer(world *w, const char *driver, bool accept) {
    const ff_offer *offer = ledger_claim(&w->ledger, driver);
    assert_non_null(offer);
    ff_command command = command_of(FF_COMMAND_RESPOND, FF_DRIVER, driver);
    command.accept = accept;
    assert_int_equal(outcome(act(w, command, offer->id)), FF_OK);
}

static ff_id start_trip(world *w, const char *driver, const char *rider, double metres) {
    appear(w, driver, metres);
    ff_id ride = hail(w, rider, metres);
    answer(w, driver, true);
    take_step(w, FF_DRIVER, driver, ride, FF_STEP_ARRIVE);
    take_step(w, FF_DRIVER, driver, ride, FF_STEP_PICK_UP);
    return ride;
}

static const char *ride_held_by(const world *w, const char *driver) {
    const ff_offer *offer = ledger_claim(&w->ledger, driver);
    return offer != NULL ? offer->ride_id.text : "";
}

static ff_command release_of(ff_role role, const char *who, const char *to) {
    ff_command command = command_of(FF_COMMAND_RELEASE, role, who);
    g_strlcpy(command.release.to, to, sizeof command.release.to);
    return command;
}

static void drain_post(world *w) {
    while (world_carry(w, 0)) {
    }
}

static size_t count_listed(world *w, int place) {
    ff_command list = {.kind = FF_COMMAND_LIST_DRIVERS,
                       .driver_query = {.states = ~0U, .limit = 100}};
    return world_ask(w, place, list).drivers.count;
}

/* Residence. */

WORLD_TEST(a_stranger_is_seen_at_once_and_offered_nothing_until_enrolled) {
    ff_id ride = hail(w, "ana", -9000);
    assert_int_equal(world_ping(w, "rui", -9100), FF_PING_ACCEPTED);
    assert_int_equal(world_count_cars(w, WEST), 1);
    w->now_ms += 1000;
    assert_int_equal(world_counts(w, WEST).unstored_changes, 0);
    world_pump(w, WEST);
    world_settle(w);
    assert_driver_in(w, "rui", "west");
    assert_string_equal(ride_held_by(w, "rui"), "");
    world_wait(w, 1000);
    assert_string_equal(ride_held_by(w, "rui"), ride.text);
}

WORLD_TEST(a_resident_costs_the_store_nothing) {
    appear(w, "rui", -9000);
    size_t asked = w->ledger.enrolments + w->ledger.recalls;
    stand(w, "rui", -9000, 60);
    assert_true(
        world_ask(w, WEST, command_of(FF_COMMAND_GET_STATE, FF_DRIVER, "rui")).state.online);
    assert_int_equal(w->ledger.enrolments + w->ledger.recalls, asked);
}

WORLD_TEST(another_city_does_nothing_for_a_driver) {
    appear(w, "rui", -9000);
    ff_ping pings[] = {{ff_id_of("rui"), {east(-9000), FF_NO_HEADING}, w->now_ms + 1}};
    ff_command backlog = command_of(FF_COMMAND_PINGS, FF_DRIVER, "rui");
    backlog.pings.items = pings;
    backlog.pings.count = 1;
    backlog.pings.is_backlog = true;
    assert_elsewhere(world_ask(w, EAST, backlog), "west");
    static const ff_command_kind kinds[] = {FF_COMMAND_GET_STATE, FF_COMMAND_SET_DUTY,
                                            FF_COMMAND_GET_PROFILE, FF_COMMAND_PUT_PROFILE};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        assert_elsewhere(world_ask(w, EAST, command_of(kinds[i], FF_DRIVER, "rui")), "west");
    }
    assert_int_equal(g_hash_table_size(w->ledger.standings) + g_hash_table_size(w->ledger.profiles),
                     0);
}

WORLD_TEST(reading_makes_nobody_known) {
    assert_false(
        world_ask(w, MID, command_of(FF_COMMAND_GET_STATE, FF_RIDER, "ana")).state.has_ride);
    assert_rider_in(w, "ana", "");
    assert_false(
        world_ask(w, MID, command_of(FF_COMMAND_GET_STATE, FF_DRIVER, "rui")).state.online);
    assert_int_equal(count_listed(w, MID), 0);
    assert_int_equal(world_counts(w, MID).drivers[FF_STATE_SILENT], 0);
    assert_true(world_ask(w, MID, command_of(FF_COMMAND_SET_DUTY, FF_DRIVER, "rui")).state.online);
    assert_true(g_hash_table_contains(w->ledger.standings, "rui"));
    assert_int_equal(count_listed(w, MID), 1);
}

WORLD_TEST(a_full_city_enrols_no_more_drivers) {
    w->rules.driver.max_count = 1;
    world_restart(w, MID);
    appear(w, "rui", 4000);
    assert_int_equal(world_ping(w, "eva", 4000), FF_PING_FULL);
    assert_int_equal(outcome(world_ask(w, MID, command_of(FF_COMMAND_GET_STATE, FF_DRIVER, "eva"))),
                     FF_OK);
    assert_int_equal(outcome(world_ask(w, MID, command_of(FF_COMMAND_SET_DUTY, FF_DRIVER, "eva"))),
                     FF_UNAVAILABLE);
    assert_driver_in(w, "eva", "");
}

WORLD_TEST(a_rider_has_one_live_ride_in_all_cities) {
    ff_id ride = hail(w, "ana", -9000);
    assert_int_equal(outcome(world_call(w, EAST, booking_of("ana", 20000, ""))), FF_RIDER_BUSY);
    ff_message state = world_call(w, EAST, command_of(FF_COMMAND_GET_STATE, FF_RIDER, "ana"));
    assert_string_equal(state.state.ride.ride.id.text, ride.text);
    take_step(w, FF_RIDER, "ana", ride, FF_STEP_CANCEL);
    hail(w, "ana", 20000);
    assert_rider_in(w, "ana", "east");
}

WORLD_TEST(a_repeated_booking_finds_its_ride_after_the_rider_has_moved_on) {
    ff_id ride = world_call(w, WEST, booking_of("ana", -9000, "first")).ride.ride.id;
    take_step(w, FF_RIDER, "ana", ride, FF_STEP_CANCEL);
    hail(w, "ana", 20000);
    ff_message again = world_call(w, WEST, booking_of("ana", -9000, "first"));
    assert_int_equal(again.kind, FF_MESSAGE_RIDE);
    assert_string_equal(again.ride.ride.id.text, ride.text);
    assert_rider_in(w, "ana", "east");
}

WORLD_TEST(a_lookup_that_a_move_overtakes_books_nothing) {
    take_step(w, FF_RIDER, "ana", hail(w, "ana", -9000), FF_STEP_CANCEL);
    ff_ticket release = world_send(w, WEST, release_of(FF_RIDER, "ana", "east"));
    ff_ticket twin = world_send(w, WEST, release_of(FF_RIDER, "ana", "east"));
    ff_ticket booking = world_send(w, WEST, booking_of("ana", -9000, ""));
    while (world_store(w, WEST)) {
    }
    drain_post(w);
    assert_null(world_reply(w, booking)); /* Its answer rests on the move. */
    world_settle(w);
    assert_int_equal(world_reply(w, release)->kind, FF_MESSAGE_DONE);
    assert_int_equal(world_reply(w, twin)->kind, FF_MESSAGE_DONE);
    assert_elsewhere(*world_reply(w, booking), "east");
    assert_int_equal(w->ledger.moves, 1);
}

WORLD_TEST(a_driver_is_released_only_when_nothing_holds_them) {
    ff_id ride = start_trip(w, "rui", "ana", -9000);
    assert_int_equal(outcome(world_ask(w, WEST, release_of(FF_DRIVER, "rui", "east"))),
                     FF_CONFLICT);
    take_step(w, FF_DRIVER, "rui", ride, FF_STEP_COMPLETE);
    ff_message unsettled = world_ask(w, WEST, release_of(FF_DRIVER, "rui", "east"));
    assert_contains(unsettled.error.detail, "fare");
    world_wait(w, 6000);
    assert_int_equal(outcome(world_ask(w, WEST, release_of(FF_DRIVER, "rui", "oz"))),
                     FF_INVALID_FIELD);
    assert_int_equal(outcome(world_ask(w, WEST, release_of(FF_DRIVER, "rui", "east"))), FF_OK);
    assert_driver_in(w, "rui", "east");
    assert_elsewhere(world_ask(w, WEST, release_of(FF_DRIVER, "rui", "mid")), "east");
}

WORLD_TEST(a_riders_position_finds_their_ride_across_a_border) {
    hail(w, "ana", -50);
    ff_command where = command_of(FF_COMMAND_RIDER_LOCATION, FF_RIDER, "ana");
    where.location = east(20);
    assert_elsewhere(world_ask(w, MID, where), "west");
    size_t recalls = w->ledger.recalls;
    assert_int_equal(outcome(world_ask(w, WEST, where)), FF_OK);
    where.location = east(20000);
    assert_int_equal(outcome(world_ask(w, EAST, where)), FF_OK);
    assert_int_equal(w->ledger.recalls, recalls);
}

WORLD_TEST(another_citys_ids_are_not_acted_on) {
    appear(w, "rui", -9000);
    ff_id ride = hail(w, "ana", -9000);
    ff_command accept = command_of(FF_COMMAND_RESPOND, FF_DRIVER, "rui");
    accept.target = ledger_claim(&w->ledger, "rui")->id;
    accept.accept = true;
    assert_int_equal(outcome(world_ask(w, MID, accept)), FF_NOT_FOUND);
    ff_command cancel = command_of(FF_COMMAND_STEP, FF_RIDER, "ana");
    cancel.target = ride;
    cancel.step = FF_STEP_CANCEL;
    assert_int_equal(outcome(world_ask(w, MID, cancel)), FF_NOT_FOUND);

    ff_command booking = booking_of("eva", -9000, "");
    booking.kind = FF_COMMAND_QUOTE;
    booking.booking.quote_id = world_ask(w, WEST, booking).quote.quote.id;
    booking.kind = FF_COMMAND_BOOK;
    assert_int_equal(outcome(world_call(w, MID, booking)), FF_QUOTE_MISMATCH);
    assert_int_equal(outcome(world_call(w, WEST, booking)), FF_OK);
}

WORLD_TEST(a_single_citys_rides_hold_their_people_once_there_are_many) {
    w->ledger.has_directory = false;
    world_restart(w, WEST);
    world_settle(w);
    ff_id ride = start_trip(w, "rui", "ana", -9000);
    assert_int_equal(outcome(world_ask(w, WEST, release_of(FF_RIDER, "eva", "mid"))), FF_MALFORMED);
    w->ledger.has_directory = true;
    world_restart(w, WEST);
    world_settle(w);
    assert_elsewhere(world_ask(w, EAST, command_of(FF_COMMAND_GET_STATE, FF_RIDER, "ana")), "west");
    assert_driver_in(w, "rui", "west");
    take_step(w, FF_DRIVER, "rui", ride, FF_STEP_COMPLETE);
}

/* Of a trip in the west that is matched now, and that the store lacks. */
static ff_command lost_trip(const world *w) {
    ff_command restore = command_of(FF_COMMAND_RESTORE, FF_DRIVER, "rui");
    restore.digest = (ff_digest){.id = ff_id_of("west-lost"),
                                 .version = 2,
                                 .status = FF_RIDE_MATCHED,
                                 .rider_id = ff_id_of("ana"),
                                 .driver_id = ff_id_of("rui"),
                                 .product = "standard",
                                 .pickup = east(-100),
                                 .destination = east(-2000),
                                 .requested_ms = w->now_ms,
                                 .matched_ms = w->now_ms};
    return restore;
}

static void fail_over(world *w) {
    world_wait(w, 1000);
    for (int place = 0; place < TOWN_COUNT; place++) {
        world_restart(w, place);
    }
    world_settle(w);
}

static void assert_rebuilt(world *w, ff_command restore) {
    assert_int_equal(outcome(world_call(w, WEST, restore)), FF_OK);
    assert_string_equal(ride_held_by(w, "rui"), "west-lost");
    assert_driver_in(w, "rui", "west");
    assert_rider_in(w, "ana", "west");
}

WORLD_TEST(a_lost_trip_is_rebuilt_only_with_both_of_its_people) {
    appear(w, "rui", 400);
    ff_command restore = lost_trip(w);
    ff_id other = hail(w, "ana", 20000);
    assert_int_equal(outcome(world_ask(w, MID, restore)), FF_NOT_FOUND);
    assert_elsewhere(world_ask(w, WEST, restore), "mid");
    assert_int_equal(outcome(world_call(w, WEST, restore)), FF_RIDER_BUSY);
    take_step(w, FF_RIDER, "ana", other, FF_STEP_CANCEL);
    assert_rebuilt(w, restore);
}

WORLD_TEST(another_citys_offer_gives_way_to_a_lost_trip_and_its_later_match_does_not) {
    ff_command restore = lost_trip(w);
    fail_over(w);
    appear(w, "rui", 4000);
    ff_id taken = hail(w, "eva", 4000);
    answer(w, "rui", true);
    assert_int_equal(outcome(world_call(w, WEST, restore)), FF_CONFLICT);
    assert_string_equal(ride_held_by(w, "rui"), taken.text);
    take_step(w, FF_RIDER, "eva", taken, FF_STEP_CANCEL);

    ff_id offered = hail(w, "ivo", 4000);
    world_wait(w, 2000);
    assert_string_equal(ride_held_by(w, "rui"), offered.text);
    assert_rebuilt(w, restore);
}

WORLD_TEST(rides_whose_ends_were_lost_in_other_cities_give_way_to_a_lost_trip) {
    ff_id driven = start_trip(w, "rui", "eva", 4000), booked = hail(w, "ana", 20000);
    world_wait(w, 1000);
    ff_command restore = lost_trip(w);
    fail_over(w);
    /* The phone must keep its digest until the earlier fare is final. */
    assert_int_equal(outcome(world_call(w, WEST, restore)), FF_UNAVAILABLE);
    world_wait(w, w->rules.driver.ttl_ms + 6000);
    assert_rebuilt(w, restore);
    assert_int_equal(
        act(w, command_of(FF_COMMAND_GET_RIDE, FF_RIDER, "eva"), driven).ride.ride.status,
        FF_RIDE_COMPLETED);
    assert_int_equal(
        act(w, command_of(FF_COMMAND_GET_RIDE, FF_RIDER, "ana"), booked).ride.ride.status,
        FF_RIDE_CANCELLED);
}

/* Handing over. */

WORLD_TEST(a_free_driver_is_handed_over_with_all_that_is_theirs) {
    ff_command put = command_of(FF_COMMAND_PUT_PROFILE, FF_DRIVER, "rui");
    put.profile = (ff_profile){.name = "Rui", .product = "xl"};
    world_ask(w, WEST, put);
    appear(w, "rui", -400);
    drive(w, "rui", -400, 400);
    assert_driver_in(w, "rui", "mid");
    assert_int_equal(world_count_cars(w, WEST), 0);
    assert_int_equal(world_count_cars(w, MID), 1);
    assert_int_equal(count_listed(w, WEST), 0);
    assert_int_equal(count_listed(w, MID), 1);
    assert_int_equal(world_counts(w, WEST).handed_over, 1);
    assert_int_equal(world_counts(w, WEST).drivers[FF_STATE_SILENT], 0);
    assert_int_equal(world_counts(w, MID).welcomed, 1);
    ff_message got = world_ask(w, MID, command_of(FF_COMMAND_GET_PROFILE, FF_DRIVER, "rui"));
    assert_string_equal(got.profile.product, "xl");
}

WORLD_TEST(a_driver_on_the_border_stays_put) {
    appear(w, "rui", -100);
    for (int i = 0; i < 20; i++) {
        drive(w, "rui", -200, 200);
        drive(w, "rui", 200, -200);
    }
    assert_int_equal(w->ledger.moves, 0);
}

WORLD_TEST(a_trip_ends_in_its_city_and_its_rating_follows_the_driver) {
    ff_id ride = start_trip(w, "rui", "ana", -1000);
    drive(w, "rui", -1000, 1000);
    assert_driver_in(w, "rui", "west");
    take_step(w, FF_DRIVER, "rui", ride, FF_STEP_COMPLETE);
    stand(w, "rui", 1000, 8);
    assert_driver_in(w, "rui", "mid");
    ff_command rate = command_of(FF_COMMAND_RATE, FF_RIDER, "ana");
    rate.stars = 4;
    assert_int_equal(outcome(act(w, rate, ride)), FF_OK);
    const ff_profile_record *stored = g_hash_table_lookup(w->ledger.profiles, "rui");
    assert_int_equal(stored->profile.reputation.stars, 4);
    assert_int_equal(count_listed(w, WEST), 0);
}

WORLD_TEST(pings_at_the_wrong_city_go_on_and_are_logged_once) {
    start_trip(w, "rui", "ana", -500);
    world_ping_at(w, MID, "rui", -400);
    world_settle(w);
    assert_int_equal(world_count_cars(w, MID), 0);
    size_t hints = w->hints, west = w->towns[WEST].witnessed, mid = w->towns[MID].witnessed;
    for (int i = 0; i < 10; i++) {
        world_wait(w, 100);
        ff_ping pings[] = {{ff_id_of("eva"), {east(4000), FF_NO_HEADING}, 0},
                           {ff_id_of("rui"), {east(-400), FF_NO_HEADING}, w->now_ms - 50000},
                           {ff_id_of("eva"), {east(4000), FF_NO_HEADING}, 0}};
        ff_command batch = {.kind = FF_COMMAND_PINGS, .pings = {pings, .count = 3}};
        ff_message reply = world_ask(w, MID, batch);
        assert_false(reply.verdicts.vouches);
        assert_int_equal(reply.verdicts.in_trail, 0);
    }
    assert_int_equal(w->towns[WEST].witnessed - west, 10);
    assert_int_equal(w->towns[MID].witnessed - mid, 20);
    assert_int_equal(w->hints - hints, 1); /* Of eva, who is new. */
}

WORLD_TEST(the_next_pings_heal_a_lost_welcome_and_hint) {
    appear(w, "rui", 400);
    drive(w, "rui", 400, -400); /* So that mid believes them to be in the west. */
    drive(w, "rui", -400, 200);
    w->loses_post = true;
    drive(w, "rui", 200, 400);
    w->loses_post = false;
    assert_driver_in(w, "rui", "mid");
    assert_int_equal(world_count_cars(w, WEST) + world_count_cars(w, MID), 0);
    /* Each names the other, and yet a ping does not go round and round. */
    size_t before = w->referrals;
    world_ping(w, "rui", 400);
    for (int i = 0; i < 10; i++) {
        world_carry(w, 0);
    }
    assert_int_equal(w->referrals - before, 1);
    stand(w, "rui", 400, 2);
    assert_int_equal(world_count_cars(w, MID), 1);
    size_t referrals = w->referrals;
    stand(w, "rui", 400, 2);
    assert_int_equal(w->referrals, referrals);
    ff_id ride = hail(w, "ana", 500);
    assert_string_equal(ride_held_by(w, "rui"), ride.text);
}

WORLD_TEST(a_late_welcome_brings_nobody_back) {
    appear(w, "rui", 200);
    ff_command welcome = command_of(FF_COMMAND_WELCOME, FF_DRIVER, "rui");
    welcome.whereabouts = (ff_whereabouts){.driver_id = ff_id_of("rui"),
                                           .pose = {east(-9000), FF_NO_HEADING},
                                           .fix_ms = w->now_ms - 1,
                                           .seen_ms = w->now_ms - 1};
    world_ask(w, WEST, welcome);
    hail(w, "ana", -9000);
    world_wait(w, 3000);
    assert_string_equal(ride_held_by(w, "rui"), "");
    assert_int_equal(world_count_cars(w, WEST), 0);
}

WORLD_TEST(a_move_that_fails_is_told_to_nobody) {
    appear(w, "rui", -100);
    drive(w, "rui", -100, 100);
    w->now_ms += 4000;
    size_t hints = w->hints;
    w->towns[WEST].next_commit = FAILS_BEFORE;
    world_ping(w, "rui", 300);
    world_ping(w, "rui", 300);
    assert_int_equal(w->hints, hints);
    world_settle(w);
    assert_driver_in(w, "rui", "west");
    assert_int_equal(world_count_cars(w, WEST), 1);
    assert_int_equal(world_count_cars(w, MID), 0);
}

WORLD_TEST(a_move_whose_outcome_was_unknown_is_found_out) {
    appear(w, "rui", -100);
    drive(w, "rui", -100, 100);
    w->towns[WEST].next_commit = FAILS_AFTER;
    drive(w, "rui", 100, 300);
    assert_driver_in(w, "rui", "mid");
    stand(w, "rui", 300, 2);
    assert_int_equal(world_count_cars(w, WEST), 0);
    assert_int_equal(world_count_cars(w, MID), 1);
}

WORLD_TEST(an_heir_has_every_position_and_a_newer_ping_wins) {
    enum { CARS = 1200 };
    w->rules.driver.max_count = CARS;
    world_restart(w, WEST);
    for (int i = 0; i < CARS; i++) {
        g_autofree char *id = g_strdup_printf("car%d", i);
        world_ping_at(w, WEST, id, -9000 - i);
    }
    world_wait(w, 5000);
    ff_id heir = ff_id_of("heir");
    ff_city_bequeath(w->towns[WEST].city, &heir);
    world_restart(w, WEST);
    world_ping_at(w, WEST, "car0", -8900);
    drain_post(w);
    assert_false(ff_city_is_loaded(w->towns[WEST].city));
    assert_int_equal(world_counts(w, WEST).drivers[FF_STATE_FREE], CARS);
    world_settle(w);
    ff_id ride = hail(w, "ana", -8000);
    assert_string_equal(ride_held_by(w, "car0"), ride.text);
    assert_in_range(ledger_claim(&w->ledger, "car0")->eta_ms, 107000, 109000); /* 900 m */
    world_wait(w, 20000);
    assert_int_equal(world_count_cars(w, WEST), 0);
}

/* Borrowing. */

WORLD_TEST(a_lone_rider_gets_the_much_nearer_car_across_the_border) {
    appear(w, "far", -2500);
    appear(w, "near", 400);
    int64_t booked_ms = w->now_ms;
    ff_id ride = hail(w, "ana", -100);
    assert_string_equal(ride_held_by(w, "near"), ride.text);
    assert_int_equal(ledger_claim(&w->ledger, "near")->made_ms, booked_ms);
    assert_int_equal(world_counts(w, MID).lent, 1);
    answer(w, "near", true);
    stand(w, "near", 400, 30);
    assert_driver_in(w, "near", "west");
}

WORLD_TEST(a_car_that_is_hardly_nearer_is_not_borrowed) {
    appear(w, "own", -800);
    appear(w, "other", 400);
    ff_id ride = hail(w, "ana", -100);
    assert_string_equal(ride_held_by(w, "own"), ride.text);
    assert_int_equal(w->ledger.moves, 0);
}

WORLD_TEST(a_neighbour_without_the_product_says_so_at_once) {
    ff_command put = command_of(FF_COMMAND_PUT_PROFILE, FF_DRIVER, "van");
    put.profile = (ff_profile){.product = "xl"};
    world_ask(w, MID, put);
    appear(w, "van", 100);
    appear(w, "own", -2500);
    ff_id ride = hail(w, "ana", -100);
    assert_string_equal(ride_held_by(w, "own"), ride.text);
    assert_driver_in(w, "van", "mid");
}

WORLD_TEST(a_neighbour_that_is_down_costs_half_a_second) {
    appear(w, "own", -2500);
    appear(w, "near", 400);
    w->towns[MID].is_down = true;
    ff_id ride = hail(w, "ana", -100);
    assert_string_equal(ride_held_by(w, "own"), "");
    world_wait(w, 500);
    assert_string_equal(ride_held_by(w, "own"), ride.text);
}

WORLD_TEST(a_rider_who_is_still_waiting_asks_again) {
    ff_id ride = hail(w, "ana", -100);
    world_wait(w, 10000);
    appear(w, "late", 2000);
    world_wait(w, 4000);
    assert_string_equal(ride_held_by(w, "late"), ride.text);
}

WORLD_TEST(a_city_keeps_the_car_that_its_own_rider_needs) {
    ff_id own = hail(w, "eva", 3200);
    world_wait(w, 1500);
    appear(w, "rui", 400);
    hail(w, "ana", -100);
    world_wait(w, 1000);
    assert_string_equal(ride_held_by(w, "rui"), own.text);
    assert_int_equal(w->ledger.moves, 0);
}

WORLD_TEST(each_rider_of_a_crowd_gets_one_car_and_no_more_are_taken) {
    static const char *const cars[] = {"c0", "c1", "c2", "c3", "c4", "c5"};
    static const char *const riders[] = {"r0", "r1", "r2", "r3"};
    for (size_t i = 0; i < G_N_ELEMENTS(cars); i++) {
        appear(w, cars[i], 500 + 100 * (double)i);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(riders); i++) {
        world_route(w, WEST, booking_of(riders[i], -100, ""));
    }
    world_wait(w, 5000);
    for (size_t i = 0; i < G_N_ELEMENTS(cars); i++) {
        assert_int_equal(ledger_claim(&w->ledger, cars[i]) != NULL, i < G_N_ELEMENTS(riders));
    }
    assert_int_equal(world_counts(w, MID).lent, G_N_ELEMENTS(riders));
}

WORLD_TEST(a_lent_car_stays_a_while_and_then_goes_home) {
    appear(w, "rui", 1000);
    ff_id ride = hail(w, "ana", -100);
    take_step(w, FF_RIDER, "ana", ride, FF_STEP_CANCEL);
    stand(w, "rui", 1000, 8);
    assert_driver_in(w, "rui", "west");
    stand(w, "rui", 1000, 4);
    assert_driver_in(w, "rui", "mid");
    assert_int_equal(w->ledger.moves, 2);
}

WORLD_TEST(a_rider_whom_a_borrowed_car_refuses_gets_the_next) {
    appear(w, "first", 500);
    appear(w, "second", 900);
    ff_id ride = hail(w, "ana", -100);
    answer(w, "first", false);
    world_wait(w, 4000);
    assert_string_equal(ride_held_by(w, "second"), ride.text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stranger_is_seen_at_once_and_offered_nothing_until_enrolled),
        cmocka_unit_test(a_resident_costs_the_store_nothing),
        cmocka_unit_test(another_city_does_nothing_for_a_driver),
        cmocka_unit_test(reading_makes_nobody_known),
        cmocka_unit_test(a_full_city_enrols_no_more_drivers),
        cmocka_unit_test(a_rider_has_one_live_ride_in_all_cities),
        cmocka_unit_test(a_repeated_booking_finds_its_ride_after_the_rider_has_moved_on),
        cmocka_unit_test(a_lookup_that_a_move_overtakes_books_nothing),
        cmocka_unit_test(a_driver_is_released_only_when_nothing_holds_them),
        cmocka_unit_test(a_riders_position_finds_their_ride_across_a_border),
        cmocka_unit_test(another_citys_ids_are_not_acted_on),
        cmocka_unit_test(a_single_citys_rides_hold_their_people_once_there_are_many),
        cmocka_unit_test(a_lost_trip_is_rebuilt_only_with_both_of_its_people),
        cmocka_unit_test(another_citys_offer_gives_way_to_a_lost_trip_and_its_later_match_does_not),
        cmocka_unit_test(rides_whose_ends_were_lost_in_other_cities_give_way_to_a_lost_trip),
        cmocka_unit_test(a_free_driver_is_handed_over_with_all_that_is_theirs),
        cmocka_unit_test(a_driver_on_the_border_stays_put),
        cmocka_unit_test(a_trip_ends_in_its_city_and_its_rating_follows_the_driver),
        cmocka_unit_test(pings_at_the_wrong_city_go_on_and_are_logged_once),
        cmocka_unit_test(the_next_pings_heal_a_lost_welcome_and_hint),
        cmocka_unit_test(a_late_welcome_brings_nobody_back),
        cmocka_unit_test(a_move_that_fails_is_told_to_nobody),
        cmocka_unit_test(a_move_whose_outcome_was_unknown_is_found_out),
        cmocka_unit_test(an_heir_has_every_position_and_a_newer_ping_wins),
        cmocka_unit_test(a_lone_rider_gets_the_much_nearer_car_across_the_border),
        cmocka_unit_test(a_car_that_is_hardly_nearer_is_not_borrowed),
        cmocka_unit_test(a_neighbour_without_the_product_says_so_at_once),
        cmocka_unit_test(a_neighbour_that_is_down_costs_half_a_second),
        cmocka_unit_test(a_rider_who_is_still_waiting_asks_again),
        cmocka_unit_test(a_city_keeps_the_car_that_its_own_rider_needs),
        cmocka_unit_test(each_rider_of_a_crowd_gets_one_car_and_no_more_are_taken),
        cmocka_unit_test(a_lent_car_stays_a_while_and_then_goes_home),
        cmocka_unit_test(a_rider_whom_a_borrowed_car_refuses_gets_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What any store must do, through store.h alone. */
#include "seam.h"
#include "store/search.h"

static ff_change with_key(const char *key, ff_change change) {
    g_strlcpy(change.ride.idempotency_key, key, sizeof change.ride.idempotency_key);
    return change;
}

static void every_field_of_a_ride_and_an_offer_comes_back(void **state) {
    stored_city *city = *state;
    /* Static, so that the padding is zero too. */
    static const ff_ride ride = {
        .id = {"r1"},
        .version = 2,
        .status = FF_RIDE_CANCELLED,
        .reason = FF_RIDER_NO_SHOW,
        .rider_id = {"ana"},
        .driver_id = {"rui"},
        .rider = {.name = "Ana \"d'Ávila\"",
                  .picture_url = "/ana.png",
                  .reputation = {2, 9},
                  .phone = "91"},
        .driver =
            {"Rui", "/rui.png", "AA-00-BB", "Škoda", "Octavia", "xl", {3, 14}, "92", {7, "pets"}},
        .product = "xl",
        .idempotency_key = "key",
        .pickup = {41.123456789012, -8.1},
        .destination = {0, 180},
        .requested_ms = 1,
        .matched_ms = 2,
        .promoted_ms = 7,
        .arrived_ms = 3,
        .picked_up_ms = 4,
        .ended_ms = 5,
        .give_up_ms = START_MS,
        .quote_id = {"q1"},
        .terms = EVERY_TERM,
        .fare = {FF_BASIS_FEE, {21, 22, 23, 24, 25, 26, 27, 28, 29, INT64_MAX / 2, 41, 42, -43}},
        .usage = {31, 32, 33},
        .method = FF_METERED_BY_ROUTE,
        .final_by_ms = 6,
        .stars_by_rider = 1,
        .stars_by_driver = 5,
        .wishes = {8, {{{1, 2}, {3, 4}, {5, 6}, {0, -7.25}}, 4}, {6, "wheelchair,pets"}},
        .booked_ms = 9,
        .stops_made = 3,
        .rerouted = true,
        .pickup_zone = "Aeroporto Sá Carneiro",
        .source = FF_FROM_GUEST,
        .open_ended = true,
        .pin = "0042",
        .pin_failures = 2,
        .payment = FF_ACCOUNT,
        .adjustment_reason = "It's \"late\"",
    };
    static const ff_offer offer = {{"o1"}, {"r1"}, {"rui"}, FF_OFFER_WITHDRAWN, false, 7, 8, 9, 10};
    ff_change changes[] = {{.kind = FF_CHANGE_RIDE, .ride = ride},
                           {.kind = FF_CHANGE_OFFER, .offer = offer},
                           {.kind = FF_CHANGE_OFFER, .offer = offer},
                           {.kind = FF_CHANGE_RIDE, .ride = ride}};
    changes[0].ride = booking("r1", "ana").ride;
    changes[0].ride.rider = ride.rider;
    changes[0].ride.quote_id = ride.quote_id;
    changes[0].ride.wishes = ride.wishes;
    changes[0].ride.wishes.stops = (ff_stops){0};
    changes[0].ride.booked_ms = ride.booked_ms;
    changes[0].ride.source = ride.source;
    memcpy(changes[0].ride.pickup_zone, ride.pickup_zone, sizeof ride.pickup_zone);
    memcpy(changes[0].ride.pin, ride.pin, sizeof ride.pin);
    changes[0].ride.terms = ride.terms;
    changes[0].ride.pickup = ride.pickup;
    changes[0].ride.requested_ms = ride.requested_ms;
    g_strlcpy(changes[0].ride.product, ride.product, sizeof ride.product);
    changes[0] = with_key(ride.idempotency_key, changes[0]);
    changes[1].offer.state = FF_OFFER_OPEN;
    changes[1].offer.closed_ms = 0;
    commit(city, changes, G_N_ELEMENTS(changes));

    ff_recollection found = recall(city, (ff_lookup){.ride_id = ride.id, .offer_id = offer.id});
    assert_memory_equal(&found.ride, &ride, sizeof ride);
    assert_memory_equal(&found.offer, &offer, sizeof offer);
}

static void a_new_owner_loads_what_is_live(void **state) {
    stored_city *city = *state;
    int64_t first_epoch = city->snapshot.epoch;
    assert_int_equal(city->snapshot.now_ms, 0);
    commit(city, CHANGES(booking("r1", "zoe"), booking("r2", "eva"), booking("r3", "ana"),
                         offer_change("o1", FF_OFFER_OPEN, "r3", "rui"),
                         offer_change("o1", FF_OFFER_REJECTED, "r3", "rui"),
                         offer_change("o2", FF_OFFER_OPEN, "r2", "rui"),
                         offer_change("o2", FF_OFFER_WITHDRAWN, "r2", "rui"),
                         ride_change("r2", 2, FF_RIDE_CANCELLED, "eva", ""),
                         offer_change("o3", FF_OFFER_OPEN, "r1", "rui"),
                         standing(FF_CHANGE_STANDING, "ivo", false, 0.5),
                         standing(FF_CHANGE_DUTY, "ivo", true, 0.25),
                         profile(FF_DRIVER, "ivo", (ff_profile){.name = "I", .plate = "AA"}),
                         profile(FF_DRIVER, "ivo", (ff_profile){.name = "Ivo"}),
                         after(500, profile(FF_RIDER, "ivo", (ff_profile){.name = "Rider"}))));
    assert_int_equal(reopen(city, FF_STORE_WRITE), FF_OK);
    take_city(city);

    const ff_snapshot *loaded = &city->snapshot;
    assert_true(loaded->epoch > first_epoch);
    assert_int_equal(loaded->now_ms, START_MS + 500);
    assert_int_equal(loaded->ride_count, 2);
    assert_string_equal(loaded->rides[0].id.text, "r1");
    assert_string_equal(loaded->rides[1].id.text, "r3");
    assert_int_equal(loaded->offer_count, 2);
    assert_int_equal(loaded->offers[0].state, FF_OFFER_REJECTED);
    assert_string_equal(loaded->offers[1].id.text, "o3");
    assert_int_equal(loaded->standing_count, 1);
    assert_true(loaded->standings[0].offline && loaded->standings[0].acceptance == 0.25);
    assert_true(loaded->standings[0].clock_offset_ms == -180000);
    assert_int_equal(loaded->profile_count, 1);
    assert_string_equal(loaded->profiles[0].profile.name, "Ivo");
    assert_string_equal(loaded->profiles[0].profile.plate, "");

    ff_snapshot other;
    assert_int_equal(ff_store_take_city(city->store, "braga", NULL, &other, &city->error), FF_OK);
    assert_true(other.epoch > 0);
    assert_int_equal(other.ride_count + other.offer_count + other.standing_count, 0);
    ff_snapshot_clear(&other);
}

static void only_the_newest_owners_next_group_is_stored(void **state) {
    stored_city *city = *state;
    commit(city, CHANGES(booking("r1", "ana")));
    int64_t old = city->snapshot.epoch;
    take_city(city);
    commit(city, CHANGES(booking("r2", "eva")));
    int64_t epoch = city->snapshot.epoch;
    const int64_t wrong[][2] = {{old, 2}, {epoch, 1}, {epoch, 3}, {epoch + 1, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        ff_group group = {.epoch = wrong[i][0], .number = wrong[i][1]};
        assert_int_equal(ff_store_commit(city->store, "porto", &group, &city->error), FF_CONFLICT);
    }
    commit(city, CHANGES(booking("r3", "zoe")));
}

static void a_driver_has_one_queued_claim_which_moves_up_only_into_a_free_slot(void **state) {
    stored_city *city = *state;
    ff_change next = offer_change("o2", FF_OFFER_ACCEPTED, "r2", "rui");
    ff_change third = offer_change("o3", FF_OFFER_OPEN, "r3", "rui");
    commit(city, CHANGES(booking("r1", "ana"), booking("r2", "eva"), booking("r3", "zoe"),
                         offer_change("o1", FF_OFFER_OPEN, "r1", "rui"),
                         offer_change("o1", FF_OFFER_ACCEPTED, "r1", "rui"),
                         queued(offer_change("o2", FF_OFFER_OPEN, "r2", "rui"))));
    assert_refused(city, next); /* No other change moves it. */
    commit(city,
           CHANGES(queued(next), queued(ride_change("r2", 2, FF_RIDE_MATCHED, "eva", "rui"))));
    assert_refused(city, queued(third));
    assert_refused(city, promoted(next));
    assert_refused(city, queued(ride_change("r2", 3, FF_RIDE_ARRIVED, "eva", "rui")));
    take_city(city);
    assert_true(city->snapshot.offers[1].queued && city->snapshot.rides[1].queued);

    commit(city, CHANGES(offer_change("o1", FF_OFFER_FINISHED, "r1", "rui"), promoted(next)));
    assert_refused(city, promoted(next));
    assert_refused(city, third);
    commit(city, CHANGES(queued(third)));
    assert_false(recall(city, (ff_lookup){.offer_id = {"o2"}}).offer.queued);
}

static void a_double_booking_is_refused(void **state) {
    stored_city *city = *state;
    commit(city, CHANGES(booking("r1", "ana"), booking("r2", "eva"),
                         offer_change("o1", FF_OFFER_OPEN, "r1", "rui")));
    assert_refused(city, offer_change("o2", FF_OFFER_OPEN, "r2", "rui"));
    assert_refused(city, offer_change("o2", FF_OFFER_OPEN, "r1", "ivo"));
    assert_refused(city, booking("r3", "ana"));

    commit(city, CHANGES(offer_change("o1", FF_OFFER_ACCEPTED, "r1", "rui")));
    assert_refused(city, offer_change("o2", FF_OFFER_OPEN, "r1", "ivo"));
    for (ff_ride_status status = FF_RIDE_MATCHED; ff_ride_is_live(status); status++) {
        commit(city, CHANGES(ride_change("r1", status, status, "ana", "rui")));
        assert_refused(city, offer_change("o2", FF_OFFER_OPEN, "r2", "rui"));
        assert_refused(city, booking("r3", "ana"));
    }
    commit(city, CHANGES(offer_change("o1", FF_OFFER_FINISHED, "r1", "rui"),
                         ride_change("r1", 5, FF_RIDE_COMPLETED, "ana", "rui"),
                         offer_change("o2", FF_OFFER_OPEN, "r2", "rui"), booking("r3", "ana")));
}

static void a_change_must_follow_from_what_is_stored(void **state) {
    stored_city *city = *state;
    commit(city, CHANGES(booking("r1", "ana"), offer_change("o1", FF_OFFER_OPEN, "r1", "rui"),
                         booking("r2", "eva"), ride_change("r2", 2, FF_RIDE_CANCELLED, "eva", "")));
    assert_refused(city, booking("r1", "zoe"));
    assert_refused(city, ride_change("r1", 3, FF_RIDE_CANCELLED, "ana", ""));
    assert_refused(city, ride_change("r9", 2, FF_RIDE_CANCELLED, "ana", ""));
    assert_refused(city, offer_change("o2", FF_OFFER_OPEN, "r9", "ivo"));
    assert_refused(city, offer_change("o2", FF_OFFER_OPEN, "r2", "ivo"));
    assert_refused(city, offer_change("o1", FF_OFFER_FINISHED, "r1", "rui"));
    assert_refused(city, offer_change("o1", FF_OFFER_ACCEPTED, "r1", "ivo"));
    commit(city, CHANGES(offer_change("o1", FF_OFFER_EXPIRED, "r1", "rui")));
    assert_refused(city, offer_change("o1", FF_OFFER_ACCEPTED, "r1", "rui"));
}

static void a_refused_group_leaves_nothing(void **state) {
    stored_city *city = *state;
    assert_refused(city, booking("r1", "ana"), booking("r2", "ana"));
    assert_int_equal(recall(city, (ff_lookup){.ride_id = {"r1"}}).ride.version, 0);
    ff_store_head head;
    assert_int_equal(ff_store_read_head(city->store, &head, &city->error), FF_OK);
    assert_int_equal(head.position, 1);
    assert_int_equal(head.lease_count, 1);
    assert_int_equal(head.leases[0].now_ms, 0);
    g_free(head.leases);
}

static void a_key_belongs_to_one_ride_of_one_rider(void **state) {
    stored_city *city = *state;
    commit(city, CHANGES(with_key("k", booking("r1", "ana")), with_key("k", booking("r2", "eva")),
                         ride_change("r1", 2, FF_RIDE_CANCELLED, "ana", ""),
                         profile(FF_RIDER, "ana", (ff_profile){.name = "Ana"})));
    assert_refused(city, with_key("k", booking("r3", "ana")));
    commit(city, CHANGES(booking("r3", "ana")));

    ff_recollection found = recall(city, (ff_lookup){.rider_id = {"ana"}, .idempotency_key = "k"});
    assert_string_equal(found.ride.id.text, "r1");
    assert_string_equal(found.profile.name, "Ana");
    assert_int_equal(recall(city, (ff_lookup){.rider_id = {"ana"}}).ride.version, 0);
    found = recall(city, (ff_lookup){.rider_id = {"zoe"}, .idempotency_key = "k"});
    assert_int_equal(found.ride.version, 0);
}

static void assert_history(stored_city *city, ff_role role, const char *id, const char *expected) {
    assert_pages(city->store, (ff_person){role, ff_id_of(id)}, (ff_page_request){.limit = 2},
                 expected);
}

static void history_is_ones_own_and_newest_first(void **state) {
    stored_city *city = *state;
    commit(city, CHANGES(booking("d", "ana"), ride_change("d", 2, FF_RIDE_COMPLETED, "ana", "rui"),
                         booking("a", "ana"), ride_change("a", 2, FF_RIDE_CANCELLED, "ana", ""),
                         booking("c", "eva"), ride_change("c", 2, FF_RIDE_MATCHED, "eva", "rui"),
                         booking("b", "ana"), ride_change("b", 2, FF_RIDE_MATCHED, "ana", "ivo"),
                         ride_change("b", 3, FF_RIDE_SEARCHING, "ana", "")));
    assert_history(city, FF_RIDER, "ana", "ba|d|");
    assert_history(city, FF_DRIVER, "rui", "cd|");
    assert_history(city, FF_DRIVER, "ivo", "|");
    assert_history(city, FF_RIDER, "rui", "|");
    assert_history(city, FF_OPERATOR, "desk", "bc|ad|");
}

static void list_ride(void *list, const ff_ride *ride) {
    g_string_append_printf(list, "%s ", ride->id.text);
}

static void a_long_search_goes_a_page_at_a_time_and_misses_nothing(void **state) {
    enum { RIDES = FF_SEARCHED_MAX + 500, GROUP = 500 };
    stored_city *city = *state;
    g_autofree ff_change *group = g_new(ff_change, GROUP);
    for (int i = 0; i < RIDES; i++) {
        g_autofree char *id = g_strdup_printf("r%d", i);
        group[i % GROUP] = booking(id, id);
        if (i == 7 || i == RIDES - 7) {
            g_strlcpy(group[i % GROUP].ride.rider.name, "Zoë", sizeof group->ride.rider.name);
        }
        if (i % GROUP == GROUP - 1) {
            commit(city, group, GROUP);
        }
    }
    g_autoptr(GString) seen = g_string_new("");
    ff_ride_search search = {.page.limit = 10, .words = "zoe"};
    do {
        int64_t next;
        assert_int_equal(ff_store_search(city->store, &(ff_person){.role = FF_OPERATOR}, &search,
                                         list_ride, seen, &next, &city->error),
                         FF_OK);
        g_string_append_c(seen, '|');
        search.page.cursor = next;
    } while (search.page.cursor != 0);
    assert_string_equal(seen->str, "r20493 |r7 |");
}

static void every_change_but_a_standing_is_an_event(void **state) {
    stored_city *city = *state;
    commit(city, CHANGES(booking("r1", "ana"), offer_change("o1", FF_OFFER_OPEN, "r1", "rui"),
                         standing(FF_CHANGE_STANDING, "ivo", false, 1),
                         standing(FF_CHANGE_DUTY, "ivo", true, 1),
                         profile(FF_RIDER, "ana", (ff_profile){.name = "Ana"})));
    long long first = city->snapshot.epoch;
    take_city(city);
    long long second = city->snapshot.epoch;
    take_city(city);
    g_autoptr(GString) list = g_string_new("");
    assert_int_equal(ff_store_read_events(city->store, 1, 6, list_event, list, &city->error),
                     FF_OK);
    g_autofree char *expected = g_strdup_printf("2 r1_v1_e%lld ride.searching rider:ana\n"
                                                "3 o1_open offer.open system:\n"
                                                "4 porto_e%lld_1_3 driver.offline operator:desk\n"
                                                "5 porto_e%lld_1_4 rider.profile_changed system:\n"
                                                "6 porto_e%lld city.taken system:\n",
                                                first, first, first, second);
    assert_string_equal(list->str, expected);
}

TEST(an_unknown_scheme_is_named_and_its_password_is_not) {
    ff_store *store;
    ff_error error;
    assert_int_equal(ff_store_open("mysql://me:hunter2@db/x", "", FF_STORE_WRITE, &store, &error),
                     FF_BAD_USAGE);
    assert_contains(error.detail, "\"mysql\"");
    assert_null(strstr(error.detail, "hunter2"));
}

TEST(a_named_file_stays_in_the_data_folder) {
    const char *const urls[] = {"sqlite:", "sqlite:../x.db", "sqlite:///x.db", "sqlite:.."};
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        ff_store *store;
        ff_error error;
        assert_int_equal(ff_store_open(urls[i], "", FF_STORE_READ, &store, &error), FF_BAD_USAGE);
        assert_contains(error.detail, "name of a file");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(every_field_of_a_ride_and_an_offer_comes_back),
        STORE_TEST(a_new_owner_loads_what_is_live),
        STORE_TEST(only_the_newest_owners_next_group_is_stored),
        STORE_TEST(a_double_booking_is_refused),
        STORE_TEST(a_driver_has_one_queued_claim_which_moves_up_only_into_a_free_slot),
        STORE_TEST(a_change_must_follow_from_what_is_stored),
        STORE_TEST(a_refused_group_leaves_nothing),
        STORE_TEST(a_key_belongs_to_one_ride_of_one_rider),
        STORE_TEST(history_is_ones_own_and_newest_first),
        STORE_TEST(a_long_search_goes_a_page_at_a_time_and_misses_nothing),
        STORE_TEST(every_change_but_a_standing_is_an_event),
        cmocka_unit_test(an_unknown_scheme_is_named_and_its_password_is_not),
        cmocka_unit_test(a_named_file_stays_in_the_data_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

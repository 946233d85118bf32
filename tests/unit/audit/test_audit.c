/* Each check must be able to fail. The store would refuse most of these stories, so they are told
 * straight to the model, as events. */
#include "stored_city.h"
#include "story.h"

TEST(honest_stories_pass) {
    EXPECT("", PICK_UP, OFFER(FINISHED), RIDE(5, COMPLETED, "rui"), booking("r2", "ana"),
           offer_change("o2", FF_OFFER_OPEN, "r2", "rui"));
    EXPECT("", MATCH, OFFER(ABANDONED), RIDE(3, SEARCHING, ""), SECOND_OFFER(OPEN, "ivo"),
           SECOND_OFFER(WITHDRAWN, "ivo"), RIDE(4, CANCELLED, ""));
    EXPECT("", OFFER(OPEN), OFFER(EXPIRED), SECOND_OFFER(OPEN, "rui"));
    EXPECT("", PICK_UP, bystander(HOUR_MS));
}

TEST(double_bookings) {
    EXPECT("driver_held_twice", OFFER(OPEN), booking("r2", "eva"),
           offer_change("o2", FF_OFFER_OPEN, "r2", "rui"));
    EXPECT("driver_held_twice", PICK_UP, booking("r2", "eva"),
           offer_change("o2", FF_OFFER_OPEN, "r2", "rui"));
    EXPECT("ride_held_twice", OFFER(OPEN), SECOND_OFFER(OPEN, "ivo"));
    EXPECT("ride_held_twice", PICK_UP, OFFER(FINISHED), RIDE(5, COMPLETED, "ivo"));
    EXPECT("rider_live_twice", booking("r2", "ana"));
}

/* Eva's ride r2, behind Ana's. */
#define NEXT_RIDE(version, status, driver)                                                         \
    ride_change("r2", version, FF_RIDE_##status, "eva", driver)
#define NEXT_OFFER(state) offer_change("o2", FF_OFFER_##state, "r2", "rui")
#define OFFER_NEXT PICK_UP, booking("r2", "eva"), queued(NEXT_OFFER(OPEN))
#define QUEUE OFFER_NEXT, NEXT_OFFER(ACCEPTED), queued(NEXT_RIDE(2, MATCHED, "rui"))
#define DROP_OFF OFFER(FINISHED), RIDE(5, COMPLETED, "rui")
#define PROMOTE promoted(NEXT_OFFER(ACCEPTED)), promoted(NEXT_RIDE(3, MATCHED, "rui"))
#define THIRD_OFFER offer_change("o3", FF_OFFER_OPEN, "r3", "rui")

TEST(honest_queues_pass) {
    EXPECT("", QUEUE);
    EXPECT("", QUEUE, DROP_OFF, PROMOTE, NEXT_RIDE(4, ARRIVED, "rui"));
    EXPECT("", OFFER_NEXT, DROP_OFF, promoted(NEXT_OFFER(OPEN)), NEXT_OFFER(ACCEPTED),
           NEXT_RIDE(2, MATCHED, "rui"));
    EXPECT("", QUEUE, NEXT_OFFER(RELEASED), NEXT_RIDE(3, SEARCHING, ""), booking("r3", "zoe"),
           queued(THIRD_OFFER));
}

TEST(a_driver_has_one_queued_offer_and_it_waits_its_turn) {
    EXPECT("driver_held_twice", QUEUE, booking("r3", "zoe"), queued(THIRD_OFFER));
    EXPECT("driver_held_twice", QUEUE, PROMOTE);
    EXPECT("driver_held_twice", QUEUE, DROP_OFF, booking("r3", "zoe"), THIRD_OFFER, PROMOTE);
    EXPECT("illegal_transition", QUEUE, queued(NEXT_RIDE(3, ARRIVED, "rui")));
    EXPECT("illegal_transition", OFFER(OPEN), promoted(OFFER(OPEN)));
    EXPECT("illegal_transition", MATCH, promoted(RIDE(3, MATCHED, "rui")));
    EXPECT("illegal_transition", MATCH, OFFER(RELEASED), RIDE(3, SEARCHING, ""));
    EXPECT("driver_without_claim", QUEUE, DROP_OFF, promoted(NEXT_OFFER(ACCEPTED)));
}

TEST(an_offer_is_queued_only_while_a_trip_is_in_progress) {
    EXPECT("queued_without_trip", queued(OFFER(OPEN)));
    EXPECT("queued_without_trip", MATCH, booking("r2", "eva"), queued(NEXT_OFFER(OPEN)));
    EXPECT("queued_without_trip", QUEUE, DROP_OFF);
    EXPECT("queued_without_trip", OFFER_NEXT, DROP_OFF, after(1, promoted(NEXT_OFFER(OPEN))));
}

#define RESTORED_OFFER(driver) restored(0, SECOND_OFFER(ACCEPTED, driver))
#define LOST_TRIP(rider, driver)                                                                   \
    restored(0, ride_change("r2", 104, FF_RIDE_IN_PROGRESS, rider, driver)),                       \
        restored(0, offer_change("o2", FF_OFFER_ACCEPTED, "r2", driver))

TEST(honest_restorations_pass) {
    EXPECT("", LOST_TRIP("eva", "rui"), NEXT_OFFER(FINISHED), NEXT_RIDE(105, COMPLETED, "rui"));
    EXPECT("", OFFER(OPEN), OFFER(WITHDRAWN), restored(1, RIDE(103, ARRIVED, "rui")),
           RESTORED_OFFER("rui"), RIDE(104, IN_PROGRESS, "rui"));
    EXPECT("", MATCH, restored(2, RIDE(104, IN_PROGRESS, "rui")));
}

TEST(a_restoration_keeps_the_promises) {
    EXPECT("rider_live_twice", LOST_TRIP("ana", "rui"));
    EXPECT("driver_held_twice", OFFER(OPEN), LOST_TRIP("eva", "rui"));
    EXPECT("driver_without_claim", restored(1, RIDE(103, ARRIVED, "rui")));
    EXPECT("ride_held_twice ride_held_twice", MATCH, restored(2, RIDE(103, ARRIVED, "ivo")),
           RESTORED_OFFER("ivo"));
    EXPECT("illegal_transition", PICK_UP, restored(4, RIDE(104, ARRIVED, "rui")));
    EXPECT("illegal_transition", restored(1, RIDE(104, SEARCHING, "")));
    EXPECT("illegal_transition", RESTORED_OFFER("rui"), RIDE(2, MATCHED, "rui"));
    EXPECT("version_gap", MATCH, restored(3, RIDE(104, IN_PROGRESS, "rui")));
    EXPECT("illegal_transition final_fare_changed", RIDE(2, CANCELLED, ""),
           restored(2, RIDE(104, IN_PROGRESS, "rui")), RESTORED_OFFER("rui"));
    ff_change dearer = restored(2, RIDE(104, IN_PROGRESS, "rui"));
    dearer.ride.terms.tariff.per_km++;
    EXPECT("terms_changed", MATCH, dearer);
}

/* The story goes on in Gaia, of the same database. */
static void expect_in_gaia(story *told, const char *codes, const ff_change *changes, size_t count) {
    tell_event(told, ff_event_of_epoch("gaia", 7, 0));
    for (size_t i = 0; i < count; i++) {
        tell_event(told,
                   ff_event_of_change(&changes[i], &(ff_change_place){.city = "gaia", .epoch = 7}));
    }
    expect(told, codes);
}

TEST(the_promises_hold_across_cities) {
    story *told = begin();
    tell(told, CHANGES(PICK_UP));
    expect_in_gaia(told, "rider_live_twice driver_held_twice",
                   CHANGES(booking("r2", "ana"), NEXT_OFFER(OPEN)));
    told = begin();
    tell(told, CHANGES(PICK_UP, DROP_OFF));
    expect_in_gaia(told, "", CHANGES(booking("r2", "ana"), NEXT_OFFER(OPEN)));
}

TEST(versions_have_no_gaps) {
    EXPECT("version_gap", RIDE(3, CANCELLED, ""));
    EXPECT("version_gap", booking("r1", "ana"));
    EXPECT("version_gap", RIDE(2, CANCELLED, ""), RIDE(4, CANCELLED, ""));
}

TEST(transitions_are_legal) {
    EXPECT("illegal_transition", MATCH, RIDE(3, IN_PROGRESS, "rui"));
    EXPECT("illegal_transition", PICK_UP, OFFER(FINISHED), RIDE(5, CANCELLED, "rui"));
    EXPECT("illegal_transition", ride_change("r2", 1, FF_RIDE_COMPLETED, "eva", "rui"));
    EXPECT("illegal_transition", ride_change("r1", 2, FF_RIDE_CANCELLED, "eva", ""));
    EXPECT("illegal_transition", OFFER(OPEN), OFFER(FINISHED));
    EXPECT("illegal_transition", OFFER(OPEN), OFFER(EXPIRED), OFFER(ACCEPTED));
    EXPECT("illegal_transition", RIDE(2, CANCELLED, ""), OFFER(OPEN));
    EXPECT("illegal_transition final_fare_changed", RIDE(2, CANCELLED, ""), RIDE(3, SEARCHING, ""));
}

TEST(time_never_runs_backwards) {
    EXPECT("time_backwards", bystander(2), bystander(1));
}

TEST(a_driver_comes_through_an_offer_accepted_in_time) {
    EXPECT("driver_without_claim", RIDE(2, MATCHED, "rui"), RIDE(3, CANCELLED, "rui"));
    EXPECT("driver_without_claim", OFFER(OPEN), RIDE(2, MATCHED, "rui"), OFFER(ACCEPTED));
    EXPECT("driver_without_claim", MATCH, RIDE(3, ARRIVED, "ivo"), RIDE(4, IN_PROGRESS, "rui"));
    EXPECT("driver_without_claim", PICK_UP, OFFER(FINISHED));
    EXPECT("", OFFER(OPEN), after(OFFER_TIMEOUT_MS, OFFER(ACCEPTED)),
           after(OFFER_TIMEOUT_MS, RIDE(2, MATCHED, "rui")));
    EXPECT("late_accept", OFFER(OPEN), after(OFFER_TIMEOUT_MS + 1, OFFER(ACCEPTED)),
           after(OFFER_TIMEOUT_MS + 1, RIDE(2, MATCHED, "rui")));
}

TEST(a_refusal_is_final) {
    EXPECT("refusal_ignored", OFFER(OPEN), OFFER(REJECTED), SECOND_OFFER(OPEN, "rui"));
    EXPECT("refusal_ignored", MATCH, OFFER(ABANDONED), RIDE(3, SEARCHING, ""),
           SECOND_OFFER(OPEN, "rui"));
    EXPECT("", OFFER(OPEN), OFFER(REJECTED), SECOND_OFFER(OPEN, "ivo"));
}

TEST(no_driver_is_left_held) {
    EXPECT("driver_left_held", PICK_UP, RIDE(5, COMPLETED, "rui"));
    EXPECT("driver_left_held", OFFER(OPEN), RIDE(2, NO_DRIVERS_FOUND, ""));
    EXPECT("driver_left_held", MATCH, RIDE(3, SEARCHING, ""));
    EXPECT("driver_left_held", OFFER(OPEN), OFFER(ACCEPTED));
}

TEST(nothing_is_stranded) {
    EXPECT("", bystander(GIVE_UP_MS + MINUTE_MS));
    EXPECT("ride_stranded", bystander(GIVE_UP_MS + MINUTE_MS + 1));
    EXPECT("ride_stranded", bystander(HOUR_MS), after(HOUR_MS + 1, RIDE(2, CANCELLED, "")));
    EXPECT("offer_stranded", OFFER(OPEN), bystander(2 * MINUTE_MS));
    EXPECT("offer_stranded", OFFER(OPEN), bystander(HOUR_MS), after(HOUR_MS + 1, OFFER(EXPIRED)));

    story *told = begin();
    told->now_ms = START_MS + HOUR_MS; /* Stored by a group that had no event. */
    expect(told, "ride_stranded");
}

TEST(a_city_that_was_held_up_has_stranded_nothing) {
    EXPECT("", OFFER(OPEN), bystander(HOUR_MS), after(HOUR_MS, OFFER(EXPIRED)),
           after(HOUR_MS + 1, RIDE(2, NO_DRIVERS_FOUND, "")));
}

TEST(a_completed_ride_is_settled_and_rated_in_any_order) {
    EXPECT("", END(FINAL), stars(5, 0, FINAL(6, RATED, 900)), stars(5, 3, FINAL(7, RATED, 900)));
    EXPECT("", END(PROVISIONAL), stars(0, 4, PROVISIONAL(6, RATED, 900)),
           stars(0, 4, FINAL(7, FARE_FINAL, 950)), stars(1, 4, FINAL(8, RATED, 950)));

    story *told = begin();
    tell(told, CHANGES(END(PROVISIONAL), booking("r2", "ana"), FINAL(6, FARE_FINAL, 950),
                       stars(5, 0, FINAL(7, RATED, 950)), booking("r3", "ana")));
    assert_int_equal(told->counts.rides, 3);
    assert_int_equal(told->counts.rides_by_status[FF_RIDE_COMPLETED], 1);
    expect(told, "rider_live_twice");
}

TEST(a_rating_or_a_final_fare_changes_nothing_else) {
    EXPECT("version_gap", END(FINAL), stars(5, 0, FINAL(7, RATED, 900)));
    EXPECT("illegal_transition", END(PROVISIONAL), FINAL(6, STATUS, 900));
    EXPECT("illegal_transition", END(FINAL), FINAL(6, RATED, 900));
    EXPECT("illegal_transition", END(FINAL), stars(5, 5, FINAL(6, RATED, 900)));
    EXPECT("illegal_transition", END(FINAL), stars(5, 0, FINAL(6, RATED, 900)),
           stars(4, 0, FINAL(7, RATED, 900)));
    EXPECT("illegal_transition", END(PROVISIONAL), stars(5, 0, PROVISIONAL(6, RATED, 950)));
    EXPECT("illegal_transition", END(PROVISIONAL), PROVISIONAL(6, FARE_FINAL, 950));
    EXPECT("illegal_transition", PICK_UP, OFFER(FINISHED), FINAL(5, FARE_FINAL, 900));
    EDITED(stolen, stars(5, 0, FINAL(6, RATED, 900)), driver_id, ff_id_of("ivo"));
    EXPECT("illegal_transition", END(FINAL), stolen);
}

TEST(terms_never_change) {
    EDITED(surged, RIDE(2, MATCHED, "rui"), terms.surge, 125);
    EXPECT("terms_changed", OFFER(OPEN), OFFER(ACCEPTED), surged);
    EDITED(dearer, FINAL(5, STATUS, 900), terms.tariff.per_km, 51);
    EXPECT("terms_changed", PICK_UP, OFFER(FINISHED), dearer);
    EDITED(with_fee, RIDE(2, CANCELLED, ""), terms.tariff.cancel_fee, 500);
    EXPECT("terms_changed", with_fee);
    EDITED(at_night, stars(5, 0, FINAL(6, RATED, 900)), terms.night, true);
    EXPECT("terms_changed", END(FINAL), at_night);
}

/* Tells of a cancellation whose JSON has been altered. */
static void expect_of_altered(const char *codes, const char *was, const char *now) {
    story *told = begin();
    ff_event event = event_of(told, RIDE(2, CANCELLED, ""));
    g_autoptr(GString) data = g_string_new(event.data);
    assert_int_equal(g_string_replace(data, was, now, 0), 1);
    ff_event_clear(&event);
    event.data = strdup(data->str);
    tell_event(told, event);
    expect(told, codes);
}

TEST(a_receipt_adds_up) {
    expect_of_altered("receipt_unbalanced", "\"tax\":0", "\"tax\":1");
    expect_of_altered("receipt_unbalanced", "\"fare_cents\":0", "\"fare_cents\":1");
    expect_of_altered("unreadable_event", "\"tax\":0", "\"tax\":0.4");
    expect_of_altered("unreadable_event", "\"receipt\"", "\"lost\"");
    expect_of_altered("unreadable_event", "\"terms\"", "\"lost\"");
    expect_of_altered("unreadable_event", "\"final\"", "\"provisional\"");
}

TEST(a_final_fare_never_changes) {
    EXPECT("final_fare_changed", END(FINAL), stars(5, 0, FINAL(6, RATED, 901)));
    EXPECT("final_fare_changed", END(FINAL), stars(5, 0, PROVISIONAL(6, RATED, 900)));
    EXPECT("final_fare_changed", END(PROVISIONAL), FINAL(6, FARE_FINAL, 950),
           stars(5, 0, FINAL(7, RATED, 900)));
    EXPECT("illegal_transition final_fare_changed", END(FINAL), FINAL(6, FARE_FINAL, 950));
    EDITED(shuffled, stars(5, 0, FINAL(6, RATED, 800)), fare.lines[FF_LINE_TAX], 100);
    EXPECT("final_fare_changed", END(FINAL), shuffled);
}

TEST(a_provisional_fare_becomes_final) {
    enum { LATEST_MS = FARE_GRACE_MS + MINUTE_MS };
    EXPECT("", END(PROVISIONAL), bystander(FARE_GRACE_MS), bystander(LATEST_MS));
    EXPECT("fare_stranded", END(PROVISIONAL), bystander(FARE_GRACE_MS), bystander(LATEST_MS),
           bystander(LATEST_MS + 1));
    EXPECT("fare_stranded", END(PROVISIONAL), bystander(HOUR_MS), bystander(2 * HOUR_MS),
           after(3 * HOUR_MS, FINAL(6, FARE_FINAL, 900)));
    /* Held up for an hour, and at work while the meter ran. */
    EXPECT("", END(PROVISIONAL), bystander(HOUR_MS), bystander(HOUR_MS + 1),
           after(HOUR_MS + 20, FINAL(6, FARE_FINAL, 900)));
}

static story *begin_after_downtime(int64_t running_ms) {
    story *told = begin();
    restart(told);
    tell(told, CHANGES(bystander(HOUR_MS), bystander(HOUR_MS + running_ms)));
    return told;
}

TEST(downtime_is_allowed_for_and_hides_nothing) {
    expect(begin_after_downtime(TTL_MS + MINUTE_MS), "");
    expect(begin_after_downtime(TTL_MS + MINUTE_MS + 1), "ride_stranded");

    story *told = begin();
    tell(told, CHANGES(bystander(HOUR_MS)));
    restart(told);
    expect(told, "ride_stranded");
}

TEST(a_fenced_owner_writes_nothing) {
    story *told = begin();
    ff_event late = event_of(told, bystander(0));
    restart(told);
    tell_event(told, late);
    expect(told, "wrong_epoch");

    told = begin();
    told->epoch++;
    expect(told, "wrong_epoch");

    told = begin();
    told->epoch--;
    restart(told);
    expect(told, "wrong_epoch");

    told = begin();
    told->epoch += 1000; /* Epochs only have to rise. */
    restart(told);
    expect(told, "");
}

TEST(an_event_that_cannot_be_read_is_a_violation) {
    const char *const spoiled[] = {"", "[]", "{}", "{\"status\":\"cancelled\",\"version\":2}"};
    for (size_t i = 0; i < G_N_ELEMENTS(spoiled); i++) {
        story *told = begin();
        ff_event event = event_of(told, RIDE(2, CANCELLED, ""));
        ff_event_clear(&event);
        event.data = strdup(spoiled[i]);
        tell_event(told, event);
        expect(told, "unreadable_event");
    }
}

static void a_store_is_read_in_parts_beside_its_writer(void **state) {
    enum { RIDES = 6000 };
    stored_city *city = *state;
    g_autofree ff_change *changes = g_new(ff_change, 2 * RIDES);
    for (size_t i = 0; i < RIDES; i++) {
        g_autofree char *id = g_strdup_printf("ride-%zu", i);
        changes[2 * i] = booking(id, "ana");
        changes[2 * i + 1] = ride_change(id, 2, FF_RIDE_CANCELLED, "ana", "");
    }
    commit(city, changes, 2 * RIDES);
    commit(city, CHANGES(booking("r1", "ana"), OFFER(OPEN)));
    assert_int_equal(commit_at(city, START_MS + HOUR_MS, NULL, 0), FF_OK);

    ff_store *reader;
    assert_int_equal(
        ff_store_open(test_store_url(), city->folder, FF_STORE_READ, &reader, &city->error), FF_OK);
    g_autoptr(GString) found = g_string_new("");
    ff_audit_options options = {.ttl_ms = TTL_MS, .report = note_violation, .context = found};
    ff_audit_counts counts;
    assert_int_equal(ff_audit_run(&reader, 1, &options, &counts, &city->error), FF_OK);
    ff_store_close(reader);
    assert_string_equal(found->str, "offer_stranded ");
    assert_int_equal(counts.violations, 1);
    assert_int_equal(counts.events, 2 * RIDES + 3);
    assert_int_equal(counts.rides, RIDES + 1);
    assert_int_equal(counts.rides_by_status[FF_RIDE_CANCELLED], RIDES);
    assert_int_equal(counts.rides_by_status[FF_RIDE_SEARCHING], 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(honest_stories_pass),
        cmocka_unit_test(double_bookings),
        cmocka_unit_test(honest_queues_pass),
        cmocka_unit_test(a_driver_has_one_queued_offer_and_it_waits_its_turn),
        cmocka_unit_test(an_offer_is_queued_only_while_a_trip_is_in_progress),
        cmocka_unit_test(honest_restorations_pass),
        cmocka_unit_test(a_restoration_keeps_the_promises),
        cmocka_unit_test(the_promises_hold_across_cities),
        cmocka_unit_test(versions_have_no_gaps),
        cmocka_unit_test(transitions_are_legal),
        cmocka_unit_test(time_never_runs_backwards),
        cmocka_unit_test(a_driver_comes_through_an_offer_accepted_in_time),
        cmocka_unit_test(a_refusal_is_final),
        cmocka_unit_test(no_driver_is_left_held),
        cmocka_unit_test(nothing_is_stranded),
        cmocka_unit_test(a_city_that_was_held_up_has_stranded_nothing),
        cmocka_unit_test(a_completed_ride_is_settled_and_rated_in_any_order),
        cmocka_unit_test(a_rating_or_a_final_fare_changes_nothing_else),
        cmocka_unit_test(terms_never_change),
        cmocka_unit_test(a_receipt_adds_up),
        cmocka_unit_test(a_final_fare_never_changes),
        cmocka_unit_test(a_provisional_fare_becomes_final),
        cmocka_unit_test(downtime_is_allowed_for_and_hides_nothing),
        cmocka_unit_test(a_fenced_owner_writes_nothing),
        cmocka_unit_test(an_event_that_cannot_be_read_is_a_violation),
        STORE_TEST(a_store_is_read_in_parts_beside_its_writer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

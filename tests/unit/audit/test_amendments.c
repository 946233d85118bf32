/* What the audit makes of rides that are booked ahead, paired by hand, rerouted and settled. */
#include "story.h"

static ff_change news(ff_news what, ff_change change) {
    change.news = what;
    return change;
}

static ff_change by(ff_role role, ff_change change) {
    change.author = (ff_person){role, ff_id_of("who")};
    return change;
}

static ff_change ahead(ff_change change) {
    change.ride.wishes.pickup_at_ms = START_MS + HOUR_MS;
    return change;
}

#define LATER(version, status) ahead(ride_change("r2", version, FF_RIDE_##status, "ana", ""))

TEST(a_scheduled_ride_holds_its_rider_only_from_its_search) {
    EXPECT("", LATER(1, SCHEDULED));
    EXPECT("", LATER(1, SCHEDULED), RIDE(2, CANCELLED, ""), LATER(2, SEARCHING));
    EXPECT("rider_live_twice", LATER(1, SCHEDULED), LATER(2, SEARCHING));
    EXPECT("rider_live_twice", LATER(1, SCHEDULED), LATER(2, CANCELLED), booking("r3", "ana"));
    EXPECT("rider_live_twice", LATER(1, SCHEDULED), RIDE(2, CANCELLED, ""), LATER(2, SEARCHING),
           booking("r3", "ana"));
}

TEST(a_scheduled_ride_searches_before_anything_else) {
    EXPECT("illegal_transition", LATER(1, SCHEDULED), LATER(2, NO_DRIVERS_FOUND));
    EXPECT("illegal_transition", LATER(1, SCHEDULED),
           offer_change("o2", FF_OFFER_OPEN, "r2", "rui"));
    EXPECT("illegal_transition", ahead(RIDE(2, SCHEDULED, "")));
}

TEST(a_scheduled_ride_is_not_forgotten) {
    EXPECT("", RIDE(2, CANCELLED, ""), LATER(1, SCHEDULED), bystander(INT64_C(25) * HOUR_MS));
    EXPECT("ride_stranded", RIDE(2, CANCELLED, ""), LATER(1, SCHEDULED),
           bystander(INT64_C(26) * HOUR_MS));
}

TEST(a_reassignment_frees_one_driver_before_it_holds_the_next) {
    EXPECT("", MATCH, OFFER(REASSIGNED), RIDE(3, SEARCHING, ""), SECOND_OFFER(OPEN, "ivo"),
           SECOND_OFFER(ACCEPTED, "ivo"), RIDE(4, MATCHED, "ivo"));
    EXPECT("ride_held_twice", MATCH, SECOND_OFFER(OPEN, "ivo"));
    EXPECT("illegal_transition", OFFER(OPEN), OFFER(REASSIGNED));
}

TEST(only_staff_may_choose_a_driver_who_refused) {
    EXPECT("", OFFER(OPEN), OFFER(REJECTED), by(FF_DISPATCHER, SECOND_OFFER(OPEN, "rui")));
    EXPECT("refusal_ignored", OFFER(OPEN), OFFER(REJECTED),
           by(FF_DRIVER, SECOND_OFFER(OPEN, "rui")));
}

#define HAIL(version, status, driver) ride_change("r2", version, FF_RIDE_##status, "hail", driver)
#define HAIL_OFFER(state) by(FF_DRIVER, offer_change("o2", FF_OFFER_##state, "r2", "rui"))
#define HAILED                                                                                     \
    HAIL(1, SEARCHING, ""), HAIL_OFFER(OPEN), HAIL_OFFER(ACCEPTED), HAIL(2, MATCHED, "rui"),       \
        HAIL(3, ARRIVED, "rui"), HAIL(4, IN_PROGRESS, "rui")

TEST(a_hail_takes_a_claim_like_any_ride) {
    EXPECT("", HAILED);
    EXPECT("", OFFER(OPEN), OFFER(WITHDRAWN), HAILED);
    EXPECT("driver_held_twice", OFFER(OPEN), HAILED);
}

static ff_change longer(ff_change change) {
    change.ride.terms.distance_m += 2000;
    change.ride.terms.fare_cents += 100;
    return change;
}

#define REROUTED(change) news(FF_NEWS_REROUTED, longer(change))

TEST(a_new_way_changes_the_quote_and_never_the_tariff) {
    EXPECT("", PICK_UP, REROUTED(RIDE(5, IN_PROGRESS, "rui")), OFFER(FINISHED),
           longer(FINAL(6, STATUS, 900)));
    EXPECT("", OFFER(OPEN), REROUTED(RIDE(2, SEARCHING, "")), OFFER(ACCEPTED),
           longer(RIDE(3, MATCHED, "rui")));
    EXPECT("terms_changed", PICK_UP, REROUTED(RIDE(5, IN_PROGRESS, "rui")), OFFER(FINISHED),
           FINAL(6, STATUS, 900));
    EXPECT("terms_changed", news(FF_NEWS_PAYMENT, longer(RIDE(2, SEARCHING, ""))));
    EDITED(dearer, REROUTED(RIDE(2, SEARCHING, "")), terms.tariff.per_km, 51);
    EXPECT("terms_changed", dearer);
    EDITED(surged, REROUTED(RIDE(2, SEARCHING, "")), terms.surge, 150);
    EXPECT("terms_changed", surged);
}

TEST(an_amendment_comes_in_its_time_and_takes_no_step) {
    EXPECT("", PICK_UP, news(FF_NEWS_STOP_REACHED, RIDE(5, IN_PROGRESS, "rui")));
    EXPECT("", MATCH, RIDE(3, ARRIVED, "rui"), news(FF_NEWS_PIN_FAILED, RIDE(4, ARRIVED, "rui")));
    EXPECT("illegal_transition", MATCH, news(FF_NEWS_STOP_REACHED, RIDE(3, MATCHED, "rui")));
    EXPECT("illegal_transition", PICK_UP, news(FF_NEWS_PIN_FAILED, RIDE(5, IN_PROGRESS, "rui")));
    EXPECT("illegal_transition", MATCH, REROUTED(RIDE(3, ARRIVED, "rui")));
    EXPECT("illegal_transition", END(FINAL), FINAL(6, REROUTED, 900));
}

TEST(a_payment_may_be_marked_at_any_time_and_moves_no_money) {
    EXPECT("", news(FF_NEWS_PAYMENT, RIDE(2, SEARCHING, "")));
    EXPECT("", RIDE(2, CANCELLED, ""), news(FF_NEWS_PAYMENT, RIDE(3, CANCELLED, "")));
    EXPECT("", END(PROVISIONAL), PROVISIONAL(6, PAYMENT, 900), FINAL(7, FARE_FINAL, 950),
           FINAL(8, PAYMENT, 950));
    EXPECT("final_fare_changed", END(FINAL), FINAL(6, PAYMENT, 800));
    EXPECT("illegal_transition", END(PROVISIONAL), PROVISIONAL(6, PAYMENT, 800));
    EXPECT("illegal_transition", END(PROVISIONAL), FINAL(6, PAYMENT, 900));
}

TEST(only_an_adjustment_changes_a_final_fare) {
    EXPECT("", END(FINAL), FINAL(6, ADJUSTED, 700), FINAL(7, ADJUSTED, 800),
           stars(5, 0, FINAL(8, RATED, 800)));
    EXPECT("final_fare_changed", END(FINAL), FINAL(6, ADJUSTED, 700), FINAL(7, PAYMENT, 900));
    EXPECT("final_fare_changed", END(FINAL), PROVISIONAL(6, ADJUSTED, 700));
    EXPECT("illegal_transition", END(PROVISIONAL), PROVISIONAL(6, ADJUSTED, 700));
    EXPECT("illegal_transition", PICK_UP, news(FF_NEWS_ADJUSTED, RIDE(5, IN_PROGRESS, "rui")));
    EDITED(stolen, FINAL(6, ADJUSTED, 700), driver_id, ff_id_of("ivo"));
    EXPECT("illegal_transition", END(FINAL), stolen);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scheduled_ride_holds_its_rider_only_from_its_search),
        cmocka_unit_test(a_scheduled_ride_searches_before_anything_else),
        cmocka_unit_test(a_scheduled_ride_is_not_forgotten),
        cmocka_unit_test(a_reassignment_frees_one_driver_before_it_holds_the_next),
        cmocka_unit_test(only_staff_may_choose_a_driver_who_refused),
        cmocka_unit_test(a_hail_takes_a_claim_like_any_ride),
        cmocka_unit_test(a_new_way_changes_the_quote_and_never_the_tariff),
        cmocka_unit_test(an_amendment_comes_in_its_time_and_takes_no_step),
        cmocka_unit_test(a_payment_may_be_marked_at_any_time_and_moves_no_money),
        cmocka_unit_test(only_an_adjustment_changes_a_final_fare),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

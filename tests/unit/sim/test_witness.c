#include "sim/witness.h"
#include "testing.h"

static ff_ride_news ride(uint32_t version, ff_ride_status status, const char *driver) {
    return (ff_ride_news){
        .id = {"ride"}, .version = version, .status = status, .driver_id = ff_id_of(driver)};
}

TEST(a_ride_may_change_hands_and_be_seen_in_any_order) {
    const ff_ride_news story[] = {
        ride(6, FF_RIDE_IN_PROGRESS, "b"), ride(2, FF_RIDE_MATCHED, "a"),
        ride(4, FF_RIDE_MATCHED, "b"),     ride(1, FF_RIDE_SEARCHING, ""),
        ride(7, FF_RIDE_COMPLETED, "b"),   ride(3, FF_RIDE_SEARCHING, ""),
        ride(2, FF_RIDE_MATCHED, "a"),
    };
    ff_witness *witness = ff_witness_create();
    for (size_t i = 0; i < sizeof story / sizeof *story; i++) {
        assert_null(ff_witness_see_ride(witness, &story[i]));
    }
    assert_int_equal(ff_witness_version(witness, &story[0].id), 7);
    assert_int_equal(ff_witness_version(witness, &(ff_id){"other"}), 0);
    ff_witness_destroy(witness);
}

static void expect_broken(ff_ride_news first, ff_ride_news second, const char *promise) {
    const ff_ride_news pair[] = {first, second};
    for (int order = 0; order < 2; order++) {
        ff_witness *witness = ff_witness_create();
        assert_null(ff_witness_see_ride(witness, &pair[order]));
        const char *broken = ff_witness_see_ride(witness, &pair[!order]);
        assert_contains(broken != NULL ? broken : "nothing", promise);
        ff_witness_destroy(witness);
    }
}

TEST(stories_that_disagree_are_caught) {
    expect_broken(ride(2, FF_RIDE_MATCHED, "a"), ride(2, FF_RIDE_MATCHED, "b"), "two drivers");
    expect_broken(ride(2, FF_RIDE_MATCHED, "a"), ride(3, FF_RIDE_MATCHED, "b"), "two drivers");
    expect_broken(ride(4, FF_RIDE_IN_PROGRESS, "a"), ride(9, FF_RIDE_COMPLETED, "b"),
                  "two drivers");
    expect_broken(ride(2, FF_RIDE_MATCHED, "a"), ride(2, FF_RIDE_CANCELLED, ""), "two statuses");
    expect_broken(ride(2, FF_RIDE_CANCELLED, ""), ride(3, FF_RIDE_MATCHED, "a"), "had ended");
    expect_broken(ride(4, FF_RIDE_IN_PROGRESS, "a"), ride(5, FF_RIDE_SEARCHING, ""), "went back");
}

TEST(a_store_that_went_back_may_tell_another_story_but_only_one) {
    ff_ride_news lost = ride(2, FF_RIDE_MATCHED, "a"), anew = ride(2, FF_RIDE_MATCHED, "b");
    anew.history = 1;
    ff_witness *witness = ff_witness_create();
    assert_null(ff_witness_see_ride(witness, &lost));
    assert_null(ff_witness_see_ride(witness, &anew));
    lost.history = 1;
    assert_non_null(ff_witness_see_ride(witness, &lost));
    ff_witness_destroy(witness);
}

static ff_ride_news billed(uint32_t version, ff_bill_status status, int64_t fare_cents) {
    ff_ride_news news = ride(version, FF_RIDE_COMPLETED, "a");
    news.bill = (ff_bill){.status = status, .fare_cents = fare_cents};
    return news;
}

TEST(only_a_provisional_fare_may_change) {
    const ff_ride_news story[] = {billed(7, FF_BILL_FINAL, 900),
                                  billed(5, FF_BILL_PROVISIONAL, 700),
                                  billed(6, FF_BILL_FINAL, 900)};
    ff_witness *witness = ff_witness_create();
    for (size_t i = 0; i < sizeof story / sizeof *story; i++) {
        assert_null(ff_witness_see_ride(witness, &story[i]));
    }
    ff_witness_destroy(witness);
    expect_broken(story[0], billed(8, FF_BILL_FINAL, 901), "a final fare changed");
    expect_broken(story[0], billed(8, FF_BILL_PROVISIONAL, 900), "a final fare changed");
}

TEST(a_driver_holds_one_thing_at_a_time) {
    const ff_id first = {"first"}, second = {"second"};
    ff_holdings holdings = {0};
    assert_null(ff_holdings_see_offer(&holdings, &first, false));
    assert_null(ff_holdings_see_offer(&holdings, &first, false));
    assert_string_equal(ff_holdings_see_offer(&holdings, &second, false),
                        "a driver held two offers");
    ff_holdings_see_offer_closed(&holdings, &second);

    ff_ride_news held = ride(2, FF_RIDE_MATCHED, "a");
    assert_null(ff_holdings_see_ride(&holdings, &held));
    assert_non_null(ff_holdings_see_offer(&holdings, &first, false));
    held.id = second;
    assert_string_equal(ff_holdings_see_ride(&holdings, &held), "a driver held two rides");
    held.status = FF_RIDE_COMPLETED;
    assert_null(ff_holdings_see_ride(&holdings, &held));
    assert_null(ff_holdings_see_offer(&holdings, &first, false));
}

TEST(a_driver_may_queue_one_ride_behind_their_trip) {
    ff_holdings holdings = {.ride_id = {"trip"}};
    const ff_id offer = {"offer"};
    assert_null(ff_holdings_see_offer(&holdings, &offer, true));
    ff_holdings_see_offer_closed(&holdings, &offer);
    ff_ride_news next = {.id = {"next"}, .status = FF_RIDE_MATCHED, .queued = true};
    assert_null(ff_holdings_see_ride(&holdings, &next));

    ff_holdings copy = holdings;
    assert_non_null(ff_holdings_see_offer(&copy, &offer, true));
    ff_ride_news third = {.id = {"third"}, .status = FF_RIDE_MATCHED, .queued = true};
    assert_string_equal(ff_holdings_see_ride(&copy, &third), "a driver held two queued rides");
    copy = holdings;
    next.queued = false;
    assert_string_equal(ff_holdings_see_ride(&copy, &next), "a driver held two rides");

    ff_ride_news ended = {.id = {"trip"}, .status = FF_RIDE_COMPLETED};
    assert_null(ff_holdings_see_ride(&holdings, &ended));
    assert_null(ff_holdings_see_ride(&holdings, &next));
    assert_null(ff_holdings_see_ride(&holdings, &third));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ride_may_change_hands_and_be_seen_in_any_order),
        cmocka_unit_test(stories_that_disagree_are_caught),
        cmocka_unit_test(a_store_that_went_back_may_tell_another_story_but_only_one),
        cmocka_unit_test(only_a_provisional_fare_may_change),
        cmocka_unit_test(a_driver_holds_one_thing_at_a_time),
        cmocka_unit_test(a_driver_may_queue_one_ride_behind_their_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "server/tenancy.h"
#include "testing.h"

enum { LEASE_MS = 2000, START_MS = 100000, EPOCH = 7 };

static ff_tenancy bidder(ff_status outcome) {
    ff_tenancy tenancy = {.node = {"us"}, .lease_ms = LEASE_MS};
    ff_tenancy_note_bid(&tenancy, outcome, outcome == FF_OK ? EPOCH : 0, START_MS, START_MS);
    return tenancy;
}

static void run_until(ff_tenancy *tenancy, int64_t until_ms) {
    while (tenancy->awake_ms < until_ms) {
        ff_tenancy_wake(tenancy, MIN(until_ms, tenancy->awake_ms + FF_NOTICE_INTERVAL_MS));
    }
}

static ff_notice notice_of(const char *node, ff_tenure tenure, int64_t epoch) {
    return (ff_notice){.city = "porto", .node = ff_id_of(node), .tenure = tenure, .epoch = epoch};
}

static void hear(ff_tenancy *tenancy, ff_notice notice, int64_t now_ms) {
    ff_tenancy_hear(tenancy, &notice, now_ms);
}

TEST(an_owner_renews_well_within_its_lease) {
    ff_tenancy owner = bidder(FF_OK);
    assert_int_equal(owner.tenure, FF_TENURE_SERVING);
    assert_false(ff_tenancy_wants_renewal(&owner, START_MS + 250));
    assert_true(ff_tenancy_wants_renewal(&owner, START_MS + 499));
}

TEST(an_owner_whose_store_hangs_goes_on_taking_pings) {
    ff_tenancy owner = bidder(FF_OK);
    run_until(&owner, START_MS + LEASE_MS - 1);
    assert_int_equal(owner.tenure, FF_TENURE_SERVING);
    run_until(&owner, START_MS + LEASE_MS);
    assert_int_equal(owner.tenure, FF_TENURE_FALTERING);
}

TEST(an_owner_that_was_paused_takes_nothing_until_a_new_commit_succeeds) {
    ff_tenancy owner = bidder(FF_OK);
    int64_t woken_ms = START_MS + 2 * LEASE_MS;
    ff_tenancy_note_commit(&owner, FF_OK, START_MS + 1, woken_ms);
    assert_int_equal(owner.tenure, FF_TENURE_WAITING);
    assert_true(ff_tenancy_wants_renewal(&owner, woken_ms));

    ff_tenancy unlucky = owner;
    ff_tenancy_note_commit(&owner, FF_OK, woken_ms, woken_ms + 1);
    assert_int_equal(owner.tenure, FF_TENURE_SERVING);
    ff_tenancy_note_commit(&unlucky, FF_IO_FAILED, woken_ms, woken_ms + 1);
    assert_int_equal(unlucky.tenure, FF_TENURE_WAITING);
}

TEST(an_owner_that_was_outbid_does_not_come_back_when_the_store_fails) {
    ff_tenancy owner = bidder(FF_OK);
    ff_tenancy_note_commit(&owner, FF_IO_FAILED, START_MS, START_MS + 1);
    ff_tenancy_note_bid(&owner, FF_IO_FAILED, 0, START_MS, START_MS + 2);
    assert_int_equal(owner.tenure, FF_TENURE_FALTERING);
    ff_tenancy_note_bid(&owner, FF_CONFLICT, 0, START_MS, START_MS + 3);
    ff_tenancy_note_bid(&owner, FF_IO_FAILED, 0, START_MS, START_MS + 4);
    assert_int_equal(owner.tenure, FF_TENURE_WAITING);
    assert_false(ff_tenancy_may_hold(&owner));
}

TEST(an_owner_that_is_cut_off_from_the_store_gives_way_to_a_later_one) {
    ff_tenancy owner = bidder(FF_OK);
    ff_tenancy_note_commit(&owner, FF_IO_FAILED, START_MS, START_MS + 1);
    hear(&owner, notice_of("earlier", FF_TENURE_SERVING, EPOCH - 1), START_MS + 2);
    assert_int_equal(owner.tenure, FF_TENURE_FALTERING);
    hear(&owner, notice_of("later", FF_TENURE_SERVING, EPOCH + 1), START_MS + 3);
    assert_int_equal(owner.tenure, FF_TENURE_WAITING);
}

TEST(a_commit_outranks_the_notice_of_an_epoch_that_the_store_has_lost) {
    ff_tenancy owner = bidder(FF_OK);
    hear(&owner, notice_of("of-the-lost-site", FF_TENURE_FALTERING, EPOCH + 1), START_MS);
    ff_tenancy_note_commit(&owner, FF_OK, START_MS + 1, START_MS + 2);
    assert_int_equal(owner.tenure, FF_TENURE_SERVING);
    assert_true(ff_tenancy_may_hold(&owner));
}

TEST(after_an_outage_a_standby_defers_to_the_owner_for_one_lease) {
    ff_tenancy standby = bidder(FF_IO_FAILED);
    assert_false(ff_tenancy_defers(&standby, START_MS));
    hear(&standby, notice_of("owner", FF_TENURE_FALTERING, EPOCH), START_MS);
    assert_true(ff_tenancy_defers(&standby, START_MS));
    assert_false(ff_tenancy_defers(&standby, START_MS + FF_NOTICE_LIFE_MS));

    int64_t back_ms = START_MS + 60000;
    ff_tenancy_note_bid(&standby, FF_CONFLICT, 0, back_ms, back_ms);
    hear(&standby, notice_of("owner", FF_TENURE_FALTERING, EPOCH), back_ms + LEASE_MS - 1);
    assert_true(ff_tenancy_defers(&standby, back_ms + LEASE_MS - 1));
    assert_false(ff_tenancy_defers(&standby, back_ms + LEASE_MS));
}

TEST(the_successor_is_the_least_loaded_node_that_still_waits) {
    ff_tenancy owner = bidder(FF_OK);
    assert_string_equal(ff_tenancy_successor(&owner, START_MS).text, "");
    hear(&owner, notice_of("dead", FF_TENURE_WAITING, 0), START_MS - FF_NOTICE_LIFE_MS);
    hear(&owner, notice_of("stopping", FF_TENURE_WAITING, 0), START_MS);
    hear(&owner, notice_of("stopping", FF_TENURE_GONE, 0), START_MS);
    const char *const names[] = {"busy", "calm", "busiest"};
    for (uint32_t i = 0; i < 3; i++) {
        ff_notice notice = notice_of(names[i], FF_TENURE_WAITING, 0);
        notice.load = i == 1 ? 1 : 2 + i;
        hear(&owner, notice, START_MS);
    }
    assert_string_equal(ff_tenancy_successor(&owner, START_MS).text, "calm");
}

TEST(only_the_successor_is_called_to_bid) {
    ff_tenancy standby = bidder(FF_CONFLICT);
    ff_notice notice = notice_of("owner", FF_TENURE_GONE, EPOCH);
    notice.successor = ff_id_of("another");
    assert_false(ff_tenancy_hear(&standby, &notice, START_MS));
    notice.successor = standby.node;
    assert_true(ff_tenancy_hear(&standby, &notice, START_MS));
}

TEST(without_a_shared_store_nothing_lapses) {
    ff_tenancy alone = {.node = {"us"}};
    ff_tenancy_note_bid(&alone, FF_OK, EPOCH, START_MS, START_MS);
    ff_tenancy_wake(&alone, 100 * (int64_t)START_MS);
    assert_int_equal(alone.tenure, FF_TENURE_SERVING);
    assert_false(ff_tenancy_wants_renewal(&alone, 100 * (int64_t)START_MS));
    ff_tenancy_note_commit(&alone, FF_CONFLICT, START_MS, 100 * (int64_t)START_MS);
    assert_int_equal(alone.tenure, FF_TENURE_FALTERING);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_owner_renews_well_within_its_lease),
        cmocka_unit_test(an_owner_whose_store_hangs_goes_on_taking_pings),
        cmocka_unit_test(an_owner_that_was_paused_takes_nothing_until_a_new_commit_succeeds),
        cmocka_unit_test(an_owner_that_was_outbid_does_not_come_back_when_the_store_fails),
        cmocka_unit_test(an_owner_that_is_cut_off_from_the_store_gives_way_to_a_later_one),
        cmocka_unit_test(a_commit_outranks_the_notice_of_an_epoch_that_the_store_has_lost),
        cmocka_unit_test(after_an_outage_a_standby_defers_to_the_owner_for_one_lease),
        cmocka_unit_test(the_successor_is_the_least_loaded_node_that_still_waits),
        cmocka_unit_test(only_the_successor_is_called_to_bid),
        cmocka_unit_test(without_a_shared_store_nothing_lapses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

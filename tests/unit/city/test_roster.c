#include "base/random.h"
#include "city/roster.h"
#include "rig.h"

/* Of every length up to the longest. */
static ff_id id_of(uint32_t number) {
    ff_id id = {0};
    g_snprintf(id.text, sizeof id.text, "%0*u", (int)(number % FF_ID_MAX) + 1, number);
    return id;
}

TEST(everyone_is_found_while_the_table_grows) {
    ff_random random = ff_random_seeded(1);
    ff_index *index = ff_index_create();
    ff_roster roster;
    ff_roster_init(&roster);
    for (uint32_t count = 1; count <= 30000; count++) {
        assert_int_equal(ff_roster_add(&roster, id_of(count - 1).text)->number, count - 1);
        uint32_t numbers[] = {count - 1, ff_random_below(&random, count), count};
        ff_ping pings[G_N_ELEMENTS(numbers)];
        ff_driver *senders[G_N_ELEMENTS(numbers)];
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
            pings[i].driver_id = id_of(numbers[i]);
        }
        ff_roster_find_senders(&roster, index, pings, G_N_ELEMENTS(numbers), senders);
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
            ff_driver *driver = numbers[i] < count ? ff_roster_at(&roster, numbers[i]) : NULL;
            assert_ptr_equal(ff_roster_find(&roster, pings[i].driver_id.text), driver);
            assert_ptr_equal(senders[i], driver);
        }
    }
    ff_roster_clear(&roster);
    ff_index_destroy(index);
}

TEST(the_silent_are_those_that_a_scan_would_find) {
    enum { DRIVERS = 300, TTL_MS = 400 };
    ff_random random = ff_random_seeded(2);
    ff_roster roster;
    ff_roster_init(&roster);
    for (uint32_t number = 0; number < DRIVERS; number++) {
        ff_roster_add(&roster, id_of(number).text);
    }
    uint32_t taken = 0;
    for (int64_t now_ms = TTL_MS; now_ms < 10000; now_ms++) {
        ff_driver *driver = ff_roster_at(&roster, ff_random_below(&random, DRIVERS));
        bool at_second_hand = ff_random_chance(&random, 0.1);
        driver->track.seen_ms = now_ms - (at_second_hand ? ff_random_below(&random, TTL_MS) : 0);
        if (at_second_hand || !driver->heard || driver->held) {
            ff_roster_hear(&roster, driver);
        }
        driver->held = ff_random_chance(&random, 0.1);
        if (ff_random_chance(&random, 0.05)) {
            ff_roster_lose(&roster, driver);
        }

        for (; (driver = ff_roster_take_silent(&roster, now_ms - TTL_MS)) != NULL; taken++) {
            assert_int_equal(driver->track.seen_ms, now_ms - TTL_MS);
            assert_false(driver->heard);
        }
        uint32_t heard_count = 0;
        for (uint32_t number = 0; number < DRIVERS; number++) {
            driver = ff_roster_at(&roster, number);
            heard_count += driver->heard;
            assert_true(!driver->heard || driver->held ||
                        driver->track.seen_ms >= ff_roster_seen_since_ms(&roster));
        }
        assert_int_equal(roster.heard_count, heard_count);
        assert_true(ff_roster_seen_since_ms(&roster) > now_ms - TTL_MS);
    }
    assert_true(taken > 1000);
    ff_roster_clear(&roster);
}

TEST(a_profile_comes_back_whole) {
    ff_profile profiles[] = {
        {.reputation = {2, 9}},
        {"Rui", "", "AA-00-BB", "", "Leaf", "xl", {0, 0}, "+351 91", {6, "pets"}},
        {.name = ""}};
    ff_profile *full = &profiles[2];
    memset(full->name, 'n', sizeof full->name - 1);
    memset(full->picture_url, 'u', sizeof full->picture_url - 1);
    memset(full->make, 'm', sizeof full->make - 1);
    memset(full->product, 'p', sizeof full->product - 1);
    for (size_t i = 0; i < G_N_ELEMENTS(profiles); i++) {
        g_autofree ff_packed_profile *packed = ff_profile_pack(&profiles[i]);
        ff_profile back = ff_profile_unpack(packed);
        assert_memory_equal(&back, &profiles[i],
                            offsetof(ff_profile, product) + sizeof back.product);
        assert_memory_equal(&back.reputation, &profiles[i].reputation, sizeof back.reputation);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(everyone_is_found_while_the_table_grows),
        cmocka_unit_test(the_silent_are_those_that_a_scan_would_find),
        cmocka_unit_test(a_profile_comes_back_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

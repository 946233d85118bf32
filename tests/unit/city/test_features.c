/* Seats and attributes, in matching. */
#include "base/random.h"
#include "office.h"

static ff_id name_of(char kind, int number) {
    ff_id id;
    g_snprintf(id.text, sizeof id.text, "%c%d", kind, number);
    return id;
}

static ff_command booking_with(const char *rider, ff_features needs) {
    ff_command command = booking_of(rider, 0, "");
    command.booking.wishes.needs = needs;
    return command;
}

RIG_TEST(a_rare_car_is_found_behind_hundreds_as_a_scan_finds_it) {
    enum { CARS = 900, RARE = 6 };
    /* The index cannot tell a bike rack from a wheelchair ramp. */
    static const char *const kits[] = {"", "bike_rack", "pets"};
    ff_random random = ff_random_seeded(1);
    double rare_m[RARE];
    for (int i = 0; i < CARS; i++) {
        double metres = ff_random_between(&random, 0, 2000) + (i < RARE ? 900 : 0);
        if (i < RARE) {
            rare_m[i] = metres;
        }
        equip(r, name_of('d', i).text, 0, i < RARE ? "pets,wheelchair" : kits[i % 3]);
        ping(r, name_of('d', i).text, metres);
    }
    for (int turn = 0; turn < RARE; turn++) {
        int nearest = 0;
        for (int i = 0; i < RARE; i++) {
            nearest = rare_m[i] < rare_m[nearest] ? i : nearest;
        }
        rare_m[nearest] = INFINITY;
        ff_id ride =
            ride_from(r, booking_with(name_of('r', turn).text, (ff_features){0, "Wheelchair"})).id;
        wait_ms(r, 1000);
        assert_offered(r, name_of('d', nearest).text, ride);
    }
}

RIG_TEST(a_crowd_with_mixed_needs_is_served_in_full) {
    enum { EACH = 20, CARS = 400, NEEDY = 2 * EACH, RIDERS = 3 * EACH };
    static const ff_features kinds[] = {{0, "wheelchair"}, {4, "child_seat"}, {0, ""}};
    /* There are just enough special cars, and they are both the nearest and the farthest. */
    for (int i = 0; i < CARS; i++) {
        equip(r, name_of('d', i).text, 0, i < NEEDY ? kinds[i % 2].attributes : "");
        ping(r, name_of('d', i).text, i < EACH ? i : i < NEEDY ? 2500 + i : 100 + i);
    }
    for (int i = 0; i < RIDERS; i++) {
        rig_send(r, booking_with(name_of('r', i).text, kinds[2 - i / EACH]));
    }
    r->now_ms += 1000;
    wait_ms(r, 3000);
    int offered = 0;
    for (int i = 0; i < CARS; i++) {
        ff_message said = ask(r, command_of(FF_COMMAND_GET_STATE, FF_DRIVER, name_of('d', i).text));
        assert_true(said.state.has_offer || i >= NEEDY);
        if (said.state.has_offer) {
            assert_string_equal(said.state.offer.wishes.needs.attributes,
                                i < NEEDY ? kinds[i % 2].attributes : "");
            offered++;
        }
    }
    assert_int_equal(offered, RIDERS);
}

RIG_TEST(seats_choose_the_product_and_then_the_car) {
    ping(r, "small", 0);
    ping(r, "usual", 500);
    equip(r, "small", 2, "");
    ff_id ride = ride_from(r, booking_with("ana", (ff_features){3, ""})).id;
    assert_offered(r, "usual", ride);
    assert_string_equal(ride_from(r, booking_with("eva", (ff_features){5, ""})).product, "xl");
}

RIG_TEST(an_offer_is_withdrawn_from_a_car_that_ceases_to_suit) {
    ping(r, "rui", 0);
    equip(r, "rui", 0, "child seat");
    ff_id ride = ride_from(r, booking_with("ana", (ff_features){0, "child_seat"})).id;
    assert_offered(r, "rui", ride);
    equip(r, "rui", 0, "pets");
    assert_not_offered(r, "rui");
    assert_int_equal(outcome_of(r, booking_with("eva", (ff_features){0, "wings"})),
                     FF_UNKNOWN_ATTRIBUTE);
}

RIG_TEST(an_attribute_that_the_settings_dropped_matches_nothing_and_blocks_no_edit) {
    equip(r, "rui", 0, "pets");
    ride_from(r, booking_with("ana", (ff_features){0, "bike_rack"}));
    g_strlcpy(r->rules.attributes, "wheelchair", sizeof r->rules.attributes);
    rig_restart(r);
    wait_pinging(r, 4000, "rui", 0);
    assert_not_offered(r, "rui");
    ff_command rename = command_of(FF_COMMAND_PUT_PROFILE, FF_DRIVER, "rui");
    rename.kept_parts = FF_PART_ATTRIBUTES;
    assert_int_equal(outcome_of(r, rename), FF_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rare_car_is_found_behind_hundreds_as_a_scan_finds_it),
        cmocka_unit_test(a_crowd_with_mixed_needs_is_served_in_full),
        cmocka_unit_test(seats_choose_the_product_and_then_the_car),
        cmocka_unit_test(an_offer_is_withdrawn_from_a_car_that_ceases_to_suit),
        cmocka_unit_test(an_attribute_that_the_settings_dropped_matches_nothing_and_blocks_no_edit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

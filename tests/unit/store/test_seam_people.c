/* What any store must do with the directory of people, through store.h alone. */
#include "people.h"

static void a_person_belongs_to_the_first_city_that_asks(void **state) {
    stored_city *porto = among_many(state), *gaia = add_neighbour(porto, "gaia");
    assert_residence(look_up(porto, FF_DRIVER, "rui"), "", 0);
    assert_residence(enrol(porto, FF_DRIVER, "rui").residence, "porto", 1);

    ff_enrolment people[] = {{.residence = {.person = {FF_RIDER, {"rui"}}}},
                             {.residence = {.person = {FF_DRIVER, {"rui"}}}},
                             {.residence = {.person = {FF_RIDER, {"rui"}}}}};
    assert_int_equal(ff_store_enrol(gaia->store, "gaia", people, 3, &gaia->error), FF_OK);
    assert_residence(people[0].residence, "gaia", 1);
    assert_residence(people[1].residence, "porto", 1);
    assert_residence(people[2].residence, "gaia", 1);
    assert_residence(look_up(porto, FF_RIDER, "rui"), "gaia", 1);
}

static void only_a_persons_city_moves_them_and_only_once(void **state) {
    stored_city *porto = among_many(state), *gaia = add_neighbour(porto, "gaia");
    assert_refused(porto, move(FF_RIDER, "ana", "gaia", 1));
    enrol(porto, FF_RIDER, "ana");
    assert_refused(gaia, move(FF_RIDER, "ana", "gaia", 2));
    assert_refused(porto, move(FF_RIDER, "ana", "gaia", 3));
    assert_refused(porto, move(FF_DRIVER, "ana", "gaia", 2));
    commit(porto, CHANGES(move(FF_RIDER, "ana", "gaia", 2)));
    assert_refused(porto, move(FF_RIDER, "ana", "braga", 3));
    commit(gaia, CHANGES(move(FF_RIDER, "ana", "porto", 3)));
    assert_refused(porto, move(FF_RIDER, "ana", "gaia", 2));
    assert_residence(look_up(gaia, FF_RIDER, "ana"), "porto", 3);
}

static void nobody_moves_while_something_holds_them(void **state) {
    stored_city *porto = among_many(state);
    enrol(porto, FF_RIDER, "ana");
    enrol(porto, FF_DRIVER, "rui");
    const ff_change rider = move(FF_RIDER, "ana", "gaia", 2);
    const ff_change driver = move(FF_DRIVER, "rui", "gaia", 2);
    assert_refused(porto, booking("r1", "ana"), rider);
    commit(porto, CHANGES(booking("r1", "ana"), offer_change("o1", FF_OFFER_OPEN, "r1", "rui")));
    assert_refused(porto, driver);
    commit(porto, CHANGES(offer_change("o1", FF_OFFER_ACCEPTED, "r1", "rui"),
                          ride_change("r1", 2, FF_RIDE_IN_PROGRESS, "ana", "rui")));
    assert_refused(porto, driver);
    assert_refused(porto, rider);

    ff_change ended = ride_change("r1", 3, FF_RIDE_COMPLETED, "ana", "rui");
    ended.ride.final_by_ms = START_MS + 1;
    commit(porto,
           CHANGES(offer_change("o1", FF_OFFER_FINISHED, "r1", "rui"), ended, driver, rider));
    take_city(porto); /* A provisional fare does not call them back. */
    assert_residence(look_up(porto, FF_RIDER, "ana"), "gaia", 2);
    assert_residence(look_up(porto, FF_DRIVER, "rui"), "gaia", 2);
}

static void a_drivers_standing_and_profile_follow_them(void **state) {
    stored_city *porto = among_many(state), *gaia = add_neighbour(porto, "gaia");
    ff_enrolment found = enrol(porto, FF_DRIVER, "rui");
    assert_false(found.has_profile || found.has_standing);
    enrol(porto, FF_DRIVER, "ivo");
    commit(porto, CHANGES(standing(FF_CHANGE_DUTY, "rui", true, 0.5),
                          profile(FF_DRIVER, "rui", (ff_profile){.name = "Rui"}),
                          profile(FF_DRIVER, "eli", (ff_profile){.name = "Eli"})));
    found = enrol(gaia, FF_DRIVER, "rui");
    assert_false(found.has_profile || found.has_standing);
    assert_drivers(porto, "ivo rui | rui:off | Rui");
    assert_drivers(gaia, "| |");

    commit(porto, CHANGES(move(FF_DRIVER, "rui", "gaia", 2)));
    found = enrol(gaia, FF_DRIVER, "rui");
    assert_true(found.has_profile && found.has_standing && found.standing.acceptance == 0.5);
    assert_string_equal(found.profile.name, "Rui");
    assert_drivers(porto, "ivo | |");
    assert_drivers(gaia, "rui | rui:off | Rui");
    assert_residence(gaia->snapshot.residents[0], "gaia", 2);

    gaia->realm = NULL;
    assert_drivers(gaia, "| rui:off | Eli Rui");
}

static void the_people_of_a_city_that_ran_alone_stay_with_it(void **state) {
    stored_city *porto = *state;
    commit(porto, CHANGES(booking("r1", "ana"), offer_change("o1", FF_OFFER_OPEN, "r1", "rui"),
                          booking("r2", "eva"), ride_change("r2", 2, FF_RIDE_CANCELLED, "eva", ""),
                          standing(FF_CHANGE_DUTY, "ivo", true, 1),
                          standing(FF_CHANGE_STANDING, "eli", false, 1)));
    porto->realm = &north;
    stored_city *gaia = add_neighbour(porto, "gaia"); /* It starts first. */
    assert_residence(enrol(gaia, FF_RIDER, "ana").residence, "porto", 1);
    assert_residence(enrol(gaia, FF_DRIVER, "rui").residence, "porto", 1);
    assert_residence(enrol(gaia, FF_DRIVER, "ivo").residence, "porto", 1);
    assert_residence(enrol(gaia, FF_RIDER, "eva").residence, "gaia", 1);
    assert_residence(enrol(gaia, FF_RIDER, "ivo").residence, "gaia", 1);
    assert_drivers(porto, "eli ivo rui | eli:on ivo:off |");
    assert_residence(look_up(porto, FF_DRIVER, "rui"), "porto", 1);
}

static void a_city_takes_back_whom_it_came_to_hold_while_it_ran_alone(void **state) {
    stored_city *porto = among_many(state), *gaia = add_neighbour(porto, "gaia");
    enrol(gaia, FF_RIDER, "ana");
    enrol(gaia, FF_DRIVER, "rui");
    enrol(gaia, FF_DRIVER, "ivo");
    porto->realm = NULL;
    take_city(porto);
    commit(porto, CHANGES(booking("r1", "ana"), offer_change("o1", FF_OFFER_OPEN, "r1", "rui"),
                          booking("r2", "eva"), standing(FF_CHANGE_DUTY, "ivo", true, 1)));
    porto->realm = &north;
    assert_drivers(porto, "rui | |");
    assert_drivers(gaia, "ivo | ivo:off |");
    assert_residence(look_up(gaia, FF_RIDER, "ana"), "porto", 2);
    assert_residence(look_up(gaia, FF_DRIVER, "rui"), "porto", 2);
    assert_residence(look_up(gaia, FF_RIDER, "eva"), "porto", 1);
}

static void the_people_of_a_closed_city_are_anyones(void **state) {
    stored_city *porto = among_many(state);
    enrol(porto, FF_DRIVER, "rui");
    commit(porto,
           CHANGES(standing(FF_CHANGE_DUTY, "rui", true, 1), move(FF_DRIVER, "rui", "faro", 2)));
    stored_city *gaia = add_neighbour(porto, "gaia");
    ff_enrolment found = enrol(gaia, FF_DRIVER, "rui");
    assert_residence(found.residence, "gaia", 3);
    assert_true(found.has_standing && found.standing.offline);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_person_belongs_to_the_first_city_that_asks),
        STORE_TEST(only_a_persons_city_moves_them_and_only_once),
        STORE_TEST(nobody_moves_while_something_holds_them),
        STORE_TEST(a_drivers_standing_and_profile_follow_them),
        STORE_TEST(the_people_of_a_city_that_ran_alone_stay_with_it),
        STORE_TEST(a_city_takes_back_whom_it_came_to_hold_while_it_ran_alone),
        STORE_TEST(the_people_of_a_closed_city_are_anyones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Which city gets a command, and how a person is found or moved. */
#include "bus/exchange.h"
#include "bus/residences.h"

static ff_command booking(const char *rider_id, ff_point pickup) {
    ff_command command = of(FF_COMMAND_BOOK, rider(rider_id));
    command.booking.pickup = pickup;
    return command;
}

STORY(an_id_names_its_city_and_any_that_serves_takes_an_unknown_one) {
    node *a = add_owner("a");
    assert_int_equal(city_for(a, about(FF_COMMAND_RESPOND, "far-1")), FAR);
    assert_int_equal(city_for(a, (ff_command){FF_COMMAND_RESTORE, .digest.id = {"east-1"}}), EAST);
    announce(&a->runners[WEST], FF_TENURE_FALTERING, 1);
    assert_int_equal(city_for(a, about(FF_COMMAND_GET_RIDE, "nonsense")), EAST);
    assert_int_equal(
        city_for(a, in(WEST, (ff_command){FF_COMMAND_LIST_RIDES, .search.page.limit = 1})), EAST);
    assert_int_equal(
        city_for(a, in(FAR, (ff_command){FF_COMMAND_EXPORT_RIDES, .search.page.limit = 1})), FAR);
}

STORY(a_journey_goes_by_its_quote_and_else_by_its_pickup) {
    node *a = add_owner("a");
    assert_int_equal(city_for(a, booking("rita", in_city[EAST])), EAST);
    assert_int_equal(city_for(a, booking("rosa", (ff_point){38, -9})), FAR);
    assert_int_equal(city_for(a, booking("rute", ff_point_swapped(in_city[EAST]))), EAST);
    ff_command quoted = booking("rita", in_city[EAST]);
    quoted.booking.quote_id = ff_id_of("far-1");
    assert_int_equal(city_for(a, quoted), FAR);
}

STORY(a_person_is_found_once_and_then_remembered) {
    node *a = add_owner("a");
    lodge("ana", FAR);
    assert_int_equal(city_for(a, of(FF_COMMAND_GET_STATE, driver("ana"))), FAR);
    assert_int_equal(city_for(a, of(FF_COMMAND_SET_DUTY, driver("ana"))), FAR);
    ask(a, booking("rita", in_city[EAST]));
    assert_int_equal(city_for(a, of(FF_COMMAND_GET_STATE, rider("rita"))), EAST);
    assert_int_equal(a->runners[WEST].commands->len, 1);
}

STORY(a_city_that_is_down_holds_up_only_its_own_people) {
    node *a = add_owner("a");
    lodge("ana", WEST);
    lodge("eva", FAR);
    announce(&a->runners[WEST], FF_TENURE_WAITING, 1);
    assert_int_equal(city_for(a, of(FF_COMMAND_GET_STATE, driver("eva"))), FAR);
    assert_null(reply_to(a, ask(a, of(FF_COMMAND_GET_STATE, driver("ana")))));
}

STORY(a_late_hint_is_ignored_unless_the_person_s_own_city_sends_it) {
    node *a = add_owner("a");
    ff_command profile = of(FF_COMMAND_GET_PROFILE, driver("ana"));
    push(&a->runners[EAST], residence(FF_MESSAGE_MOVED, driver("ana"), FAR, 5));
    push(&a->runners[WEST], residence(FF_MESSAGE_MOVED, driver("ana"), EAST, 4));
    assert_int_equal(city_for(a, profile), FAR);
    push(&a->runners[FAR], residence(FF_MESSAGE_MOVED, driver("ana"), EAST, 4));
    assert_int_equal(city_for(a, profile), EAST);
}

STORY(a_booking_or_a_named_city_has_the_person_released) {
    node *a = add_owner("a");
    lodge("rita", WEST);
    lodge("ana", WEST);
    assert_int_equal(city_for(a, booking("rita", in_city[FAR])), FAR);
    assert_string_equal(last_command(&a->runners[WEST])->release.to, "far");
    assert_int_equal(city_for(a, in(EAST, of(FF_COMMAND_GET_STATE, driver("ana")))), WEST);
    assert_int_equal(city_for(a, in(EAST, of(FF_COMMAND_SET_DUTY, driver("ana")))), EAST);
    assert_int_equal(count_commands(&a->runners[WEST], FF_COMMAND_RELEASE), 2);
}

STORY(only_a_release_for_a_digest_names_a_lost_trip) {
    node *a = add_owner("a");
    lodge("rita", WEST);
    city_for(a, booking("rita", in_city[FAR]));
    assert_int_equal(last_command(&a->runners[WEST])->release.lost_trip_ms, 0);
    lodge("ana", WEST);
    ff_command restore = of(FF_COMMAND_RESTORE, driver("ana"));
    restore.digest = (ff_digest){.id = {"far-1"}, .requested_ms = 5, .matched_ms = 7};
    assert_int_equal(city_for(a, restore), FAR);
    assert_int_equal(last_command(&a->runners[WEST])->release.lost_trip_ms, 7);
}

static bool hold_rider(runner *r, const ff_command *command) {
    return refuse(r, command, FF_RIDER_BUSY);
}

STORY(a_release_that_fails_is_the_answer) {
    node *a = add_owner("a");
    lodge("rita", WEST);
    a->runners[WEST].script = hold_rider;
    assert_int_equal(failure_of(a, ask(a, booking("rita", in_city[FAR]))), FF_RIDER_BUSY);
    assert_int_equal(a->runners[FAR].commands->len, 1);
}

static bool want_rider_too(runner *r, const ff_command *command) {
    return sends_elsewhere(r, command, rider("rita"));
}

STORY(a_restore_fetches_both_people) {
    node *a = add_owner("a");
    lodge("rita", FAR);
    lodge("ana", WEST);
    a->runners[EAST].script = want_rider_too;
    ff_command restore = of(FF_COMMAND_RESTORE, driver("ana"));
    restore.digest.id = ff_id_of("east-1");
    assert_int_equal(city_for(a, restore), EAST);
    assert_string_equal(last_command(&a->runners[FAR])->subject.id.text, "rita");
    assert_string_equal(last_command(&a->runners[WEST])->subject.id.text, "ana");
}

static bool point_west(runner *r, const ff_command *command) {
    ff_message reply = residence(FF_MESSAGE_ELSEWHERE, command->subject, WEST, 1);
    answer(r, command, &reply);
    return true;
}

STORY(cities_that_point_at_each_other_get_a_moment_and_no_more) {
    node *a = add_owner("a");
    lodge("ana", EAST);
    a->runners[EAST].script = point_west;
    ff_ticket ticket = ask(a, of(FF_COMMAND_GET_STATE, driver("ana")));
    assert_null(reply_to(a, ticket));
    pass_ms(1000);
    assert_int_equal(failure_of(a, ticket), FF_UNAVAILABLE);
    ticket = ask(a, of(FF_COMMAND_GET_STATE, driver("ana")));
    a->runners[EAST].script = NULL;
    pass_ms(200);
    assert_int_equal(answerer_of(a, ticket), EAST);
}

STORY(prices_and_earnings_are_of_the_caller_s_city) {
    node *a = add_owner("a");
    lodge("ana", FAR);
    assert_int_equal(city_for(a, of(FF_COMMAND_GET_EARNINGS, driver("ana"))), FAR);
    assert_int_equal(city_for(a, in(EAST, of(FF_COMMAND_GET_SURGE, driver("ana")))), EAST);
    assert_int_equal(city_for(a, of(FF_COMMAND_LIST_PRODUCTS, rider("new"))), WEST);
    assert_int_equal(city_for(a, of(FF_COMMAND_GET_FIGURES, (ff_person){.role = FF_OPERATOR})),
                     WEST);
}

STORY(the_cache_keeps_those_in_use_and_is_never_wrong) {
    enum { SIZE_BITS = 8, PEOPLE = 5000 };
    ff_residences *cache = ff_residences_create(SIZE_BITS);
    ff_id ids[PEOPLE], regular = {"regular"};
    ff_residences_note(cache, FF_DRIVER, &regular, 63, 9);
    for (int i = 0; i < PEOPLE; i++) {
        g_snprintf(ids[i].text, sizeof ids[i].text, "d%d", i);
        ff_residences_note(cache, FF_DRIVER, &ids[i], i % FF_CITIES_MAX, i);
        assert_int_equal(ff_residences_find(cache, FF_DRIVER, &regular).city, 63);
    }
    int kept = 0;
    for (int i = 0; i < PEOPLE; i++) {
        ff_known_residence found = ff_residences_find(cache, FF_DRIVER, &ids[i]);
        kept += found.city != FF_NO_CITY;
        assert_true(found.city == FF_NO_CITY ||
                    (found.city == i % FF_CITIES_MAX && found.version == (uint32_t)i));
        assert_true(ff_residences_find(cache, FF_RIDER, &ids[i]).city == FF_NO_CITY);
    }
    assert_int_equal(kept, (1 << SIZE_BITS) - 1);
    ff_residences_destroy(cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TOLD(an_id_names_its_city_and_any_that_serves_takes_an_unknown_one),
        TOLD(a_journey_goes_by_its_quote_and_else_by_its_pickup),
        TOLD(a_person_is_found_once_and_then_remembered),
        TOLD(a_city_that_is_down_holds_up_only_its_own_people),
        TOLD(a_late_hint_is_ignored_unless_the_person_s_own_city_sends_it),
        TOLD(a_booking_or_a_named_city_has_the_person_released),
        TOLD(only_a_release_for_a_digest_names_a_lost_trip),
        TOLD(a_release_that_fails_is_the_answer),
        TOLD(a_restore_fetches_both_people),
        TOLD(cities_that_point_at_each_other_get_a_moment_and_no_more),
        TOLD(prices_and_earnings_are_of_the_caller_s_city),
        TOLD(the_cache_keeps_those_in_use_and_is_never_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

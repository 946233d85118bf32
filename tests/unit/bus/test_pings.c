/* Pings on their way through a switchboard. */
#include "bus/exchange.h"

static ff_ping ping(const char *id, int city, ff_ping_verdict verdict) {
    return (ff_ping){ff_id_of(id), .pose = {in_city[city], (ff_heading)verdict}};
}

static ff_command batch(const ff_ping *pings, size_t count) {
    return (ff_command){FF_COMMAND_PINGS, .pings = {.items = pings, .count = count}};
}

static ff_ticket begin_single(node *n, ff_ping one) {
    ff_command command = batch(&one, 1);
    command.subject = driver(one.driver_id.text);
    return begin(n, command);
}

static void expect_verdicts(const node *n, ff_ticket ticket, const uint8_t *expected,
                            size_t count) {
    const ff_message *reply = expect_reply(n, ticket, FF_MESSAGE_VERDICTS);
    assert_int_equal(reply->verdicts.count, count);
    assert_memory_equal(reply->verdicts.items, expected, count);
}

STORY(a_batch_is_split_and_its_verdicts_keep_their_order) {
    node *a = add_owner("a");
    push(&a->runners[WEST], residence(FF_MESSAGE_MOVED, driver("eva"), EAST, 2));
    const ff_ping pings[] = {ping("rui", FAR, FF_PING_JUMP), ping("ana", WEST, FF_PING_ACCEPTED),
                             ping("eva", WEST, FF_PING_STALE), ping("rui", FAR, FF_PING_FUTURE)};
    ff_ticket ticket = ask(a, batch(pings, 4));
    expect_verdicts(
        a, ticket, (const uint8_t[]){FF_PING_JUMP, FF_PING_ACCEPTED, FF_PING_STALE, FF_PING_FUTURE},
        4);
    assert_int_equal(ff_next_ping_ms(reply_to(a, ticket)), 4000 - FAR);
    assert_int_equal(a->runners[EAST].ping_count, 1);
    assert_int_equal(a->runners[FAR].commands->len, 1);
    assert_int_equal(expect_reply(a, ask(a, batch(NULL, 0)), FF_MESSAGE_VERDICTS)->verdicts.count,
                     0);
}

STORY(single_pings_of_a_turn_travel_together) {
    node *a = add_owner("a");
    ff_ticket first = begin_single(a, ping("ana", EAST, FF_PING_ACCEPTED));
    begin(a, (ff_command){FF_COMMAND_NEARBY, .nearby = {in_city[EAST], .limit = 1}});
    ff_ticket second = begin_single(a, ping("eva", EAST, FF_PING_JUMP));
    settle();
    assert_int_equal(count_commands(&a->runners[EAST], FF_COMMAND_PINGS), 1);
    assert_true(last_command(&a->runners[EAST])->pings.is_gathered);
    expect_verdicts(a, first, (const uint8_t[]){FF_PING_ACCEPTED}, 1);
    expect_verdicts(a, second, (const uint8_t[]){FF_PING_JUMP}, 1);

    /* Only an accepted ping shows where a driver belongs. */
    assert_int_equal(city_for(a, of(FF_COMMAND_GET_STATE, driver("ana"))), EAST);
    assert_int_equal(city_for(a, of(FF_COMMAND_GET_STATE, driver("eva"))), WEST);
}

STORY(each_ping_of_a_bundle_has_its_own_pace) {
    node *a = add_owner("a");
    const char *names[] = {"ana", "idler", "eva"};
    ff_ticket tickets[3];
    for (size_t i = 0; i < 3; i++) {
        tickets[i] = begin_single(a, ping(names[i], WEST, FF_PING_ACCEPTED));
    }
    settle();
    assert_int_equal(count_commands(&a->runners[WEST], FF_COMMAND_PINGS), 1);
    assert_int_equal(ff_next_ping_ms(reply_to(a, tickets[0])), 4000 - WEST);
    assert_int_equal(ff_next_ping_ms(reply_to(a, tickets[1])), 10000);
    assert_int_equal(ff_next_ping_ms(reply_to(a, tickets[2])), 4000 - WEST);
}

STORY(scattered_batches_share_bundles_unless_they_may_hold_a_trail) {
    node *a = add_owner("a");
    runner *west = &a->runners[WEST];
    west->notice.now_ms = 1000000;
    announce(west, FF_TENURE_SERVING, 1);
    ff_ping pings[] = {ping("ana", WEST, FF_PING_JUMP), ping("eva", FAR, FF_PING_STALE),
                       ping("rui", WEST, FF_PING_FUTURE), ping("ana", WEST, FF_PING_OFFLINE)};
    pings[0].ts_ms = west->notice.now_ms;
    ff_ticket first = begin(a, batch(pings, 3));
    ff_ticket single = begin_single(a, ping("ivo", WEST, FF_PING_FULL));
    ff_ticket second = ask(a, batch(pings + 1, 3));
    assert_int_equal(west->commands->len, 1);
    assert_true(last_command(west)->pings.is_gathered);
    expect_verdicts(a, first, (const uint8_t[]){FF_PING_JUMP, FF_PING_STALE, FF_PING_FUTURE}, 3);
    expect_verdicts(a, single, (const uint8_t[]){FF_PING_FULL}, 1);
    expect_verdicts(a, second, (const uint8_t[]){FF_PING_STALE, FF_PING_FUTURE, FF_PING_OFFLINE},
                    3);

    ask(a, batch(pings, 4));
    assert_false(last_command(west)->pings.is_gathered);
    pings[0].ts_ms = 1;
    ask(a, batch(pings, 3));
    assert_false(last_command(west)->pings.is_gathered);
    assert_int_equal(west->commands->len, 3);
}

STORY(a_late_ping_travels_alone) {
    node *a = add_owner("a");
    runner *west = &a->runners[WEST];
    west->notice.now_ms = 1000000;
    announce(west, FF_TENURE_SERVING, 1);
    ff_ping late = ping("eva", WEST, FF_PING_STALE);
    late.ts_ms = 1;
    begin_single(a, ping("ana", WEST, FF_PING_ACCEPTED));
    begin_single(a, late);
    settle();
    assert_int_equal(west->commands->len, 2);
    assert_false(last_command(west)->pings.is_gathered);
}

STORY(a_closing_stream_does_not_overtake_its_last_ping) {
    node *a = add_owner("a");
    begin_single(a, ping("ana", WEST, FF_PING_ACCEPTED));
    ask(a, of(FF_COMMAND_STREAM_DROPPED, driver("ana")));
    assert_int_equal(a->runners[WEST].ping_count, 1);
    assert_int_equal(last_command(&a->runners[WEST])->kind, FF_COMMAND_STREAM_DROPPED);
}

STORY(a_backlog_goes_whole_to_its_driver_s_city) {
    node *a = add_owner("a");
    lodge("ana", FAR);
    ff_ping pings[] = {ping("ana", WEST, FF_PING_STALE), ping("ana", EAST, FF_PING_JUMP)};
    ff_command backlog = batch(pings, 2);
    backlog.subject = driver("ana");
    backlog.pings.is_backlog = true;
    ff_ticket ticket = begin(a, backlog);
    memset(pings, 0, sizeof pings);
    settle();
    expect_verdicts(a, ticket, (const uint8_t[]){FF_PING_STALE, FF_PING_JUMP}, 2);
    assert_int_equal(a->runners[FAR].ping_count, 2);
}

STORY(a_city_that_is_down_fails_a_batch_but_the_others_get_their_part) {
    node *a = add_node("a");
    runner *east = add_runner(a, EAST, FF_TENURE_FALTERING, 1);
    const ff_ping pings[] = {ping("ana", WEST, 0), ping("eva", EAST, 0)};
    ff_ticket ticket = ask(a, batch(pings, 2));
    assert_int_equal(east->ping_count, 1);
    pass_ms(5000);
    assert_int_equal(failure_of(a, ticket), FF_UNAVAILABLE);
}

STORY(pings_are_shed_before_commands) {
    add_owner("a");
    node *g = add_node("g");
    g->post.refuses[FF_LANE_PINGS] = true;
    ff_ticket first = begin_single(g, ping("ana", WEST, 0));
    ff_ticket second = begin_single(g, ping("eva", WEST, 0));
    assert_int_equal(city_for(g, about(FF_COMMAND_STEP, "west-1")), WEST);
    assert_int_equal(failure_of(g, first), FF_UNAVAILABLE);
    assert_int_equal(failure_of(g, second), FF_UNAVAILABLE);
}

STORY(pings_without_a_ticket_get_no_reply_and_only_so_many_are_parked) {
    enum { BATCHES = 100 };
    node *a = add_node("a");
    ff_ping *pings = g_new(ff_ping, FF_PINGS_MAX);
    for (size_t i = 0; i < FF_PINGS_MAX; i++) {
        pings[i] = ping("a-driver-with-a-long-id", WEST, FF_PING_STALE);
    }
    for (int i = 0; i < BATCHES; i++) {
        ff_command command = batch(pings, FF_PINGS_MAX - 1);
        ff_bus_send(a->board, &command);
    }
    g_free(pings);
    ff_ticket step = ask(a, about(FF_COMMAND_STEP, "west-1"));
    runner *west = add_runner(a, WEST, FF_TENURE_SERVING, 1);
    assert_in_range(west->ping_count, 10 * FF_PINGS_MAX, BATCHES / 2 * FF_PINGS_MAX);
    assert_int_equal(answerer_of(a, step), WEST);
    assert_int_equal(a->heard->len, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TOLD(a_batch_is_split_and_its_verdicts_keep_their_order),
        TOLD(single_pings_of_a_turn_travel_together),
        TOLD(each_ping_of_a_bundle_has_its_own_pace),
        TOLD(scattered_batches_share_bundles_unless_they_may_hold_a_trail),
        TOLD(a_late_ping_travels_alone),
        TOLD(a_closing_stream_does_not_overtake_its_last_ping),
        TOLD(a_backlog_goes_whole_to_its_driver_s_city),
        TOLD(a_city_that_is_down_fails_a_batch_but_the_others_get_their_part),
        TOLD(pings_are_shed_before_commands),
        TOLD(pings_without_a_ticket_get_no_reply_and_only_so_many_are_parked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

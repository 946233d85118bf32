/* Which gateways get a push, and which streams are told to ask again. */
#include "bus/exchange.h"

static ff_command driver_stream(const char *id) {
    return following(of(FF_COMMAND_GET_STATE, driver(id)));
}

static ff_command ride_stream(const char *id) {
    return following(about(FF_COMMAND_GET_RIDE, id));
}

static const ff_command fleet_stream = {FF_COMMAND_LIST_LIVE, .follows = true};

static size_t rides_pushed(const node *n) {
    return count_heard(n, 0, FF_MESSAGE_RIDE);
}

/* Whether the desk sends the push to any gateway, even one that would drop it. */
static bool is_sent(runner *r, ff_message message) {
    ff_bus_publish(r->desk, &message);
    bool sent = fake_parcels.length > 0;
    settle();
    return sent;
}

STORY(a_push_reaches_each_gateway_that_follows_it_once) {
    runner *west = &add_owner("a")->runners[WEST];
    node *g = add_node("g"), *h = add_node("h"), *console = add_node("console");
    assert_false(is_sent(west, ride_news("west-1", "ana")));
    ask(g, driver_stream("ana"));
    ask(g, ride_stream("west-1"));
    ask(h, ride_stream("west-2"));
    ask(console, in(WEST, fleet_stream));
    push(west, ride_news("west-1", "ana"));
    push(west, (ff_message){FF_MESSAGE_DRIVER_LOCATION, .location.ride_id = {"west-2"}});
    assert_int_equal(rides_pushed(g), 1);
    assert_int_equal(rides_pushed(h), 0);
    assert_int_equal(rides_pushed(console), 1);
    assert_int_equal(count_heard(h, 0, FF_MESSAGE_DRIVER_LOCATION), 1);
    assert_int_equal(count_heard(console, 0, FF_MESSAGE_DRIVER_LOCATION), 0);
}

STORY(the_gateways_of_one_node_are_told_apart) {
    runner *west = &add_owner("a")->runners[WEST];
    node *g = add_node("g"), *sibling = add_gateway(&g->post, 1);
    ask(g, driver_stream("ana"));
    ask(sibling, driver_stream("ana"));
    ask(sibling, ride_stream("west-2"));
    ask(g, of(FF_COMMAND_STREAM_DROPPED, driver("ana")));
    assert_int_equal(count_commands(west, FF_COMMAND_STREAM_DROPPED), 0);
    push(west, ride_news("west-1", "ana"));
    assert_int_equal(rides_pushed(g), 0);
    assert_int_equal(rides_pushed(sibling), 1);

    ask(g, ride_stream("west-3"));
    fake_report_loss(&world.nodes[0].post, &g->post);
    pass_ms(200);
    expect_resyncs(g, "west-3");
    expect_resyncs(sibling, "ana west-2");

    ask(g, ride_stream("west-3"));
    ask(sibling, ride_stream("west-2"));
    g_clear_pointer(&g->board, ff_bus_destroy);
    settle();
    assert_false(is_sent(west, ride_news("west-3", "")));
    assert_true(is_sent(west, ride_news("west-2", "")));
}

static bool refuse_all(runner *r, const ff_command *command) {
    return refuse(r, command, FF_NOT_FOUND);
}

STORY(following_ends_on_request_and_never_begins_with_a_refusal) {
    node *a = add_owner("a");
    runner *west = &a->runners[WEST], *east = &a->runners[EAST];
    ask(a, ride_stream("west-1"));
    ask(a, fleet_stream);
    ask(a, in(WEST, about(FF_COMMAND_UNFOLLOW, "")));
    assert_false(is_sent(west, ride_news("west-2", "")));
    assert_true(is_sent(east, ride_news("east-2", "")));
    west->script = refuse_all;
    ask(a, ride_stream("west-1"));
    ask(a, ride_stream("west-3"));
    assert_false(is_sent(west, ride_news("west-3", "")));
    assert_true(is_sent(west, ride_news("west-1", "")));
    ask(a, about(FF_COMMAND_UNFOLLOW, "west-1"));
    assert_false(is_sent(west, ride_news("west-1", "")));
}

STORY(a_lost_unfollow_is_repeated_at_the_next_push) {
    runner *west = &add_owner("a")->runners[WEST];
    node *g = add_node("g");
    ask(g, ride_stream("west-1"));
    g->post.refuses[FF_LANE_MAIN] = true;
    ask(g, about(FF_COMMAND_UNFOLLOW, "west-1"));
    g->post.refuses[FF_LANE_MAIN] = false;
    assert_true(is_sent(west, ride_news("west-1", "")));
    assert_false(is_sent(west, ride_news("west-1", "")));
    assert_int_equal(rides_pushed(g), 0);
}

STORY(only_a_driver_s_last_stream_cuts_them_off) {
    runner *west = &add_owner("a")->runners[WEST];
    node *g = add_node("g"), *h = add_node("h");
    ff_command dropped = of(FF_COMMAND_STREAM_DROPPED, driver("ana"));
    ask(g, driver_stream("ana"));
    west->holds_replies = true;
    ask(h, driver_stream("ana"));
    expect_reply(g, ask(g, dropped), FF_MESSAGE_DONE);
    west->holds_replies = false;
    answer_as_usual(west, last_command(west));
    ask(g, driver_stream("ana"));
    ask(g, dropped);
    assert_int_equal(count_commands(west, FF_COMMAND_STREAM_DROPPED), 0);
    ask(h, dropped);
    assert_int_equal(count_commands(west, FF_COMMAND_STREAM_DROPPED), 1);
}

STORY(a_stream_that_closes_before_its_state_leaves_nothing_behind) {
    node *a = add_owner("a");
    runner *west = &a->runners[WEST];
    west->holds_replies = true;
    ask(a, driver_stream("ana"));
    ff_command state_request = *last_command(west);
    ask(a, of(FF_COMMAND_STREAM_DROPPED, driver("ana")));
    assert_int_equal(last_command(west)->kind, FF_COMMAND_STREAM_DROPPED);
    answer_as_usual(west, &state_request);
    settle();
    assert_false(is_sent(west, ride_news("west-1", "ana")));
}

STORY(a_gateway_that_closes_or_is_lost_is_forgotten_and_cuts_nobody_off) {
    node *a = add_owner("a"), *g = add_node("g"), *h = add_node("h");
    runner *west = &a->runners[WEST];
    ask(g, driver_stream("ana"));
    ask(h, driver_stream("ana"));
    g_clear_pointer(&g->board, ff_bus_destroy);
    h->post.is_cut = true;
    fake_report_loss(&a->post, &h->post);
    settle();
    assert_int_equal(count_commands(west, FF_COMMAND_STREAM_DROPPED), 0);
    ask(a, of(FF_COMMAND_STREAM_DROPPED, driver("ana")));
    assert_int_equal(count_commands(west, FF_COMMAND_STREAM_DROPPED), 1);
}

STORY(a_new_epoch_or_a_reload_resyncs_that_city_s_topics_alone) {
    node *a = add_owner("a"), *g = add_node("g");
    lodge("eva", EAST);
    ask(g, driver_stream("ana"));
    ask(g, driver_stream("eva"));
    ask(g, ride_stream("west-1"));
    ask(g, ride_stream("east-1"));
    ask(g, in(WEST, fleet_stream));
    pass_ms(1000);
    expect_resyncs(g, "");
    runner *heir = add_runner(add_node("b"), WEST, FF_TENURE_SERVING, 2);
    push(heir, (ff_message){.kind = FF_MESSAGE_RESYNC});
    expect_resyncs(g, "ana fleet west-1");
    push(&a->runners[EAST], (ff_message){.kind = FF_MESSAGE_RESYNC});
    expect_resyncs(g, "east-1 eva");
    ask(g, driver_stream("ana"));
    push(heir, ride_news("west-9", "ana"));
    assert_int_equal(rides_pushed(g), 1);
    announce(heir, FF_TENURE_SERVING, 3);
    expect_resyncs(g, "ana");
}

STORY(a_resync_with_a_request_in_flight_does_not_bring_another) {
    node *a = add_owner("a");
    runner *west = &a->runners[WEST];
    ask(a, driver_stream("ana"));
    west->holds_replies = true;
    ask(a, driver_stream("ana"));
    push(west, (ff_message){.kind = FF_MESSAGE_RESYNC});
    expect_resyncs(a, "ana");
    ask(a, driver_stream("ana"));
    answer_as_usual(west, &g_array_index(west->commands, ff_command, 1));
    answer_as_usual(west, last_command(west));
    settle();
    expect_resyncs(a, "");
}

STORY(a_push_that_is_lost_or_cannot_be_sent_brings_a_resync) {
    node *a = add_owner("a"), *g = add_node("g");
    runner *west = &a->runners[WEST];
    ask(g, ride_stream("west-1"));
    a->post.refuses[FF_LANE_PINGS] = true;
    push(west, (ff_message){FF_MESSAGE_DRIVER_LOCATION, .location.ride_id = {"west-1"}});
    pass_ms(EXCHANGE_TICK_MS);
    expect_resyncs(g, "");
    a->post.refuses[FF_LANE_MAIN] = true;
    push(west, ride_news("west-1", ""));
    a->post.refuses[FF_LANE_MAIN] = false;
    pass_ms(EXCHANGE_TICK_MS);
    expect_resyncs(g, "west-1");
    for (int at_desk = 0; at_desk < 2; at_desk++) {
        ask(g, ride_stream("west-1"));
        fake_report_loss(at_desk ? &a->post : &g->post, at_desk ? &g->post : &a->post);
        settle();
        expect_resyncs(g, "west-1");
    }
}

STORY(a_desk_stops_calling_after_a_node_that_has_gone) {
    node *a = add_owner("a"), *g = add_node("g");
    ask(g, ride_stream("west-1"));
    a->post.departed = g->post.node;
    fake_report_loss(&a->post, &g->post);
    pass_ms(EXCHANGE_TICK_MS);
    size_t refusals = a->post.refusals;
    pass_ms(1000);
    assert_int_equal(a->post.refusals, refusals);
}

STORY(a_stream_follows_its_driver_to_another_city) {
    node *a = add_owner("a"), *g = add_node("g");
    runner *west = &a->runners[WEST], *east = &a->runners[EAST];
    ask(g, driver_stream("ana"));
    ask(g, driver_stream("rui"));
    lodge("ana", EAST);
    push(west, residence(FF_MESSAGE_MOVED, driver("ana"), EAST, 2));
    expect_resyncs(g, "ana");
    assert_int_equal(city_for(g, driver_stream("ana")), EAST);
    assert_int_equal(west->commands->len, 2);
    assert_false(is_sent(west, ride_news("west-1", "ana")));
    push(east, ride_news("east-1", "ana"));
    assert_int_equal(rides_pushed(g), 1);

    /* The hint is lost, and a refusal gives the move away. */
    lodge("rui", EAST);
    ask(g, of(FF_COMMAND_SET_DUTY, driver("rui")));
    expect_resyncs(g, "rui");
}

STORY(a_move_that_cannot_be_announced_still_reaches_the_follower) {
    node *a = add_owner("a"), *g = add_node("g");
    ask(g, driver_stream("ana"));
    a->post.refuses[FF_LANE_MAIN] = true;
    push(&a->runners[WEST], residence(FF_MESSAGE_MOVED, driver("ana"), EAST, 2));
    a->post.refuses[FF_LANE_MAIN] = false;
    pass_ms(EXCHANGE_TICK_MS);
    expect_resyncs(g, "ana");
}

static bool list_one_ride(runner *r, const ff_command *command) {
    ff_message item = ride_news("listed-1", "");
    answer(r, command, &item);
    return false;
}

STORY(the_list_of_all_cities_misses_nothing_that_happens_while_it_is_made) {
    node *a = add_owner("a");
    a->runners[WEST].script = a->runners[EAST].script = list_one_ride;
    runner *far = &a->runners[FAR];
    far->holds_replies = true;
    ff_ticket ticket = ask(a, fleet_stream);
    push(&a->runners[WEST], ride_news("west-2", ""));
    assert_int_equal(count_heard(a, ticket, FF_MESSAGE_DONE), 0);
    answer_as_usual(far, last_command(far));
    settle();
    assert_int_equal(count_heard(a, ticket, FF_MESSAGE_RIDE), 3);
    assert_int_equal(expect_reply(a, ticket, FF_MESSAGE_DONE)->omitted, WEST + EAST + FAR);
}

STORY(a_city_that_is_left_out_of_the_list_resyncs_it_once_it_is_back) {
    node *a = add_owner("a");
    runner *east = &a->runners[EAST];
    east->script = refuse_all;
    expect_reply(a, ask(a, fleet_stream), FF_MESSAGE_ERROR);
    announce(east, FF_TENURE_FALTERING, 1);
    expect_reply(a, ask(a, fleet_stream), FF_MESSAGE_DONE);
    pass_ms(500);
    expect_resyncs(a, "");
    announce(east, FF_TENURE_SERVING, 1);
    pass_ms(500);
    expect_resyncs(a, "fleet");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TOLD(a_push_reaches_each_gateway_that_follows_it_once),
        TOLD(the_gateways_of_one_node_are_told_apart),
        TOLD(following_ends_on_request_and_never_begins_with_a_refusal),
        TOLD(a_lost_unfollow_is_repeated_at_the_next_push),
        TOLD(only_a_driver_s_last_stream_cuts_them_off),
        TOLD(a_stream_that_closes_before_its_state_leaves_nothing_behind),
        TOLD(a_gateway_that_closes_or_is_lost_is_forgotten_and_cuts_nobody_off),
        TOLD(a_new_epoch_or_a_reload_resyncs_that_city_s_topics_alone),
        TOLD(a_resync_with_a_request_in_flight_does_not_bring_another),
        TOLD(a_push_that_is_lost_or_cannot_be_sent_brings_a_resync),
        TOLD(a_desk_stops_calling_after_a_node_that_has_gone),
        TOLD(a_stream_follows_its_driver_to_another_city),
        TOLD(a_move_that_cannot_be_announced_still_reaches_the_follower),
        TOLD(the_list_of_all_cities_misses_nothing_that_happens_while_it_is_made),
        TOLD(a_city_that_is_left_out_of_the_list_resyncs_it_once_it_is_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

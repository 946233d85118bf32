/* Commands, while cities change hands and parcels are lost. */
#include "bus/board.h"
#include "bus/exchange.h"

static ff_command step(const char *ride_id) {
    return about(FF_COMMAND_STEP, ride_id);
}

static const ff_message *status_of(node *n) {
    return expect_reply(n, ask(n, (ff_command){.kind = FF_COMMAND_GET_STATUS}), FF_MESSAGE_STATUS);
}

STORY(gateways_with_the_same_ticket_get_their_own_replies) {
    runner *west = &add_owner("a")->runners[WEST];
    node *g = add_node("g"), *h = add_node("h");
    west->holds_replies = true;
    ff_ticket first = ask(g, step("west-1")), second = ask(h, step("west-2"));
    refuse(west, last_command(west), FF_CONFLICT);
    answer_as_usual(west, &g_array_index(west->commands, ff_command, 0));
    settle();
    assert_int_equal(answerer_of(g, first), WEST);
    assert_int_equal(failure_of(h, second), FF_CONFLICT);
}

STORY(a_handover_fails_nothing_and_keeps_the_order) {
    node *a = add_node("a"), *g = add_node("g");
    runner *old = add_runner(a, WEST, FF_TENURE_SERVING, 1);
    runner *heir = add_runner(add_node("b"), WEST, FF_TENURE_WAITING, 0);
    a->post.is_held = true;
    announce(old, FF_TENURE_LEAVING, 1);
    ff_ticket bounced = ask(g, step("west-1"));
    a->post.is_held = false;
    assert_true(fake_deliver_one() && fake_deliver_one()); /* The notice, to both gateways. */
    ff_ticket parked = ask(g, step("west-2"));
    announce(old, FF_TENURE_GONE, 1);
    pass_ms(500);
    assert_true(status_of(g)->status.ready);
    announce(heir, FF_TENURE_SERVING, 2);
    assert_int_equal(answerer_of(g, bounced), WEST);
    assert_int_equal(answerer_of(g, parked), WEST);
    assert_int_equal(old->commands->len, 0);
    assert_string_equal(last_command(heir)->target.text, "west-2");
}

STORY(a_leaver_s_replies_and_bounces_may_come_after_its_heir_s_notice) {
    node *a = add_node("a"), *g = add_node("g");
    runner *old = add_runner(a, WEST, FF_TENURE_SERVING, 1);
    runner *heir = add_runner(add_node("b"), WEST, FF_TENURE_WAITING, 0);
    old->holds_replies = true;
    ff_ticket finished = ask(g, step("west-1"));
    a->post.is_held = true;
    announce(old, FF_TENURE_LEAVING, 1);
    ff_ticket bounced = ask(g, step("west-2"));
    answer_as_usual(old, last_command(old));
    announce(heir, FF_TENURE_SERVING, 2);
    a->post.is_held = false;
    settle();
    assert_int_equal(answerer_of(g, finished), WEST);
    assert_int_equal(answerer_of(g, bounced), WEST);
    assert_int_equal(heir->commands->len, 1);
}

static bool step_down(runner *r, G_GNUC_UNUSED const ff_command *command) {
    r->notice.tenure = FF_TENURE_WAITING;
    publish_notice(r);
    return false;
}

STORY(a_runner_may_step_down_in_the_middle_of_a_command) {
    runner *west = &add_owner("a")->runners[WEST];
    node *g = add_node("g");
    west->script = step_down;
    ff_ticket first = begin(g, step("west-1")), second = ask(g, step("west-2"));
    assert_int_equal(answerer_of(g, first), WEST);
    assert_null(reply_to(g, second));
    west->script = NULL;
    announce(west, FF_TENURE_SERVING, 1);
    assert_int_equal(answerer_of(g, second), WEST);
    assert_int_equal(west->commands->len, 2);
}

STORY(a_city_without_an_owner_parks_for_a_while_and_then_refuses_at_once) {
    node *g = add_node("g");
    add_runner(g, EAST, FF_TENURE_SERVING, 1);
    ff_ticket parked = ask(g, step("west-1"));
    assert_int_equal(city_for(g, step("east-1")), EAST);
    pass_ms(FF_PARKING_MS - EXCHANGE_TICK_MS);
    assert_null(reply_to(g, parked));
    pass_ms(EXCHANGE_TICK_MS);
    assert_int_equal(failure_of(g, parked), FF_UNAVAILABLE);
    assert_int_equal(failure_of(g, begin(g, step("west-1"))), FF_UNAVAILABLE);
}

STORY(a_dead_owner_fails_what_may_have_run_and_its_heir_gets_the_reads) {
    node *a = add_owner("a"), *g = add_node("g");
    a->post.is_cut = true;
    ff_ticket write = ask(g, step("west-1")), read = ask(g, about(FF_COMMAND_GET_RIDE, "west-1"));
    pass_ms(FF_NOTICE_LIFE_MS);
    assert_null(reply_to(g, write));
    pass_ms(EXCHANGE_TICK_MS);
    assert_int_equal(failure_of(g, write), FF_UNAVAILABLE);
    runner *heir = add_runner(add_node("b"), WEST, FF_TENURE_SERVING, 2);
    assert_int_equal(answerer_of(g, read), WEST);
    assert_int_equal(heir->commands->len, 1);
}

STORY(a_loss_that_either_side_notices_fails_a_write_and_repeats_a_read) {
    node *a = add_owner("a"), *g = add_node("g");
    for (int at_desk = 0; at_desk < 2; at_desk++) {
        a->post.is_cut = true;
        ff_ticket write = ask(g, step("west-1"));
        ff_ticket read = ask(g, about(FF_COMMAND_GET_RIDE, "east-1"));
        a->post.is_cut = false;
        fake_report_loss(at_desk ? &a->post : &g->post, at_desk ? &g->post : &a->post);
        settle();
        assert_int_equal(failure_of(g, write), FF_UNAVAILABLE);
        assert_int_equal(answerer_of(g, read), EAST);
    }
    assert_int_equal(a->runners[WEST].commands->len, 0);
}

STORY(what_cannot_be_sent_either_way_gets_a_refusal) {
    node *a = add_owner("a"), *g = add_node("g");
    g->post.refuses[FF_LANE_MAIN] = true;
    assert_int_equal(failure_of(g, ask(g, step("west-1"))), FF_UNAVAILABLE);
    g->post.refuses[FF_LANE_MAIN] = false;
    a->post.refuses[FF_LANE_MAIN] = true;
    ff_ticket unanswered = ask(g, step("west-1"));
    pass_ms(300);
    a->post.refuses[FF_LANE_MAIN] = false;
    pass_ms(EXCHANGE_TICK_MS);
    assert_int_equal(failure_of(g, unanswered), FF_UNAVAILABLE);
    assert_int_equal(a->runners[WEST].commands->len, 1);
}

STORY(a_runner_that_never_answers_costs_one_refusal) {
    node *a = add_owner("a");
    runner *west = &a->runners[WEST];
    west->holds_replies = true;
    ff_ticket ticket = ask(a, step("west-1"));
    pass_ms(FF_PATIENCE_MS);
    answer_as_usual(west, last_command(west));
    settle();
    assert_int_equal(failure_of(a, ticket), FF_UNAVAILABLE);
}

STORY(an_owner_that_wakes_from_a_pause_is_not_believed) {
    node *a = add_owner("a"), *g = add_node("g");
    runner *old = &a->runners[WEST];
    ask(g, following(about(FF_COMMAND_GET_RIDE, "west-1")));
    a->post.is_held = true;
    ff_ticket ticket = ask(g, step("west-1"));
    push(old, ride_news("west-1", "ana"));
    runner *heir = add_runner(add_node("b"), WEST, FF_TENURE_SERVING, 2);
    a->post.is_held = false;
    pass_ms(2 * FF_NOTICE_LIFE_MS);
    assert_int_equal(failure_of(g, ticket), FF_UNAVAILABLE);
    assert_int_equal(count_heard(g, 0, FF_MESSAGE_RIDE), 0);
    ask(g, step("west-2"));
    assert_int_equal(heir->commands->len, 1);
}

STORY(a_lower_epoch_wins_when_it_is_the_only_one_left) {
    node *g = add_node("g");
    runner *old = add_runner(add_node("a"), WEST, FF_TENURE_SERVING, 7);
    announce(old, FF_TENURE_WAITING, 7);
    runner *restored = add_runner(add_node("b"), WEST, FF_TENURE_SERVING, 3);
    ff_ticket ticket = ask(g, step("west-1"));
    assert_null(reply_to(g, ticket));
    pass_ms(FF_NOTICE_LIFE_MS + 2 * EXCHANGE_TICK_MS);
    assert_int_equal(answerer_of(g, ticket), WEST);
    announce(restored, FF_TENURE_SERVING, 2);
    assert_int_equal(status_of(g)->status.items[WEST].epoch, 2);
}

STORY(a_gateway_stays_ready_through_a_takeover_unless_it_is_cut_off) {
    node *a = add_owner("a"), *g = add_node("g");
    a->post.is_cut = true;
    pass_ms(2 * FF_NOTICE_LIFE_MS);
    assert_false(status_of(g)->status.items[WEST].served);
    assert_true(status_of(g)->status.ready);
    g->post.is_cut = true;
    assert_false(status_of(g)->status.ready);
    g->post.is_cut = false;
    pass_ms(FF_PARKING_MS);
    assert_false(status_of(g)->status.ready);
}

STORY(the_status_follows_the_notices) {
    node *a = add_node("a"), *b = add_node("b");
    assert_false(status_of(a)->status.ready);
    runner *east = add_runner(b, EAST, FF_TENURE_FALTERING, 4);
    assert_true(status_of(a)->status.ready);
    a->post.is_clustered = false;
    assert_false(status_of(a)->status.ready);
    a->post.is_clustered = true;
    announce(east, FF_TENURE_SERVING, 5);
    add_runner(a, WEST, FF_TENURE_SERVING, 1);
    const ff_city_status *cities = status_of(a)->status.items;
    assert_true(cities[WEST].owned && cities[WEST].served && cities[EAST].served);
    assert_false(cities[EAST].owned || cities[FAR].served);
    assert_string_equal(cities[EAST].owner.text, "b");
    assert_string_equal(cities[FAR].name, "far");
}

STORY(the_status_has_the_named_city_s_time_and_a_late_notice_does_not_set_it_back) {
    const int64_t day_ms = 86400000;
    node *a = add_owner("a");
    runner *east = &a->runners[EAST];
    east->notice.now_ms = 10 * day_ms;
    east->notice.clock_rate = 100;
    announce(east, FF_TENURE_SERVING, 2);
    east->notice.now_ms -= day_ms;
    announce(east, FF_TENURE_SERVING, 2);
    const ff_message *status =
        reply_to(a, ask(a, in(EAST, (ff_command){.kind = FF_COMMAND_GET_STATUS})));
    assert_in_range(status->now_ms, 10 * day_ms, 11 * day_ms);
    assert_true(status->status.clock_rate == 100);
    assert_in_range(status_of(a)->now_ms, 0, day_ms);
}

STORY(a_runner_hears_its_rivals_and_their_load) {
    node *a = add_owner("a");
    pass_ms(EXCHANGE_TICK_MS);
    runner *rival = add_runner(add_node("b"), WEST, FF_TENURE_WAITING, 0);
    assert_string_equal(rival->peer.node.text, "a");
    assert_int_equal(rival->peer.load, CITY_COUNT);
    assert_string_equal(a->runners[WEST].peer.node.text, "b");
    assert_string_equal(a->runners[EAST].peer.node.text, "");
}

STORY(a_referral_goes_to_the_named_node_or_waits_for_the_owner) {
    runner *west = add_runner(add_node("a"), WEST, FF_TENURE_SERVING, 1);
    node *b = add_node("b");
    runner *heir = add_runner(b, WEST, FF_TENURE_WAITING, 0);
    runner *east = add_runner(b, EAST, FF_TENURE_WAITING, 0);
    push(west, (ff_message){FF_MESSAGE_REFERRAL,
                            .referral = {"west", {"b"}, {.kind = FF_COMMAND_POSITIONS}}});
    assert_int_equal(last_command(heir)->kind, FF_COMMAND_POSITIONS);
    push(west,
         (ff_message){FF_MESSAGE_REFERRAL,
                      .referral = {"east", .command = of(FF_COMMAND_WELCOME, driver("ana"))}});
    announce(east, FF_TENURE_SERVING, 1);
    assert_int_equal(last_command(east)->kind, FF_COMMAND_WELCOME);
    assert_int_equal(last_command(east)->ticket, 0);
}

STORY(a_later_version_s_parcels_do_no_harm) {
    node *a = add_owner("a");
    ff_mailbox *board = g_queue_peek_head(&fake_mailboxes);
    ff_post_address desk = ff_address_of(NULL, "west");
    const uint8_t unknown[] = {200, 10, 1, 0, 0, 0, 0, 0, 0, 0}, cut_short[] = {0, 11, 1};
    ff_mailbox_send(board, &desk, FF_LANE_MAIN, unknown, sizeof unknown);
    ff_mailbox_send(board, &desk, FF_LANE_MAIN, cut_short, sizeof cut_short);
    g_autoptr(GByteArray) longer = g_byte_array_new();
    g_byte_array_append(longer, (const uint8_t[]){FF_PARCEL_COMMAND, 12, [10] = 7, 7}, 12);
    ff_encode_command(longer, &(ff_command){.kind = FF_COMMAND_GET_FIGURES});
    ff_mailbox_send(board, &desk, FF_LANE_MAIN, longer->data, longer->len);
    settle();
    assert_int_equal(a->runners[WEST].commands->len, 1);
    assert_int_equal(last_command(&a->runners[WEST])->kind, FF_COMMAND_GET_FIGURES);
    assert_int_equal(failure_of(a, ask(a, (ff_command){FF_COMMAND_STEP, .step = 99})),
                     FF_UNAVAILABLE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TOLD(gateways_with_the_same_ticket_get_their_own_replies),
        TOLD(a_handover_fails_nothing_and_keeps_the_order),
        TOLD(a_leaver_s_replies_and_bounces_may_come_after_its_heir_s_notice),
        TOLD(a_runner_may_step_down_in_the_middle_of_a_command),
        TOLD(a_city_without_an_owner_parks_for_a_while_and_then_refuses_at_once),
        TOLD(a_dead_owner_fails_what_may_have_run_and_its_heir_gets_the_reads),
        TOLD(a_loss_that_either_side_notices_fails_a_write_and_repeats_a_read),
        TOLD(what_cannot_be_sent_either_way_gets_a_refusal),
        TOLD(a_runner_that_never_answers_costs_one_refusal),
        TOLD(an_owner_that_wakes_from_a_pause_is_not_believed),
        TOLD(a_lower_epoch_wins_when_it_is_the_only_one_left),
        TOLD(a_gateway_stays_ready_through_a_takeover_unless_it_is_cut_off),
        TOLD(the_status_follows_the_notices),
        TOLD(the_status_has_the_named_city_s_time_and_a_late_notice_does_not_set_it_back),
        TOLD(a_runner_hears_its_rivals_and_their_load),
        TOLD(a_referral_goes_to_the_named_node_or_waits_for_the_owner),
        TOLD(a_later_version_s_parcels_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

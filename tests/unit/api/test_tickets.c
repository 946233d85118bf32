#include "api/tickets.h"

#include "testing.h"

static ff_bus *bus;
static ff_tickets *tickets;
static bool answer_at_once;
static ff_ticket last_ticket;
static GString *heard; /* Such as "1:done 2:error ". */

static void reply(ff_ticket ticket, ff_message_kind kind) {
    ff_tickets_deliver(tickets, &(ff_message){kind, .ticket = ticket});
}

static void on_command(void *context G_GNUC_UNUSED, const ff_command *command) {
    last_ticket = command->ticket;
    if (answer_at_once) {
        reply(command->ticket, FF_MESSAGE_DONE);
    }
}

static void on_reply(const ff_waiter *waiter, const ff_message *message) {
    static const char *const names[] = {
        [FF_MESSAGE_DONE] = "done", [FF_MESSAGE_ERROR] = "error", [FF_MESSAGE_RIDE] = "ride"};
    g_string_append_printf(heard, "%d:%s ", (int)waiter->peer, names[message->kind]);
    assert_true(message->kind != FF_MESSAGE_ERROR || message->error.status == FF_UNAVAILABLE);
}

static ff_ticket ask(ff_peer peer, ff_command_kind kind, uint64_t now_ms) {
    ff_tickets_send(tickets, &(ff_command){.kind = kind}, &(ff_waiter){on_reply, .peer = peer},
                    now_ms);
    return last_ticket;
}

static int set_up(void **state G_GNUC_UNUSED) {
    bus = ff_bus_create_local();
    ff_bus_attach_city(bus, on_command, NULL);
    tickets = ff_tickets_create(bus);
    heard = g_string_new("");
    answer_at_once = false;
    return 0;
}

static int tear_down(void **state G_GNUC_UNUSED) {
    ff_tickets_destroy(tickets);
    ff_bus_destroy(bus);
    g_string_free(heard, true);
    return 0;
}

TEST(each_waiter_hears_once_in_whatever_order_replies_come) {
    ff_ticket first = ask(1, FF_COMMAND_BOOK, 0), second = ask(2, FF_COMMAND_BOOK, 0);
    answer_at_once = true;
    ff_ticket third = ask(3, FF_COMMAND_RIDER_LOCATION, 0);
    for (int round = 0; round < 2; round++) {
        reply(third, FF_MESSAGE_RIDE);
        reply(second, FF_MESSAGE_RIDE);
        reply(first, FF_MESSAGE_RIDE);
    }
    ff_tickets_close(tickets);
    assert_string_equal(heard->str, "3:done 2:ride 1:ride ");
}

TEST(a_list_goes_on_until_it_is_done) {
    ff_ticket ticket = ask(1, FF_COMMAND_LIST_LIVE, 0);
    reply(ticket, FF_MESSAGE_RIDE);
    reply(ticket, FF_MESSAGE_RIDE);
    reply(ticket, FF_MESSAGE_DONE);
    reply(ticket, FF_MESSAGE_RIDE);
    assert_string_equal(heard->str, "1:ride 1:ride 1:done ");
}

TEST(a_lost_reply_becomes_an_error) {
    ff_ticket old = ask(1, FF_COMMAND_BOOK, 0), young = ask(2, FF_COMMAND_BOOK, 1);
    ff_tickets_expire(tickets, FF_REPLY_TIMEOUT_MS);
    reply(old, FF_MESSAGE_RIDE);
    reply(young, FF_MESSAGE_RIDE);
    assert_string_equal(heard->str, "1:error 2:ride ");
}

TEST(closing_fails_everyone_and_sends_no_more) {
    ff_ticket before = ask(1, FF_COMMAND_BOOK, 0);
    ff_tickets_close(tickets);
    assert_int_equal(ask(2, FF_COMMAND_BOOK, 0), before);
    assert_string_equal(heard->str, "1:error 2:error ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_waiter_hears_once_in_whatever_order_replies_come,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_list_goes_on_until_it_is_done, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_lost_reply_becomes_an_error, set_up, tear_down),
        cmocka_unit_test_setup_teardown(closing_fails_everyone_and_sends_no_more, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

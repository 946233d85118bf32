#include "city/gate.h"
#include "testing.h"

/* Each reply as the digit of its ticket, a refusal as '!', and a push as '0'. */
static char heard[16];

static void deliver(G_GNUC_UNUSED void *context, const ff_message *message) {
    heard[strlen(heard)] = (char)(message->kind == FF_MESSAGE_ERROR ? '!' : '0' + message->ticket);
}

static ff_gate open_gate(bool is_contested) {
    memset(heard, 0, sizeof heard);
    ff_gate gate;
    ff_gate_init(&gate, (ff_outlet){.deliver = deliver});
    ff_gate_start(&gate, 1, is_contested);
    return gate;
}

static void post(ff_gate *gate, ff_ticket ticket) {
    ff_gate_post(gate, &(ff_message){.kind = FF_MESSAGE_DONE, .ticket = ticket}, 0);
}

static int64_t record(ff_gate *gate, int count) {
    int64_t number = 0;
    for (int i = 0; i < count; i++) {
        number = ff_gate_record(gate, &(ff_change){.kind = FF_CHANGE_STANDING});
    }
    return number;
}

TEST(a_contested_read_waits_for_a_commit_that_began_after_it) {
    ff_gate gate = open_gate(true);
    ff_group group;
    post(&gate, 1);
    assert_true(ff_gate_seal(&gate, 0, &group));
    assert_int_equal(group.change_count, 0);
    post(&gate, 2);
    post(&gate, 0);
    ff_gate_release(&gate, 0);
    assert_string_equal(heard, "1");
    assert_true(ff_gate_seal(&gate, 0, &group));
    ff_gate_release(&gate, 0);
    assert_string_equal(heard, "120");
    assert_false(ff_gate_seal(&gate, 0, &group));
    ff_gate_clear(&gate);
}

TEST(an_uncontested_read_costs_no_commit) {
    ff_gate gate = open_gate(false);
    post(&gate, 1);
    assert_string_equal(heard, "1");
    assert_false(ff_gate_seal(&gate, 0, &(ff_group){0}));
    ff_gate_clear(&gate);
}

TEST(only_a_large_group_goes_out_behind_another_and_a_failure_refuses_all) {
    ff_gate gate = open_gate(true);
    ff_group first, second;
    assert_int_equal(record(&gate, 1), 1);
    post(&gate, 1);
    assert_true(ff_gate_seal(&gate, 0, &first));
    assert_int_equal(record(&gate, FF_GROUP_AHEAD_MIN - 1), 2);
    assert_false(ff_gate_seal(&gate, 0, &second));
    record(&gate, 1);
    post(&gate, 2);
    assert_true(ff_gate_seal(&gate, 0, &second));
    assert_int_equal(second.number, 2);
    assert_int_equal(record(&gate, FF_GROUP_AHEAD_MIN), 3);
    post(&gate, 3);
    assert_false(ff_gate_seal(&gate, 0, &first));

    ff_gate_release(&gate, 0);
    assert_string_equal(heard, "1");
    assert_int_equal(record(&gate, 1), 3);
    ff_gate_fail(&gate, 0);
    assert_string_equal(heard, "1!!");
    ff_gate_clear(&gate);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_contested_read_waits_for_a_commit_that_began_after_it),
        cmocka_unit_test(an_uncontested_read_costs_no_commit),
        cmocka_unit_test(only_a_large_group_goes_out_behind_another_and_a_failure_refuses_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

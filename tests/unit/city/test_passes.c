/* Invitations and revocations. */
#include "office.h"

enum { INVITED_MS = 1000, EXPIRES_MS = 9000 };

static ff_command pass_command(ff_command_kind kind, const char *code, const char *nonce) {
    ff_command command = command_of(kind, FF_OPERATOR, "desk");
    command.pass = (ff_pass){
        .person = {FF_DRIVER, ff_id_of("rui")}, .invited_ms = INVITED_MS, .expires_ms = EXPIRES_MS};
    g_strlcpy(command.pass.invitation, code, sizeof command.pass.invitation);
    g_strlcpy(command.pass.redemption, nonce, sizeof command.pass.redemption);
    return command;
}

static void invite(rig *r, const char *code) {
    ff_message reply = ask(r, pass_command(FF_COMMAND_INVITE, code, ""));
    assert_int_equal(reply.kind, FF_MESSAGE_PASS);
    assert_string_equal(reply.pass.invitation, "");
}

static ff_message redeem(rig *r, const char *code, const char *nonce, int64_t at_ms) {
    ff_command command = pass_command(FF_COMMAND_REDEEM, code, nonce);
    command.pass.joined_ms = at_ms;
    return ask(r, command);
}

RIG_TEST(an_invitation_works_once_even_across_a_restart) {
    invite(r, "code");
    assert_int_equal(redeem(r, "code", "mine", 2000).pass.joined_ms, 2000);
    rig_restart(r);
    assert_int_equal(redeem(r, "code", "theirs", 3000).error.status, FF_GONE);
    assert_int_equal(redeem(r, "", "", 3000).error.status, FF_GONE);
    assert_int_equal(redeem(r, "code", "mine", 3000).pass.joined_ms, 2000);
}

RIG_TEST(one_that_was_replaced_or_has_expired_does_not) {
    invite(r, "old");
    invite(r, "new");
    assert_int_equal(redeem(r, "old", "", 2000).error.status, FF_GONE);
    assert_int_equal(redeem(r, "new", "", EXPIRES_MS).error.status, FF_GONE);
}

RIG_TEST(a_revocation_voids_all_before_it_whatever_the_clocks_say) {
    invite(r, "code");
    redeem(r, "code", "mine", 5000);
    ff_command revoke = pass_command(FF_COMMAND_REVOKE, "", "");
    revoke.pass.revoked_ms = 4000;
    assert_int_equal(ask(r, revoke).pass.revoked_ms, 5000);
    assert_int_equal(count_pushes(r, FF_MESSAGE_PASS), 1);
    assert_int_equal(redeem(r, "code", "mine", 5500).error.status, FF_GONE);
    invite(r, "again");
    assert_int_equal(redeem(r, "again", "", 4500).pass.joined_ms, 5001);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_invitation_works_once_even_across_a_restart),
        cmocka_unit_test(one_that_was_replaced_or_has_expired_does_not),
        cmocka_unit_test(a_revocation_voids_all_before_it_whatever_the_clocks_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "api/shedder.h"

#include "testing.h"

enum { BATCH_BYTES = FF_SHED_BUDGET_BYTES / 10, SENDERS_MAX = 300 };

/* A loop on which a batch takes 2 ms, and a refusal no time. */
typedef struct {
    ff_shedder shedder;
    uint64_t now_ms;
    int taken[SENDERS_MAX];
} loop;

static loop start(void) {
    return (loop){.shedder.dice = ff_random_seeded(1), .now_ms = 1};
}

/* Returns how many were shed. */
static int turn(loop *l, int senders) {
    int shed = 0;
    for (int sender = 0; sender < senders; sender++) {
        ff_error error;
        ff_status status = ff_shedder_admit(&l->shedder, BATCH_BYTES, l->now_ms, &error);
        assert_true(status == FF_OK || status == FF_UNAVAILABLE);
        l->taken[sender] += status == FF_OK;
        l->now_ms += status == FF_OK ? 2 : 0;
        shed += status != FF_OK;
    }
    ff_shedder_end_turn(&l->shedder, l->now_ms);
    return shed;
}

static void overload(loop *l) {
    assert_int_equal(turn(l, SENDERS_MAX), 0);
    assert_in_range(turn(l, SENDERS_MAX), 90, 100);
}

TEST(short_turns_shed_nothing_however_full) {
    loop l = start();
    for (int i = 0; i < 100; i++) {
        assert_int_equal(turn(&l, 99), 0);
    }
}

TEST(bursts_shed_nothing) {
    loop l = start();
    for (int i = 0; i < 100; i++) {
        assert_int_equal(turn(&l, SENDERS_MAX), 0);
        assert_int_equal(turn(&l, 0), 0);
    }
}

TEST(a_stalled_machine_sheds_nothing_of_a_light_load) {
    ff_shedder shedder = {0};
    ff_error error;
    for (uint64_t now_ms = 1; now_ms < 60000; now_ms += 2000) {
        assert_int_equal(ff_shedder_admit(&shedder, BATCH_BYTES, now_ms, &error), FF_OK);
        assert_int_equal(ff_shedder_admit(&shedder, BATCH_BYTES, now_ms + 2000, &error), FF_OK);
        ff_shedder_end_turn(&shedder, now_ms + 2000);
    }
}

TEST(an_overload_keeps_turns_to_the_budget_and_every_sender_has_a_share) {
    loop l = start();
    overload(&l);
    uint64_t began_ms = l.now_ms;
    memset(l.taken, 0, sizeof l.taken);
    for (int i = 0; i < 3000; i++) {
        turn(&l, SENDERS_MAX);
    }
    assert_in_range((l.now_ms - began_ms) / 3000, 19, 20);
    for (int sender = 0; sender < SENDERS_MAX; sender++) {
        assert_in_range(l.taken[sender], 60, 140);
    }
}

TEST(it_ends_with_the_overload) {
    loop l = start();
    overload(&l);
    turn(&l, 10);
    for (int i = 0; i < 50; i++) {
        assert_int_equal(turn(&l, 10), 0);
    }
    assert_int_equal(turn(&l, SENDERS_MAX), 0);
}

TEST(losses_farther_on_shed_at_once_but_only_what_is_over_the_budget) {
    loop l = start();
    ff_shedder_begin(&l.shedder, l.now_ms);
    assert_int_equal(turn(&l, 10), 0);
    assert_in_range(turn(&l, 99), 50, 80);
}

TEST(a_batch_over_the_budget_is_taken_if_it_comes_alone) {
    loop l = start();
    overload(&l);
    turn(&l, 0);
    ff_error error;
    assert_int_equal(ff_shedder_admit(&l.shedder, 40 * (size_t)BATCH_BYTES, l.now_ms, &error),
                     FF_OK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_turns_shed_nothing_however_full),
        cmocka_unit_test(bursts_shed_nothing),
        cmocka_unit_test(a_stalled_machine_sheds_nothing_of_a_light_load),
        cmocka_unit_test(an_overload_keeps_turns_to_the_budget_and_every_sender_has_a_share),
        cmocka_unit_test(it_ends_with_the_overload),
        cmocka_unit_test(losses_farther_on_shed_at_once_but_only_what_is_over_the_budget),
        cmocka_unit_test(a_batch_over_the_budget_is_taken_if_it_comes_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

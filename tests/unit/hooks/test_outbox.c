#include "base/random.h"
#include "hooks/outbox.h"
#include "testing.h"

enum { RIDES = 20, LETTERS = 2000 };

static void add(ff_outbox *outbox, int64_t position, int ride) {
    ff_letter letter = {.position = position, .at_ms = ride, .body = strdup("{}")};
    g_snprintf(letter.ride_id.text, sizeof letter.ride_id.text, "r%d", ride);
    ff_outbox_add(outbox, letter);
}

/* Returns when it was sent. */
static int64_t try_next(ff_outbox *outbox, int64_t now_ms, ff_letter_fate fate) {
    int64_t due_ms = MAX(ff_outbox_due_ms(outbox), now_ms);
    assert_true(due_ms == now_ms || ff_outbox_next(outbox, due_ms - 1) == NULL);
    ff_outbox_settle(outbox, ff_outbox_next(outbox, due_ms), fate, due_ms);
    return due_ms;
}

TEST(a_failing_letter_backs_off_and_holds_up_only_its_ride) {
    ff_outbox *outbox = ff_outbox_create();
    add(outbox, 1, 1);
    add(outbox, 2, 1);
    const int64_t tries_s[] = {0, 1, 3, 7, 15, 31, 63, 123, 183};
    int64_t now_ms = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tries_s); i++) {
        now_ms = try_next(outbox, now_ms, FF_LETTER_UNDELIVERABLE);
        assert_int_equal(now_ms, 1000 * tries_s[i]);
        add(outbox, 3 + (int64_t)i, 2);
        assert_int_equal(try_next(outbox, now_ms, FF_LETTER_TAKEN), now_ms);
        assert_int_equal(ff_outbox_count(outbox), 2);
    }
    assert_true(ff_outbox_is_failing(outbox));
    assert_int_equal(ff_outbox_oldest(outbox)->position, 1);
    now_ms = try_next(outbox, now_ms, FF_LETTER_TAKEN);
    assert_false(ff_outbox_is_failing(outbox));
    assert_int_equal(try_next(outbox, now_ms, FF_LETTER_TAKEN), now_ms);
    assert_int_equal(ff_outbox_due_ms(outbox), INT64_MAX);
    ff_outbox_destroy(outbox);
}

TEST(a_dead_receiver_is_only_probed_and_gets_everything_once_it_is_back) {
    ff_outbox *outbox = ff_outbox_create();
    for (int ride = 0; ride < RIDES; ride++) {
        add(outbox, ride + 1, ride);
    }
    int64_t now_ms = 0;
    for (int i = 0; i < 200; i++) {
        int64_t before_ms = now_ms;
        now_ms = try_next(outbox, now_ms, FF_LETTER_UNDELIVERABLE);
        assert_true(i < 20 || now_ms - before_ms == FF_LAST_PROBE_MS);
    }
    now_ms = try_next(outbox, now_ms, FF_LETTER_TAKEN);
    while (ff_outbox_count(outbox) > 0) {
        assert_int_equal(try_next(outbox, now_ms, FF_LETTER_TAKEN), now_ms);
    }
    ff_outbox_destroy(outbox);
}

TEST(many_refused_letters_delay_no_new_one) {
    ff_outbox *outbox = ff_outbox_create();
    for (int ride = 0; ride < RIDES; ride++) {
        add(outbox, ride + 1, ride);
    }
    int64_t now_ms = 0;
    for (int i = 0; i < 200; i++) {
        now_ms = try_next(outbox, now_ms, FF_LETTER_REFUSED);
    }
    add(outbox, RIDES + 1, RIDES);
    assert_int_equal(ff_outbox_next(outbox, now_ms)->position, RIDES + 1);
    ff_outbox_destroy(outbox);
}

TEST(whatever_fails_each_ride_s_letters_are_taken_once_and_in_order) {
    ff_random random = ff_random_seeded(1);
    ff_outbox *outbox = ff_outbox_create();
    g_autoptr(GPtrArray) out = g_ptr_array_new();
    int ride_of[LETTERS + 1] = {0};
    bool is_taken[LETTERS + 1] = {false};
    int64_t added = 0, oldest = 1;
    for (int64_t now_ms = 0; oldest <= LETTERS; now_ms += ff_random_below(&random, 500)) {
        if (added < LETTERS) {
            added++;
            ride_of[added] = (int)ff_random_below(&random, RIDES);
            add(outbox, added, ride_of[added]);
        }
        for (const ff_letter *letter; (letter = ff_outbox_next(outbox, now_ms)) != NULL;) {
            for (int64_t earlier = oldest; earlier < letter->position; earlier++) {
                assert_true(is_taken[earlier] || ride_of[earlier] != ride_of[letter->position]);
            }
            g_ptr_array_add(out, (void *)letter);
        }
        assert_in_range(out->len, 0, FF_LETTERS_OUT_MAX);
        if (out->len > 0) {
            const ff_letter *letter =
                g_ptr_array_remove_index(out, ff_random_below(&random, out->len));
            assert_false(is_taken[letter->position]);
            ff_letter_fate fate = (ff_letter_fate)(ff_random_below(&random, 4) % 3);
            is_taken[letter->position] = fate == FF_LETTER_TAKEN;
            ff_outbox_settle(outbox, letter, fate, now_ms);
        }
        while (oldest <= added && is_taken[oldest]) {
            oldest++;
        }
        assert_true(oldest > added ? ff_outbox_oldest(outbox) == NULL
                                   : ff_outbox_oldest(outbox)->position == oldest);
    }
    ff_outbox_destroy(outbox);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failing_letter_backs_off_and_holds_up_only_its_ride),
        cmocka_unit_test(a_dead_receiver_is_only_probed_and_gets_everything_once_it_is_back),
        cmocka_unit_test(many_refused_letters_delay_no_new_one),
        cmocka_unit_test(whatever_fails_each_ride_s_letters_are_taken_once_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

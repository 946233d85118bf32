#include "base/random.h"
#include "pricing/trail.h"
#include "testing.h"

static void upload(GArray *trail, const ff_fix *fixes, guint count, guint expected_new) {
    g_autoptr(GArray) batch = g_array_append_vals(ff_trail_create(), fixes, count);
    ff_trail_merge(trail, batch);
    assert_int_equal(batch->len, expected_new);
}

TEST(neither_the_order_nor_the_repetition_of_uploads_matters) {
    enum { COUNT = 60, BATCH = 8 };
    ff_fix all[COUNT];
    for (int i = 0; i < COUNT; i++) {
        all[i] = (ff_fix){i / 4, i / 2, i}; /* Some share a time, and some a latitude too. */
    }
    ff_random random = ff_random_seeded(1);
    for (int round = 0; round < 100; round++) {
        g_autoptr(GArray) trail = ff_trail_create();
        bool was_sent[COUNT] = {false};
        while (trail->len < COUNT) {
            ff_fix batch[BATCH];
            guint unsent = 0;
            for (size_t i = 0; i < BATCH; i++) {
                uint32_t chosen = ff_random_below(&random, COUNT);
                batch[i] = all[chosen];
                unsent += !was_sent[chosen];
                was_sent[chosen] = true;
            }
            upload(trail, batch, BATCH, unsent);
        }
        assert_memory_equal(trail->data, all, sizeof all);
    }
}

TEST(a_full_trail_takes_no_more) {
    g_autofree ff_fix *fixes = g_new0(ff_fix, FF_TRAIL_MAX + 1);
    for (int i = 0; i <= FF_TRAIL_MAX; i++) {
        fixes[i].at_ms = i;
    }
    g_autoptr(GArray) trail = ff_trail_create();
    upload(trail, fixes, FF_TRAIL_MAX + 1, FF_TRAIL_MAX);
    upload(trail, &fixes[FF_TRAIL_MAX], 1, 0);
}

TEST(the_gap_counts_both_ends_and_nothing_beyond_them) {
    g_autoptr(GArray) trail = ff_trail_create();
    assert_int_equal(ff_trail_gap_ms(trail, 10, 50), 40);
    upload(trail, (ff_fix[]){{.at_ms = 100}, {.at_ms = 130}, {.at_ms = 140}}, 3, 3);
    assert_int_equal(ff_trail_gap_ms(trail, 100, 140), 30);
    assert_int_equal(ff_trail_gap_ms(trail, 50, 140), 50);
    assert_int_equal(ff_trail_gap_ms(trail, 100, 200), 60);
    assert_int_equal(ff_trail_gap_ms(trail, 125, 140), 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neither_the_order_nor_the_repetition_of_uploads_matters),
        cmocka_unit_test(a_full_trail_takes_no_more),
        cmocka_unit_test(the_gap_counts_both_ends_and_nothing_beyond_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

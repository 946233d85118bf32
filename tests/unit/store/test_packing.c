#include "store/packing.h"
#include "testing.h"

static void assert_round_trip(const ff_chunk *chunk) {
    ff_packed packed;
    ff_chunk_pack(chunk, &packed);
    assert_in_range(packed.size, 1, FF_PACKED_MAX);
    ff_chunk back;
    assert_true(ff_chunk_unpack(packed.bytes, packed.size, &back));
    assert_int_equal(back.count, chunk->count);
    assert_memory_equal(back.fixes, chunk->fixes, chunk->count * sizeof(ff_fix));
}

/* Stores hold these bytes, so they never change. */
TEST(the_bytes_are_as_documented) {
    const ff_chunk chunk = {.count = 2, .fixes = {{300, 1, -1}, {299, 65, -1}}};
    const uint8_t expected[] = {1, 0xd8, 0x04, 2, 1, 1, 0x80, 0x01, 0};
    ff_packed packed;
    ff_chunk_pack(&chunk, &packed);
    assert_int_equal(packed.size, sizeof expected);
    assert_memory_equal(packed.bytes, expected, sizeof expected);
}

TEST(any_fixes_come_back) {
    ff_chunk chunk = {.count = FF_CHUNK_MAX};
    for (int i = 0; i < FF_CHUNK_MAX; i++) {
        int sign = i % 2 == 0 ? 1 : -1;
        chunk.fixes[i] = (ff_fix){sign > 0 ? INT64_MIN : 0, sign * 900000000, sign * 1800000000};
    }
    assert_round_trip(&chunk);

    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (chunk.count = 0; chunk.count <= FF_CHUNK_MAX; chunk.count++) {
        for (size_t i = 0; i < chunk.count; i++) {
            int64_t at_ms = (int64_t)g_rand_int(dice) << g_rand_int_range(dice, 0, 31);
            chunk.fixes[i] = (ff_fix){at_ms, g_rand_int_range(dice, -900000000, 900000000),
                                      2 * g_rand_int_range(dice, -900000000, 900000000)};
        }
        assert_round_trip(&chunk);
    }
}

#define assert_refused(...)                                                                        \
    assert_false(                                                                                  \
        ff_chunk_unpack((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}), &chunk))

TEST(other_bytes_are_refused) {
    ff_chunk chunk;
    assert_false(ff_chunk_unpack(NULL, 0, &chunk));
    assert_refused(2, 0, 0, 0);                            /* A later version. */
    assert_refused(1, 0, 0);                               /* Half a fix. */
    assert_refused(1, 0, 0, 0x80);                         /* Half a number. */
    assert_refused(1, 0, 0xfe, 0xff, 0xff, 0xff, 0x07, 0); /* North of the pole. */
    const uint8_t too_many[1 + 3 * (FF_CHUNK_MAX + 1)] = {1};
    assert_false(ff_chunk_unpack(too_many, sizeof too_many, &chunk));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_are_as_documented),
        cmocka_unit_test(any_fixes_come_back),
        cmocka_unit_test(other_bytes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

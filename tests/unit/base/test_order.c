#include "base/order.h"
#include "base/random.h"

#include "testing.h"

TEST(keys_come_least_first_and_equal_ones_in_turn) {
    ff_random random = ff_random_seeded(1);
    for (size_t round = 0; round < 2000; round++) {
        size_t count = round % (FF_ORDER_MAX + 1);
        float keys[FF_ORDER_MAX];
        uint16_t positions[FF_ORDER_MAX];
        for (size_t i = 0; i < count; i++) {
            keys[i] = (float)ff_random_below(&random, 50) * 1e-9F;
        }
        ff_order_roughly(keys, count, positions);
        for (size_t i = 1; i < count; i++) {
            uint16_t before = positions[i - 1], own = positions[i];
            assert_true(before < count && own < count);
            assert_true(keys[before] < keys[own] || (keys[before] == keys[own] && before < own));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_come_least_first_and_equal_ones_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

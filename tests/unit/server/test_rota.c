/* Turns among the cities of a process. */
#include "server/rota.h"
#include "testing.h"

enum { PLACES = FF_ROTA_TURNS + 3, NEXT = FF_ROTA_TURNS };

static void count_call(void *calls) {
    ++*(int *)calls;
}

TEST(turns_go_round_in_the_order_of_asking) {
    uv_loop_t loop;
    uv_loop_init(&loop);
    ff_rota_place *places[PLACES];
    int calls[PLACES] = {0};
    for (int i = 0; i < PLACES; i++) {
        places[i] = ff_rota_join(&loop, count_call, &calls[i]);
        assert_int_equal(ff_rota_ask(places[i]), i < FF_ROTA_TURNS);
    }
    ff_rota_pass(places[NEXT]); /* It gives up waiting. */
    ff_rota_pass(places[0]);
    assert_false(ff_rota_ask(places[0]));
    uv_run(&loop, UV_RUN_NOWAIT);
    assert_memory_equal(calls, ((int[PLACES]){[NEXT + 1] = 1}), sizeof calls);
    assert_true(ff_rota_ask(places[NEXT + 1]));

    ff_rota_leave(places[NEXT + 1]);
    uv_run(&loop, UV_RUN_NOWAIT);
    assert_int_equal(calls[NEXT + 2], 1);
    assert_false(ff_rota_ask(places[0]));
    for (int i = 0; i < PLACES; i++) {
        if (i != NEXT + 1) {
            ff_rota_leave(places[i]);
        }
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(turns_go_round_in_the_order_of_asking),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

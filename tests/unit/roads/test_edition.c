#include "roads/network.h"
#include "sketch.h"
#include "testing.h"

#include <pthread.h>
#include <stdatomic.h>

enum { READERS = 2, QUERIES = 3000 };

/* From a to d, 300 m and 30 s. */
static sketch build_street(void) {
    sketch map = sketch_begin();
    for (int i = 0; i < 4; i++) {
        sketch_node(&map, (char)('a' + i), 100.0 * i, 0, "");
    }
    sketch_way(&map, 'A', "ab", STREET);
    sketch_way(&map, 'B', "bc", STREET);
    sketch_way(&map, 'C', "cd", STREET);
    sketch_build(&map);
    return map;
}

static void set_speed_factor(ff_roads *roads, double factor) {
    ff_roads_set_costs(roads, ff_costs_of(&roads->graph, factor));
}

typedef struct {
    const sketch *map;
    const ff_roads *roads;
    atomic_uint fast, slow, torn;
} survey;

static void note(survey *s, uint32_t time_ms) {
    long time_s = lround(time_ms / 1000.0);
    atomic_fetch_add(time_s == 30 ? &s->fast : time_s == 60 ? &s->slow : &s->torn, 1);
}

static void ask(survey *s, ff_router *router) {
    ff_place from = sketch_snap(s->map, 0, 0, FF_NO_HEADING, FF_SNAP_CAR);
    ff_place to = sketch_snap(s->map, 300, 0, FF_NO_HEADING, FF_SNAP_STOP);
    ff_route route;
    uint32_t time_ms;
    note(s, ff_router_route(router, &from, &to, &route) ? route.duration_ms : 0);
    ff_router_times_to(router, &from, 1, &to, &time_ms);
    note(s, time_ms);
}

static bool is_complete(survey *s) {
    return s->torn > 0 || (s->fast >= QUERIES && s->slow >= QUERIES);
}

static void *keep_asking(void *context) {
    survey *s = context;
    ff_router *router = ff_router_create(s->roads);
    while (!is_complete(s)) {
        ask(s, router);
    }
    ff_router_destroy(router);
    return NULL;
}

TEST(a_query_sees_the_old_costs_or_the_new_and_never_both) {
    sketch map = build_street();
    survey s = {.map = &map, .roads = map.roads};
    pthread_t readers[READERS];
    for (size_t i = 0; i < READERS; i++) {
        assert_int_equal(pthread_create(&readers[i], NULL, keep_asking, &s), 0);
    }
    for (bool is_slow = true; !is_complete(&s); is_slow = !is_slow) {
        set_speed_factor(map.roads, is_slow ? 0.5 : 1);
    }
    for (size_t i = 0; i < READERS; i++) {
        pthread_join(readers[i], NULL);
    }
    assert_int_equal(s.torn, 0);
    sketch_end(&map);
}

TEST(a_held_metric_outlives_its_replacement) {
    sketch map = build_street();
    const ff_metric *held = ff_edition_hold(map.roads->edition);
    set_speed_factor(map.roads, 0.5);
    assert_near(sketch_trip(&map, 'a', 'b').duration_ms, 20000, 5);
    assert_near(held->costs.link_ms[0], 10000, 5);
    ff_metric_release(held);
    sketch_end(&map);
}

TEST(a_twin_has_times_of_its_own) {
    sketch map = build_street();
    ff_roads *twin = ff_roads_create_twin(map.roads);
    ff_router *router = ff_router_create(twin);
    survey s = {.map = &map, .roads = twin};
    set_speed_factor(map.roads, 2);
    ask(&s, router);
    set_speed_factor(twin, 0.5);
    ask(&s, router);
    assert_true(s.fast == 2 && s.slow == 2);
    assert_near(sketch_trip(&map, 'a', 'd').duration_ms, 15000, 5);
    ff_router_destroy(router);
    ff_roads_destroy(twin);
    sketch_end(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_query_sees_the_old_costs_or_the_new_and_never_both),
        cmocka_unit_test(a_held_metric_outlives_its_replacement),
        cmocka_unit_test(a_twin_has_times_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

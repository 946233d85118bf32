#include "base/random.h"
#include "roads/network.h"
#include "roads/sweep.h"
#include "sketch.h"
#include "testing.h"

enum { SIDE = 5 };

/* A skewed grid in which every other street is one-way and twice as fast. */
static sketch build_grid(ff_random *random) {
    sketch map = sketch_begin();
    for (int row = 0; row < SIDE; row++) {
        char across[SIDE + 1] = "", down[SIDE + 1] = "";
        for (int column = 0; column < SIDE; column++) {
            across[column] = (char)('a' + row * SIDE + column);
            down[column] = (char)('a' + column * SIDE + row);
            sketch_node(&map, across[column], 200.0 * column + ff_random_between(random, 0, 80),
                        200.0 * row + ff_random_between(random, 0, 80), "");
        }
        const char *tags = row % 2 == 0 ? STREET : "highway=primary,maxspeed=72,oneway=yes";
        sketch_way(&map, (char)('A' + row), across, tags);
        sketch_way(&map, (char)('N' + row), down, tags);
    }
    sketch_build(&map);
    return map;
}

/* By Bellman and Ford: the time from the start of one vertex to the start of each. */
static double *slow_times_s(const ff_roads *roads, uint32_t start) {
    const ff_graph *graph = &roads->graph;
    const ff_metric *metric = ff_edition_hold(roads->edition);
    double *times_s = g_new0(double, graph->vertex_count);
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        times_s[vertex] = vertex == start ? 0 : INFINITY;
    }
    for (uint32_t step = 0; step < graph->vertex_count * graph->vertex_count; step++) {
        uint32_t from = step % graph->vertex_count;
        for (uint32_t i = graph->first_turn[from]; i < graph->first_turn[from + 1]; i++) {
            double step_ms = metric->costs.link_ms[graph->link_of[from]] + metric->costs.turn_ms[i];
            times_s[graph->turns[i].to] =
                fmin(times_s[graph->turns[i].to], times_s[from] + step_ms / 1000);
        }
    }
    ff_metric_release(metric);
    return times_s;
}

TEST(a_sweep_finds_the_fastest_way_to_every_vertex_whatever_its_goal) {
    ff_random random = ff_random_seeded(1);
    sketch map = build_grid(&random);
    const ff_graph *graph = &map.roads->graph;
    ff_sweep *sweep = ff_sweep_create(graph);
    for (uint32_t start = 0; start < graph->vertex_count; start++) {
        double *times_s = slow_times_s(map.roads, start);
        ff_sweep_reset(sweep, map.nodes['a' + ff_random_below(&random, SIDE * SIDE)],
                       (ff_prices){.per_s = 1});
        ff_sweep_add(sweep, (ff_scout){.vertex = start});
        uint32_t reached = 0;
        for (ff_scout car; ff_sweep_next(sweep, INFINITY, &car); reached++) {
            if (car.vertex != start) {
                assert_near(car.cost, times_s[car.vertex], 0.02);
            }
        }
        g_free(times_s);
        assert_int_equal(reached, graph->vertex_count);
    }
    ff_sweep_destroy(sweep);
    sketch_end(&map);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweep_finds_the_fastest_way_to_every_vertex_whatever_its_goal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

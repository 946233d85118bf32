/* The solver against the textbook's, and whole batches against the `closest` policy. */
#include "measure.h"

#include "base/check.h"
#include "base/random.h"
#include "match/assign.h"
#include "match/match.h"

#include <stdio.h>

enum { PEOPLE_MAX = 3000, CANDIDATES = 20 };

#define MS_PER_METRE 120.0
#define UNSERVED INT64_C(1000000000000)
#define NONE UINT32_MAX

static const ff_point CENTRE = {40.7549, -73.984};

typedef struct {
    const char *name;
    uint32_t riders, cars;
    double rider_spread_m, car_spread_m;
} scenario;

typedef struct {
    scenario scenario;
    ff_random random;
    ff_index *index;
    ff_point cars[PEOPLE_MAX];
    ff_match_rider riders[PEOPLE_MAX];

    /* For the solvers. */
    ff_edge_list lists[PEOPLE_MAX];
    ff_demand demands[PEOPLE_MAX];
    size_t group_count;
    int64_t our_total, their_total;

    /* For whole batches. */
    ff_match_rules rules;
    ff_matcher *matcher;
    ff_batch *batch;
} town;

static ff_point somewhere(town *t, double spread_m) {
    double bearing_deg = ff_random_between(&t->random, 0, 360);
    return ff_point_moved(CENTRE, bearing_deg,
                          spread_m * sqrt(ff_random_between(&t->random, 0, 1)));
}

static town *create_town(scenario s) {
    town *t = g_new0(town, 1);
    t->scenario = s;
    t->random = ff_random_seeded(1);
    t->index = ff_index_create();
    for (uint32_t car = 0; car < s.cars; car++) {
        t->cars[car] = somewhere(t, s.car_spread_m);
        ff_index_put(t->index, car, t->cars[car], 0, 0);
    }
    for (uint32_t rider = 0; rider < s.riders; rider++) {
        t->riders[rider] = (ff_match_rider){.asked = somewhere(t, s.rider_spread_m),
                                            .waited_ms = (s.riders - rider) * 1000 / s.riders};
    }
    return t;
}

static void destroy_town(town *t) {
    for (size_t group = 0; group < t->group_count; group++) {
        g_free(t->lists[group].edges);
    }
    ff_batch_destroy(t->batch);
    ff_matcher_destroy(t->matcher);
    ff_index_destroy(t->index);
    g_free(t);
}

/* Riders at one gate share a list of every car. Roads add up to half to a straight line. */
static void list_edges(town *t) {
    bool one_gate = t->scenario.rider_spread_m == 0;
    t->group_count = one_gate ? 1 : t->scenario.riders;
    for (size_t group = 0; group < t->group_count; group++) {
        ff_hit hits[PEOPLE_MAX];
        ff_search search = {.from = t->riders[group].asked, .radius_m = INFINITY, .products = 1};
        size_t count = ff_index_nearest(t->index, search, hits, one_gate ? PEOPLE_MAX : CANDIDATES);
        t->lists[group] = (ff_edge_list){.edges = g_new(ff_edge, count), .count = count};
        for (size_t i = 0; i < count; i++) {
            double road_m = hits[i].distance_m * ff_random_between(&t->random, 1, 1.5);
            t->lists[group].edges[i] = (ff_edge){hits[i].driver, (int32_t)(road_m * MS_PER_METRE)};
        }
        ff_edges_sort(t->lists[group]);
    }
    for (uint32_t rider = 0; rider < t->scenario.riders; rider++) {
        t->demands[rider] = (ff_demand){.group = one_gate ? 0 : rider};
    }
}

static size_t run_solver(void *context) {
    town *t = context;
    uint32_t group_by_car[PEOPLE_MAX];
    ff_assignment problem = {.groups = t->lists,
                             .group_count = t->group_count,
                             .riders = t->demands,
                             .rider_count = t->scenario.riders,
                             .car_count = t->scenario.cars,
                             .work_max = UINT64_MAX};
    ff_assign(&problem, group_by_car);
    t->our_total = UNSERVED * t->scenario.riders;
    for (size_t group = 0; group < t->group_count; group++) {
        for (size_t i = 0; i < t->lists[group].count; i++) {
            ff_edge edge = t->lists[group].edges[i];
            t->our_total += group_by_car[edge.car] == group ? edge.cost - UNSERVED : 0;
        }
    }
    return 1;
}

/* The Hungarian method by shortest augmenting paths, over the same sparse lists: a row per rider,
 * and a column per car and for each rider's going without. */
enum { COLUMNS = 2 * PEOPLE_MAX };

typedef struct {
    int64_t row_duals[PEOPLE_MAX], column_duals[COLUMNS], distances[COLUMNS];
    uint32_t column_of[PEOPLE_MAX], row_of[COLUMNS], came_from[COLUMNS];
    uint32_t reached[COLUMNS]; /* Those that are settled come first. */
    size_t reached_count, settled_count;
} hungarian;

static void relax(hungarian *h, uint32_t row, uint32_t column, int64_t cost) {
    int64_t distance = cost - h->row_duals[row] - h->column_duals[column];
    if (distance < h->distances[column]) {
        if (h->distances[column] == INT64_MAX) {
            h->reached[h->reached_count++] = column;
        }
        h->distances[column] = distance;
        h->came_from[column] = row;
    }
}

static uint32_t settle_nearest(hungarian *h) {
    size_t nearest = h->settled_count;
    for (size_t i = nearest + 1; i < h->reached_count; i++) {
        if (h->distances[h->reached[i]] < h->distances[h->reached[nearest]]) {
            nearest = i;
        }
    }
    uint32_t column = h->reached[nearest];
    h->reached[nearest] = h->reached[h->settled_count];
    h->reached[h->settled_count++] = column;
    return column;
}

/* Returns how much the new row adds to the total. */
static int64_t add_row(hungarian *h, const town *t, uint32_t start) {
    int64_t distance = 0;
    uint32_t column = NONE;
    h->reached_count = h->settled_count = 0;
    for (uint32_t row = start; row != NONE; row = h->row_of[column]) {
        ff_edge_list list = t->lists[t->demands[row].group];
        for (size_t i = 0; i < list.count; i++) {
            relax(h, row, list.edges[i].car, distance + list.edges[i].cost);
        }
        relax(h, row, PEOPLE_MAX + row, distance + UNSERVED);
        column = settle_nearest(h);
        distance = h->distances[column];
    }
    h->row_duals[start] = distance;
    for (size_t i = 0; i < h->reached_count; i++) {
        uint32_t reached = h->reached[i];
        if (i + 1 < h->settled_count) {
            h->row_duals[h->row_of[reached]] += distance - h->distances[reached];
            h->column_duals[reached] -= distance - h->distances[reached];
        }
        h->distances[reached] = INT64_MAX;
    }
    for (uint32_t row = NONE; row != start;) {
        row = h->row_of[column] = h->came_from[column];
        uint32_t released = h->column_of[row];
        h->column_of[row] = column;
        column = released;
    }
    return distance;
}

static size_t run_hungarian(void *context) {
    town *t = context;
    g_autofree hungarian *h = g_new0(hungarian, 1);
    for (size_t column = 0; column < COLUMNS; column++) {
        h->row_of[column] = NONE;
        h->distances[column] = INT64_MAX;
    }
    t->their_total = 0;
    for (uint32_t row = 0; row < t->scenario.riders; row++) {
        t->their_total += add_row(h, t, row);
    }
    return 1;
}

static void compare_solvers(scenario s) {
    town *t = create_town(s);
    list_edges(t);
    printf("\n%s\n", s.name);
    bench_compare((bench_work){"assignment", run_solver, NULL, t},
                  (bench_work){"sparse Hungarian method", run_hungarian, NULL, t});
    FF_CHECK(t->our_total == t->their_total);
    destroy_town(t);
}

static ff_match_car describe(void *context, uint32_t driver) {
    const town *t = context;
    return (ff_match_car){.pose = {t->cars[driver], FF_NO_HEADING}, .acceptance = 1};
}

static size_t run_gather(void *context) {
    town *t = context;
    ff_match_fleet fleet = {.index = t->index, .describe = describe, .context = t};
    ff_batch_destroy(t->batch);
    t->batch = ff_batch_gather(&t->rules, &fleet, t->riders, t->scenario.riders);
    return 1;
}

static void regather(void *context) {
    run_gather(context);
}

static size_t run_solve(void *context) {
    town *t = context;
    ff_matcher_solve(t->matcher, t->batch);
    return 1;
}

static town *create_matching_town(scenario s, const ff_roads *roads, ff_match_policy policy) {
    town *t = create_town(s);
    t->rules =
        (ff_match_rules){.policy = policy, .radius_m = 3000, .max_eta_s = 720, .wait_weight = 1};
    t->matcher = ff_matcher_create(roads);
    for (uint32_t i = 0; i < s.riders; i++) {
        ff_pose asked = {t->riders[i].asked, FF_NO_HEADING};
        FF_CHECK(ff_roads_snap(roads, asked, FF_SNAP_STOP, &t->riders[i].pickup));
    }
    return t;
}

static void report_outcome(const char *policy, const town *t) {
    size_t outcomes[FF_MATCHED + 1] = {0};
    double total_s = 0;
    for (uint32_t rider = 0; rider < t->scenario.riders; rider++) {
        const ff_proposal *proposal = ff_batch_proposal(t->batch, rider);
        outcomes[proposal->outcome]++;
        total_s += proposal->outcome == FF_MATCHED ? proposal->choices[0].eta_ms / 1000.0 : 0;
    }
    printf("%s: %zu matched, %.1f s away on average; %zu deferred\n", policy, outcomes[FF_MATCHED],
           total_s / (double)outcomes[FF_MATCHED], outcomes[FF_DEFERRED]);
}

static void compare_policies(scenario s) {
    ff_roads *roads = ff_roads_create_straight((ff_road_options){.speed_factor = 1});
    town *batch = create_matching_town(s, roads, FF_MATCH_BATCH);
    town *closest = create_matching_town(s, roads, FF_MATCH_CLOSEST);
    printf("\n%s, without a map\n", s.name);
    bench_compare((bench_work){"gather a batch", run_gather, NULL, batch},
                  (bench_work){"under closest", run_gather, NULL, closest});
    bench_compare((bench_work){"solve a batch", run_solve, regather, batch},
                  (bench_work){"under closest", run_solve, regather, closest});
    report_outcome("batch", batch);
    report_outcome("closest", closest);
    destroy_town(batch);
    destroy_town(closest);
    ff_roads_destroy(roads);
}

int main(void) {
    compare_solvers((scenario){"3,000 riders, 3,000 cars, 20 candidates", 3000, 3000, 8e3, 8e3});
    compare_solvers((scenario){"2,000 riders, 3,000 cars, 20 candidates", 2000, 3000, 8e3, 8e3});
    compare_solvers((scenario){"3,000 riders, 2,000 cars, 20 candidates", 3000, 2000, 8e3, 8e3});
    compare_solvers((scenario){"500 riders at one gate, 500 cars", 500, 500, 0, 2500});
    compare_policies((scenario){"3,000 riders over a city, 3,000 cars", 3000, 3000, 8e3, 8e3});
    compare_policies((scenario){"3,000 riders at one gate, 3,000 cars", 3000, 3000, 0, 2500});
    compare_policies((scenario){"3,000 riders within 100 m, 3,000 cars", 3000, 3000, 100, 2500});
    compare_policies((scenario){"3,000 riders within 1 km, 3,000 cars", 3000, 3000, 1e3, 2500});
    return 0;
}

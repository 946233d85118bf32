/* Road times and snapping on a map, against Dijkstra's algorithm and a scan: bench_roads MAP */
#include "../tests/unit/roads/dijkstra.h"
#include "../tests/unit/roads/scan.h"
#include "base/check.h"
#include "base/random.h"
#include "maps/map_file.h"
#include "measure.h"

#include <stdio.h>
#include <string.h>

/* The slow peers get the first few queries of each round. */
enum { CARS = 20, QUERIES = 2000, SLOW_QUERIES = 50 };

static const ff_road_options OPTIONS = {.speed_factor = 1, .snap_m = 500};
static const double NEARBY_M = 2000, GPS_NOISE_M = 5;

typedef struct {
    ff_pose pickup_pose, car_poses[CARS];
    ff_place pickup, cars[CARS];
    ff_place anywhere;
} query;

typedef struct {
    ff_roads *roads;
    ff_router *router;
    dijkstra peer;
    query queries[QUERIES];
    uint32_t durations_ms[CARS];
    double nearest_m;
} bench;

static ff_place pick(const ff_roads *roads, ff_random *random) {
    ff_place place;
    FF_CHECK(ff_roads_pick(roads, ff_random_bits(random), &place));
    return place;
}

static ff_point scatter(ff_point point, double radius_m, ff_random *random) {
    double bearing_deg = ff_random_between(random, 0, 360);
    return ff_point_moved(point, bearing_deg, radius_m * sqrt(ff_random_between(random, 0, 1)));
}

/* The cars are on roads all over a disc around the pickup, and report a noisy fix and a heading. */
static void make_query(const ff_roads *roads, ff_random *random, query *out) {
    out->anywhere = pick(roads, random);
    out->pickup_pose = (ff_pose){scatter(pick(roads, random).point, 20, random), FF_NO_HEADING};
    FF_CHECK(ff_roads_snap(roads, out->pickup_pose, FF_SNAP_STOP, &out->pickup));
    for (size_t car = 0; car < CARS;) {
        ff_pose pose = {scatter(out->pickup.point, NEARBY_M, random), FF_NO_HEADING};
        ff_place on_road;
        if (ff_roads_snap(roads, pose, FF_SNAP_CAR, &on_road)) {
            out->car_poses[car] = (ff_pose){scatter(on_road.point, GPS_NOISE_M, random),
                                            (ff_heading)ff_random_below(random, 360)};
            FF_CHECK(ff_roads_snap(roads, out->car_poses[car], FF_SNAP_CAR, &out->cars[car]));
            car++;
        }
    }
}

static void check_answers(bench *run) {
    for (size_t i = 0; i < QUERIES; i++) {
        const query *asked = &run->queries[i];
        uint32_t expected_ms[CARS];
        dijkstra_times_to(&run->peer, asked->cars, CARS, &asked->pickup, expected_ms);
        ff_router_times_to(run->router, asked->cars, CARS, &asked->pickup, run->durations_ms);
        FF_CHECK(memcmp(run->durations_ms, expected_ms, sizeof expected_ms) == 0);
        if (i < SLOW_QUERIES) {
            ff_route route;
            dijkstra_times_to(&run->peer, &asked->anywhere, 1, &asked->pickup, expected_ms);
            FF_CHECK(ff_router_route(run->router, &asked->anywhere, &asked->pickup, &route));
            FF_CHECK(route.duration_ms == expected_ms[0]);
            ff_point point = asked->pickup_pose.point;
            FF_CHECK(fabs(ff_distance_m(point, asked->pickup.point) -
                          scan_nearest_m(run->roads, point, FF_SNAP_STOP)) < 1.01);
        }
    }
}

static size_t cars_by_hierarchy(void *context) {
    bench *run = context;
    for (const query *asked = run->queries; asked < run->queries + QUERIES; asked++) {
        ff_router_times_to(run->router, asked->cars, CARS, &asked->pickup, run->durations_ms);
    }
    return QUERIES;
}

static size_t cars_by_dijkstra(void *context) {
    bench *run = context;
    for (const query *asked = run->queries; asked < run->queries + QUERIES; asked++) {
        dijkstra_times_to(&run->peer, asked->cars, CARS, &asked->pickup, run->durations_ms);
    }
    return QUERIES;
}

static size_t routes_by_hierarchy(void *context) {
    bench *run = context;
    for (const query *asked = run->queries; asked < run->queries + QUERIES; asked++) {
        ff_route route;
        ff_router_route(run->router, &asked->anywhere, &asked->pickup, &route);
    }
    return QUERIES;
}

static size_t routes_by_dijkstra(void *context) {
    bench *run = context;
    for (const query *asked = run->queries; asked < run->queries + SLOW_QUERIES; asked++) {
        dijkstra_times_to(&run->peer, &asked->anywhere, 1, &asked->pickup, run->durations_ms);
    }
    return SLOW_QUERIES;
}

static size_t snap_by_grid(void *context) {
    bench *run = context;
    for (query *asked = run->queries; asked < run->queries + QUERIES; asked++) {
        ff_roads_snap(run->roads, asked->pickup_pose, FF_SNAP_STOP, &asked->pickup);
        for (size_t car = 0; car < CARS; car++) {
            ff_roads_snap(run->roads, asked->car_poses[car], FF_SNAP_CAR, &asked->cars[car]);
        }
    }
    return QUERIES * (CARS + 1);
}

static size_t snap_by_scan(void *context) {
    bench *run = context;
    for (const query *asked = run->queries; asked < run->queries + SLOW_QUERIES; asked++) {
        run->nearest_m += scan_nearest_m(run->roads, asked->pickup_pose.point, FF_SNAP_STOP);
    }
    return SLOW_QUERIES;
}

int main(int count, char **arguments) {
    if (count != 2) {
        fprintf(stderr, "usage: %s MAP\n", arguments[0]);
        return 2;
    }
    static bench run;
    ff_error error;
    int64_t start_us = g_get_monotonic_time();
    if (ff_map_file_load(arguments[1], NULL, OPTIONS, NULL, &run.roads, &error) != FF_OK) {
        fprintf(stderr, "%s\n", error.detail);
        return 1;
    }
    const ff_graph *graph = &run.roads->graph;
    printf("%u junctions, %u vertices, %u turns; prepared in %.2f s\n", graph->junction_count,
           graph->vertex_count, graph->turn_count,
           (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC);

    run.router = ff_router_create(run.roads);
    run.peer = dijkstra_create(run.roads);
    ff_random random = ff_random_seeded(1);
    for (size_t i = 0; i < QUERIES; i++) {
        make_query(run.roads, &random, &run.queries[i]);
    }
    check_answers(&run);

    bench_compare((bench_work){"20 cars within 2 km to a pickup", cars_by_hierarchy, NULL, &run},
                  (bench_work){"one backward Dijkstra", cars_by_dijkstra, NULL, &run});
    bench_compare((bench_work){"a route, with geometry", routes_by_hierarchy, NULL, &run},
                  (bench_work){"Dijkstra, time only", routes_by_dijkstra, NULL, &run});
    bench_compare((bench_work){"snapping a point", snap_by_grid, NULL, &run},
                  (bench_work){"a scan of all roads", snap_by_scan, NULL, &run});

    dijkstra_clear(&run.peer);
    ff_router_destroy(run.router);
    ff_roads_destroy(run.roads);
    return 0;
}

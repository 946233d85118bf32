/* Cars that make one trip after another through a world whose true times are known, for the tests
 * and the benchmark of the live speeds. They take the usual routes, whatever the traffic. */
#ifndef FF_TESTS_CONVOY_H
#define FF_TESTS_CONVOY_H

#include "../pricing/outing.h"
#include "roads/network.h"
#include "speeds/live.h"

enum { CONVOY_PING_MS = 4000, CONVOY_PAIRS = 200 };

typedef struct {
    uint32_t car_count;
    double noise_m; /* Of the fixes, along each axis. */
    /* Drivers differ in pace, a junction holds up one car in four for four times its delay, and
     * one trip in twenty stops for three minutes. */
    bool is_rough;
} convoy_plan;

typedef struct {
    GArray *trail, *vertices;
    guint at;          /* In the vertices. */
    double share;      /* Of that link, behind the car. */
    double waiting_ms; /* At the end of it. */
    double pace;       /* Of this driver's times, to the true ones. */
    int64_t errand_ms; /* When the stop begins. */
} convoy_car;

typedef struct {
    convoy_plan plan;
    const ff_roads *usual;
    ff_roads *believed;
    ff_router *router;
    ff_costs costs;
    double *slowness; /* By link: its true time and that of its turns, over the usual. */
    ff_live_speeds *speeds;
    convoy_car *cars;
    ff_random random;
    int64_t now_ms;
} convoy;

static inline ff_place convoy_pick(const ff_roads *roads, ff_random *random) {
    ff_place place;
    FF_CHECK(ff_roads_pick(roads, ff_random_bits(random), &place));
    return place;
}

/* Two places one to four kilometres apart. */
static inline void convoy_pick_trip(const ff_roads *roads, ff_random *random, ff_place ends[2]) {
    do {
        ends[0] = convoy_pick(roads, random);
        ends[1] = convoy_pick(roads, random);
    } while (ff_is_within(ends[0].point, ends[1].point, 1000) ||
             !ff_is_within(ends[0].point, ends[1].point, 4000));
}

static inline void convoy_begin_trip(convoy *c, convoy_car *car) {
    ff_place ends[2];
    ff_route route;
    convoy_pick_trip(c->usual, &c->random, ends);
    FF_CHECK(ff_router_route(c->router, &ends[0], &ends[1], &route));
    *car = (convoy_car){g_array_set_size(car->trail, 0), g_array_set_size(car->vertices, 0),
                        .share = route.first_share, .pace = 1};
    g_array_append_vals(car->vertices, route.vertices, (guint)route.vertex_count);
    if (c->plan.is_rough) {
        car->pace = ff_random_between(&c->random, 0.8, 1.2);
        car->errand_ms = ff_random_chance(&c->random, 0.05) ? c->now_ms + route.duration_ms / 2 : 0;
    }
}

static inline convoy convoy_create(const ff_roads *roads, ff_speed_rules rules, convoy_plan plan) {
    convoy c = {.plan = plan,
                .usual = roads,
                .believed = ff_roads_create_twin(roads),
                .router = ff_router_create(roads),
                .costs = ff_costs_of(&roads->graph, roads->options.speed_factor),
                .slowness = g_new(double, 2 * (size_t)roads->graph.segment_count),
                .cars = g_new(convoy_car, plan.car_count),
                .random = ff_random_seeded(1),
                .now_ms = INT64_C(1700000040000)};
    c.speeds = ff_live_speeds_create(&rules, c.believed, NULL, c.now_ms);
    for (uint32_t link = 0; link < 2 * roads->graph.segment_count; link++) {
        c.slowness[link] = 1;
    }
    for (convoy_car *car = c.cars; car < c.cars + plan.car_count; car++) {
        car->trail = ff_trail_create();
        car->vertices = g_array_new(false, false, sizeof(uint32_t));
        convoy_begin_trip(&c, car);
    }
    return c;
}

static inline void convoy_clear(convoy *c) {
    for (convoy_car *car = c->cars; car < c->cars + c->plan.car_count; car++) {
        g_array_unref(car->trail);
        g_array_unref(car->vertices);
    }
    g_free(c->cars);
    g_free(c->slowness);
    ff_costs_clear(&c->costs);
    ff_live_speeds_destroy(c->speeds);
    ff_router_destroy(c->router);
    ff_roads_destroy(c->believed);
}

static inline double convoy_turn_ms(convoy *c, const uint32_t vertices[2]) {
    uint32_t turn = ff_graph_turn(&c->usual->graph, vertices[0], vertices[1]);
    double luck = !c->plan.is_rough ? 1 : 4 * ff_random_chance(&c->random, 0.25);
    return c->costs.turn_ms[turn] * luck;
}

/* Moves the car on to its next ping. A trip ends as its last link begins. */
static inline void convoy_drive(convoy *c, convoy_car *car) {
    const ff_graph *graph = &c->usual->graph;
    bool is_on_errand = c->now_ms > car->errand_ms && c->now_ms <= car->errand_ms + 180000;
    for (double left_ms = is_on_errand ? 0 : CONVOY_PING_MS; left_ms > 1e-6;) {
        const uint32_t *vertex = &g_array_index(car->vertices, uint32_t, car->at);
        uint32_t link = graph->link_of[*vertex];
        double slowness = c->slowness[link] * car->pace;
        if (car->at + 1 == car->vertices->len) {
            convoy_begin_trip(c, car);
        } else if (car->share < 1) {
            double link_ms = c->costs.link_ms[link] * slowness;
            double rest_ms = (1 - car->share) * link_ms;
            car->share = rest_ms <= left_ms ? 1 : car->share + left_ms / link_ms;
            car->waiting_ms = car->share < 1 ? 0 : convoy_turn_ms(c, vertex);
            left_ms -= rest_ms;
        } else if (car->waiting_ms * slowness > left_ms) {
            car->waiting_ms -= left_ms / slowness;
            left_ms = 0;
        } else {
            left_ms -= car->waiting_ms * slowness;
            car->share = 0;
            car->at++;
        }
    }
    uint32_t link = graph->link_of[g_array_index(car->vertices, uint32_t, car->at)];
    ff_point point =
        ff_link_point(graph, link, car->share * ff_link_segment(graph, link)->length_m);
    ff_fix fix = ff_fix_of(blurred(point, c->plan.noise_m, &c->random), c->now_ms);
    g_array_append_val(car->trail, fix);
}

/* Drives for a minute, and gives what is to be passed to the live speeds. */
static inline ff_probes *convoy_drive_minute(convoy *c) {
    for (int ping = 0; ping < FF_SPEEDS_INTERVAL_MS / CONVOY_PING_MS; ping++) {
        c->now_ms += CONVOY_PING_MS;
        for (convoy_car *car = c->cars; car < c->cars + c->plan.car_count; car++) {
            convoy_drive(c, car);
        }
    }
    ff_probes *probes = ff_probes_create(c->now_ms);
    for (uint32_t i = 0; i < c->plan.car_count; i++) {
        ff_probes_add(probes, i, c->cars[i].trail);
    }
    return probes;
}

/* Returns the last minute's report. */
static inline ff_speed_report convoy_run(convoy *c, int minutes) {
    ff_speed_report report = {0};
    while (minutes-- > 0) {
        report = ff_live_speeds_update(c->speeds, convoy_drive_minute(c));
    }
    return report;
}

/* Of the believed times of some trips, against the true times of the routes that were given. */
static inline errors convoy_errors(const convoy *c) {
    const ff_graph *graph = &c->usual->graph;
    const ff_metric *believed = ff_edition_hold(c->believed->edition);
    ff_router *router = ff_router_create(c->believed);
    ff_random random = ff_random_seeded(2);
    double each[CONVOY_PAIRS];
    for (size_t i = 0; i < CONVOY_PAIRS; i++) {
        ff_place ends[2];
        ff_route route;
        convoy_pick_trip(c->usual, &random, ends);
        FF_CHECK(ff_router_route(router, &ends[0], &ends[1], &route));
        double believed_ms = 0, true_ms = 0;
        for (const uint32_t *at = route.vertices; at + 1 < route.vertices + route.vertex_count;
             at++) {
            uint32_t link = graph->link_of[*at], turn = ff_graph_turn(graph, at[0], at[1]);
            believed_ms += believed->costs.link_ms[link] + believed->costs.turn_ms[turn];
            true_ms += (c->costs.link_ms[link] + c->costs.turn_ms[turn]) * c->slowness[link];
        }
        each[i] = 100 * (believed_ms / true_ms - 1);
    }
    ff_router_destroy(router);
    ff_metric_release(believed);
    return errors_of(each, CONVOY_PAIRS);
}

/* Sets the slowness of the links whose middle is near a point. */
static inline void convoy_jam(convoy *c, ff_point centre, double radius_m, double slowness) {
    const ff_graph *graph = &c->usual->graph;
    for (uint32_t link = 0; link < 2 * graph->segment_count; link++) {
        ff_point middle = ff_link_point(graph, link, ff_link_segment(graph, link)->length_m / 2);
        if (ff_is_within(centre, middle, radius_m)) {
            c->slowness[link] = slowness;
        }
    }
}

/* Around the link that most of the cars' routes use. Returns how many of those use each link of the
 * jam, by link, which the caller frees. */
static inline uint32_t *convoy_jam_busiest(convoy *c, double radius_m, double slowness,
                                           ff_point *centre) {
    const ff_graph *graph = &c->usual->graph;
    uint32_t *uses = g_new0(uint32_t, 2 * (size_t)graph->segment_count), busiest = 0;
    for (const convoy_car *car = c->cars; car < c->cars + c->plan.car_count; car++) {
        for (guint i = 0; i < car->vertices->len; i++) {
            uint32_t link = graph->link_of[g_array_index(car->vertices, uint32_t, i)];
            busiest = ++uses[link] > uses[busiest] ? link : busiest;
        }
    }
    *centre = ff_link_point(graph, busiest, ff_link_segment(graph, busiest)->length_m / 2);
    convoy_jam(c, *centre, radius_m, slowness);
    for (uint32_t link = 0; link < 2 * graph->segment_count; link++) {
        uses[link] *= c->slowness[link] > 1;
    }
    return uses;
}

/* The believed time of the jam's links over their usual time, each as often as the fleet's routes
 * use it. */
static inline double convoy_believed_slowness(const convoy *c, const uint32_t *uses) {
    const ff_metric *believed = ff_edition_hold(c->believed->edition);
    double believed_ms = 0, usual_ms = 0;
    for (uint32_t link = 0; link < 2 * c->usual->graph.segment_count; link++) {
        believed_ms += (double)uses[link] * believed->costs.link_ms[link];
        usual_ms += (double)uses[link] * c->costs.link_ms[link];
    }
    ff_metric_release(believed);
    return believed_ms / usual_ms;
}

#endif

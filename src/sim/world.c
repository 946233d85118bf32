#include "sim/world.h"

#include "speeds/model.h"

#define OFF_ROAD_MS_PER_M 120 /* 30 km/h. */
#define MINUTE_MS 60000.0

struct ff_world {
    ff_world_plan plan;
    ff_router *router;
    ff_costs usual;
    unsigned period; /* Of the model, in which those costs hold. */
};

ff_world *ff_world_create(ff_world_plan plan) {
    ff_world *world = g_new(ff_world, 1);
    *world = (ff_world){.plan = plan,
                        .router = ff_router_create(plan.roads),
                        .usual = ff_speed_model_costs(plan.model, plan.roads, plan.origin_ms),
                        .period = ff_speed_model_period(plan.model, plan.origin_ms)};
    return world;
}

void ff_world_destroy(ff_world *world) {
    if (world != NULL) {
        ff_costs_clear(&world->usual);
        ff_router_destroy(world->router);
        g_free(world);
    }
}

const ff_roads *ff_world_roads(const ff_world *world) {
    return world->plan.roads;
}

static const ff_costs *usual_costs(ff_world *world, int64_t now_ms) {
    const ff_world_plan *plan = &world->plan;
    unsigned period = ff_speed_model_period(plan->model, plan->origin_ms + now_ms);
    if (period != world->period) {
        world->period = period;
        ff_costs_clear(&world->usual);
        world->usual = ff_speed_model_costs(plan->model, plan->roads, plan->origin_ms + now_ms);
    }
    return &world->usual;
}

/* Of the usual speed, for a car that goes from one point to the next. */
static double speed_share(const ff_world_plan *plan, ff_point from, ff_point to, double at_ms) {
    double share =
        plan->scenario != NULL ? ff_scenario_speed_share(plan->scenario, (int64_t)at_ms) : 1;
    if (plan->settings == NULL) {
        return share;
    }
    const ff_jam *jam = &plan->settings->jam;
    bool is_jammed = at_ms >= jam->from_min * MINUTE_MS && at_ms < jam->until_min * MINUTE_MS &&
                     ff_is_within(ff_point_between(from, to, 0.5), jam->centre, jam->radius_m);
    return share * plan->settings->speed_factor * (is_jammed ? jam->share : 1);
}

ff_waypoint *ff_world_drive(ff_world *world, ff_pose from, ff_point to, int64_t now_ms,
                            size_t *count) {
    const ff_roads *roads = world->plan.roads;
    ff_place start, end;
    ff_route route;
    ff_waypoint straight[2];
    if (!ff_roads_snap(roads, from, FF_SNAP_CAR, &start) ||
        !ff_roads_snap(roads, (ff_pose){to, FF_NO_HEADING}, FF_SNAP_STOP, &end) ||
        !ff_router_route_timed(world->router, &start, &end, usual_costs(world, now_ms), &route)) {
        straight[0] = (ff_waypoint){from.point, 0};
        straight[1] =
            (ff_waypoint){to, (uint32_t)(ff_distance_m(from.point, to) * OFF_ROAD_MS_PER_M)};
        route = (ff_route){.waypoints = straight, .waypoint_count = 2};
    }
    const ff_waypoint *usual = route.waypoints;
    ff_waypoint *way = g_memdup2(usual, route.waypoint_count * sizeof *usual);
    double elapsed_ms = 0;
    for (size_t i = 1; i < route.waypoint_count; i++) {
        elapsed_ms += (usual[i].elapsed_ms - usual[i - 1].elapsed_ms) /
                      speed_share(&world->plan, usual[i - 1].point, usual[i].point,
                                  (double)now_ms + elapsed_ms);
        way[i].elapsed_ms = (uint32_t)fmin(elapsed_ms, UINT32_MAX);
    }
    *count = route.waypoint_count;
    return way;
}

/* Turns a scenario's script into riders and speeds. */
#include "sim/scenario.h"

#include "base/check.h"
#include "sim/habits.h"
#include "sim/scenario_script.h"

enum {
    MINUTE_MS = 60000,
    SPELL_MIN = 30, /* Between changes of speed. */
    SHORTEST_TRIP_M = 700,
};

const ff_scenario *ff_scenario_find(const char *name) {
    for (const ff_scenario *scenario = ff_scenarios; scenario->name != NULL; scenario++) {
        if (g_str_equal(scenario->name, name)) {
            return scenario;
        }
    }
    return NULL;
}

static ff_point draw_stop(ff_quarter quarter, const ff_roads *roads, ff_random *random) {
    ff_place stop;
    if (quarter.spread_m > 0) {
        ff_point landmark = ff_town_landmarks[quarter.landmark].point;
        ff_pose near = {ff_scatter(landmark, quarter.spread_m, random), FF_NO_HEADING};
        return ff_roads_snap(roads, near, FF_SNAP_STOP, &stop) ? stop.point : landmark;
    }
    FF_CHECK(ff_roads_pick(roads, ff_random_bits(random), &stop));
    return stop.point;
}

/* By inverting the triangular distribution. */
static double draw_minute(const ff_flow *flow, ff_random *random) {
    double luck = ff_random_between(random, 0, 1), length = flow->ends_min - flow->begins_min;
    if (flow->peak_min == 0) {
        return flow->begins_min + luck * length;
    }
    double rising = (flow->peak_min - flow->begins_min) / length;
    return luck < rising ? flow->begins_min + length * sqrt(luck * rising)
                         : flow->ends_min - length * sqrt((1 - luck) * (1 - rising));
}

static ff_wish draw_wish(const ff_flow *flow, const ff_roads *roads, ff_random *random) {
    ff_wish wish = {.at_ms =
                        MAX((int64_t)(draw_minute(flow, random) * MINUTE_MS), FF_DEMAND_START_MS)};
    do {
        wish.pickup = draw_stop(flow->from, roads, random);
        wish.destination = draw_stop(flow->to, roads, random);
    } while (ff_is_within(wish.pickup, wish.destination, SHORTEST_TRIP_M));
    return wish;
}

ff_demand *ff_scenario_demand(const ff_scenario *scenario, const ff_roads *roads, uint64_t seed) {
    ff_random random = ff_random_seeded(seed);
    GArray *wishes = g_array_new(false, false, sizeof(ff_wish));
    g_autoptr(GArray) spots = g_array_new(false, false, sizeof(ff_point));
    for (const ff_flow *flow = scenario->script->flows; flow->riders > 0; flow++) {
        for (uint32_t i = 0; i < flow->riders; i++) {
            ff_wish wish = draw_wish(flow, roads, &random);
            g_array_append_val(wishes, wish);
            if (flow->kind == FF_FLOW_USUAL) {
                /* A place like the rider's, and not theirs: a car would stand at the very door. */
                ff_point spot = draw_stop(flow->from, roads, &random);
                g_array_append_val(spots, spot);
            }
        }
    }
    return ff_demand_of_wishes(wishes, spots, scenario->start_ms, roads, seed);
}

static double share_at(const ff_knot *knot, int at_min) {
    while (knot[1].share > 0 && knot[1].at_min <= at_min) {
        knot++;
    }
    if (knot[1].share == 0) {
        return knot->share;
    }
    double along = (double)(at_min - knot->at_min) / (knot[1].at_min - knot->at_min);
    return knot->share + along * (knot[1].share - knot->share);
}

double ff_scenario_speed_share(const ff_scenario *scenario, int64_t at_ms) {
    int64_t minute = MIN(at_ms / MINUTE_MS, INT_MAX);
    return share_at(scenario->script->speed, (int)(minute - minute % SPELL_MIN));
}

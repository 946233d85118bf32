#include "speeds/live.h"

#include "base/timers.h"
#include "roads/network.h"

struct ff_live_speeds {
    ff_roads *roads;
    const ff_speed_model *model;
    unsigned period;
    int64_t updated_ms;
};

ff_live_speeds *ff_live_speeds_create(G_GNUC_UNUSED const ff_speed_rules *rules, ff_roads *roads,
                                      const ff_speed_model *model, int64_t now_ms) {
    ff_live_speeds *speeds = g_new(ff_live_speeds, 1);
    *speeds = (ff_live_speeds){roads, ff_roads_have_map(roads) ? model : NULL,
                               ff_speed_model_period(model, now_ms), now_ms};
    if (speeds->model != NULL) {
        ff_roads_set_costs(roads, ff_speed_model_costs(model, roads, now_ms));
    }
    return speeds;
}

void ff_live_speeds_destroy(ff_live_speeds *speeds) {
    g_free(speeds);
}

int64_t ff_live_speeds_due_ms(const ff_live_speeds *speeds, G_GNUC_UNUSED bool has_trips) {
    return speeds->model != NULL ? speeds->updated_ms + FF_SPEEDS_INTERVAL_MS : FF_NEVER;
}

ff_speed_report ff_live_speeds_update(ff_live_speeds *speeds, ff_probes *probes) {
    unsigned period = ff_speed_model_period(speeds->model, probes->now_ms);
    ff_speed_report report = {.has_changed = period != speeds->period, .time_ratio = 1};
    if (report.has_changed) {
        ff_roads_set_costs(speeds->roads,
                           ff_speed_model_costs(speeds->model, speeds->roads, probes->now_ms));
    }
    speeds->period = period;
    speeds->updated_ms = probes->now_ms;
    ff_probes_destroy(probes);
    return report;
}

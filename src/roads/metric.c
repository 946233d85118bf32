#include "roads/metric.h"

#include "roads/profile.h"

static uint32_t whole_ms(double time_ms) {
    return (uint32_t)fmin(time_ms + 0.5, FF_COST_MAX_MS);
}

ff_costs ff_costs_of(const ff_graph *graph, double speed_factor) {
    ff_costs costs = {.link_ms = g_new(uint32_t, 2 * (size_t)graph->segment_count),
                      .turn_ms = g_new(uint32_t, graph->turn_count)};
    for (uint32_t link = 0; link < 2 * graph->segment_count; link++) {
        const ff_segment *segment = ff_link_segment(graph, link);
        unsigned direction = ff_link_direction(link);
        double time_ms = 3600.0 * segment->length_m / segment->speed_kmh[direction] +
                         (double)(segment->signals[direction] * FF_SIGNAL_DELAY_MS);
        costs.link_ms[link] = whole_ms(fmax(1, time_ms / speed_factor));
    }
    for (uint32_t i = 0; i < graph->turn_count; i++) {
        costs.turn_ms[i] = whole_ms(graph->turns[i].delay_ms / speed_factor);
    }
    return costs;
}

ff_costs ff_costs_copy(const ff_graph *graph, const ff_costs *costs) {
    return (ff_costs){
        g_memdup2(costs->link_ms, 2 * (size_t)graph->segment_count * sizeof *costs->link_ms),
        g_memdup2(costs->turn_ms, graph->turn_count * sizeof *costs->turn_ms), costs->correction};
}

void ff_costs_clear(ff_costs *costs) {
    g_free(costs->link_ms);
    g_free(costs->turn_ms);
    *costs = (ff_costs){0};
}

static void free_arcs(ff_arcs arcs) {
    g_free(arcs.first);
    g_free(arcs.arcs);
    g_free(arcs.via);
}

void ff_metric_clear(ff_metric *metric) {
    ff_costs_clear(&metric->costs);
    free_arcs(metric->up);
    free_arcs(metric->down);
    *metric = (ff_metric){0};
}

#include "roads/metric.h"

#include "roads/profile.h"

enum { UP, DOWN };

/* Of one arc of the hierarchy, in each direction. */
typedef struct {
    uint32_t way[2];
} both_ways;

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

/* The first arc from `arc` on that leads to `vertex`. The caller knows that there is one. */
static uint32_t seek(const ff_groups *upper, uint32_t arc, uint32_t vertex) {
    while (upper->items[arc] != vertex) {
        arc++;
    }
    return arc;
}

static void place_turns(const ff_graph *graph, const ff_groups *upper, ff_costs costs,
                        both_ways *times) {
    for (uint32_t from = 0; from < graph->vertex_count; from++) {
        for (uint32_t i = graph->first_turn[from]; i < graph->first_turn[from + 1]; i++) {
            uint32_t to = graph->turns[i].to;
            if (to != from) {
                uint32_t arc = seek(upper, upper->first[MIN(from, to)], MAX(from, to));
                times[arc].way[from < to ? UP : DOWN] =
                    costs.link_ms[graph->link_of[from]] + costs.turn_ms[i];
            }
        }
    }
}

/* From the bottom up, gives each arc the time of the fastest path through lower vertices. */
static void add_shortcuts(const ff_hierarchy *hierarchy, both_ways *times, both_ways *vias) {
    const ff_groups *upper = &hierarchy->upper;
    for (uint32_t low = 0; low < hierarchy->vertex_count; low++) {
        uint32_t end = upper->first[low + 1];
        for (uint32_t to_middle = upper->first[low]; to_middle < end; to_middle++) {
            both_ways side = times[to_middle];
            uint32_t across = upper->first[upper->items[to_middle]];
            for (uint32_t to_high = to_middle + 1; to_high < end; to_high++, across++) {
                across = seek(upper, across, upper->items[to_high]);
                for (int way = UP; way <= DOWN; way++) {
                    uint32_t time_ms = side.way[!way] + times[to_high].way[way];
                    if (time_ms < times[across].way[way]) {
                        times[across].way[way] = time_ms;
                        vias[across].way[way] = low;
                    }
                }
            }
        }
    }
}

/* Perfect customization: from the top down, gives each arc the time of the fastest path of all. */
static void make_exact(const ff_hierarchy *hierarchy, both_ways *times) {
    const ff_groups *upper = &hierarchy->upper;
    for (uint32_t low = hierarchy->vertex_count; low-- > 0;) {
        uint32_t end = upper->first[low + 1];
        for (uint32_t to_middle = upper->first[low]; to_middle < end; to_middle++) {
            both_ways side = times[to_middle];
            uint32_t across = upper->first[upper->items[to_middle]];
            for (uint32_t to_high = to_middle + 1; to_high < end; to_high++, across++) {
                across = seek(upper, across, upper->items[to_high]);
                both_ways top = times[across], other = times[to_high];
                for (int way = UP; way <= DOWN; way++) {
                    times[to_high].way[way] = MIN(other.way[way], side.way[way] + top.way[way]);
                    side.way[way] = MIN(side.way[way], other.way[way] + top.way[!way]);
                }
            }
            times[to_middle] = side;
        }
    }
}

/* An arc that some path through higher vertices beats is on no fastest route, so queries need not
 * see it. That is most of them. */
static ff_arcs keep_useful(const ff_hierarchy *hierarchy, const both_ways *times,
                           const both_ways *exact, const both_ways *vias, int way) {
    const ff_groups *upper = &hierarchy->upper;
    size_t room = (size_t)upper->first[hierarchy->vertex_count] + 1;
    ff_arcs kept = {.first = g_new0(uint32_t, (size_t)hierarchy->vertex_count + 1),
                    .arcs = g_new(ff_arc, room),
                    .via = g_new(uint32_t, room)};
    uint32_t count = 0;
    for (uint32_t low = 0; low < hierarchy->vertex_count; low++) {
        for (uint32_t arc = upper->first[low]; arc < upper->first[low + 1]; arc++) {
            uint32_t time_ms = times[arc].way[way];
            if (time_ms < FF_NEVER_MS && time_ms == exact[arc].way[way]) {
                kept.arcs[count] = (ff_arc){.upper = upper->items[arc], .time_ms = time_ms};
                kept.via[count++] = vias[arc].way[way];
            }
        }
        kept.first[low + 1] = count;
    }
    kept.arcs = g_renew(ff_arc, kept.arcs, (size_t)count + 1);
    kept.via = g_renew(uint32_t, kept.via, (size_t)count + 1);
    return kept;
}

static both_ways *filled(size_t count, uint32_t value) {
    both_ways *arcs = g_new(both_ways, count);
    for (size_t i = 0; i < count; i++) {
        arcs[i] = (both_ways){{value, value}};
    }
    return arcs;
}

ff_metric ff_metric_of(const ff_graph *graph, const ff_hierarchy *hierarchy, ff_costs costs) {
    size_t room = (size_t)hierarchy->upper.first[hierarchy->vertex_count] + 1;
    both_ways *times = filled(room, FF_NEVER_MS);
    both_ways *vias = filled(room, FF_NONE);
    place_turns(graph, &hierarchy->upper, costs, times);
    add_shortcuts(hierarchy, times, vias);
    both_ways *exact = g_memdup2(times, room * sizeof *times);
    make_exact(hierarchy, exact);
    ff_metric metric = {.costs = costs,
                        .up = keep_useful(hierarchy, times, exact, vias, UP),
                        .down = keep_useful(hierarchy, times, exact, vias, DOWN)};
    g_free(times);
    g_free(vias);
    g_free(exact);
    return metric;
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

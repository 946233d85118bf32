/* Dijkstra's algorithm on the turn graph, with no hierarchy: the router's oracle in the tests, and
 * its peer in the benchmark. One thread only. */
#ifndef FF_TESTS_DIJKSTRA_H
#define FF_TESTS_DIJKSTRA_H

#include "roads/network.h"
#include "roads/router.h"

typedef struct {
    uint32_t link, elapsed_ms;
    double share;
    size_t car;
} dijkstra_end;

typedef struct {
    const ff_roads *roads;
    const ff_metric *metric; /* The one in force when it was created. */
    ff_groups turns_into;
    uint32_t *turn_from;
    uint32_t *time_ms; /* By vertex, from its start to the goal. */
    bool *has_car;     /* By link. */
    uint64_t *heap;    /* A time above a vertex. Entries that were improved on stay in it. */
    size_t heap_size;
    GArray *reached, *cars, *goals;
} dijkstra;

static inline dijkstra dijkstra_create(const ff_roads *roads) {
    const ff_graph *graph = &roads->graph;
    dijkstra search = {
        .roads = roads,
        .metric = ff_edition_hold(roads->edition),
        .turn_from = g_new(uint32_t, graph->turn_count),
        .time_ms = g_new(uint32_t, graph->vertex_count),
        .has_car = g_new0(bool, 2 * (size_t)graph->segment_count),
        .heap = g_new(uint64_t, (size_t)graph->turn_count + graph->vertex_count),
        .reached = g_array_new(false, false, sizeof(uint32_t)),
        .cars = g_array_new(false, false, sizeof(dijkstra_end)),
        .goals = g_array_new(false, false, sizeof(dijkstra_end)),
    };
    GArray *pairs = ff_pairs_create();
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        search.time_ms[vertex] = FF_UNREACHABLE;
        for (uint32_t i = graph->first_turn[vertex]; i < graph->first_turn[vertex + 1]; i++) {
            search.turn_from[i] = vertex;
            ff_pairs_add(pairs, graph->turns[i].to, i);
        }
    }
    search.turns_into = ff_groups_of(pairs, graph->vertex_count);
    return search;
}

static inline void dijkstra_clear(dijkstra *search) {
    ff_metric_release(search->metric);
    ff_groups_clear(&search->turns_into);
    g_free(search->turn_from);
    g_free(search->time_ms);
    g_free(search->has_car);
    g_free(search->heap);
    g_array_unref(search->reached);
    g_array_unref(search->cars);
    g_array_unref(search->goals);
}

static inline void dijkstra_reach(dijkstra *search, uint32_t vertex, uint32_t time_ms) {
    if (time_ms >= search->time_ms[vertex]) {
        return;
    }
    if (search->time_ms[vertex] == FF_UNREACHABLE) {
        g_array_append_val(search->reached, vertex);
    }
    search->time_ms[vertex] = time_ms;
    uint64_t entry = (uint64_t)time_ms << 32 | vertex;
    size_t hole = search->heap_size++;
    for (; hole > 0 && search->heap[(hole - 1) / 2] > entry; hole = (hole - 1) / 2) {
        search->heap[hole] = search->heap[(hole - 1) / 2];
    }
    search->heap[hole] = entry;
}

static inline uint64_t dijkstra_pop(dijkstra *search) {
    uint64_t *heap = search->heap, first = heap[0], last = heap[--search->heap_size];
    size_t hole = 0;
    for (size_t child = 1; child < search->heap_size; hole = child, child = 2 * hole + 1) {
        child += heap[child + 1] < heap[child];
        if (heap[child] >= last) {
            break;
        }
        heap[hole] = heap[child];
    }
    heap[hole] = last;
    return first;
}

static inline uint32_t dijkstra_junction(const ff_roads *roads, const ff_place *place) {
    const uint32_t *start = roads->graph.segments[place->segment].start;
    return place->fraction == 0   ? start[FF_FORWARD]
           : place->fraction == 1 ? start[FF_BACKWARD]
                                  : FF_NONE;
}

static inline void dijkstra_add_end(dijkstra *search, GArray *ends, uint32_t link, double share,
                                    size_t car) {
    if (ff_link_is_open(&search->roads->graph, link)) {
        uint32_t elapsed_ms = (uint32_t)lrint(share * search->metric->costs.link_ms[link]);
        g_array_append_vals(ends, &(dijkstra_end){link, elapsed_ms, share, car}, 1);
    }
}

static inline void dijkstra_add_place(dijkstra *search, GArray *ends, const ff_place *place,
                                      size_t car) {
    bool is_goal = ends == search->goals;
    uint32_t junction = dijkstra_junction(search->roads, place);
    if (junction != FF_NONE && (is_goal || (place->directions & FF_ANY_ROAD))) {
        ff_members exits = ff_groups_at(&search->roads->exits, junction);
        for (const uint32_t *link = exits.begin; link < exits.end; link++) {
            dijkstra_add_end(search, ends, is_goal ? ff_link_reversed(*link) : *link, is_goal, car);
        }
        return;
    }
    for (unsigned direction = FF_FORWARD; direction <= FF_BACKWARD; direction++) {
        if (is_goal || (place->directions & 1 << direction)) {
            double share = direction == FF_FORWARD ? place->fraction : 1.0 - place->fraction;
            dijkstra_add_end(search, ends, ff_link(place->segment, direction), share, car);
        }
    }
}

/* Offers the cars on a link a time that counts from its start, if they are not past `share`.
 * Returns the longest of all cars' times. */
static inline uint32_t dijkstra_offer(const dijkstra *search, uint32_t link, double share,
                                      uint32_t time_ms, uint32_t *durations_ms) {
    uint32_t longest_ms = 0;
    for (guint i = 0; i < search->cars->len; i++) {
        dijkstra_end end = g_array_index(search->cars, dijkstra_end, i);
        if (end.link == link && end.share <= share) {
            durations_ms[end.car] = MIN(durations_ms[end.car], time_ms - end.elapsed_ms);
        }
        longest_ms = MAX(longest_ms, durations_ms[end.car]);
    }
    return longest_ms;
}

/* As ff_router_times_to(): one backward search, which stops when every car is settled. */
static inline void dijkstra_times_to(dijkstra *search, const ff_place *from, size_t count,
                                     const ff_place *to, uint32_t *durations_ms) {
    const ff_roads *roads = search->roads;
    uint32_t goal_junction = dijkstra_junction(roads, to), longest_ms = FF_UNREACHABLE;
    for (size_t car = 0; car < count; car++) {
        bool is_there =
            goal_junction != FF_NONE && goal_junction == dijkstra_junction(roads, &from[car]);
        durations_ms[car] = is_there ? 0 : FF_UNREACHABLE;
        dijkstra_add_place(search, search->cars, &from[car], car);
    }
    for (guint i = 0; i < search->cars->len; i++) {
        search->has_car[g_array_index(search->cars, dijkstra_end, i).link] = true;
    }
    dijkstra_add_place(search, search->goals, to, 0);
    for (guint i = 0; i < search->goals->len; i++) {
        dijkstra_end goal = g_array_index(search->goals, dijkstra_end, i);
        longest_ms = dijkstra_offer(search, goal.link, goal.share, goal.elapsed_ms, durations_ms);
        ff_members vertices = ff_groups_at(&roads->vertices_of_link, goal.link);
        for (const uint32_t *vertex = vertices.begin; vertex < vertices.end; vertex++) {
            dijkstra_reach(search, *vertex, goal.elapsed_ms);
        }
    }

    while (search->heap_size > 0 && search->heap[0] >> 32 < longest_ms) {
        uint64_t entry = dijkstra_pop(search);
        uint32_t vertex = (uint32_t)entry, time_ms = (uint32_t)(entry >> 32);
        if (time_ms > search->time_ms[vertex]) {
            continue;
        }
        ff_members turns = ff_groups_at(&search->turns_into, vertex);
        for (const uint32_t *turn = turns.begin; turn < turns.end; turn++) {
            uint32_t before = search->turn_from[*turn], link = roads->graph.link_of[before];
            uint32_t total_ms = time_ms + search->metric->costs.turn_ms[*turn] +
                                search->metric->costs.link_ms[link];
            dijkstra_reach(search, before, total_ms);
            if (search->has_car[link]) {
                longest_ms = dijkstra_offer(search, link, 1, total_ms, durations_ms);
            }
        }
    }

    for (guint i = 0; i < search->reached->len; i++) {
        search->time_ms[g_array_index(search->reached, uint32_t, i)] = FF_UNREACHABLE;
    }
    for (guint i = 0; i < search->cars->len; i++) {
        search->has_car[g_array_index(search->cars, dijkstra_end, i).link] = false;
    }
    search->heap_size = 0;
    g_array_set_size(search->reached, 0);
    g_array_set_size(search->cars, 0);
    g_array_set_size(search->goals, 0);
}

#endif

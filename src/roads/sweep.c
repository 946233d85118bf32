#include "roads/sweep.h"

#include "roads/profile.h"

typedef struct {
    uint64_t generation; /* The label is blank unless this is the sweep's. */
    double cost;
    uint32_t start, previous;
    float rolling_s;
    bool is_settled;
} label;

typedef struct {
    double bound; /* The least that a path through the vertex can cost at the goal. */
    uint32_t vertex;
} entry;

struct ff_sweep {
    const ff_graph *graph;
    double top_speed_mps;
    label *labels; /* By vertex. */
    uint64_t generation;
    entry *heap; /* Binary, from index 1. A vertex is added again whenever its label improves. */
    size_t heap_count, heap_capacity;
    ff_plane goal;
    ff_prices prices;
    double least_per_m;
};

static double speed_mps(const ff_graph *graph, uint32_t link) {
    return ff_link_segment(graph, link)->speed_kmh[ff_link_direction(link)] / 3.6;
}

ff_sweep *ff_sweep_create(const ff_graph *graph) {
    ff_sweep *sweep = g_new(ff_sweep, 1);
    *sweep = (ff_sweep){.graph = graph, .labels = g_new0(label, graph->vertex_count)};
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        sweep->top_speed_mps = fmax(sweep->top_speed_mps, speed_mps(graph, graph->link_of[vertex]));
    }
    return sweep;
}

void ff_sweep_destroy(ff_sweep *sweep) {
    if (sweep != NULL) {
        g_free(sweep->labels);
        g_free(sweep->heap);
        g_free(sweep);
    }
}

double ff_sweep_reset(ff_sweep *sweep, ff_point goal, ff_prices prices) {
    sweep->generation++;
    sweep->heap_count = 0;
    sweep->goal = ff_plane_around(sweep->graph, goal);
    sweep->prices = prices;
    sweep->least_per_m = prices.per_m + prices.per_s / sweep->top_speed_mps;
    return sweep->least_per_m;
}

static void push(ff_sweep *sweep, entry added) {
    size_t hole = ++sweep->heap_count;
    if (hole >= sweep->heap_capacity) {
        sweep->heap_capacity = 2 * hole;
        sweep->heap = g_renew(entry, sweep->heap, sweep->heap_capacity);
    }
    for (; hole > 1 && sweep->heap[hole / 2].bound > added.bound; hole /= 2) {
        sweep->heap[hole] = sweep->heap[hole / 2];
    }
    sweep->heap[hole] = added;
}

static uint32_t pop(ff_sweep *sweep) {
    entry *heap = sweep->heap;
    entry top = heap[1], moved = heap[sweep->heap_count--];
    size_t hole = 1;
    for (size_t child = 2; child <= sweep->heap_count; hole = child, child *= 2) {
        child += child < sweep->heap_count && heap[child + 1].bound < heap[child].bound;
        if (heap[child].bound >= moved.bound) {
            break;
        }
        heap[hole] = heap[child];
    }
    heap[hole] = moved;
    return top.vertex;
}

ff_scout ff_sweep_advance(const ff_sweep *sweep, ff_scout car, float along_m) {
    double length_m = along_m - car.along_m;
    double rolling_s = length_m / speed_mps(sweep->graph, sweep->graph->link_of[car.vertex]);
    car.along_m = along_m;
    car.rolling_s += (float)rolling_s;
    car.cost += length_m * sweep->prices.per_m + rolling_s * sweep->prices.per_s;
    return car;
}

static void take_turns(ff_sweep *sweep, ff_scout car, uint32_t previous) {
    const ff_graph *graph = sweep->graph;
    uint32_t link = graph->link_of[car.vertex];
    const ff_segment *segment = ff_link_segment(graph, link);
    unsigned direction = ff_link_direction(link);
    car = ff_sweep_advance(sweep, car, segment->length_m);
    double lights_ms = (double)segment->signals[direction] * FF_SIGNAL_DELAY_MS;
    uint32_t end = direction == FF_FORWARD ? segment->last_point : segment->first_point;
    ff_offset left = ff_plane_offset(&sweep->goal, graph->points[end]);
    double rest = sqrt(left.x * left.x + left.y * left.y) * sweep->least_per_m;

    for (uint32_t i = graph->first_turn[car.vertex]; i < graph->first_turn[car.vertex + 1]; i++) {
        ff_turn turn = graph->turns[i];
        double cost = car.cost + (lights_ms + turn.delay_ms) / 1000 * sweep->prices.per_s;
        cost += graph->link_of[turn.to] == ff_link_reversed(link) ? sweep->prices.per_u_turn : 0;
        label *next = &sweep->labels[turn.to];
        if (next->generation != sweep->generation || (cost < next->cost && !next->is_settled)) {
            *next = (label){sweep->generation, cost, car.start, previous, car.rolling_s, false};
            push(sweep, (entry){cost + rest, turn.to});
        }
    }
}

void ff_sweep_add(ff_sweep *sweep, ff_scout car) {
    take_turns(sweep, car, FF_NONE);
}

bool ff_sweep_next(ff_sweep *sweep, double limit, ff_scout *out) {
    while (sweep->heap_count > 0 && sweep->heap[1].bound <= limit) {
        uint32_t vertex = pop(sweep);
        label *found = &sweep->labels[vertex];
        if (!found->is_settled) {
            found->is_settled = true;
            *out = (ff_scout){vertex, found->start, 0, found->rolling_s, found->cost};
            take_turns(sweep, *out, vertex);
            return true;
        }
    }
    return false;
}

void ff_sweep_path(const ff_sweep *sweep, uint32_t vertex, GArray *links) {
    for (; vertex != FF_NONE; vertex = sweep->labels[vertex].previous) {
        g_array_append_val(links, sweep->graph->link_of[vertex]);
    }
}

/* Viterbi's algorithm with a beam. Each sighting has a layer of states, and a state's cost is minus
 * the logarithm of its likelihood. A route's cost adds up along it, so one sweep takes all of the
 * states of a layer to all of those of another. */
#include "pricing/tracer.h"

#include "pricing/lattice.h"
#include "roads/network.h"
#include "roads/profile.h"
#include "roads/sweep.h"

#include <stdlib.h>

/* Roads are drawn as lines, and not always in the right place. */
static const double DEVIATION_MIN_M = 10;
static const double RADIUS_DEVIATIONS = 4.5;

/* Newson and Krumm's beta: the detour that costs 1, which grows with the time between sightings. */
static const double DETOUR_M = 14;
static const double DETOUR_MPS = 1;

/* A route's length is blended with its time at the usual speed: a little between close sightings,
 * and wholly across a long gap, where the fastest route is the best guess. */
static const double USUAL_MPS = 9;
static const double TIME_SHARE_MIN = 0.2;
static const double ALL_TIME_S = 120;

/* A route that needs more than this multiple of the speed limits costs 1 for each further second.
 */
static const double SPEEDING = 1.7;
static const double SPEEDING_GRACE_S = 4;

static const double U_TURN_COST = 4;

/* A few sightings in a row may be passed over, at this cost for each. */
static const double SKIP_COST = 8;
enum { SKIPS_MAX = 3, SKIP_WORTH_MS = 15000 };

/* Maps lack roads, and drivers take turns that maps forbid. So a car may go in a straight line,
 * which costs as much as a route of twice the length, and also: for each sighting off the roads;
 * for leaving them and for joining them; or for a quick hop from one road to another. */
static const double OFF_ROAD_COST = 2.5, KERB_COST = 5, HOP_COST = 5, HOP_MAX_S = 20;

/* The bounds on work. A state is dropped if it costs this much more than its layer's best. */
static const double BEAM = 12;
enum { APPROACHES_MAX = 32, STATES_MAX = 24 };
enum { VISITS_MAX = 2000000 }; /* To vertices, in one journey. */

/* A place near a sighting where the car may have been. */
typedef struct {
    uint32_t link;
    float along_m;
    double cost;
} spot;

/* A way to a state of the layer that is being made. */
typedef struct {
    ff_state state;
    bool is_swept; /* Its links are still in the sweep. */
} bid;

/* A move from one layer to the one that is being made. */
typedef struct {
    uint32_t first, end; /* The earlier layer's states. */
    double time_s, detour_m;
    double cost;          /* What every state pays, for the sightings in between. */
    double straight_cost; /* What the straight line would cost as a route; only more is a detour. */
} move;

struct ff_tracer {
    const ff_roads *roads;
    const ff_graph *graph;
    ff_sweep *sweep;
    double deviation_m, haste;
    int64_t visits_left;

    const ff_sighting *sightings;
    size_t count;
    GArray *states, *links;
    GArray *layers; /* The first state of each, which is the one off the roads; and one more. */

    /* The layer that is being made. A bid off the roads comes first, and then one for each spot. */
    uint32_t layer;
    spot spots[2 * APPROACHES_MAX];
    bid bids[1 + 2 * APPROACHES_MAX];
    size_t spot_count;
    double best_cost;
};

ff_tracer *ff_tracer_create(const ff_roads *roads) {
    ff_tracer *tracer = g_new(ff_tracer, 1);
    *tracer = (ff_tracer){.roads = roads,
                          .graph = &roads->graph,
                          .sweep = ff_sweep_create(&roads->graph),
                          .states = g_array_new(false, false, sizeof(ff_state)),
                          .links = g_array_new(false, false, sizeof(uint32_t)),
                          .layers = g_array_new(false, false, sizeof(uint32_t))};
    return tracer;
}

void ff_tracer_destroy(ff_tracer *tracer) {
    if (tracer != NULL) {
        ff_sweep_destroy(tracer->sweep);
        g_array_unref(tracer->states);
        g_array_unref(tracer->links);
        g_array_unref(tracer->layers);
        g_free(tracer);
    }
}

void ff_tracer_begin(ff_tracer *tracer, double noise_m, double haste) {
    tracer->deviation_m = fmax(noise_m, DEVIATION_MIN_M);
    tracer->haste = haste;
    tracer->visits_left = ff_roads_have_map(tracer->roads) ? VISITS_MAX : 0;
}

void ff_tracer_limit(ff_tracer *tracer, int64_t visits) {
    tracer->visits_left = MIN(tracer->visits_left, visits);
}

static const ff_state *state_at(const ff_tracer *t, uint32_t number) {
    return &g_array_index(t->states, ff_state, number);
}

static uint32_t first_state(const ff_tracer *t, size_t layer) {
    return g_array_index(t->layers, uint32_t, layer);
}

static float length_m_of(const ff_tracer *t, uint32_t link) {
    return ff_link_segment(t->graph, link)->length_m;
}

static uint32_t any_vertex(const ff_tracer *t, uint32_t link) {
    return *ff_groups_at(&t->roads->vertices_of_link, link).begin;
}

static double miss_cost(const ff_tracer *t, double distance_m) {
    return distance_m * distance_m / (2 * t->deviation_m * t->deviation_m);
}

/* A sighting that stands for much time is harder to pass over. */
static double skip_cost(const ff_tracer *t, size_t i) {
    const ff_sighting *own = &t->sightings[i];
    int64_t before_ms = i > 0 ? own->until_ms - own[-1].until_ms : INT64_MAX;
    int64_t after_ms = i + 1 < t->count ? own[1].from_ms - own->from_ms : INT64_MAX;
    return SKIP_COST * fmax(1, (double)MIN(before_ms, after_ms) / SKIP_WORTH_MS);
}

static void find_spots(ff_tracer *t, ff_point point) {
    t->spot_count = 0;
    if (t->visits_left <= 0) {
        return;
    }
    ff_approach near[APPROACHES_MAX];
    size_t count = ff_grid_approaches(&t->roads->grid, t->graph, point,
                                      RADIUS_DEVIATIONS * t->deviation_m, near, APPROACHES_MAX);
    for (size_t i = 0; i < 2 * count; i++) {
        ff_approach found = near[i / 2];
        uint32_t link = ff_link(found.segment, i % 2);
        if (ff_link_is_open(t->graph, link)) {
            float along_m =
                i % 2 == FF_FORWARD ? found.along_m : length_m_of(t, link) - found.along_m;
            t->spots[t->spot_count++] = (spot){link, along_m, miss_cost(t, found.distance_m)};
        }
    }
}

static void place_bid(ff_tracer *t, size_t slot, bid offered) {
    if (offered.state.cost < t->bids[slot].state.cost) {
        t->bids[slot] = offered;
        t->best_cost = fmin(t->best_cost, offered.state.cost);
    }
}

static void bid_off_road(ff_tracer *t, uint32_t previous, double cost) {
    place_bid(t, 0,
              (bid){{.cost = cost + OFF_ROAD_COST,
                     .vertex = FF_NONE,
                     .previous = previous,
                     .came_straight = true},
                    false});
}

/* For a car that comes in a straight line, or from nowhere. */
static void bid_for_all_spots(ff_tracer *t, uint32_t previous, double cost) {
    for (size_t i = 0; i < t->spot_count; i++) {
        spot to = t->spots[i];
        ff_state joined = {.cost = cost + to.cost,
                           .vertex = any_vertex(t, to.link),
                           .along_m = to.along_m,
                           .previous = previous,
                           .came_straight = true};
        place_bid(t, 1 + i, (bid){joined, false});
    }
}

/* A scout's start is twice the number of its state, plus one if the car turned round there. */
static void bid_on_road(ff_tracer *t, const move *m, ff_scout car, bool is_swept) {
    uint32_t link = t->graph->link_of[car.vertex];
    for (size_t i = 0; i < t->spot_count; i++) {
        spot to = t->spots[i];
        /* A car at a junction stays at the end of its link, which leaves every turn open. */
        if (to.link != link || (is_swept && to.along_m == 0)) {
            continue;
        }
        /* Noise can put a sighting behind the last one. The car has then stood still. */
        ff_scout there = ff_sweep_advance(t->sweep, car, fmaxf(car.along_m, to.along_m));
        double late_s = there.rolling_s / SPEEDING - m->time_s - SPEEDING_GRACE_S;
        ff_state reached = {.cost = there.cost + to.cost +
                                    miss_cost(t, there.along_m - to.along_m) + fmax(0, late_s),
                            .vertex = car.vertex,
                            .along_m = there.along_m,
                            .previous = car.start / 2,
                            .turned_round = car.start % 2};
        place_bid(t, 1 + i, (bid){reached, is_swept});
    }
}

static void set_off(ff_tracer *t, const move *m, ff_scout car) {
    bid_on_road(t, m, car, false);
    ff_sweep_add(t->sweep, car);
}

static void move_on_roads(ff_tracer *t, const move *m) {
    double share = CLAMP(m->time_s / ALL_TIME_S, TIME_SHARE_MIN, 1);
    ff_prices prices = {(1 - share) / m->detour_m, share * USUAL_MPS / m->detour_m, U_TURN_COST};
    double per_m = ff_sweep_reset(t->sweep, t->sightings[t->layer].point, prices);
    /* A spot may be short of the sighting. This is the most that stopping there can save. */
    double saving = pow(per_m * t->deviation_m, 2) / 2;

    for (uint32_t i = m->first + 1; i < m->end; i++) {
        const ff_state *from = state_at(t, i);
        double cost = from->cost + m->cost - m->straight_cost;
        set_off(t, m, (ff_scout){from->vertex, 2 * i, from->along_m, 0, cost});
        uint32_t back = ff_link_reversed(t->graph->link_of[from->vertex]);
        if (ff_link_is_open(t->graph, back) && ff_link_segment(t->graph, back)->can_stop) {
            cost += U_TURN_COST + prices.per_s * FF_U_TURN_DELAY_MS / 1000;
            set_off(t, m,
                    (ff_scout){any_vertex(t, back), 2 * i + 1, length_m_of(t, back) - from->along_m,
                               0, cost});
        }
    }
    ff_scout car;
    while (t->visits_left > 0 && ff_sweep_next(t->sweep, t->best_cost + BEAM + saving, &car)) {
        t->visits_left--;
        bid_on_road(t, m, car, true);
    }
    for (bid *won = t->bids + 1; won <= t->bids + t->spot_count; won++) {
        if (won->is_swept && won->state.cost <= t->best_cost + BEAM) {
            won->state.first_link = t->links->len;
            ff_sweep_path(t->sweep, won->state.vertex, t->links);
            won->state.link_count = t->links->len - won->state.first_link;
        }
        won->is_swept = false;
    }
}

static void move_from(ff_tracer *t, size_t layer, double skips_cost) {
    const ff_sighting *from = &t->sightings[layer], *to = &t->sightings[t->layer];
    move m = {.first = first_state(t, layer),
              .end = first_state(t, layer + 1),
              .time_s = (double)(to->from_ms - from->until_ms) / 1000 * t->haste,
              .cost = skips_cost};
    /* By the time per sighting, or passing one over would make a detour cheap. */
    m.detour_m = DETOUR_M + DETOUR_MPS * m.time_s / (double)(t->layer - layer);
    m.straight_cost = ff_distance_m(from->point, to->point) / m.detour_m;

    double cross_country = m.cost + m.straight_cost;
    double off_road = state_at(t, m.first)->cost + cross_country;
    /* With no road near either sighting, nothing tells which of them to doubt. */
    if (skips_cost == 0 || t->spot_count > 0) {
        bid_off_road(t, m.first, off_road);
        bid_for_all_spots(t, m.first, off_road + KERB_COST);
    }
    if (m.first + 1 < m.end) {
        bid_off_road(t, m.first + 1, state_at(t, m.first + 1)->cost + cross_country + KERB_COST);
        if (m.time_s <= HOP_MAX_S) {
            bid_for_all_spots(t, m.first + 1,
                              state_at(t, m.first + 1)->cost + cross_country + HOP_COST);
        }
        if (t->spot_count > 0) {
            move_on_roads(t, &m);
        }
    }
}

static int by_cost(const void *left, const void *right) {
    const ff_state *a = &((const bid *)left)->state, *b = &((const bid *)right)->state;
    return a->cost != b->cost       ? (a->cost > b->cost) - (a->cost < b->cost)
           : a->vertex != b->vertex ? (a->vertex > b->vertex) - (a->vertex < b->vertex)
                                    : (a->along_m > b->along_m) - (a->along_m < b->along_m);
}

/* The state off the roads always stays, so there is always a path. The rest follow, best first. */
static void close_layer(ff_tracer *t) {
    size_t count = 1;
    for (size_t i = 1; i <= t->spot_count; i++) {
        if (t->bids[i].state.cost <= t->best_cost + BEAM) {
            t->bids[count++] = t->bids[i];
        }
    }
    qsort(t->bids + 1, count - 1, sizeof *t->bids, by_cost);
    for (size_t i = 0; i < MIN(count, STATES_MAX); i++) {
        ff_state kept = t->bids[i].state;
        kept.layer = t->layer;
        g_array_append_val(t->states, kept);
    }
    g_array_append_val(t->layers, t->states->len);
}

static void add_layer(ff_tracer *t) {
    find_spots(t, t->sightings[t->layer].point);
    t->best_cost = INFINITY;
    for (size_t i = 0; i <= t->spot_count; i++) {
        t->bids[i] = (bid){.state.cost = INFINITY};
    }
    if (t->layer == 0) {
        bid_off_road(t, FF_NONE, 0);
        bid_for_all_spots(t, FF_NONE, 0);
    } else if (t->layer == 1 && t->count > 2) {
        bid_for_all_spots(t, FF_NONE, skip_cost(t, 0));
    }
    double skips_cost = 0;
    for (size_t back = 1; back <= MIN(t->layer, SKIPS_MAX + 1); back++) {
        size_t from = t->layer - back;
        move_from(t, from, skips_cost);
        skips_cost += skip_cost(t, from);
    }
    close_layer(t);
}

/* The last sighting may be passed over, as the first may, but only on the word of a road. */
static uint32_t best_last_state(const ff_tracer *t) {
    uint32_t best = FF_NONE, last_layer = first_state(t, t->count - 1);
    double best_cost = INFINITY;
    for (uint32_t i = t->count > 2 ? first_state(t, t->count - 2) : last_layer; i < t->states->len;
         i++) {
        double cost = state_at(t, i)->cost + (i < last_layer ? skip_cost(t, t->count - 1) : 0);
        if (cost < best_cost && (i >= last_layer || state_at(t, i)->vertex != FF_NONE)) {
            best = i;
            best_cost = cost;
        }
    }
    return best;
}

size_t ff_tracer_trace(ff_tracer *tracer, const ff_sighting *sightings, size_t count,
                       GArray *passages) {
    tracer->sightings = sightings;
    tracer->count = count;
    g_array_set_size(tracer->states, 0);
    g_array_set_size(tracer->links, 0);
    g_array_append_val(g_array_set_size(tracer->layers, 0), tracer->states->len);
    for (tracer->layer = 0; tracer->layer < count; tracer->layer++) {
        add_layer(tracer);
    }

    ff_lattice lattice = {tracer->graph, sightings, (const ff_state *)tracer->states->data,
                          (const uint32_t *)tracer->links->data};
    return count - ff_lattice_unwind(&lattice, best_last_state(tracer), passages);
}

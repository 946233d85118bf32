/* Solves a batch, on the matcher's thread: times each group's candidates by road, assigns cars to
 * groups, deals each group's cars to its riders, and adds the fallbacks. */
#include "match/assign.h"
#include "match/batch.h"

#include <string.h>

enum {
    ASSIGN_WORK_MAX = 50 * 1000 * 1000,
    TRIES_MAX = 8, /* Cars tried for a rider in a crowd, when the first is out of their reach. */
    RIDERS_PER_SPARE = 8, /* In a large group, this many have the same first fallback. */
    FALLBACKS_MAX = FF_CHOICES_MAX - 1,
};

struct ff_matcher {
    const ff_roads *roads;
    ff_router *router;
};

typedef struct {
    ff_place place;
    bool on_map;
    bool dealt;
} car_state;

typedef struct {
    ff_router *router;
    ff_batch *batch;
    const ff_batch_car *cars;
    car_state *states;      /* By car. */
    uint32_t *group_by_car; /* As assigned. */
    ff_edge *edges;         /* Laid out like the batch's candidates. */
    ff_edge_list *lists;    /* By group. */
    uint32_t rider_limit;   /* Riders from here on are deferred. */
    /* Room for the longest list. */
    ff_place *origins;
    uint32_t *etas_ms;
    ff_edge *queue;
} solving;

static bool is_in_time(const solving *s, uint32_t eta_ms) {
    return eta_ms <= FF_TERM_MAX_MS && eta_ms / 1000.0 <= (double)s->batch->rules.max_eta_s;
}

/* Prices the cars for this rider's pickup, drops those that are too slow, and keeps the order. */
static void time_edges(solving *s, const ff_batch_rider *rider, ff_edge_list *list) {
    if (list->count == 0) {
        return;
    }
    for (size_t i = 0; i < list->count; i++) {
        s->origins[i] = s->states[list->edges[i].car].place;
    }
    ff_router_times_to(s->router, s->origins, list->count, &rider->pickup, s->etas_ms);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        uint32_t car = list->edges[i].car;
        if (is_in_time(s, s->etas_ms[i])) {
            list->edges[kept++] =
                (ff_edge){.car = car, .cost = (int32_t)s->etas_ms[i] + s->cars[car].handicap_ms};
        }
    }
    list->count = kept;
}

static ff_edge_list time_group(solving *s, const ff_batch_group *group) {
    ff_edge_list list = {.edges = s->edges + group->first_candidate};
    for (uint32_t i = 0; i < group->candidate_count; i++) {
        uint32_t car = g_array_index(s->batch->candidates, uint32_t, group->first_candidate + i);
        if (s->states[car].on_map) {
            list.edges[list.count++] = (ff_edge){.car = car};
        }
    }
    time_edges(s, &s->batch->riders[group->anchor], &list);
    if (s->batch->rules.policy == FF_MATCH_BATCH) {
        ff_edges_sort(list);
    }
    return list;
}

static void assign(solving *s) {
    const ff_batch *batch = s->batch;
    g_autofree ff_demand *demands = g_new(ff_demand, batch->rider_count);
    g_autofree uint32_t *rider_by_demand = g_new(uint32_t, batch->rider_count);
    size_t count = 0;
    for (uint32_t i = 0; i < batch->rider_count; i++) {
        const ff_batch_rider *rider = &batch->riders[i];
        if (rider->group < batch->group_count) {
            rider_by_demand[count] = i;
            demands[count++] = (ff_demand){.group = rider->group, .credit = rider->credit_ms};
        }
    }
    ff_assignment problem = {.groups = s->lists,
                             .group_count = batch->group_count,
                             .riders = demands,
                             .rider_count = count,
                             .car_count = batch->cars->len,
                             .work_max = ASSIGN_WORK_MAX};
    size_t taken_on = ff_assign(&problem, s->group_by_car);
    if (taken_on < count) {
        s->rider_limit = rider_by_demand[taken_on];
    }
}

/* Adds cars from the group's list to a rider's choices, while there is room, and returns how many.
 * In a scattered group, this is where the rider's own radius and road times come in. */
static size_t add_choices(solving *s, ff_batch_rider *rider, const ff_edge *edges, size_t count) {
    ff_proposal *proposal = &rider->proposal;
    bool scattered = s->batch->groups[rider->group].scattered;
    ff_edge chosen[FF_CHOICES_MAX];
    ff_edge_list list = {.edges = chosen};
    for (size_t i = 0; i < count && proposal->choice_count + list.count < FF_CHOICES_MAX; i++) {
        const ff_batch_car *car = &s->cars[edges[i].car];
        bool is_first = proposal->choice_count > 0 && proposal->choices[0].driver == car->driver;
        if (!is_first && (!scattered || ff_is_within(rider->asked, car->pose.point,
                                                     (double)s->batch->rules.radius_m))) {
            chosen[list.count++] = edges[i];
        }
    }
    if (scattered) {
        time_edges(s, rider, &list);
        ff_edges_sort(list);
    }
    for (size_t i = 0; i < list.count; i++) {
        const ff_batch_car *car = &s->cars[chosen[i].car];
        proposal->choices[proposal->choice_count++] =
            (ff_choice){.driver = car->driver,
                        .version = car->version,
                        .eta_ms = (uint32_t)(chosen[i].cost - car->handicap_ms),
                        .cost_ms = chosen[i].cost - rider->credit_ms};
    }
    return list.count;
}

/* Gives the rider the first car of the queue that will do, and takes it out. */
static void deal_car(solving *s, ff_batch_rider *rider, ff_edge_list *queue) {
    rider->proposal = (ff_proposal){.outcome = FF_UNMATCHED};
    for (size_t i = 0; i < MIN(queue->count, TRIES_MAX); i++) {
        if (add_choices(s, rider, &queue->edges[i], 1) > 0) {
            rider->proposal.outcome = FF_MATCHED;
            s->states[queue->edges[i].car].dealt = true;
            memmove(queue->edges + 1, queue->edges, i * sizeof *queue->edges);
            *queue = (ff_edge_list){.edges = queue->edges + 1, .count = queue->count - 1};
            return;
        }
    }
}

/* The oldest rider gets the best of the group's cars. Unassigned cars queue behind those: they make
 * up for a wrong estimate, and under FF_MATCH_CLOSEST, which assigns none, they are all there is.
 */
static void deal_cars(solving *s, uint32_t group) {
    ff_edge_list list = s->lists[group], queue = {.edges = s->queue};
    const uint32_t owners[] = {group, FF_NO_GROUP};
    for (size_t o = 0; o < G_N_ELEMENTS(owners); o++) {
        for (size_t i = 0; i < list.count; i++) {
            uint32_t car = list.edges[i].car;
            if (s->group_by_car[car] == owners[o] && !s->states[car].dealt) {
                queue.edges[queue.count++] = list.edges[i];
            }
        }
    }
    ff_batch_rider *riders = s->batch->riders;
    for (uint32_t i = s->batch->groups[group].oldest; i < s->rider_limit; i = riders[i].next) {
        deal_car(s, &riders[i], &queue);
    }
}

static ff_edge_list select_cars(const solving *s, uint32_t group, bool dealt, ff_edge *room) {
    ff_edge_list list = s->lists[group], selected = {.edges = room};
    for (size_t i = 0; i < list.count; i++) {
        if (s->states[list.edges[i].car].dealt == dealt) {
            room[selected.count++] = list.edges[i];
        }
    }
    return selected;
}

/* Spare cars come first. Younger riders start further down them, so that a group's refusals do not
 * all fall on the same few. */
static void add_fallbacks(solving *s, uint32_t group) {
    ff_edge_list spare = select_cars(s, group, false, s->queue);
    ff_edge_list dealt = select_cars(s, group, true, s->queue + spare.count);
    size_t last_start = spare.count - MIN(spare.count, FALLBACKS_MAX), rank = 0;
    ff_batch_rider *riders = s->batch->riders;
    for (uint32_t i = s->batch->groups[group].oldest; i < s->rider_limit; i = riders[i].next) {
        if (riders[i].proposal.outcome == FF_MATCHED) {
            size_t start = MIN(rank / RIDERS_PER_SPARE, last_start);
            add_choices(s, &riders[i], spare.edges + start, MIN(spare.count, FALLBACKS_MAX));
            add_choices(s, &riders[i], dealt.edges, MIN(dealt.count, FF_CHOICES_MAX));
            rank++;
        }
    }
}

static solving begin_solving(const ff_matcher *matcher, ff_batch *batch) {
    size_t car_count = batch->cars->len;
    /* One over, so that nothing is NULL in a batch with no cars. */
    solving s = {.router = matcher->router,
                 .batch = batch,
                 .cars = (const ff_batch_car *)batch->cars->data,
                 .states = g_new0(car_state, car_count + 1),
                 .group_by_car = g_new(uint32_t, car_count + 1),
                 .edges = g_new(ff_edge, batch->candidates->len + 1),
                 .lists = g_new(ff_edge_list, batch->group_count),
                 .rider_limit = FF_NO_RIDER,
                 .origins = g_new(ff_place, car_count + 1),
                 .etas_ms = g_new(uint32_t, car_count + 1),
                 .queue = g_new(ff_edge, car_count + 1)};
    for (size_t car = 0; car < car_count; car++) {
        car_state *state = &s.states[car];
        state->on_map = ff_roads_snap(matcher->roads, s.cars[car].pose, FF_SNAP_CAR, &state->place);
        s.group_by_car[car] = FF_NO_GROUP;
    }
    return s;
}

static void end_solving(solving *s) {
    g_free(s->states);
    g_free(s->group_by_car);
    g_free(s->edges);
    g_free(s->lists);
    g_free(s->origins);
    g_free(s->etas_ms);
    g_free(s->queue);
}

void ff_matcher_solve(ff_matcher *matcher, ff_batch *batch) {
    solving s = begin_solving(matcher, batch);
    for (uint32_t group = 0; group < batch->group_count; group++) {
        s.lists[group] = time_group(&s, &batch->groups[group]);
    }
    if (batch->rules.policy == FF_MATCH_BATCH) {
        assign(&s);
    }
    for (uint32_t group = 0; group < batch->group_count; group++) {
        deal_cars(&s, group);
    }
    for (uint32_t group = 0; group < batch->group_count; group++) {
        add_fallbacks(&s, group);
    }
    end_solving(&s);
}

ff_matcher *ff_matcher_create(const ff_roads *roads) {
    ff_matcher *matcher = g_new(ff_matcher, 1);
    *matcher = (ff_matcher){.roads = roads, .router = ff_router_create(roads)};
    return matcher;
}

void ff_matcher_destroy(ff_matcher *matcher) {
    if (matcher == NULL) {
        return;
    }
    ff_router_destroy(matcher->router);
    g_free(matcher);
}

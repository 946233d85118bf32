/* Road times for the pairs of a batch. A query costs many times more than one further place in it,
 * so they are asked from the smaller side: by group, or by car when cars are scarce. */
#include "match/solving.h"

/* Prices the list by the road times in `etas_ms`, and drops the cars that are too slow. */
static void price(const ff_solving *s, ff_edge_list *list) {
    int64_t limit_ms = MIN(FF_TERM_MAX_MS, 1000 * s->batch->rules.max_eta_s);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        uint32_t car = list->edges[i].car;
        int64_t eta_ms = (int64_t)s->cars[car].busy_ms + s->etas_ms[i];
        if (eta_ms <= limit_ms) {
            list->edges[kept++] =
                (ff_edge){.car = car, .cost = (int32_t)eta_ms + s->cars[car].handicap_ms};
        }
    }
    list->count = kept;
}

void ff_time_edges(ff_solving *s, const ff_batch_rider *rider, ff_edge_list *list) {
    if (list->count == 0) {
        return;
    }
    for (size_t i = 0; i < list->count; i++) {
        s->origins[i] = s->states[list->edges[i].car].place;
    }
    ff_router_times_to(s->router, s->origins, list->count, &rider->pickup, s->etas_ms);
    price(s, list);
}

static ff_edge_list list_cars_on_map(const ff_solving *s, const ff_batch_group *group) {
    ff_edge_list list = {.edges = s->edges + group->first_candidate};
    for (uint32_t i = 0; i < group->candidate_count; i++) {
        uint32_t car = g_array_index(s->batch->candidates, uint32_t, group->first_candidate + i);
        if (s->states[car].on_map) {
            list.edges[list.count++] = (ff_edge){.car = car};
        }
    }
    return list;
}

static const ff_batch_rider *anchor_of(const ff_solving *s, uint32_t group) {
    return &s->batch->riders[s->batch->groups[group].anchor];
}

/* Sorts the pairs by car, in a counting sort, and asks one query for each. */
static void time_by_car(ff_solving *s) {
    const ff_batch *batch = s->batch;
    g_autofree uint32_t *first = g_new0(uint32_t, batch->cars->len + 1);
    ff_place *pickups = g_new(ff_place, batch->candidates->len);
    g_autofree uint32_t *times_ms = g_new(uint32_t, batch->candidates->len);
    for (uint32_t group = 0; group < batch->group_count; group++) {
        for (size_t i = 0; i < s->lists[group].count; i++) {
            first[s->lists[group].edges[i].car + 1]++;
        }
    }
    for (uint32_t car = 0; car < batch->cars->len; car++) {
        first[car + 1] += first[car];
    }
    g_autofree uint32_t *next = g_memdup2(first, (batch->cars->len + 1) * sizeof *first);
    for (uint32_t group = 0; group < batch->group_count; group++) {
        for (size_t i = 0; i < s->lists[group].count; i++) {
            pickups[next[s->lists[group].edges[i].car]++] = anchor_of(s, group)->pickup;
        }
    }
    for (uint32_t car = 0; car < batch->cars->len; car++) {
        if (s->states[car].on_map) {
            ff_router_times_from(s->router, &s->states[car].place, pickups + first[car],
                                 first[car + 1] - first[car], times_ms + first[car]);
        }
    }
    g_free(pickups);
    for (uint32_t group = 0; group < batch->group_count; group++) {
        for (size_t i = 0; i < s->lists[group].count; i++) {
            s->etas_ms[i] = times_ms[first[s->lists[group].edges[i].car]++];
        }
        price(s, &s->lists[group]);
    }
}

void ff_time_groups(ff_solving *s) {
    size_t groups_with_cars = 0;
    for (uint32_t group = 0; group < s->batch->group_count; group++) {
        s->lists[group] = list_cars_on_map(s, &s->batch->groups[group]);
        groups_with_cars += s->lists[group].count > 0;
    }
    if (s->batch->cars->len < groups_with_cars) {
        time_by_car(s);
        return;
    }
    for (uint32_t group = 0; group < s->batch->group_count; group++) {
        ff_time_edges(s, anchor_of(s, group), &s->lists[group]);
    }
}

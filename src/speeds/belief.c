#include "speeds/belief.h"

enum { LINK_VOTES = 8 };

/* A link this many times slower or faster than its class has a cause of its own, and says nothing
 * about other roads. */
static const double PECULIAR = 2;

typedef struct {
    uint32_t link;
    ff_vote vote;
    bool is_general; /* May speak for other roads. */
} link_vote;

ff_belief ff_belief_create(const ff_graph *graph) {
    ff_belief belief = {.graph = graph,
                        .links = g_new0(ff_estimate, 2 * (size_t)graph->segment_count),
                        .heard = g_array_new(false, false, sizeof(link_vote))};
    ff_belief_revise(&belief, 0);
    return belief;
}

void ff_belief_clear(ff_belief *belief) {
    ff_tally_destroy(belief->fleet.tally);
    for (int i = 0; i < FF_ROAD_CLASS_COUNT; i++) {
        ff_tally_destroy(belief->classes[i].tally);
    }
    for (uint32_t link = 0; link < 2 * belief->graph->segment_count; link++) {
        ff_tally_destroy(belief->links[link].tally);
    }
    g_free(belief->links);
    g_array_unref(belief->heard);
    *belief = (ff_belief){0};
}

static void add_vote(ff_estimate *estimate, uint32_t capacity, ff_vote vote) {
    if (estimate->tally == NULL) {
        estimate->tally = ff_tally_create(capacity);
    }
    ff_tally_add(estimate->tally, vote);
}

void ff_belief_hear(ff_belief *belief, uint32_t car, const GArray *laps, bool is_fair,
                    int64_t now_ms) {
    for (guint i = 0; i < laps->len; i++) {
        ff_lap lap = g_array_index(laps, ff_lap, i);
        link_vote cast = {lap.link, {now_ms, car, lap.taken_s, lap.usual_s}, is_fair};
        add_vote(&belief->links[lap.link], LINK_VOTES, cast.vote);
        g_array_append_val(belief->heard, cast);
    }
}

static bool is_peculiar(const ff_belief *belief, uint32_t link, int64_t now_ms) {
    double of_class = ff_belief_class_ratio(belief, link);
    double against_class = ff_tally_ratio(belief->links[link].tally, of_class, now_ms) / of_class;
    return against_class > PECULIAR || against_class < 1 / PECULIAR;
}

static ff_estimate *class_of(ff_belief *belief, uint32_t link) {
    return &belief->classes[ff_link_segment(belief->graph, link)->road_class];
}

static void retract_vote(ff_estimate *estimate, uint32_t car) {
    if (estimate->tally != NULL) {
        ff_tally_retract(estimate->tally, car);
    }
}

/* Only once every car has been heard. Otherwise a new jam would slow its whole class, and then seem
 * less of a jam beside it. A car in a jam also takes back its earlier votes, which it may have cast
 * while the jam was building up. */
static void generalize(ff_belief *belief, int64_t now_ms) {
    for (guint i = 0; i < belief->heard->len; i++) {
        link_vote *cast = &g_array_index(belief->heard, link_vote, i);
        if (is_peculiar(belief, cast->link, now_ms)) {
            cast->is_general = false;
            retract_vote(class_of(belief, cast->link), cast->vote.car);
            retract_vote(&belief->fleet, cast->vote.car);
        }
    }
    for (guint i = 0; i < belief->heard->len; i++) {
        const link_vote *cast = &g_array_index(belief->heard, link_vote, i);
        if (cast->is_general) {
            add_vote(class_of(belief, cast->link), FF_TALLY_MAX, cast->vote);
            add_vote(&belief->fleet, FF_TALLY_MAX, cast->vote);
        }
    }
    g_array_set_size(belief->heard, 0);
}

static void revise(ff_estimate *estimate, double fallback, int64_t now_ms) {
    if (estimate->tally != NULL && !ff_tally_age(estimate->tally, now_ms)) {
        g_clear_pointer(&estimate->tally, ff_tally_destroy);
    }
    estimate->ratio =
        estimate->tally != NULL ? ff_tally_ratio(estimate->tally, fallback, now_ms) : fallback;
}

void ff_belief_revise(ff_belief *belief, int64_t now_ms) {
    generalize(belief, now_ms);
    revise(&belief->fleet, 1, now_ms);
    for (int i = 0; i < FF_ROAD_CLASS_COUNT; i++) {
        revise(&belief->classes[i], belief->fleet.ratio, now_ms);
    }
    belief->voted_links = belief->slow_links = 0;
    for (uint32_t link = 0; link < 2 * belief->graph->segment_count; link++) {
        ff_estimate *own = &belief->links[link];
        double of_class = ff_belief_class_ratio(belief, link);
        revise(own, of_class, now_ms);
        belief->voted_links += own->tally != NULL;
        belief->slow_links += own->ratio > PECULIAR * of_class;
    }
}

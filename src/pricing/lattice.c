#include "pricing/lattice.h"

static ff_point point_of(const ff_lattice *lattice, const ff_state *s) {
    return s->vertex == FF_NONE
               ? lattice->sightings[s->layer].point
               : ff_link_point(lattice->graph, lattice->graph->link_of[s->vertex], s->along_m);
}

/* Appends the links driven from one state to the next, last first, as yet without points or times.
 */
static double add_links(const ff_lattice *lattice, const ff_state *from, const ff_state *to,
                        GArray *passages) {
    double length_m = 0;
    for (uint32_t i = 0; i <= to->link_count; i++) {
        ff_passage passage = {.sighting = to->layer};
        if (i < to->link_count) {
            passage.link = lattice->links[to->first_link + i];
        } else if (to->turned_round) {
            passage.link = ff_link_reversed(lattice->graph->link_of[from->vertex]);
            passage.from_m =
                ff_link_segment(lattice->graph, passage.link)->length_m - from->along_m;
        } else {
            passage.link = lattice->graph->link_of[from->vertex];
            passage.from_m = from->along_m;
        }
        passage.to_m =
            i == 0 ? to->along_m : ff_link_segment(lattice->graph, passage.link)->length_m;
        length_m += passage.to_m - passage.from_m;
        g_array_append_val(passages, passage);
    }
    return length_m;
}

/* Appends the way from one state to the next, last first. */
static void add_passages(const ff_lattice *lattice, const ff_state *from, const ff_state *to,
                         GArray *passages) {
    int64_t from_ms = lattice->sightings[from->layer].until_ms,
            to_ms = lattice->sightings[to->layer].from_ms;
    if (to->came_straight) {
        ff_passage line = {FF_NONE,
                           0,
                           0,
                           ff_fix_of(point_of(lattice, from), from_ms),
                           ff_fix_of(point_of(lattice, to), to_ms),
                           to_ms - from_ms,
                           to->layer};
        g_array_append_val(passages, line);
        return;
    }
    guint first = passages->len;
    double length_m = add_links(lattice, from, to, passages), ahead_m = 0;
    double ms_per_m = length_m > 0 ? (double)(to_ms - from_ms) / length_m : 0;
    for (guint i = first; i < passages->len; i++) {
        ff_passage *p = &g_array_index(passages, ff_passage, i);
        p->to = ff_fix_of(ff_link_point(lattice->graph, p->link, p->to_m),
                          to_ms - llround(ahead_m * ms_per_m));
        ahead_m += p->to_m - p->from_m;
        p->from = ff_fix_of(ff_link_point(lattice->graph, p->link, p->from_m),
                            to_ms - llround(ahead_m * ms_per_m));
        p->unseen_ms = to_ms - from_ms;
    }
}

size_t ff_lattice_unwind(const ff_lattice *lattice, uint32_t last, GArray *passages) {
    g_autoptr(GArray) backwards = g_array_new(false, false, sizeof(ff_passage));
    const ff_state *at = &lattice->states[last];
    size_t count = 1;
    for (; at->previous != FF_NONE; at = &lattice->states[at->previous], count++) {
        add_passages(lattice, &lattice->states[at->previous], at, backwards);
    }
    ff_fix start = ff_fix_of(point_of(lattice, at), lattice->sightings[at->layer].from_ms);
    ff_passage beginning = {.link = FF_NONE, .from = start, .to = start, .sighting = at->layer};
    g_array_append_val(passages, beginning);
    for (guint i = backwards->len; i-- > 0;) {
        g_array_append_val(passages, g_array_index(backwards, ff_passage, i));
    }
    return count;
}

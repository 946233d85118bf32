/* METIS orders the segments, each weighed by its vertices. They have half the turn graph's vertices
 * and a third of its edges, and whatever parts them parts the turn graph too. */
#include "roads/order.h"

#include <metis.h>

/* A larger part is halved here, and a smaller one is left to METIS's own dissection. */
enum { PART_MAX = 512 };
enum { LEFT, RIGHT, SEPARATOR, PLACES = SEPARATOR + FF_ROAD_CLASS_COUNT };

static const char STEP[] = "ordering the graph";

typedef struct {
    const ff_graph *graph;
    ff_progress *progress;
    ff_groups exits, vertices; /* By junction, and by segment. */
    uint32_t *order;           /* Segments. Each part is a stretch of it. */
    uint32_t *position;        /* By segment, in the order. */
} dissection;

/* Segments, and which of them meet, as METIS takes them. */
typedef struct {
    idx_t count;
    idx_t *weights, *first;
    GArray *neighbours;
} part;

static ff_groups group_vertices(const ff_graph *graph) {
    GArray *pairs = ff_pairs_create();
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        ff_pairs_add(pairs, graph->link_of[vertex] / 2, vertex);
    }
    return ff_groups_of(pairs, graph->segment_count);
}

/* Whether a car can come along either of two links that leave a junction, and go by the other. */
static bool are_joined(const ff_graph *graph, uint32_t one, uint32_t other) {
    return (ff_link_is_open(graph, ff_link_reversed(one)) && ff_link_is_open(graph, other)) ||
           (ff_link_is_open(graph, ff_link_reversed(other)) && ff_link_is_open(graph, one));
}

static part part_of(const dissection *cut, uint32_t begin, uint32_t count) {
    part made = {.count = (idx_t)count,
                 .weights = g_new(idx_t, count),
                 .first = g_new0(idx_t, (size_t)count + 1),
                 .neighbours = g_array_sized_new(false, false, sizeof(idx_t), 4 * count)};
    g_autofree uint32_t *joined_to = g_new0(uint32_t, count); /* Plus one. */
    for (uint32_t own = 0; own < count; own++) {
        uint32_t segment = cut->order[begin + own];
        joined_to[own] = own + 1;
        for (unsigned direction = FF_FORWARD; direction <= FF_BACKWARD; direction++) {
            uint32_t junction = cut->graph->segments[segment].start[direction];
            ff_members exits = ff_groups_at(&cut->exits, junction);
            for (const uint32_t *link = exits.begin; link < exits.end; link++) {
                uint32_t other = cut->position[*link / 2] - begin;
                if (other < count && joined_to[other] != own + 1 &&
                    are_joined(cut->graph, ff_link(segment, direction), *link)) {
                    joined_to[other] = own + 1;
                    g_array_append_vals(made.neighbours, &(idx_t){(idx_t)other}, 1);
                }
            }
        }
        made.weights[own] = (idx_t)ff_members_count(ff_groups_at(&cut->vertices, segment));
        made.first[own + 1] = (idx_t)made.neighbours->len;
    }
    return made;
}

/* Gives each segment of a part its side, or else its rank. The caller frees them; NULL on failure.
 */
static idx_t *ask_metis(const dissection *cut, uint32_t begin, uint32_t count, bool wants_sides) {
    idx_t options[METIS_NOPTIONS];
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = 1;
    options[METIS_OPTION_COMPRESS] = 0;
    /* The best of three separators: on Porto, a twentieth less work per query than the first. */
    options[METIS_OPTION_NSEPS] = wants_sides ? 3 : 1;
    part asked = part_of(cut, begin, count);
    idx_t *neighbours = (void *)asked.neighbours->data, *answer = g_new0(idx_t, count);
    idx_t *unused = g_new(idx_t, count);

    /* METIS seeds and draws from the process's one rand(). */
    static GMutex rand_lock;
    g_mutex_lock(&rand_lock);
    int result = wants_sides ? METIS_ComputeVertexSeparator(&asked.count, asked.first, neighbours,
                                                            asked.weights, options, unused, answer)
                             : METIS_NodeND(&asked.count, asked.first, neighbours, asked.weights,
                                            options, unused, answer);
    g_mutex_unlock(&rand_lock);

    g_free(asked.weights);
    g_free(asked.first);
    g_array_unref(asked.neighbours);
    if (result != METIS_OK) {
        g_clear_pointer(&answer, g_free);
    }
    g_free(unused);
    return answer;
}

/* Sorts a stretch of the order by its keys. Returns its groups, which count from its beginning. */
static ff_groups sort_stretch(dissection *cut, uint32_t begin, uint32_t count, const idx_t *keys,
                              uint32_t key_count) {
    GArray *pairs = ff_pairs_create();
    for (uint32_t i = 0; i < count; i++) {
        ff_pairs_add(pairs, (uint32_t)keys[i], cut->order[begin + i]);
    }
    ff_groups sorted = ff_groups_of(pairs, key_count);
    for (uint32_t i = 0; i < count; i++) {
        cut->order[begin + i] = sorted.items[i];
        cut->position[sorted.items[i]] = begin + i;
    }
    return sorted;
}

static bool order_whole(dissection *cut, uint32_t begin, uint32_t count) {
    ff_progress_report(cut->progress, STEP, begin, cut->graph->segment_count);
    if (count < 2) {
        return true;
    }
    idx_t *ranks = ask_metis(cut, begin, count, false);
    if (ranks == NULL) {
        return false;
    }
    ff_groups sorted = sort_stretch(cut, begin, count, ranks, count);
    ff_groups_clear(&sorted);
    g_free(ranks);
    return true;
}

/* Within a separator the greater roads rank higher, which leaves a seventh fewer useful arcs above
 * a vertex. */
static bool dissect(dissection *cut, uint32_t begin, uint32_t count) {
    if (count <= PART_MAX) {
        return order_whole(cut, begin, count);
    }
    idx_t *places = ask_metis(cut, begin, count, true);
    if (places == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (places[i] == SEPARATOR) {
            places[i] = PLACES - 1 - cut->graph->segments[cut->order[begin + i]].road_class;
        }
    }
    ff_groups sorted = sort_stretch(cut, begin, count, places, PLACES);
    uint32_t left = sorted.first[RIGHT], right = sorted.first[SEPARATOR] - left;
    ff_groups_clear(&sorted);
    g_free(places);
    return MAX(left, right) == count
               ? order_whole(cut, begin, count)
               : dissect(cut, begin, left) && dissect(cut, begin + left, right);
}

static void number_by_segment(ff_graph *graph, const dissection *cut) {
    g_autofree uint32_t *numbers = g_new(uint32_t, graph->vertex_count);
    for (uint32_t i = 0, next = 0; i < graph->segment_count; i++) {
        ff_members vertices = ff_groups_at(&cut->vertices, cut->order[i]);
        for (const uint32_t *vertex = vertices.begin; vertex < vertices.end; vertex++) {
            numbers[*vertex] = next++;
        }
    }
    ff_graph_renumber(graph, numbers, graph->vertex_count);
}

/* By vertex, its parent in the elimination tree or FF_NONE, by Liu's algorithm. */
static uint32_t *find_parents(const ff_graph *graph) {
    GArray *pairs = ff_pairs_create();
    for (uint32_t from = 0; from < graph->vertex_count; from++) {
        for (uint32_t i = graph->first_turn[from]; i < graph->first_turn[from + 1]; i++) {
            ff_pairs_add(pairs, MAX(from, graph->turns[i].to), MIN(from, graph->turns[i].to));
        }
    }
    ff_groups lower = ff_groups_of(pairs, graph->vertex_count);
    uint32_t *parents = g_new(uint32_t, graph->vertex_count);
    uint32_t *ancestors = g_new(uint32_t, graph->vertex_count);
    for (uint32_t high = 0; high < graph->vertex_count; high++) {
        parents[high] = ancestors[high] = FF_NONE;
        ff_members neighbours = ff_groups_at(&lower, high);
        for (const uint32_t *neighbour = neighbours.begin; neighbour < neighbours.end;
             neighbour++) {
            for (uint32_t low = *neighbour, next; low < high; low = next) {
                next = ancestors[low];
                ancestors[low] = high;
                parents[low] = MIN(parents[low], high);
            }
        }
    }
    ff_groups_clear(&lower);
    g_free(ancestors);
    return parents;
}

/* Makes the vertices of each subtree consecutive, which changes no shortcut. */
static void number_depth_first(ff_graph *graph) {
    uint32_t count = graph->vertex_count;
    uint32_t *parents = find_parents(graph);
    uint32_t *below = g_new0(uint32_t, (size_t)count + 1); /* The last is over the roots. */
    uint32_t *numbers = g_new(uint32_t, count);
    for (uint32_t vertex = 0; vertex < count; vertex++) {
        below[MIN(parents[vertex], count)] += below[vertex] + 1;
    }
    /* From here on, a numbered vertex has the end of the numbers that are left for its children. */
    for (uint32_t vertex = count; vertex-- > 0;) {
        uint32_t *end = &below[MIN(parents[vertex], count)];
        numbers[vertex] = *end - 1;
        *end -= below[vertex] + 1;
        below[vertex] = numbers[vertex];
    }
    ff_graph_renumber(graph, numbers, count);
    g_free(numbers);
    g_free(below);
    g_free(parents);
}

ff_status ff_graph_order(ff_graph *graph, ff_progress *progress, ff_error *error) {
    uint32_t count = graph->segment_count;
    ff_progress_report(progress, STEP, 0, count);
    g_autofree uint32_t *order = g_new(uint32_t, count), *position = g_new(uint32_t, count);
    for (uint32_t segment = 0; segment < count; segment++) {
        order[segment] = position[segment] = segment;
    }
    dissection cut = {graph, progress, ff_graph_exits(graph), group_vertices(graph),
                      order, position};
    bool is_done = dissect(&cut, 0, count);
    if (is_done) {
        number_by_segment(graph, &cut);
    }
    ff_groups_clear(&cut.exits);
    ff_groups_clear(&cut.vertices);
    if (!is_done) {
        return FF_FAIL(error, FF_UNAVAILABLE,
                       "ordering the graph was interrupted or ran out of memory; try again, or use "
                       "a smaller extract");
    }
    number_depth_first(graph);
    return FF_OK;
}

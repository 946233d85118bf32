#include "maps/town_sketch.h"

enum { CELLS_ACROSS = 1024 };

static const double CELL_M = 200, SAME_JUNCTION_M = 9;

typedef struct {
    int west, south, east, north;
} cell_box;

static int cell_of(double metres) {
    return (int)floor(metres / CELL_M) + CELLS_ACROSS / 2;
}

static cell_box cells_around(ff_xy a, ff_xy b, double margin_m) {
    return (cell_box){cell_of(fmin(a.x, b.x) - margin_m), cell_of(fmin(a.y, b.y) - margin_m),
                      cell_of(fmax(a.x, b.x) + margin_m), cell_of(fmax(a.y, b.y) + margin_m)};
}

static void free_cell(void *cell) {
    g_array_unref(cell);
}

ff_sketch *ff_sketch_create(void) {
    ff_sketch *sketch = g_new(ff_sketch, 1);
    *sketch = (ff_sketch){
        .nodes = g_array_new(FALSE, FALSE, sizeof(ff_xy)),
        .edges = g_array_new(FALSE, FALSE, sizeof(ff_sketch_edge)),
        .lines = g_array_new(FALSE, FALSE, sizeof(ff_sketch_line)),
        .names = g_string_chunk_new(4096),
        .cells = g_hash_table_new_full(g_int_hash, g_int_equal, g_free, free_cell),
    };
    return sketch;
}

void ff_sketch_destroy(ff_sketch *sketch) {
    g_array_unref(sketch->nodes);
    g_array_unref(sketch->edges);
    g_array_unref(sketch->lines);
    g_string_chunk_free(sketch->names);
    g_hash_table_unref(sketch->cells);
    g_free(sketch);
}

uint32_t ff_sketch_add_node(ff_sketch *sketch, ff_xy at) {
    return g_array_append_val(sketch->nodes, at)->len - 1;
}

uint32_t ff_sketch_add_line(ff_sketch *sketch, ff_sketch_line line) {
    if (line.name != NULL) {
        line.name = g_string_chunk_insert(sketch->names, line.name);
    }
    return g_array_append_val(sketch->lines, line)->len - 1;
}

void ff_sketch_add_edge(ff_sketch *sketch, ff_sketch_edge edge) {
    if (edge.from == edge.to) {
        return;
    }
    uint32_t id = g_array_append_val(sketch->edges, edge)->len - 1;
    cell_box box =
        cells_around(ff_sketch_node_at(sketch, edge.from), ff_sketch_node_at(sketch, edge.to), 0);
    for (int row = box.south; row <= box.north; row++) {
        for (int column = box.west; column <= box.east; column++) {
            int key = row * CELLS_ACROSS + column;
            GArray *cell = g_hash_table_lookup(sketch->cells, &key);
            if (cell == NULL) {
                cell = g_array_new(FALSE, FALSE, sizeof id);
                g_hash_table_insert(sketch->cells, g_memdup2(&key, sizeof key), cell);
            }
            g_array_append_val(cell, id);
        }
    }
}

/* The caller frees the list, which may repeat an edge. */
static GArray *ground_edges(const ff_sketch *sketch, cell_box box, uint32_t line_count) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (int row = box.south; row <= box.north; row++) {
        for (int column = box.west; column <= box.east; column++) {
            int key = row * CELLS_ACROSS + column;
            const GArray *cell = g_hash_table_lookup(sketch->cells, &key);
            for (size_t i = 0; cell != NULL && i < cell->len; i++) {
                uint32_t id = g_array_index(cell, uint32_t, i);
                ff_sketch_edge edge = ff_sketch_edge_at(sketch, id);
                if (edge.line < line_count && !edge.is_raised) {
                    g_array_append_val(found, id);
                }
            }
        }
    }
    return found;
}

static ff_xy minus(ff_xy a, ff_xy b) {
    return (ff_xy){a.x - b.x, a.y - b.y};
}

static double dot(ff_xy a, ff_xy b) {
    return a.x * b.x + a.y * b.y;
}

static double cross(ff_xy a, ff_xy b) {
    return a.x * b.y - a.y * b.x;
}

bool ff_sketch_nearest(const ff_sketch *sketch, ff_xy from, double radius_m, uint32_t line_count,
                       ff_sketch_spot *out) {
    g_autoptr(GArray) ids = ground_edges(sketch, cells_around(from, from, radius_m), line_count);
    *out = (ff_sketch_spot){.edge = FF_SKETCH_NONE};
    for (size_t i = 0; i < ids->len; i++) {
        uint32_t id = g_array_index(ids, uint32_t, i);
        ff_sketch_edge edge = ff_sketch_edge_at(sketch, id);
        ff_xy a = ff_sketch_node_at(sketch, edge.from), b = ff_sketch_node_at(sketch, edge.to);
        double along = dot(minus(from, a), minus(b, a)) / dot(minus(b, a), minus(b, a));
        ff_xy foot = ff_xy_between(a, b, CLAMP(along, 0, 1));
        if (ff_xy_distance_m(from, foot) < radius_m) {
            radius_m = ff_xy_distance_m(from, foot);
            *out = (ff_sketch_spot){id, foot};
        }
    }
    return out->edge != FF_SKETCH_NONE;
}

bool ff_sketch_cast_ray(const ff_sketch *sketch, uint32_t from, ff_xy to, uint32_t line_count,
                        ff_sketch_spot *out) {
    const double slack = 1e-9; /* So that a ray cannot slip between two edges that meet. */
    ff_xy start = ff_sketch_node_at(sketch, from), ray = minus(to, start);
    g_autoptr(GArray) ids = ground_edges(sketch, cells_around(start, to, 0), line_count);
    *out = (ff_sketch_spot){.edge = FF_SKETCH_NONE};
    double nearest = 1 + slack;
    for (size_t i = 0; i < ids->len; i++) {
        uint32_t id = g_array_index(ids, uint32_t, i);
        ff_sketch_edge edge = ff_sketch_edge_at(sketch, id);
        ff_xy a = ff_sketch_node_at(sketch, edge.from), b = ff_sketch_node_at(sketch, edge.to);
        double slant = cross(ray, minus(b, a));
        if (edge.from == from || edge.to == from || slant == 0) {
            continue;
        }
        double along_ray = cross(minus(a, start), minus(b, a)) / slant;
        double along_edge = cross(minus(a, start), ray) / slant;
        if (along_ray > 0 && along_ray < nearest && fabs(along_edge - 0.5) <= 0.5 + slack) {
            nearest = along_ray;
            *out = (ff_sketch_spot){id, ff_xy_between(a, b, along_edge)};
        }
    }
    return out->edge != FF_SKETCH_NONE;
}

uint32_t ff_sketch_junction(ff_sketch *sketch, ff_sketch_spot spot) {
    ff_sketch_edge edge = ff_sketch_edge_at(sketch, spot.edge);
    double from_m = ff_xy_distance_m(spot.at, ff_sketch_node_at(sketch, edge.from));
    double to_m = ff_xy_distance_m(spot.at, ff_sketch_node_at(sketch, edge.to));
    if (fmin(from_m, to_m) < SAME_JUNCTION_M) {
        return from_m < to_m ? edge.from : edge.to;
    }
    edge.from = ff_sketch_add_node(sketch, spot.at);
    g_array_index(sketch->edges, ff_sketch_edge, spot.edge).to = edge.from;
    ff_sketch_add_edge(sketch, edge);
    return edge.from;
}

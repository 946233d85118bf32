#include "roads/grid.h"

#include "base/check.h"

#include <string.h>

/* Cells grow beyond this size only to keep their number in proportion to the map's points. */
static const double CELL_MIN_M = 50;
static const double CELLS_PER_POINT = 4;

/* A road that runs against the heading counts as this much farther away; one across it, as half. */
static const double WRONG_WAY_M = 50;

/* A heading within 60 degrees of a direction tells which way the car is going. */
static const double ALIGNED_COSINE = 0.5;

/* A place this near a junction is the junction. */
static const double JUNCTION_M = 1;

static int cell_within(double position, int count) {
    return position < 0 ? 0 : position >= count ? count - 1 : (int)position;
}

static double row_position(const ff_grid *grid, double north) {
    return (north - grid->south) / grid->cell_height;
}

static double column_position(const ff_grid *grid, double east) {
    return (east - grid->west) / grid->cell_width;
}

static ff_grid lay_out(const ff_graph *graph) {
    ff_grid grid = {.south = INT32_MAX, .west = INT32_MAX, .north = INT32_MIN, .east = INT32_MIN};
    for (uint32_t i = 0; i < graph->point_count; i++) {
        grid.south = MIN(grid.south, graph->points[i].north);
        grid.north = MAX(grid.north, graph->points[i].north);
        grid.west = MIN(grid.west, graph->points[i].east);
        grid.east = MAX(grid.east, graph->points[i].east);
    }
    double height = (double)grid.north - grid.south, width = (double)grid.east - grid.west;
    double narrowing = fmax(0.01, cos(ff_radians((grid.south + height / 2) / FF_UNITS_PER_DEGREE)));
    double cells_max = CELLS_PER_POINT * graph->point_count;
    double side = fmax(sqrt(height * width * narrowing / cells_max),
                       fmax(height, width * narrowing) / cells_max);
    grid.cell_height = fmax(side, CELL_MIN_M / FF_METRES_PER_UNIT);
    grid.cell_width = grid.cell_height / narrowing;
    grid.rows = (int)row_position(&grid, grid.north) + 1;
    grid.columns = (int)column_position(&grid, grid.east) + 1;
    return grid;
}

/* Adds the piece to the cells that it crosses, row by row. */
static void add_piece(const ff_grid *grid, const ff_graph *graph, uint32_t piece, GArray *pairs) {
    const ff_shape_point *ends = &graph->points[piece];
    bool runs_north = ends[0].north <= ends[1].north;
    ff_shape_point low = ends[!runs_north], high = ends[runs_north];
    double bottom = row_position(grid, low.north), top = row_position(grid, high.north);
    double first = column_position(grid, low.east), last = column_position(grid, high.east);
    double enters = first;
    for (int row = (int)bottom; row <= (int)top; row++) {
        double leaves =
            row == (int)top ? last : first + (last - first) * (row + 1 - bottom) / (top - bottom);
        int end = cell_within(fmax(enters, leaves), grid->columns);
        for (int column = cell_within(fmin(enters, leaves), grid->columns); column <= end;
             column++) {
            ff_pairs_add(pairs, (uint32_t)(row * grid->columns + column), piece);
        }
        enters = leaves;
    }
}

ff_grid ff_grid_of(const ff_graph *graph) {
    FF_CHECK(graph->point_count > 0);
    ff_grid grid = lay_out(graph);
    grid.segment_of = g_new0(uint32_t, graph->point_count);
    GArray *pairs = ff_pairs_create();
    for (uint32_t i = 0; i < graph->segment_count; i++) {
        const ff_segment *segment = &graph->segments[i];
        for (uint32_t piece = segment->first_point; piece < segment->last_point; piece++) {
            grid.segment_of[piece] = i;
            add_piece(&grid, graph, piece, pairs);
        }
    }
    grid.pieces = ff_groups_of(pairs, (uint32_t)(grid.rows * grid.columns));
    return grid;
}

void ff_grid_clear(ff_grid *grid) {
    ff_groups_clear(&grid->pieces);
    g_clear_pointer(&grid->segment_of, g_free);
}

static ff_place place_on_piece(const ff_graph *graph, uint32_t number, uint32_t piece,
                               double share) {
    const ff_segment *segment = &graph->segments[number];
    const ff_shape_point *ends = &graph->points[piece];
    double along_m = ends[0].along_m + share * (ends[1].along_m - ends[0].along_m);
    double remaining_m = segment->length_m - along_m;
    ff_place place = {.segment = number, .directions = segment->directions | FF_ANY_ROAD};
    if (fmin(along_m, remaining_m) < JUNCTION_M) {
        bool is_last = remaining_m < along_m;
        place.fraction = is_last ? 1 : 0;
        place.point = ff_graph_point(
            graph, graph->points[is_last ? segment->last_point : segment->first_point]);
    } else {
        place.fraction = (float)(along_m / segment->length_m);
        place.point =
            ff_point_between(ff_graph_point(graph, ends[0]), ff_graph_point(graph, ends[1]), share);
    }
    return place;
}

ff_place ff_place_along(const ff_graph *graph, uint32_t segment, double along_m) {
    uint32_t piece = graph->segments[segment].first_point;
    while (piece + 1 < graph->segments[segment].last_point &&
           graph->points[piece + 1].along_m < along_m) {
        piece++;
    }
    double from_m = graph->points[piece].along_m, to_m = graph->points[piece + 1].along_m;
    double share = to_m > from_m ? fmin(1, (along_m - from_m) / (to_m - from_m)) : 0;
    return place_on_piece(graph, segment, piece, share);
}

/* Where a piece comes closest to the origin of a plane. */
typedef struct {
    double dx, dy; /* From one end of the piece to the other. */
    double share, distance_squared;
} foot;

static inline foot foot_of(const ff_plane *plane, const ff_shape_point ends[2]) {
    ff_offset from = ff_plane_offset(plane, ends[0]), to = ff_plane_offset(plane, ends[1]);
    double dx = to.x - from.x, dy = to.y - from.y;
    double share = -(from.x * dx + from.y * dy) / (dx * dx + dy * dy + 1e-12);
    share = CLAMP(share, 0, 1);
    double x = from.x + share * dx, y = from.y + share * dy;
    return (foot){dx, dy, share, x * x + y * y};
}

/* A search around the point that is being snapped. */
typedef struct {
    const ff_grid *grid;
    const ff_graph *graph;
    ff_snap_kind kind;
    ff_plane plane;
    bool has_heading;
    double heading_north, heading_east;

    double reach_m; /* Nothing farther away can be the answer. */
    struct {
        double score_m;
        uint32_t piece;
        double share;
        double cosine; /* Of the angle between the heading and the forward direction. */
    } best;
} probe;

static void try_piece(probe *search, uint32_t piece) {
    foot near = foot_of(&search->plane, &search->graph->points[piece]);
    if (near.distance_squared > search->reach_m * search->reach_m) {
        return;
    }
    const ff_segment *segment = &search->graph->segments[search->grid->segment_of[piece]];
    if (search->kind == FF_SNAP_STOP && !segment->can_stop) {
        return;
    }
    double score_m = sqrt(near.distance_squared), cosine = 0;
    if (search->has_heading) {
        cosine = (near.dx * search->heading_east + near.dy * search->heading_north) /
                 sqrt(near.dx * near.dx + near.dy * near.dy + 1e-12);
        double agreement = segment->directions == FF_BOTH_WAYS      ? fabs(cosine)
                           : segment->directions == FF_FORWARD_ONLY ? cosine
                                                                    : -cosine;
        score_m += WRONG_WAY_M * (1 - agreement) / 2;
    }
    if (score_m < search->best.score_m) {
        search->best.score_m = score_m;
        search->best.piece = piece;
        search->best.share = near.share;
        search->best.cosine = cosine;
        search->reach_m = MIN(search->reach_m, score_m);
    }
}

/* The cells of a row are neighbours in memory too. */
static void try_cells(probe *search, int south, int north, int west, int east) {
    const ff_grid *grid = search->grid;
    for (int row = south; row <= north; row++) {
        const uint32_t *first = grid->pieces.first + (size_t)row * grid->columns;
        for (uint32_t i = first[west]; i < first[east + 1]; i++) {
            try_piece(search, grid->pieces.items[i]);
        }
    }
}

/* Grows a box of cells from the point's own, on each side that the answer could lie beyond. */
static void try_nearby(probe *search) {
    const ff_grid *grid = search->grid;
    double y = row_position(grid, search->plane.north),
           x = column_position(grid, search->plane.east);
    double row_m = grid->cell_height * FF_METRES_PER_UNIT;
    double column_m = grid->cell_width * search->plane.metres_per_unit_east;
    int south = cell_within(y, grid->rows), north = south;
    int west = cell_within(x, grid->columns), east = west;
    try_cells(search, south, north, west, east);
    for (bool has_grown = true; has_grown;) {
        int span = north - south + east - west;
        if (west > 0 && (x - west) * column_m <= search->reach_m) {
            west--;
            try_cells(search, south, north, west, west);
        }
        if (east + 1 < grid->columns && (east + 1 - x) * column_m <= search->reach_m) {
            east++;
            try_cells(search, south, north, east, east);
        }
        if (south > 0 && (y - south) * row_m <= search->reach_m) {
            south--;
            try_cells(search, south, south, west, east);
        }
        if (north + 1 < grid->rows && (north + 1 - y) * row_m <= search->reach_m) {
            north++;
            try_cells(search, north, north, west, east);
        }
        has_grown = north - south + east - west > span;
    }
}

bool ff_grid_snap(const ff_grid *grid, const ff_graph *graph, ff_pose pose, ff_snap_kind kind,
                  double radius_m, ff_place *out) {
    probe search = {
        .grid = grid,
        .graph = graph,
        .kind = kind,
        .plane = ff_plane_around(graph, pose.point),
        .has_heading = pose.heading != FF_NO_HEADING,
        .reach_m = radius_m,
        .best.score_m = INFINITY,
    };
    if (search.has_heading) {
        search.heading_north = cos(ff_radians(pose.heading));
        search.heading_east = sin(ff_radians(pose.heading));
    }
    try_nearby(&search);
    if (isinf(search.best.score_m)) {
        return false;
    }
    uint32_t piece = search.best.piece;
    *out = place_on_piece(graph, grid->segment_of[piece], piece, search.best.share);
    uint8_t facing = search.best.cosine > 0 ? FF_FORWARD_ONLY : FF_BACKWARD_ONLY;
    if (fabs(search.best.cosine) >= ALIGNED_COSINE && (out->directions & facing)) {
        out->directions = facing;
    }
    return true;
}

/* A bend belongs to the piece that ends there. Returns false if a neighbouring piece is nearer. */
static bool is_approach(const ff_plane *plane, const ff_graph *graph, const ff_segment *segment,
                        uint32_t piece, double share) {
    if (share == 0) {
        return piece == segment->first_point;
    }
    return share < 1 || piece + 1 == segment->last_point ||
           foot_of(plane, &graph->points[piece + 1]).share == 0;
}

/* Returns the new count. A piece that crosses several cells is found in each. */
static size_t insert_approach(ff_approach found, ff_approach *list, size_t count, size_t capacity) {
    size_t place = 0;
    for (; place < count && list[place].distance_m <= found.distance_m; place++) {
        if (list[place].segment == found.segment && list[place].along_m == found.along_m) {
            return count;
        }
    }
    if (place < capacity) {
        count = MIN(count + 1, capacity);
        memmove(&list[place + 1], &list[place], (count - place - 1) * sizeof *list);
        list[place] = found;
    }
    return count;
}

size_t ff_grid_approaches(const ff_grid *grid, const ff_graph *graph, ff_point point,
                          double radius_m, ff_approach *out, size_t capacity) {
    ff_plane plane = ff_plane_around(graph, point);
    double height = radius_m / FF_METRES_PER_UNIT, width = radius_m / plane.metres_per_unit_east;
    int south = cell_within(row_position(grid, plane.north - height), grid->rows);
    int north = cell_within(row_position(grid, plane.north + height), grid->rows);
    int west = cell_within(column_position(grid, plane.east - width), grid->columns);
    int east = cell_within(column_position(grid, plane.east + width), grid->columns);
    size_t count = 0;
    for (int row = south; row <= north; row++) {
        const uint32_t *first = grid->pieces.first + (size_t)row * grid->columns;
        for (uint32_t i = first[west]; i < first[east + 1]; i++) {
            uint32_t piece = grid->pieces.items[i], segment = grid->segment_of[piece];
            const ff_shape_point *ends = &graph->points[piece];
            foot near = foot_of(&plane, ends);
            if (near.distance_squared <= radius_m * radius_m &&
                is_approach(&plane, graph, &graph->segments[segment], piece, near.share)) {
                double along_m = (1 - near.share) * ends[0].along_m + near.share * ends[1].along_m;
                ff_approach found = {segment, (float)along_m, (float)sqrt(near.distance_squared)};
                count = insert_approach(found, out, count, capacity);
            }
        }
    }
    return count;
}

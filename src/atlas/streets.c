#include "atlas/streets.h"

#include "atlas/strokes.h"
#include "base/check.h"

enum { NAMES_FIRST_ZOOM = 13 };

/* Never less for a lesser road. */
static const uint32_t first_zoom[FF_ROAD_CLASS_COUNT] = {
    [FF_ROAD_SECONDARY] = 8, [FF_ROAD_TERTIARY] = 9, [FF_ROAD_STREET] = 10, [FF_ROAD_SERVICE] = 13};

struct ff_streets {
    const ff_graph *graph;
    GArray *strokes; /* In the order of drawing. */
    GArray *points;
};

static int compare_strokes(const void *left, const void *right) {
    const ff_stroke *a = left, *b = right;
    if (a->road_class != b->road_class) {
        return a->road_class < b->road_class ? -1 : 1;
    }
    return (a->length < b->length) - (a->length > b->length);
}

ff_streets *ff_streets_create(const ff_roads *roads) {
    ff_streets *streets = g_new(ff_streets, 1);
    *streets = (ff_streets){.graph = &roads->graph,
                            .strokes = g_array_new(false, false, sizeof(ff_stroke)),
                            .points = g_array_new(false, false, sizeof(ff_stroke_point))};
    ff_strokes_trace(roads, streets->strokes, streets->points);
    g_array_sort(streets->strokes, compare_strokes);
    return streets;
}

void ff_streets_destroy(ff_streets *streets) {
    if (streets == NULL) {
        return;
    }
    g_array_unref(streets->strokes);
    g_array_unref(streets->points);
    g_free(streets);
}

/* One tile, while it is drawn. */
typedef struct {
    double left, top;   /* Its corner in the world. */
    double scale;       /* Its units across the world. */
    size_t points_left; /* Zero once a line has not fitted. */
    ff_line_receiver *receive;
    void *context;
    ff_tile_line line;
    ff_tile_point points[FF_STROKE_POINTS_MAX];
} sheet;

static void extend_line(sheet *tile, double x, double y) {
    ff_tile_point point = {(int32_t)lround(x), (int32_t)lround(y)};
    size_t count = tile->line.count;
    if (count == 0 || tile->points[count - 1].x != point.x ||
        tile->points[count - 1].y != point.y) {
        FF_CHECK(count < G_N_ELEMENTS(tile->points));
        tile->points[tile->line.count++] = point;
    }
}

static void end_line(sheet *tile) {
    if (tile->line.count > tile->points_left) {
        tile->points_left = 0;
    } else if (tile->line.count >= 2) {
        tile->points_left -= tile->line.count;
        tile->receive(tile->context, &tile->line);
    }
    tile->line.count = 0;
}

/* Liang-Barsky, on one axis: narrows the shares of a piece to those inside the tile's margin. */
static void clip(double from, double step, double *enters, double *leaves) {
    double low = -FF_TILE_MARGIN - from, high = FF_TILE_EXTENT + FF_TILE_MARGIN - from;
    if (step != 0) {
        *enters = fmax(*enters, (step > 0 ? low : high) / step);
        *leaves = fmin(*leaves, (step > 0 ? high : low) / step);
    } else if (low > 0 || high < 0) {
        *enters = INFINITY;
    }
}

static void draw_piece(sheet *tile, const ff_stroke_point *from, const ff_stroke_point *to) {
    double x = (from->x - tile->left) * tile->scale, dx = (to->x - from->x) * tile->scale;
    double y = (from->y - tile->top) * tile->scale, dy = (to->y - from->y) * tile->scale;
    double enters = 0, leaves = 1;
    clip(x, dx, &enters, &leaves);
    clip(y, dy, &enters, &leaves);
    if (enters <= leaves) {
        if (tile->line.count == 0) {
            extend_line(tile, x + enters * dx, y + enters * dy);
        }
        extend_line(tile, x + leaves * dx, y + leaves * dy);
    }
    if (enters > leaves || leaves < 1) {
        end_line(tile);
    }
}

static void draw_stroke(sheet *tile, const ff_stroke_point *points, uint32_t count) {
    const ff_stroke_point *from = points;
    for (const ff_stroke_point *to = points + 1; to < points + count; to++) {
        if (to->weight * tile->scale > FF_TILE_TOLERANCE) {
            draw_piece(tile, from, to);
            from = to;
        }
    }
    end_line(tile);
}

void ff_streets_draw(const ff_streets *streets, ff_tile tile, size_t points_max,
                     ff_line_receiver *receive, void *context) {
    FF_CHECK(tile.zoom <= FF_TILE_ZOOM_MAX);
    double side = ldexp(1, -(int)tile.zoom), margin = side * FF_TILE_MARGIN / FF_TILE_EXTENT;
    /* Of the tile's copies around the world, the one nearest to the map. */
    double laps = round(0.5 + streets->graph->meridian / 360 - (tile.x + 0.5) * side);
    sheet paper = {.left = tile.x * side + laps,
                   .top = tile.y * side,
                   .scale = FF_TILE_EXTENT / side,
                   .points_left = points_max,
                   .receive = receive,
                   .context = context};
    for (guint i = 0; i < streets->strokes->len && paper.points_left > 0; i++) {
        const ff_stroke *stroke = &g_array_index(streets->strokes, ff_stroke, i);
        if (tile.zoom < first_zoom[stroke->road_class]) {
            break;
        }
        if (stroke->right < paper.left - margin || stroke->left > paper.left + side + margin ||
            stroke->bottom < paper.top - margin || stroke->top > paper.top + side + margin) {
            continue;
        }
        uint32_t name = tile.zoom >= NAMES_FIRST_ZOOM ? stroke->name : 0;
        paper.line =
            (ff_tile_line){stroke->road_class, streets->graph->names + name, paper.points, 0};
        draw_stroke(&paper, &g_array_index(streets->points, ff_stroke_point, stroke->first_point),
                    stroke->point_count);
    }
}

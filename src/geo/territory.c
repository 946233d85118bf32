#include "geo/territory.h"

#include "base/check.h"

typedef struct {
    ff_point from, to;
} edge;

/* Longitudes are kept unwrapped about the meridian, so nothing below meets the 180th. */
struct ff_territory {
    GArray *edges;
    double meridian;
    ff_point low, high;
};

ff_territory *ff_territory_create(void) {
    ff_territory *territory = g_new(ff_territory, 1);
    *territory = (ff_territory){.edges = g_array_new(false, false, sizeof(edge)),
                                .low = {INFINITY, INFINITY},
                                .high = {-INFINITY, -INFINITY}};
    return territory;
}

void ff_territory_destroy(ff_territory *territory) {
    if (territory != NULL) {
        g_array_unref(territory->edges);
        g_free(territory);
    }
}

static ff_point unwrapped(const ff_territory *territory, ff_point point) {
    point.lng = territory->meridian + ff_wrap_degrees(point.lng - territory->meridian);
    return point;
}

static void add_edge(ff_territory *territory, ff_point from, ff_point to) {
    g_array_append_val(territory->edges, ((edge){from, to}));
    territory->low = (ff_point){fmin(territory->low.lat, to.lat), fmin(territory->low.lng, to.lng)};
    territory->high =
        (ff_point){fmax(territory->high.lat, to.lat), fmax(territory->high.lng, to.lng)};
}

void ff_territory_add_ring(ff_territory *territory, const ff_point *points, size_t count) {
    FF_CHECK(count >= 3);
    if (territory->edges->len == 0) {
        territory->meridian = points[0].lng;
    }
    for (size_t i = 0; i < count; i++) {
        add_edge(territory, unwrapped(territory, points[i]),
                 unwrapped(territory, points[(i + 1) % count]));
    }
}

ff_territory *ff_territory_of_bounds(ff_bounds bounds) {
    ff_point low = bounds.south_west, high = bounds.north_east;
    high.lng += high.lng < low.lng ? 360 : 0;
    const ff_point corners[] = {low, {low.lat, high.lng}, high, {high.lat, low.lng}};
    ff_territory *territory = ff_territory_create();
    territory->meridian = (low.lng + high.lng) / 2;
    for (size_t i = 0; i < G_N_ELEMENTS(corners); i++) {
        add_edge(territory, corners[i], corners[(i + 1) % G_N_ELEMENTS(corners)]);
    }
    return territory;
}

ff_bounds ff_territory_bounds(const ff_territory *territory) {
    return (ff_bounds){{territory->low.lat, ff_wrap_degrees(territory->low.lng)},
                       {territory->high.lat, ff_wrap_degrees(territory->high.lng)}};
}

static const edge *edge_at(const ff_territory *territory, guint place) {
    return &g_array_index(territory->edges, edge, place);
}

/* By the even-odd rule. A point on a shared border is inside just one of the two sides. */
bool ff_territory_contains(const ff_territory *territory, ff_point point) {
    ff_point p = unwrapped(territory, point);
    if (p.lat < territory->low.lat || p.lat > territory->high.lat || p.lng < territory->low.lng ||
        p.lng > territory->high.lng) {
        return false;
    }
    bool inside = false;
    for (guint i = 0; i < territory->edges->len; i++) {
        ff_point a = edge_at(territory, i)->from, b = edge_at(territory, i)->to;
        if ((a.lat > p.lat) != (b.lat > p.lat)) {
            inside ^= p.lng < a.lng + (b.lng - a.lng) * (p.lat - a.lat) / (b.lat - a.lat);
        }
    }
    return inside;
}

/* Found on a plane that is true at the point. */
static ff_point nearest_on_outline(const ff_territory *territory, ff_point p) {
    double squeeze = cos(ff_radians(p.lat)), least = INFINITY;
    ff_point nearest = p;
    for (guint i = 0; i < territory->edges->len; i++) {
        ff_point a = edge_at(territory, i)->from, b = edge_at(territory, i)->to;
        double x = (a.lng - p.lng) * squeeze, y = a.lat - p.lat;
        double dx = (b.lng - a.lng) * squeeze, dy = b.lat - a.lat;
        double along = fmin(fmax(-(x * dx + y * dy) / (dx * dx + dy * dy), 0), 1);
        x += along * dx;
        y += along * dy;
        if (x * x + y * y < least) {
            least = x * x + y * y;
            nearest = (ff_point){a.lat + along * dy, a.lng + along * (b.lng - a.lng)};
        }
    }
    return nearest;
}

double ff_territory_distance_m(const ff_territory *territory, ff_point point) {
    ff_point p = unwrapped(territory, point);
    return ff_territory_contains(territory, p) ? 0
                                               : ff_distance_m(p, nearest_on_outline(territory, p));
}

bool ff_territory_is_within(const ff_territory *territory, ff_point point, double limit_m) {
    const double slack = 1.1; /* The box's nearest point is not quite the one straight across. */
    ff_point p = unwrapped(territory, point);
    ff_point on_box = {CLAMP(p.lat, territory->low.lat, territory->high.lat),
                       CLAMP(p.lng, territory->low.lng, territory->high.lng)};
    return ff_is_within(p, on_box, slack * limit_m) &&
           ff_territory_distance_m(territory, p) <= limit_m;
}

static bool has_corner_near(const ff_territory *a, const ff_territory *b, double limit_m) {
    for (guint i = 0; i < a->edges->len; i++) {
        if (ff_territory_is_within(b, edge_at(a, i)->from, limit_m)) {
            return true;
        }
    }
    return false;
}

static bool is_left_of(edge line, ff_point p) {
    return (line.to.lng - line.from.lng) * (p.lat - line.from.lat) >
           (line.to.lat - line.from.lat) * (p.lng - line.from.lng);
}

static bool straddles(edge line, edge other) {
    return is_left_of(line, other.from) != is_left_of(line, other.to);
}

static bool outlines_cross(const ff_territory *a, const ff_territory *b) {
    double shift = unwrapped(a, (ff_point){0, b->meridian}).lng - b->meridian;
    if (b->low.lat > a->high.lat || b->high.lat < a->low.lat || b->low.lng + shift > a->high.lng ||
        b->high.lng + shift < a->low.lng) {
        return false;
    }
    for (guint j = 0; j < b->edges->len; j++) {
        edge other = *edge_at(b, j);
        other.from.lng += shift;
        other.to.lng += shift;
        for (guint i = 0; i < a->edges->len; i++) {
            if (straddles(*edge_at(a, i), other) && straddles(other, *edge_at(a, i))) {
                return true;
            }
        }
    }
    return false;
}

bool ff_territory_borders(const ff_territory *a, const ff_territory *b, double limit_m) {
    return has_corner_near(a, b, limit_m) || has_corner_near(b, a, limit_m) || outlines_cross(a, b);
}

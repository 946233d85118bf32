/* What a planner would draw first: the river, the main roads and the open spaces. */
#include "maps/town_sketch.h"

enum { MOST_POINTS = 16, QUAY_M = 110 };

static const double STEP_M = 40;
static const double JOIN_M = 100;        /* A road that ends this near to another ends on it. */
static const double BRIDGE_REACH_M = 50; /* From the middle of the river. */
static const double FLYOVER_REACH_M = 230;
static const double ROUNDABOUT_M = 42;

/* A smooth curve through some points. None of them is the centre, so zeroes end the list. */
typedef struct {
    ff_line_kind kind;
    const char *name;
    ff_xy through[MOST_POINTS];
} stroke;

#define RING_ROAD "Ring Road"

static const ff_xy flyover = {0, 2150}; /* Where the ring road passes over North Road. */

// clang-format off
static const stroke river = {FF_LINE_RIVER, "River Aven",
    {{-4700, 700}, {-4100, 750}, {-3500, 300}, {-2950, -280}, {-2200, -300}, {-1600, -620},
     {-1000, -520}, {-400, -640}, {400, -540}, {1050, -760}, {1600, -1350}, {2450, -1480},
     {3200, -900}, {3950, -950}, {4700, -1600}}};

static const struct {
    const char *name;
    double offset_m, west_m, east_m;
} quays[] = {
    {"Merchants Quay", QUAY_M, -3500, 3700},
    {"South Embankment", -QUAY_M, -3100, 3000},
};

static const struct {
    const char *name;
    ff_xy centre;
} roundabouts[] = {
    {"Aviators Circus", {2350, 1350}},
    {"Westgate Circus", {-2350, 900}},
    {"Southfield Circus", {-200, -2450}},
    {"Terminal Loop", {4100, 2330}},
};

/* Each is drawn after those that it ends on. */
static const stroke roads[] = {
    {FF_LINE_PRIMARY, RING_ROAD,
     {{-2350, 900}, {-1500, 1850}, {-600, 2150}, {0, 2150}, {600, 2150}, {1550, 1980}, {2350, 1350},
      {2750, 200}, {2520, -900}, {2150, -1950}, {1200, -2480}, {-200, -2450}, {-1500, -2100},
      {-2350, -1200}, {-2580, -200}, {-2350, 900}}},
    {FF_LINE_SECONDARY, "Old Wall",
     {{-650, -480}, {-720, 0}, {-450, 450}, {50, 600}, {520, 400}, {700, -50}, {640, -470}}},
    {FF_LINE_PRIMARY, "North Road",
     {{50, 600}, {120, 1300}, {0, 1950}, {0, 2350}, {-250, 2900}, {-200, 3500}}},
    {FF_LINE_PRIMARY, "Airport Road",
     {{520, 400}, {1300, 760}, {2350, 1350}, {3050, 1950}, {3500, 2250}, {4100, 2330}}},
    {FF_LINE_PRIMARY, "Westgate",
     {{-720, 0}, {-1500, 300}, {-2350, 900}, {-3200, 1550}, {-3900, 1700}, {-4500, 2100}}},
    {FF_LINE_PRIMARY, "Eastgate",
     {{700, -50}, {1600, -100}, {2750, 200}, {3600, 150}, {4500, 550}}},
    {FF_LINE_PRIMARY, "Bridge Street",
     {{0, -470}, {10, -900}, {-150, -1600}, {-200, -2450}, {100, -3000}, {200, -3500}}},
    {FF_LINE_SECONDARY, "Beacon Hill Road",
     {{-450, 450}, {-950, 1100}, {-1500, 1850}, {-2100, 2450}, {-2400, 3300}}},
    {FF_LINE_SECONDARY, "Mill Road",
     {{-1500, 300}, {-1380, -300}, {-1330, -1250}, {-1500, -2100}, {-2100, -2800}, {-2900, -3300}}},
    {FF_LINE_SECONDARY, "Drovers Way",
     {{-4500, -1500}, {-3400, -1080}, {-2350, -1200}, {-1330, -1400}, {-150, -1550}, {800, -1800},
      {1250, -2480}, {1900, -3000}, {3000, -3350}}},
    {FF_LINE_SECONDARY, "Grand Boulevard",
     {{-1500, 300}, {-1300, 850}, {-700, 1280}, {120, 1380}, {900, 1250}, {1380, 700},
      {1600, -100}, {1400, -950}}},
    {FF_LINE_SECONDARY, "Marsh Road", {{2150, -1950}, {2900, -2150}, {3600, -2050}, {4400, -2450}}},
    {FF_LINE_SECONDARY, "Heath Road",
     {{-3200, 1550}, {-2750, 2150}, {-2100, 2480}, {-1200, 2850}, {-250, 2900}, {900, 2850},
      {2100, 2600}, {3050, 1950}, {3500, 1100}, {3600, 150}, {3450, -750}}},
    {FF_LINE_SECONDARY, "Station Road", {{900, 1250}, {1150, 1650}, {1300, 2050}}},
    {FF_LINE_TERTIARY, "Stadium Way", {{800, -1800}, {920, -2150}, {760, -2500}}},
    {FF_LINE_RAMP, NULL, {{-420, 2152}, {-260, 2110}, {-120, 2080}, {-5, 2075}}},
    {FF_LINE_RAMP, NULL, {{-5, 2075}, {120, 2080}, {260, 2110}, {420, 2152}}},
    {FF_LINE_RAMP, NULL, {{420, 2152}, {260, 2195}, {120, 2220}, {5, 2225}}},
    {FF_LINE_RAMP, NULL, {{5, 2225}, {-120, 2220}, {-260, 2195}, {-420, 2152}}},
};

/* Closed shapes that streets stay out of. */
static const stroke grounds[] = {
    {FF_LINE_PARK, "Castle Park",
     {{-620, 800}, {-330, 690}, {-60, 760}, {-30, 1130}, {-330, 1220}, {-690, 1060}, {-620, 800}}},
    {FF_LINE_PARK, "Stadium Grounds",
     {{250, -1780}, {620, -1850}, {790, -2130}, {600, -2380}, {230, -2330}, {120, -2020},
      {250, -1780}}},
    {FF_LINE_PARK, "Festival Meadows",
     {{-3900, -1080}, {-3400, -1000}, {-3050, -850}, {-3200, -400}, {-3700, -150}, {-4100, -550},
      {-3900, -1080}}},
    {FF_LINE_PARK, "Abbey Gardens",
     {{1850, -450}, {2200, -380}, {2330, -750}, {2100, -1100}, {1780, -900}, {1850, -450}}},
    {FF_LINE_AIRFIELD, "Avenford Airport",
     {{3100, 2350}, {3700, 2390}, {4400, 2500}, {4450, 3100}, {3700, 3200}, {2850, 2950},
      {3100, 2350}}},
};
// clang-format on

static double catmull_rom(double before, double from, double to, double after, double t) {
    return from + 0.5 * t *
                      (to - before +
                       t * (2 * before - 5 * from + 4 * to - after +
                            t * (3 * (from - to) + after - before)));
}

/* The caller frees the points. */
static GArray *trace(const stroke *plan) {
    const ff_xy *through = plan->through;
    size_t last = 0;
    while (last + 1 < MOST_POINTS && (through[last + 1].x != 0 || through[last + 1].y != 0)) {
        last++;
    }
    bool is_closed = ff_xy_distance_m(through[0], through[last]) == 0;
    GArray *points = g_array_new(FALSE, FALSE, sizeof(ff_xy));
    for (size_t i = 0; i < last; i++) {
        ff_xy before = i > 0 ? through[i - 1] : through[is_closed ? last - 1 : 0];
        ff_xy after = i + 1 < last ? through[i + 2] : through[is_closed ? 1 : last];
        ff_xy from = through[i], to = through[i + 1];
        int steps = (int)ceil(ff_xy_distance_m(from, to) / STEP_M);
        for (int step = 0; step < steps; step++) {
            double t = (double)step / steps;
            ff_xy point = {catmull_rom(before.x, from.x, to.x, after.x, t),
                           catmull_rom(before.y, from.y, to.y, after.y, t)};
            g_array_append_val(points, point);
        }
    }
    return g_array_append_val(points, through[last]);
}

/* For what crosses nothing. */
static void draw_plainly(ff_sketch *sketch, ff_sketch_line description, const GArray *points) {
    uint32_t line = ff_sketch_add_line(sketch, description);
    ff_xy start = g_array_index(points, ff_xy, 0);
    uint32_t first = ff_sketch_add_node(sketch, start), from = first;
    for (size_t i = 1; i < points->len; i++) {
        ff_xy point = g_array_index(points, ff_xy, i);
        uint32_t to =
            ff_xy_distance_m(point, start) < 1 ? first : ff_sketch_add_node(sketch, point);
        ff_sketch_add_edge(sketch, (ff_sketch_edge){.from = from, .to = to, .line = line});
        from = to;
    }
}

static void draw_quay(ff_sketch *sketch, const GArray *water, size_t index) {
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(ff_xy));
    for (size_t i = 1; i + 1 < water->len; i++) {
        const ff_xy *here = &g_array_index(water, ff_xy, i);
        double scale = quays[index].offset_m / ff_xy_distance_m(here[-1], here[1]);
        ff_xy point = {here->x - (here[1].y - here[-1].y) * scale,
                       here->y + (here[1].x - here[-1].x) * scale};
        if (point.x >= quays[index].west_m && point.x <= quays[index].east_m) {
            g_array_append_val(points, point);
        }
    }
    draw_plainly(sketch, (ff_sketch_line){FF_LINE_TERTIARY, quays[index].name, false}, points);
}

static void draw_roundabout(ff_sketch *sketch, const char *name, ff_xy centre) {
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(ff_xy));
    for (int degrees = 0; degrees <= 360; degrees += 20) {
        ff_xy point = {centre.x + ROUNDABOUT_M * cos(ff_radians(degrees)),
                       centre.y + ROUNDABOUT_M * sin(ff_radians(degrees))};
        g_array_append_val(points, point);
    }
    draw_plainly(sketch, (ff_sketch_line){FF_LINE_ROUNDABOUT, name, false}, points);
}

static bool is_on_island(ff_xy point) {
    for (size_t i = 0; i < G_N_ELEMENTS(roundabouts); i++) {
        if (ff_xy_distance_m(point, roundabouts[i].centre) < ROUNDABOUT_M - 1) {
            return true;
        }
    }
    return false;
}

static bool is_raised(const ff_sketch *sketch, const stroke *road, ff_xy point) {
    ff_sketch_spot water;
    return ff_sketch_nearest(sketch, point, BRIDGE_REACH_M, FF_SKETCH_RIVER_LINES, &water) ||
           (g_strcmp0(road->name, RING_ROAD) == 0 &&
            ff_xy_distance_m(point, flyover) < FLYOVER_REACH_M);
}

/* A node for one end of a road: a junction, if there is a road to join. */
static uint32_t end_node(ff_sketch *sketch, ff_xy end) {
    ff_sketch_spot spot;
    if (!is_on_island(end) && ff_sketch_nearest(sketch, end, JOIN_M, sketch->lines->len, &spot) &&
        ff_line_is_road(ff_sketch_line_of(sketch, spot.edge).kind)) {
        return ff_sketch_junction(sketch, spot);
    }
    return ff_sketch_add_node(sketch, end);
}

static void pave(ff_sketch *sketch, ff_sketch_edge edge) {
    ff_xy from = ff_sketch_node_at(sketch, edge.from), to = ff_sketch_node_at(sketch, edge.to);
    if (!is_on_island(ff_xy_between(from, to, 0.5))) {
        ff_sketch_add_edge(sketch, edge);
    }
}

/* Makes a junction wherever the road crosses another on the ground. */
static void draw_road(ff_sketch *sketch, const stroke *road) {
    g_autoptr(GArray) points = trace(road);
    uint32_t at = end_node(sketch, g_array_index(points, ff_xy, 0));
    uint32_t end = end_node(sketch, g_array_index(points, ff_xy, points->len - 1));
    uint32_t line = ff_sketch_add_line(
        sketch, (ff_sketch_line){road->kind, road->name, road->kind == FF_LINE_RAMP});

    for (size_t i = 1; i < points->len; i++) {
        bool is_last = i + 1 == points->len;
        ff_xy end_point = ff_sketch_node_at(sketch, end);
        ff_xy target = is_last ? end_point : g_array_index(points, ff_xy, i);
        ff_xy here = ff_sketch_node_at(sketch, at);
        if (!is_last &&
            (ff_xy_distance_m(target, here) < STEP_M / 2 ||
             (ff_xy_distance_m(target, end_point) < STEP_M && !is_on_island(end_point)))) {
            continue; /* Too close to a junction to be worth a node. */
        }
        bool raised = is_raised(sketch, road, ff_xy_between(here, target, 0.5));
        ff_sketch_spot crossing;
        uint32_t next;
        if (!raised && (!is_last || is_on_island(end_point)) &&
            ff_sketch_cast_ray(sketch, at, target, line, &crossing)) {
            next = ff_sketch_junction(sketch, crossing);
        } else {
            next = is_last ? end : ff_sketch_add_node(sketch, target);
        }
        pave(sketch, (ff_sketch_edge){at, next, line, raised});
        at = next;
    }
}

void ff_town_draw_outline(ff_sketch *sketch) {
    g_autoptr(GArray) water = trace(&river);
    draw_plainly(sketch, (ff_sketch_line){river.kind, river.name, false}, water);
    for (size_t i = 0; i < G_N_ELEMENTS(quays); i++) {
        draw_quay(sketch, water, i);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(roundabouts); i++) {
        draw_roundabout(sketch, roundabouts[i].name, roundabouts[i].centre);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(roads); i++) {
        draw_road(sketch, &roads[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(grounds); i++) {
        g_autoptr(GArray) edge = trace(&grounds[i]);
        draw_plainly(sketch, (ff_sketch_line){grounds[i].kind, grounds[i].name, false}, edge);
    }
}

/* The streets between the main roads. Each district is a bent lattice that spreads from a seed,
 * block by block, until it runs into something: it joins a road, and stops short of anything else.
 */
#include "maps/town_sketch.h"

#include "base/random.h"

enum {
    REACH = 32, /* Blocks from the seed. */
    SIDE = 2 * REACH + 1,
    ROAD_CLEARANCE_M = 32,
    RIVER_CLEARANCE_M = 100,
    SEED = 1897,
};

/* Each pair is for the streets along the district's first axis, and for those across it. */
typedef struct {
    double block_m[2];
    double gap_chance[2]; /* That the street is missing for one block. */
    double bend_m, bend_length_m;
    double jitter_m;
    ff_line_kind kind;
    bool is_one_way, has_curves;
    const char *suffixes[2];
} pattern;

// clang-format off
static const pattern old_town = {
    .block_m = {78, 72}, .gap_chance = {0.12, 0.16}, .bend_m = 42, .bend_length_m = 640,
    .jitter_m = 15, .kind = FF_LINE_OLD_LANE, .suffixes = {"Row", "Lane"}};
static const pattern downtown = {
    .block_m = {115, 95}, .is_one_way = true,
    .kind = FF_LINE_RESIDENTIAL, .suffixes = {"Street", "Avenue"}};
static const pattern terraces = {
    .block_m = {150, 78}, .gap_chance = {0.04, 0.2}, .bend_m = 22, .bend_length_m = 1900,
    .kind = FF_LINE_RESIDENTIAL, .suffixes = {"Terrace", "Place"}};
static const pattern villas = {
    .block_m = {135, 105}, .gap_chance = {0.08, 0.28}, .bend_m = 55, .bend_length_m = 1350,
    .has_curves = true, .kind = FF_LINE_RESIDENTIAL, .suffixes = {"Road", "Grove"}};
static const pattern suburb = {
    .block_m = {120, 105}, .gap_chance = {0.2, 0.5}, .bend_m = 85, .bend_length_m = 1150,
    .has_curves = true, .kind = FF_LINE_RESIDENTIAL, .suffixes = {"Drive", "Close"}};
static const pattern works = {
    .block_m = {260, 190}, .gap_chance = {0.08, 0.2},
    .kind = FF_LINE_RESIDENTIAL, .suffixes = {"Way", "Yard"}};

typedef struct {
    const pattern *style;
    ff_xy seed;
    double turn_deg, radius_m;
} district;

static const district districts[] = {
    {&old_town, {0, 0}, 12, 900},
    {&downtown, {600, 900}, 25, 1100},     {&downtown, {1100, 250}, 25, 1100},
    {&terraces, {1050, -350}, -35, 900},   {&terraces, {-1050, -150}, -18, 900},
    {&terraces, {-950, 550}, 55, 900},     {&villas, {-720, 1180}, 20, 250},
    {&villas, {-600, 1700}, 12, 1300},     {&terraces, {600, 1700}, 85, 1000},
    {&works, {1600, 1400}, 30, 1000},      {&terraces, {2050, 500}, 105, 1200},
    {&villas, {2400, -150}, 70, 1500},     {&terraces, {-1950, 150}, -32, 1100},
    {&villas, {-1650, 1100}, 48, 1100},    {&terraces, {-1850, -950}, -12, 900},
    {&terraces, {-700, -1050}, 80, 1100},  {&terraces, {650, -1200}, -28, 1900},
    {&villas, {-800, -1900}, -10, 1100},   {&villas, {-1750, -1600}, 40, 700},
    {&terraces, {20, -1750}, 85, 1400},
    {&suburb, {-2950, 700}, -45, 900},     {&suburb, {-2300, 1750}, 45, 1200},
    {&suburb, {-950, 2450}, 15, 1200},     {&suburb, {1200, 2450}, -10, 1900},
    {&works, {3050, 900}, 105, 1300},      {&suburb, {3100, -250}, 20, 1200},
    {&suburb, {3900, 750}, 25, 560},       {&suburb, {3900, -250}, -20, 450},
    {&suburb, {-3250, 2050}, 20, 600},     {&suburb, {-1550, 3000}, 20, 520},
    {&suburb, {450, 3100}, -5, 480},       {&suburb, {-3950, 1500}, -15, 380},
    {&villas, {-2750, -800}, 75, 500},     {&suburb, {-2550, -1900}, -50, 1000},
    {&suburb, {-950, -2650}, -15, 800},    {&suburb, {750, -2850}, 10, 680},
    {&works, {2150, -2500}, -15, 850},     {&suburb, {2900, -1750}, 20, 750},
    {&works, {3450, 2000}, 25, 420},       {&villas, {-3700, -1400}, 15, 420},
    {&villas, {3550, -2300}, -10, 420},    {&villas, {-2550, 2750}, 110, 420},
};

static const char *const stems[] = {
    "Abbey", "Acorn", "Albion", "Alder", "Anchor", "Apple", "Archer", "Ash", "Aspen", "Baker",
    "Barley", "Beech", "Bell", "Birch", "Bishop", "Bramble", "Brewery", "Brook", "Canal", "Candle",
    "Castle", "Cedar", "Chapel", "Cherry", "Chestnut", "Church", "Clover", "College", "Cooper",
    "Copper", "Corn", "Crown", "Curlew", "Dove", "Draper", "Eagle", "Elder", "Elm", "Falcon", "Fern",
    "Ferry", "Finch", "Flint", "Forge", "Fountain", "Fox", "Garden", "Glebe", "Glover", "Granary",
    "Guild", "Harbour", "Hawthorn", "Hazel", "Heron", "Holly", "Honey", "Iron", "Ivy", "Juniper",
    "Kestrel", "Kiln", "King", "Lantern", "Lark", "Laurel", "Lime", "Linnet", "Malt", "Manor",
    "Maple", "Market", "Mason", "Meadow", "Mulberry", "Oak", "Orchard", "Otter", "Pine", "Plough",
    "Poplar", "Potter", "Priory", "Quarry", "Queen", "Raven", "Rope", "Rose", "Rowan", "Saddler",
    "Salt", "Silver", "Spring", "Swan", "Tanner", "Thistle", "Tower", "Union", "Vine", "Walnut",
    "Weaver", "Willow", "Wren",
};

static const char *const prefixes[] = {"", "Upper ", "Lower ", "Little ", "New "};
// clang-format on

typedef struct {
    int index[2];
} corner;

typedef struct {
    ff_sketch *sketch;
    const district *plan;
    ff_random random;
    double phases[4];
    uint32_t older_lines;
    uint32_t nodes[SIDE][SIDE];
    uint32_t lines[2][SIDE];
    ff_xy jitter[SIDE][SIDE];
    bool is_settled[2][SIDE][SIDE]; /* The block from a corner to the next one along each axis. */
    corner queue[SIDE * SIDE];
    size_t queued;
} lattice;

/* Where a point of the lattice lies, given in blocks from the seed. */
static ff_xy bend(const lattice *grid, double along, double across) {
    const pattern *style = grid->plan->style;
    double u = along * style->block_m[0], v = across * style->block_m[1];
    double wave = style->bend_m > 0 ? 2 * M_PI / style->bend_length_m : 0;
    double x = u + style->bend_m * (sin(v * wave + grid->phases[0]) - sin(grid->phases[0]));
    double y = v + style->bend_m * (sin(u * wave + grid->phases[1]) - sin(grid->phases[1]));
    double turn = ff_radians(grid->plan->turn_deg);
    return (ff_xy){grid->plan->seed.x + x * cos(turn) - y * sin(turn),
                   grid->plan->seed.y + x * sin(turn) + y * cos(turn)};
}

static ff_xy corner_point(const lattice *grid, corner at) {
    ff_xy point = bend(grid, at.index[0] - REACH, at.index[1] - REACH);
    ff_xy jitter = grid->jitter[at.index[0]][at.index[1]];
    return (ff_xy){point.x + jitter.x, point.y + jitter.y};
}

static bool is_within_reach(const lattice *grid, ff_xy point) {
    ff_xy seed = grid->plan->seed;
    double angle = atan2(point.y - seed.y, point.x - seed.x);
    double lobes = 0.16 * sin(3 * angle + grid->phases[2]) + 0.1 * sin(5 * angle + grid->phases[3]);
    return ff_xy_distance_m(point, seed) < grid->plan->radius_m * (1 + lobes);
}

static bool is_clear(const lattice *grid, ff_xy point) {
    ff_sketch_spot spot;
    if (ff_sketch_nearest(grid->sketch, point, RIVER_CLEARANCE_M, FF_SKETCH_RIVER_LINES, &spot)) {
        return false;
    }
    return !ff_sketch_nearest(grid->sketch, point, ROAD_CLEARANCE_M, grid->older_lines, &spot);
}

static uint32_t street_through(lattice *grid, corner at, int axis) {
    int row = at.index[1 - axis];
    uint32_t *line = &grid->lines[axis][row];
    if (*line == FF_SKETCH_NONE) {
        const pattern *style = grid->plan->style;
        size_t number = grid->sketch->lines->len * 37; /* Strides through the alphabet. */
        size_t round = grid->sketch->lines->len / G_N_ELEMENTS(stems);
        g_autofree char *name =
            g_strconcat(prefixes[round % G_N_ELEMENTS(prefixes)],
                        stems[number % G_N_ELEMENTS(stems)], " ", style->suffixes[axis], NULL);
        bool is_spine = row == REACH && style != &old_town;
        *line = ff_sketch_add_line(
            grid->sketch,
            (ff_sketch_line){is_spine ? FF_LINE_TERTIARY : style->kind, name, style->is_one_way});
    }
    return *line;
}

/* `step` is +1 or -1 along the axis. Every other street points backwards, which matters downtown.
 */
static void pave(lattice *grid, corner at, int axis, int step, uint32_t from, uint32_t to) {
    bool is_forward = (step > 0) == (at.index[1 - axis] % 2 == 0);
    ff_sketch_add_edge(grid->sketch, (ff_sketch_edge){.from = is_forward ? from : to,
                                                      .to = is_forward ? to : from,
                                                      .line = street_through(grid, at, axis)});
}

static uint32_t reach_corner(lattice *grid, corner at) {
    uint32_t *node = &grid->nodes[at.index[0]][at.index[1]];
    if (*node == FF_SKETCH_NONE) {
        *node = ff_sketch_add_node(grid->sketch, corner_point(grid, at));
        grid->queue[grid->queued++] = at;
    }
    return *node;
}

static bool may_join(const lattice *grid, ff_sketch_spot spot) {
    ff_line_kind kind = ff_sketch_line_of(grid->sketch, spot.edge).kind;
    return ff_line_is_road(kind) && kind != FF_LINE_RAMP && kind != FF_LINE_ROUNDABOUT;
}

static void grow_block(lattice *grid, corner at, int axis, int step) {
    corner next = at;
    next.index[axis] += step;
    if (next.index[axis] < 0 || next.index[axis] >= SIDE) {
        return;
    }
    const pattern *style = grid->plan->style;
    corner low = step > 0 ? at : next;
    bool *is_settled = &grid->is_settled[axis][low.index[0]][low.index[1]];
    bool is_spine = at.index[1 - axis] == REACH;
    if (*is_settled) {
        return;
    }
    *is_settled = true;
    if (!is_spine && ff_random_chance(&grid->random, style->gap_chance[axis])) {
        return;
    }

    uint32_t from = reach_corner(grid, at);
    ff_xy start = corner_point(grid, at), target = corner_point(grid, next);
    bool is_free = is_clear(grid, target) && is_within_reach(grid, target);
    /* A street that would stop just short of a road goes on to meet it. */
    ff_xy farthest = ff_xy_between(start, target, is_free ? 1 : 1.7);
    ff_sketch_spot spot;
    if (ff_sketch_cast_ray(grid->sketch, from, farthest, grid->sketch->lines->len, &spot) &&
        !(is_free && ff_xy_distance_m(spot.at, target) < 1)) {
        if (may_join(grid, spot)) {
            pave(grid, at, axis, step, from, ff_sketch_junction(grid->sketch, spot));
        }
    } else if (is_free && style->has_curves) {
        ff_xy middle = bend(grid, (at.index[0] + next.index[0] - 2 * REACH) / 2.0,
                            (at.index[1] + next.index[1] - 2 * REACH) / 2.0);
        uint32_t curve = ff_sketch_add_node(grid->sketch, middle);
        pave(grid, at, axis, step, from, curve);
        pave(grid, at, axis, step, curve, reach_corner(grid, next));
    } else if (is_free) {
        pave(grid, at, axis, step, from, reach_corner(grid, next));
    }
}

static void draw_district(ff_sketch *sketch, const district *plan, uint64_t seed) {
    g_autofree lattice *grid = g_new0(lattice, 1);
    grid->sketch = sketch;
    grid->plan = plan;
    grid->random = ff_random_seeded(seed);
    grid->older_lines = sketch->lines->len;
    for (size_t i = 0; i < G_N_ELEMENTS(grid->phases); i++) {
        grid->phases[i] = ff_random_between(&grid->random, 0, 2 * M_PI);
    }
    double jitter_m = plan->style->jitter_m;
    for (size_t i = 0; i < SIDE; i++) {
        grid->lines[0][i] = grid->lines[1][i] = FF_SKETCH_NONE;
        for (size_t j = 0; j < SIDE; j++) {
            grid->nodes[i][j] = FF_SKETCH_NONE;
            grid->jitter[i][j].x = jitter_m * ff_random_between(&grid->random, -1, 1);
            grid->jitter[i][j].y = jitter_m * ff_random_between(&grid->random, -1, 1);
        }
    }

    reach_corner(grid, (corner){{REACH, REACH}});
    for (size_t i = 0; i < grid->queued; i++) {
        for (int axis = 0; axis < 2; axis++) {
            grow_block(grid, grid->queue[i], axis, +1);
            grow_block(grid, grid->queue[i], axis, -1);
        }
    }
}

void ff_town_draw_districts(ff_sketch *sketch) {
    for (size_t i = 0; i < G_N_ELEMENTS(districts); i++) {
        draw_district(sketch, &districts[i], SEED + i);
    }
}

#include "learn/effects.h"

enum { WEEK_DAYS = 7, WORKING_DAYS = 5 };

/* The effects of time and class, in families that lie end to end. */
enum {
    OVERALL = FF_EFFECT_OVERALL,
    BY_CLASS = OVERALL + 1,
    BY_DAY = BY_CLASS + FF_ROAD_CLASS_COUNT,
    BY_HOUR = BY_DAY + WEEK_DAYS,
    BY_WORKING_OR_WEEKEND_HOUR = BY_HOUR + FF_DAY_HOURS,
    BY_WEEK_HOUR = BY_WORKING_OR_WEEKEND_HOUR + 2 * FF_DAY_HOURS,
    BY_CLASS_HOUR = BY_WEEK_HOUR + FF_WEEK_HOURS,
    FIRST_OF_PLACE = BY_CLASS_HOUR + FF_ROAD_CLASS_COUNT * FF_DAY_HOURS,
};
enum { TIME_FAMILIES = 7 };

/* How large each kind of effect is expected to be. The smaller, the more trips it takes to move. */
static const struct {
    uint32_t end;
    double deviation;
} priors[] = {
    {FF_EFFECT_FIXED_MS + 1, 60000},
    {FF_EFFECT_SHARE + 1, 0.1},
    {FF_EFFECT_MS_PER_M + 1, 5},
    {BY_CLASS, 3},
    {BY_DAY, 0.2},
    {BY_HOUR, 0.05},
    {BY_WORKING_OR_WEEKEND_HOUR, 0.25},
    {BY_WEEK_HOUR, 0.15},
    {BY_CLASS_HOUR, 0.08},
    {FIRST_OF_PLACE, 0.08},
};
static const double AREA_DEVIATION = 0.1, STREET_DEVIATION = 0.15, OWN_DEVIATION = 0.25;

/* An hour takes after the one before it and the one after. */
static const double blend[] = {0.25, 0.5, 0.25};

static void list_times(ff_road_class road_class, unsigned hour, unsigned neighbour,
                       uint32_t out[TIME_FAMILIES]) {
    unsigned of_week = (hour + FF_WEEK_HOURS + neighbour - 1) % FF_WEEK_HOURS;
    unsigned day = of_week / FF_DAY_HOURS, of_day = of_week % FF_DAY_HOURS;
    const uint32_t all[TIME_FAMILIES] = {
        OVERALL,
        BY_CLASS + road_class,
        BY_DAY + day,
        BY_HOUR + of_day,
        BY_WORKING_OR_WEEKEND_HOUR + (day >= WORKING_DAYS) * FF_DAY_HOURS + of_day,
        BY_WEEK_HOUR + of_week,
        BY_CLASS_HOUR + road_class * FF_DAY_HOURS + of_day,
    };
    memcpy(out, all, sizeof all);
}

double ff_effects_of_time(const double *values, ff_road_class road_class, unsigned hour) {
    double slowness = 0;
    for (unsigned neighbour = 0; neighbour < G_N_ELEMENTS(blend); neighbour++) {
        uint32_t times[TIME_FAMILIES];
        list_times(road_class, hour, neighbour, times);
        for (int i = 0; i < TIME_FAMILIES; i++) {
            slowness += blend[neighbour] * values[times[i]];
        }
    }
    return slowness;
}

void ff_effects_add_time(ff_ridge *ridge, ff_road_class road_class, unsigned hour, double slope) {
    for (unsigned neighbour = 0; neighbour < G_N_ELEMENTS(blend); neighbour++) {
        uint32_t times[TIME_FAMILIES];
        list_times(road_class, hour, neighbour, times);
        for (int i = 0; i < TIME_FAMILIES; i++) {
            ff_ridge_add(ridge, times[i], blend[neighbour] * slope);
        }
    }
}

double ff_effects_of_place(const ff_effects *effects, const double *values, uint32_t link) {
    double slowness = 0;
    for (int i = 0; i < FF_PLACE_COUNT; i++) {
        slowness += values[effects->of_link[link][i]];
    }
    return slowness;
}

void ff_effects_add_place(const ff_effects *effects, ff_ridge *ridge, uint32_t link, double slope) {
    for (int i = 0; i < FF_PLACE_COUNT; i++) {
        ff_ridge_add(ridge, effects->of_link[link][i], slope);
    }
}

static uint32_t add_effect(ff_effects *effects, double deviation) {
    return g_array_append_val(effects->deviations, deviation)->len - 1;
}

static uint32_t shared_effect(ff_effects *effects, GHashTable *table, const void *key,
                              size_t key_size, double deviation) {
    uint32_t effect = GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
    if (effect == 0) {
        effect = add_effect(effects, deviation);
        g_hash_table_insert(table, g_memdup2(key, key_size), GUINT_TO_POINTER(effect));
    }
    return effect;
}

static char *street_key(const ff_graph *graph, uint32_t link, uint32_t area) {
    const ff_segment *segment = ff_link_segment(graph, link);
    double bearing_deg = ff_bearing_deg(ff_link_point(graph, link, 0),
                                        ff_link_point(graph, link, segment->length_m));
    return g_strdup_printf("%u %d %ld %s", area, segment->road_class, lround(bearing_deg / 90) % 4,
                           graph->names + segment->name);
}

ff_effects ff_effects_of(const ff_graph *graph) {
    ff_effects effects = {
        .graph = graph,
        .deviations = g_array_new(false, false, sizeof(double)),
        .of_link = g_malloc_n(2 * (size_t)graph->segment_count, sizeof *effects.of_link),
        .areas = g_hash_table_new_full(ff_cell_id_hash, g_int64_equal, g_free, NULL),
        .streets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(priors); i++) {
        while (effects.deviations->len < priors[i].end) {
            add_effect(&effects, priors[i].deviation);
        }
    }
    for (uint32_t link = 0; link < 2 * graph->segment_count; link++) {
        uint32_t *own = effects.of_link[link];
        H3Index cells[FF_AREA_LEVELS];
        ff_link_areas(graph, link, cells);
        for (int level = 0; level < FF_AREA_LEVELS; level++) {
            own[level] = shared_effect(&effects, effects.areas, &cells[level], sizeof *cells,
                                       AREA_DEVIATION);
        }
        g_autofree char *street = street_key(graph, link, own[FF_AREA_LEVELS - 1]);
        own[FF_PLACE_STREET] =
            shared_effect(&effects, effects.streets, street, strlen(street) + 1, STREET_DEVIATION);
        own[FF_PLACE_OWN] = add_effect(&effects, OWN_DEVIATION);
    }
    return effects;
}

void ff_effects_clear(ff_effects *effects) {
    g_array_unref(effects->deviations);
    g_free(effects->of_link);
    g_hash_table_unref(effects->areas);
    g_hash_table_unref(effects->streets);
    *effects = (ff_effects){0};
}

ff_correction ff_effects_correction(const double *values) {
    return (ff_correction){.fixed_ms = values[FF_EFFECT_FIXED_MS],
                           .share = values[FF_EFFECT_SHARE],
                           .ms_per_m = values[FF_EFFECT_MS_PER_M]};
}

ff_speed_model *ff_effects_model(const ff_effects *effects, const double *values, GTimeZone *zone) {
    const ff_graph *graph = effects->graph;
    ff_speed_model *model = ff_speed_model_create(graph, zone);
    model->correction = ff_effects_correction(values);
    for (int i = 0; i < FF_ROAD_CLASS_COUNT; i++) {
        for (unsigned hour = 0; hour < FF_WEEK_HOURS; hour++) {
            model->by_hour[i][hour] = (float)ff_effects_of_time(values, i, hour);
        }
    }
    GHashTableIter areas;
    g_hash_table_iter_init(&areas, effects->areas);
    for (void *cell, *effect; g_hash_table_iter_next(&areas, &cell, &effect);) {
        ff_area area = {*(H3Index *)cell, (float)values[GPOINTER_TO_UINT(effect)]};
        if (area.slowness != 0) {
            g_array_append_val(model->areas, area);
        }
    }
    for (uint32_t link = 0; link < 2 * graph->segment_count; link++) {
        const uint32_t *own = effects->of_link[link];
        if (ff_link_is_open(graph, link)) {
            model->own[link] = (float)(values[own[FF_PLACE_STREET]] + values[own[FF_PLACE_OWN]]);
        }
    }
    ff_speed_model_complete(model, graph);
    return model;
}

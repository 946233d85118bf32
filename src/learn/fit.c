/* Gauss-Newton steps toward the likeliest effects. A trip's route depends on the speeds and the
 * speeds on the routes, so the two are found by turns. */
#include "learn/fit.h"

#include "base/check.h"
#include "base/quantile.h"
#include "roads/network.h"
#include "roads/router.h"

enum { ROUNDS = 3, STEPS_PER_ROUND = 3, CORRECTION_STEPS = 10 };

/* The logarithm of a trip's time scatters as Student's t, so that an errand on the way or a meter
 * left running counts for little. */
static const double TRIP_SCATTER = 0.22, TRIP_DEGREES = 3;

/* A stretch's variance is its mean times this. Routes add stretches up, so these are fitted by
 * their means, red lights and all, and only a far longer stop is cut short. */
static const double STRETCH_DISPERSION_MS = 15000, STRETCH_RATIO_MAX = 4;

/* Of the typical trip's time to that of the speed limits. */
static const double CREDIBLE_RATIO_MIN = 0.2, CREDIBLE_RATIO_MAX = 20;

typedef struct {
    const ff_lesson *lesson;
    uint32_t first_leg, leg_count;
    double distance_m;
} routed_trip;

typedef struct {
    const ff_course *course;
    const GPtrArray *chosen;
    double *values; /* By effect. */
    ff_ridge *ridge;
    ff_roads *twin;
    ff_costs plain;
    GArray *trips, *legs;
    bool fixed_is_pinned; /* At zero, until the routes change. */
    double of_time[FF_WEEK_HOURS][FF_ROAD_CLASS_COUNT];
} fitter;

/* Some legs, as driven in one hour of the week. */
typedef struct {
    const ff_leg *legs;
    uint32_t count;
    unsigned hour;
} drive;

static void add_ratio(GArray *ratios, const ff_lesson *lesson) {
    if (lesson->is_whole) {
        g_array_append_vals(ratios, &(double){lesson->taken_ms / lesson->plain_ms}, 1);
    }
}

ff_status ff_fit_check(const ff_lessons *lessons, const ff_trips *skipped, ff_error *error) {
    g_autoptr(GArray) ratios = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < lessons->items->len; i++) {
        add_ratio(ratios, ff_lesson_at(lessons, i));
    }
    if (ratios->len < FF_FIT_TRIPS_MIN) {
        ff_skipped commonest = {0};
        for (size_t i = 0; i < skipped->reason_count; i++) {
            if (skipped->skipped[i].count > commonest.count) {
                commonest = skipped->skipped[i];
            }
        }
        g_autofree char *cause =
            commonest.count == 0
                ? g_strdup("")
                : g_strdup_printf("; skipped %zu because %s", commonest.count, commonest.reason);
        return FF_FAIL(error, FF_BAD_FILE,
                       "learning takes at least %d trips from one place on the map to another, and "
                       "found %u%s",
                       FF_FIT_TRIPS_MIN, ratios->len, cause);
    }
    double ratio = ff_median(ratios);
    if (ratio < CREDIBLE_RATIO_MIN || ratio > CREDIBLE_RATIO_MAX) {
        return FF_FAIL(error, FF_BAD_FILE,
                       "the typical trip takes %.3g times as long as the speed limits say, which "
                       "no car does; check that the durations are in seconds",
                       ratio);
    }
    return FF_OK;
}

static void add_route(fitter *self, const ff_lesson *lesson, const ff_route *route) {
    const ff_graph *graph = &self->twin->graph;
    routed_trip trip = {lesson, self->legs->len, (uint32_t)route->vertex_count, route->distance_m};
    g_array_append_val(self->trips, trip);
    for (size_t i = 0; i < route->vertex_count; i++) {
        bool is_last = i + 1 == route->vertex_count;
        const uint32_t *vertex = &route->vertices[i];
        uint32_t link = graph->link_of[*vertex];
        double share = (is_last ? route->last_share : 1.0) - (i == 0 ? route->first_share : 0);
        double turn_ms =
            is_last ? 0 : self->plain.turn_ms[ff_graph_turn(graph, vertex[0], vertex[1])];
        ff_leg leg = {link, (float)(share * self->plain.link_ms[link] + turn_ms)};
        g_array_append_val(self->legs, leg);
    }
}

/* One set of costs serves all hours, as the hour changes a route's time far more than its course.
 */
static void find_routes(fitter *self) {
    const ff_course *course = self->course;
    g_autoptr(ff_speed_model) model = ff_effects_model(course->effects, self->values, course->zone);
    float by_class[FF_ROAD_CLASS_COUNT] = {0};
    for (guint i = 0; i < self->chosen->len; i++) {
        const ff_lesson *lesson = self->chosen->pdata[i];
        unsigned hour = ff_week_hour(course->zone, lesson->depart_ms);
        for (int j = 0; j < FF_ROAD_CLASS_COUNT; j++) {
            by_class[j] += model->by_hour[j][hour] / (float)self->chosen->len;
        }
    }
    ff_roads_set_costs(self->twin, ff_speed_model_costs_by(model, self->twin, by_class));

    self->fixed_is_pinned = false;
    g_array_set_size(self->trips, 0);
    g_array_set_size(self->legs, 0);
    ff_router *router = ff_router_create(self->twin);
    for (guint i = 0; i < self->chosen->len; i++) {
        const ff_lesson *lesson = self->chosen->pdata[i];
        ff_route route;
        if (lesson->is_whole && ff_router_route(router, &lesson->from, &lesson->to, &route) &&
            route.duration_ms > 0) {
            add_route(self, lesson, &route);
        }
    }
    ff_router_destroy(router);
}

static ff_road_class class_of(const fitter *self, ff_leg leg) {
    return ff_link_segment(&self->twin->graph, leg.link)->road_class;
}

static double leg_ms(const fitter *self, ff_leg leg, unsigned hour) {
    double factor = exp(ff_effects_of_place(self->course->effects, self->values, leg.link) +
                        self->of_time[hour][class_of(self, leg)]);
    return leg.plain_ms * CLAMP(factor, 1 / FF_SLOWNESS_FACTOR_MAX, FF_SLOWNESS_FACTOR_MAX);
}

static double drive_ms(const fitter *self, drive way) {
    double sum_ms = 0;
    for (uint32_t i = 0; i < way.count; i++) {
        sum_ms += leg_ms(self, way.legs[i], way.hour);
    }
    return sum_ms;
}

/* For a row whose value rises by `per_ms` with each millisecond of the drive. */
static void add_slopes(fitter *self, drive way, double per_ms) {
    double by_class[FF_ROAD_CLASS_COUNT] = {0};
    for (uint32_t i = 0; i < way.count; i++) {
        double slope = per_ms * leg_ms(self, way.legs[i], way.hour);
        ff_effects_add_place(self->course->effects, self->ridge, way.legs[i].link, slope);
        by_class[class_of(self, way.legs[i])] += slope;
    }
    for (int i = 0; i < FF_ROAD_CLASS_COUNT; i++) {
        if (by_class[i] != 0) {
            ff_effects_add_time(self->ridge, i, way.hour, by_class[i]);
        }
    }
}

static void add_trip_row(fitter *self, const routed_trip *trip, bool moves_speeds) {
    drive way = {&g_array_index(self->legs, ff_leg, trip->first_leg), trip->leg_count,
                 ff_week_hour(self->course->zone, trip->lesson->depart_ms)};
    ff_correction correction = ff_effects_correction(self->values);
    double route_ms = CLAMP(drive_ms(self, way), 1, FF_NEVER_MS);
    double trip_ms = ff_correct_ms(&correction, (uint32_t)route_ms, trip->distance_m);
    if (moves_speeds) {
        add_slopes(self, way, (1 + correction.share) / trip_ms);
    } else {
        /* Beside the speeds, this would trade places with them, and leave routes with times that
         * are right only once corrected. Pickups go by the routes' own. */
        ff_ridge_add(self->ridge, FF_EFFECT_MS_PER_M, trip->distance_m / trip_ms);
    }
    if (!self->fixed_is_pinned) {
        ff_ridge_add(self->ridge, FF_EFFECT_FIXED_MS, 1 / trip_ms);
    }
    ff_ridge_add(self->ridge, FF_EFFECT_SHARE, route_ms / trip_ms);
    double residual = log(trip->lesson->taken_ms / trip_ms);
    double spread = TRIP_DEGREES * TRIP_SCATTER * TRIP_SCATTER + residual * residual;
    ff_ridge_end_row(self->ridge, residual, (TRIP_DEGREES + 1) / spread);
}

static void add_stretch_row(fitter *self, const ff_stretch *stretch) {
    drive way = {&g_array_index(self->course->lessons->legs, ff_leg, stretch->first_leg),
                 stretch->leg_count, ff_week_hour(self->course->zone, stretch->at_ms)};
    double expected_ms = drive_ms(self, way);
    double taken_ms = fmin(stretch->taken_ms, STRETCH_RATIO_MAX * expected_ms);
    add_slopes(self, way, 1 / expected_ms);
    /* Poisson's gradient. Weighing by the longer time keeps a step from overshooting. */
    double longer_ms = fmax(taken_ms, expected_ms);
    ff_ridge_end_row(self->ridge, (taken_ms - expected_ms) / longer_ms,
                     longer_ms / STRETCH_DISPERSION_MS);
}

static void take_step(fitter *self, bool moves_speeds) {
    for (unsigned hour = 0; hour < FF_WEEK_HOURS; hour++) {
        for (int i = 0; i < FF_ROAD_CLASS_COUNT; i++) {
            self->of_time[hour][i] = ff_effects_of_time(self->values, i, hour);
        }
    }
    for (guint i = 0; i < self->trips->len; i++) {
        add_trip_row(self, &g_array_index(self->trips, routed_trip, i), moves_speeds);
    }
    for (guint i = 0; moves_speeds && i < self->chosen->len; i++) {
        const ff_lesson *lesson = self->chosen->pdata[i];
        for (uint32_t j = 0; j < lesson->stretch_count; j++) {
            add_stretch_row(self, &g_array_index(self->course->lessons->stretches, ff_stretch,
                                                 lesson->first_stretch + j));
        }
    }
    ff_ridge_solve(self->ridge, self->values);
    /* Trips of much the same length cannot tell a fixed time from a share, and one below zero
     * would ruin the times of shorter trips. */
    if (self->values[FF_EFFECT_FIXED_MS] < 0) {
        self->values[FF_EFFECT_FIXED_MS] = 0;
        self->fixed_is_pinned = true;
    }
}

/* Student's t has many optima, so the search starts near the right one. */
static double typical_slowness(const GPtrArray *chosen) {
    g_autoptr(GArray) ratios = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < chosen->len; i++) {
        add_ratio(ratios, chosen->pdata[i]);
    }
    FF_CHECK(ratios->len > 0);
    return log(ff_median(ratios));
}

ff_speed_model *ff_fit(const ff_course *course, const GPtrArray *chosen, const char *step) {
    const GArray *deviations = course->effects->deviations;
    fitter self = {.course = course,
                   .chosen = chosen,
                   .values = g_new0(double, deviations->len),
                   .ridge = ff_ridge_create((const void *)deviations->data, deviations->len),
                   .twin = ff_roads_create_twin(course->roads),
                   .plain = ff_costs_of(&course->roads->graph, 1),
                   .trips = g_array_new(false, false, sizeof(routed_trip)),
                   .legs = g_array_new(false, false, sizeof(ff_leg))};
    self.values[FF_EFFECT_OVERALL] = typical_slowness(chosen);
    const int steps = ROUNDS * STEPS_PER_ROUND;
    for (int i = 0; i < steps; i++) {
        ff_progress_report(course->progress, step, i, steps);
        if (i % STEPS_PER_ROUND == 0) {
            find_routes(&self);
        }
        take_step(&self, true);
    }
    /* The router favours whichever roads came out too fast. The correction changes no route, so it
     * is fitted last, to the routes that will be given. */
    find_routes(&self);
    for (int i = 0; i < CORRECTION_STEPS; i++) {
        take_step(&self, false);
    }
    ff_speed_model *model = ff_effects_model(course->effects, self.values, course->zone);
    g_free(self.values);
    ff_ridge_destroy(self.ridge);
    ff_roads_destroy(self.twin);
    ff_costs_clear(&self.plain);
    g_array_unref(self.trips);
    g_array_unref(self.legs);
    return model;
}

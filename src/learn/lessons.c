#include "learn/lessons.h"

#include "roads/network.h"
#include "roads/router.h"
#include "speeds/stopwatch.h"

/* The stopwatch is made for a minute or two of driving at a time. */
enum { WINDOW_MS = 90000 };

/* Long enough at the speed limits that one red light does not decide it. */
enum { STRETCH_MS = 20000 };

/* A car this near to an end of its trail is still boarding or already paying. The correction
 * accounts for that time, so the kerb's own road must not. */
static const double KERB_M = 40;

/* Ends nearer than this are those of a round trip, or of one that never set off. */
static const double APART_M = 100;

/* A step is a jump if it is longer than this speed and this noise allow: 750 m in 15 s. */
static const double JUMP_M_PER_MS = 0.045, JUMP_NOISE_M = 75;

typedef struct {
    const ff_roads *roads;
    ff_costs plain;
    ff_router *router;
    ff_stopwatch *watch;
    ff_lessons lessons;
} teacher;

static double between_m(ff_fix from, ff_fix to) {
    return ff_distance_m(ff_fix_point(from), ff_fix_point(to));
}

static bool has_jump(const GArray *trail) {
    const ff_fix *fixes = (const void *)trail->data;
    for (guint i = 1; i < trail->len; i++) {
        double step_ms = (double)(fixes[i].at_ms - fixes[i - 1].at_ms);
        if (between_m(fixes[i - 1], fixes[i]) > JUMP_NOISE_M + JUMP_M_PER_MS * step_ms) {
            return true;
        }
    }
    return false;
}

/* Adds to the open stretch, and closes it each time that it is long enough. */
static void add_laps(ff_lessons *lessons, const GArray *laps, int64_t at_ms, ff_stretch *open,
                     double *plain_ms) {
    for (guint i = 0; i < laps->len; i++) {
        ff_lap lap = g_array_index(laps, ff_lap, i);
        ff_leg leg = {lap.link, 1000 * lap.usual_s};
        g_array_append_val(lessons->legs, leg);
        open->leg_count++;
        open->taken_ms += 1000.0 * lap.taken_s;
        *plain_ms += leg.plain_ms;
        if (*plain_ms >= STRETCH_MS) {
            open->at_ms = at_ms;
            g_array_append_val(lessons->stretches, *open);
            *open = (ff_stretch){.first_leg = lessons->legs->len};
            *plain_ms = 0;
        }
    }
}

static void time_trail(teacher *self, const GArray *trail) {
    const ff_fix *fixes = (const void *)trail->data;
    guint first = 1, end = trail->len;
    while (first < end && between_m(fixes[0], fixes[first]) < KERB_M) {
        first++;
    }
    while (first < end && between_m(fixes[end - 1], fixes[trail->len - 1]) < KERB_M) {
        end--;
    }
    ff_stretch open = {.first_leg = self->lessons.legs->len};
    double plain_ms = 0;
    for (guint last = first + 1; last < end; last++) {
        if (last + 1 == end || fixes[last].at_ms - fixes[first].at_ms >= WINDOW_MS) {
            const ff_fix *lead_in = &fixes[first - 1];
            add_laps(&self->lessons,
                     ff_stopwatch_time(self->watch, &self->plain, lead_in, last - first + 2),
                     fixes[first].at_ms, &open, &plain_ms);
            first = last;
        }
    }
    g_array_set_size(self->lessons.legs, open.first_leg);
}

static bool snap(const ff_roads *roads, ff_point point, ff_place *out) {
    return ff_roads_snap(roads, (ff_pose){point, FF_NO_HEADING}, FF_SNAP_STOP, out);
}

/* Returns NULL, or the reason to skip the trip. */
static const char *add_trip(teacher *self, const ff_past_trip *trip) {
    ff_lesson lesson = {.depart_ms = trip->depart_ms,
                        .taken_ms = (double)trip->duration_ms,
                        .first_stretch = self->lessons.stretches->len};
    if (ff_roads_look_swapped(self->roads, trip->pickup)) {
        return "the pickup is off the map, and its latitude and longitude look swapped";
    }
    if (!snap(self->roads, trip->pickup, &lesson.from) ||
        !snap(self->roads, trip->destination, &lesson.to)) {
        return "an end is off the map";
    }
    time_trail(self, trip->trail);
    lesson.stretch_count = self->lessons.stretches->len - lesson.first_stretch;

    double apart_m = ff_distance_m(trip->pickup, trip->destination);
    ff_route route;
    if (apart_m >= APART_M && ff_router_route(self->router, &lesson.from, &lesson.to, &route)) {
        lesson.plain_ms = route.duration_ms;
        lesson.is_whole = route.duration_ms > 0;
    }
    if (!lesson.is_whole && lesson.stretch_count == 0) {
        return "the trip ends where it began";
    }
    lesson.is_judged = lesson.is_whole && trip->duration_ms > FF_JUDGED_OVER_MS &&
                       apart_m > FF_JUDGED_OVER_M && !has_jump(trip->trail);
    g_array_append_val(self->lessons.items, lesson);
    return NULL;
}

ff_lessons ff_lessons_of(ff_history *history, const ff_roads *roads, ff_progress *progress) {
    teacher self = {.roads = roads,
                    .plain = ff_costs_of(&roads->graph, 1),
                    .router = ff_router_create(roads),
                    .watch = ff_stopwatch_create(roads),
                    .lessons = {.items = g_array_new(false, false, sizeof(ff_lesson)),
                                .stretches = g_array_new(false, false, sizeof(ff_stretch)),
                                .legs = g_array_new(false, false, sizeof(ff_leg))}};
    for (guint i = 0; i < history->trips->len; i++) {
        ff_progress_report(progress, "laying the trips on the map", i, history->trips->len);
        const ff_past_trip *trip = &g_array_index(history->trips, ff_past_trip, i);
        const char *reason = add_trip(&self, trip);
        if (reason != NULL) {
            ff_trips_skip(&history->skipped, reason, trip->line);
        }
    }
    ff_costs_clear(&self.plain);
    ff_router_destroy(self.router);
    ff_stopwatch_destroy(self.watch);
    return self.lessons;
}

void ff_lessons_clear(ff_lessons *lessons) {
    g_clear_pointer(&lessons->items, g_array_unref);
    g_clear_pointer(&lessons->stretches, g_array_unref);
    g_clear_pointer(&lessons->legs, g_array_unref);
}

GPtrArray *ff_lessons_list(const ff_lessons *lessons) {
    GPtrArray *list = g_ptr_array_sized_new(lessons->items->len);
    for (guint i = 0; i < lessons->items->len; i++) {
        g_ptr_array_add(list, &g_array_index(lessons->items, ff_lesson, i));
    }
    return list;
}

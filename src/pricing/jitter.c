#include "pricing/jitter.h"

#include <stdlib.h>

static const double NOISE_MAX_M = 20;

/* A stay is a run of fixes in one circle. A few in a row may stray up to twice as far. */
static const double STOP_RADIUS_M = 60;
enum { STRAYS_MAX = 3 };

/* In medians of the distance from the middle. Noise passes this once in 5,000 fixes. */
static const double END_TOLERANCE = 3.5;

/* Shorter waits are left to the tracer. */
enum { STOP_MIN_MS = 45000, DRIFT_MIN_MS = 180000 };
static const double STEP_TO_SCATTER = 1.2; /* Pure noise has the square root of 2. */
static const double WANDER_RATIO = 2.5;

typedef struct {
    const ff_sighting *at;
    size_t count;
} track;

static double apart_m(const track *t, size_t from, size_t to) {
    return ff_distance_m(t->at[from].point, t->at[to].point);
}

/* Metres on a plane that touches the Earth nearby, which spares the trigonometry. */
typedef struct {
    double east, north;
} offset;

static double narrowing_at(ff_point point) {
    return cos(ff_radians(point.lat));
}

static offset offset_of(ff_point from, ff_point to, double narrowing) {
    return (offset){ff_wrap_degrees(to.lng - from.lng) * narrowing * FF_METRES_PER_DEGREE,
                    (to.lat - from.lat) * FF_METRES_PER_DEGREE};
}

static double length_m(offset way) {
    return sqrt(way.east * way.east + way.north * way.north);
}

static int compare_numbers(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(double *numbers, size_t count) {
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    return (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
}

/* From how far each fix lies beside the line through its neighbours, which braking does not affect.
 * That distance has 1.5 times the variance of one fix, and its median is 0.6745 deviations. */
double ff_jitter_noise_m(const ff_sighting *fixes, size_t count) {
    const track *t = &(track){fixes, count};
    if (t->count < 3) {
        return 0;
    }
    g_autofree double *beside_m = g_new(double, t->count - 2);
    for (size_t i = 1; i + 1 < t->count; i++) {
        ff_point before = t->at[i - 1].point;
        double narrowing = narrowing_at(before);
        offset fix = offset_of(before, t->at[i].point, narrowing);
        offset line = offset_of(before, t->at[i + 1].point, narrowing);
        line = length_m(line) > 0 ? line : (offset){.north = 1};
        beside_m[i - 1] = fabs(fix.east * line.north - fix.north * line.east) / length_m(line);
    }
    return fmin(NOISE_MAX_M, median(beside_m, t->count - 2) / (0.6745 * sqrt(1.5)));
}

typedef struct {
    size_t first, last;
    ff_point middle;
} stay;

static double from_middle_m(const track *t, const stay *s, size_t i) {
    return ff_distance_m(s->middle, t->at[i].point);
}

/* By medians, which the fixes of the car's coming and going do not pull aside. */
static ff_point middle_of(const ff_sighting *sightings, size_t count) {
    g_autofree double *lats = g_new(double, count), *easts = g_new(double, count);
    double lng = sightings[0].point.lng;
    for (size_t i = 0; i < count; i++) {
        lats[i] = sightings[i].point.lat;
        easts[i] = ff_wrap_degrees(sightings[i].point.lng - lng);
    }
    return (ff_point){median(lats, count), ff_wrap_degrees(lng + median(easts, count))};
}

/* The last fix of the stay that begins with `first`. */
static size_t end_of_stay(const track *t, size_t first) {
    /* The first fix may itself be a stray. */
    size_t last = first, inside = MIN(STRAYS_MAX, t->count - first);
    ff_point centre = middle_of(&t->at[first], inside);
    double narrowing = narrowing_at(centre);
    for (size_t i = first; i < t->count && i - last <= STRAYS_MAX + 1; i++) {
        double distance_m = length_m(offset_of(centre, t->at[i].point, narrowing));
        if ((i > first && t->at[i].follows_leap) || distance_m > 2 * STOP_RADIUS_M) {
            break;
        }
        if (distance_m <= STOP_RADIUS_M || i + 1 == t->count) {
            centre = ff_point_between(centre, t->at[i].point, 1.0 / (double)++inside);
            last = i;
        }
    }
    return last;
}

/* Leaves out the fixes of the car's coming and going: all before the first and after the last that
 * are among the nearer half. At an end of the trail, the car may have stood there from the start.
 */
static void narrow_stay(const track *t, stay *s) {
    size_t count = s->last - s->first + 1;
    g_autofree double *distances_m = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        distances_m[i] = from_middle_m(t, s, s->first + i);
    }
    double usual_m = median(distances_m, count);
    while (from_middle_m(t, s, s->first) > usual_m * (s->first == 0 ? END_TOLERANCE : 1)) {
        s->first++;
    }
    while (from_middle_m(t, s, s->last) > usual_m * (s->last + 1 == t->count ? END_TOLERANCE : 1)) {
        s->last--;
    }
}

/* Jitter takes steps as large as its scatter, and a creeping car small ones. So does a slow drift
 * of the fixes, which shows only in getting nowhere for a long time. */
static bool is_standstill(const track *t, const stay *s) {
    double path_m = 0, scatter_m = 0;
    for (size_t i = s->first; i < s->last; i++) {
        path_m += apart_m(t, i, i + 1);
        scatter_m += from_middle_m(t, s, i);
    }
    int64_t time_ms = t->at[s->last].from_ms - t->at[s->first].from_ms;
    return time_ms >= DRIFT_MIN_MS ? path_m >= WANDER_RATIO * apart_m(t, s->first, s->last)
                                   : time_ms >= STOP_MIN_MS && s->last - s->first >= 3 &&
                                         path_m >= STEP_TO_SCATTER * scatter_m;
}

GArray *ff_jitter_merge_stops(const ff_sighting *fixes, size_t count) {
    const track *t = &(track){fixes, count};
    GArray *sightings = g_array_new(false, false, sizeof(ff_sighting));
    for (size_t i = 0; i < t->count;) {
        stay s = {.first = i, .last = end_of_stay(t, i)};
        size_t stayed = s.last - i + 1;
        bool is_long = t->at[s.last].from_ms - t->at[i].from_ms >= STOP_MIN_MS;
        if (is_long) {
            s.middle = middle_of(&t->at[i], stayed);
            narrow_stay(t, &s);
        }
        if (is_long && is_standstill(t, &s)) {
            g_array_append_vals(sightings, &t->at[i], (guint)(s.first - i));
            ff_sighting stop = t->at[s.first];
            stop.point = s.middle;
            stop.until_ms = t->at[s.last].until_ms;
            g_array_append_val(sightings, stop);
            i = s.last + 1;
        } else {
            /* A share of the stay at a time, which bounds the work. */
            size_t passed = 1 + stayed / 8;
            g_array_append_vals(sightings, &t->at[i], (guint)passed);
            i += passed;
        }
    }
    return sightings;
}

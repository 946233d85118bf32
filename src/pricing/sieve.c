#include "pricing/sieve.h"

#include <stdlib.h>

/* What no car exceeds, and how far noise may make it seem to. */
static const double TOP_SPEED_MPS = 50, TOP_ACCELERATION_MPS2 = 5, SLACK_M = 70;
static const double TOP_AVERAGE_MPS = 35; /* As the crow flies, over a stretch without fixes. */

/* Closer fixes add work and say nothing new. */
enum { SPACING_MS = 3000 };

/* A fix is worth the time that it accounts for, up to a limit. A leap is believed only if that
 * saves more than its price. */
enum { WORTH_MAX_MS = 15000, LEAP_PRICE_MS = 45000, SKIPPED_MAX = 64 };

/* Fixes are an excursion if the way through them is this many times the way past them. */
static const double EXCURSION_RATIO = 1.6;

/* A stop is a long enough stay in a circle, on a path this many times as long as its progress. A
 * few fixes in a row may stray up to twice as far. */
static const double STOP_RADIUS_M = 60, WANDER_RATIO = 2.5;
enum { STOP_MIN_MS = 30000, STRAYS_MAX = 3 };

static const double NOISE_MAX_M = 25;

typedef struct {
    ff_sighting *at;
    size_t count;
    double haste;
} track;

static double apart_m(const track *t, size_t from, size_t to) {
    return ff_distance_m(t->at[from].point, t->at[to].point);
}

static double apart_s(const track *t, size_t from, size_t to) {
    return (double)(t->at[to].from_ms - t->at[from].until_ms) / 1000 * t->haste;
}

static bool is_drivable(const track *t, size_t from, size_t to) {
    return apart_m(t, from, to) <= SLACK_M + TOP_SPEED_MPS * apart_s(t, from, to);
}

double ff_reach_from_rest_m(int64_t time_ms, double haste) {
    double time_s = (double)time_ms / 1000 * haste;
    return fmin(TOP_AVERAGE_MPS * time_s, TOP_ACCELERATION_MPS2 * time_s * time_s / 2);
}

/* What a receiver says when it has no position. */
static bool is_null_island(ff_fix fix) {
    return fix.lat_e7 == 0 && fix.lng_e7 == 0;
}

/* Returns false if the spacing leaves too many. The last fix always stays. */
static bool thin(track *t, const ff_fix *fixes, size_t count, int64_t spacing_ms) {
    t->count = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t at_ms = fixes[i].at_ms;
        bool is_due =
            t->count == 0 || i + 1 == count || at_ms - t->at[t->count - 1].from_ms >= spacing_ms;
        if (is_due && !is_null_island(fixes[i])) {
            if (t->count == FF_SIGHTINGS_MAX) {
                return false;
            }
            t->at[t->count++] = (ff_sighting){ff_fix_point(fixes[i]), at_ms, at_ms, false};
        }
    }
    return true;
}

/* The best chain of fixes that ends with one. */
typedef struct {
    int64_t worth_ms;
    size_t previous; /* SIZE_MAX at the start. */
    bool leaps;
    double path_m; /* Through every fix up to this one, in or out of the chain. */
} chain;

static int64_t worth_ms_of(const track *t, size_t i) {
    size_t later = MAX(i, 1);
    int64_t step_ms = later < t->count ? t->at[later].from_ms - t->at[later - 1].from_ms : 0;
    return CLAMP(step_ms, SPACING_MS, WORTH_MAX_MS);
}

/* Only an excursion may be skipped. Otherwise any leap could be made drivable by dropping the fixes
 * that follow it. */
static bool can_follow(const track *t, const chain *chains, size_t from, size_t to) {
    double through_m = chains[to].path_m - chains[from].path_m;
    return is_drivable(t, from, to) &&
           (from + 1 == to || through_m > EXCURSION_RATIO * apart_m(t, from, to));
}

/* Keeps the most valuable chain of fixes, by dynamic programming. */
static void drop_jumps(track *t) {
    g_autofree chain *chains = g_new(chain, t->count);
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < t->count; i++) {
        chain *own = &chains[i];
        *own = (chain){0, SIZE_MAX, false, i > 0 ? chains[i - 1].path_m + apart_m(t, i - 1, i) : 0};
        for (size_t from = i; from-- > 0 && i - from <= SKIPPED_MAX + 1;) {
            if (chains[from].worth_ms > own->worth_ms && can_follow(t, chains, from, i)) {
                *own = (chain){chains[from].worth_ms, from, false, own->path_m};
            }
        }
        if (i > 0 && chains[best].worth_ms - LEAP_PRICE_MS > own->worth_ms) {
            *own = (chain){chains[best].worth_ms - LEAP_PRICE_MS, best, true, own->path_m};
        }
        own->worth_ms += worth_ms_of(t, i);
        best = i == 0 || own->worth_ms > chains[best].worth_ms ? i : best;
    }
    size_t first = t->count;
    for (size_t i = best; i != SIZE_MAX; i = chains[i].previous) {
        t->at[--first] = t->at[i];
        t->at[first].follows_leap = chains[i].leaps;
    }
    t->at += first;
    t->count -= first;
}

/* Where a car at a steady speed between its neighbours would have been at a fix's time. */
static ff_point expected_point(const track *t, size_t before, size_t i, size_t after) {
    double whole_s = apart_s(t, before, after);
    return ff_point_between(t->at[before].point, t->at[after].point,
                            whole_s > 0 ? apart_s(t, before, i) / whole_s : 0);
}

/* Whether going there and back takes more acceleration than a car has. */
static bool is_spike(const track *t, size_t before, size_t i, size_t after) {
    double swerve_m = TOP_ACCELERATION_MPS2 * apart_s(t, before, i) * apart_s(t, i, after) / 2;
    return !t->at[i].follows_leap && !t->at[after].follows_leap &&
           !ff_is_within(t->at[i].point, expected_point(t, before, i, after), SLACK_M + swerve_m) &&
           apart_m(t, before, i) + apart_m(t, i, after) >
               EXCURSION_RATIO * apart_m(t, before, after);
}

static void drop_spikes(track *t) {
    size_t kept = 0;
    for (size_t i = 0; i < t->count; i++) {
        if (i == 0 || i + 1 == t->count || !is_spike(t, kept - 1, i, i + 1)) {
            t->at[kept++] = t->at[i];
        }
    }
    t->count = kept;
}

/* In a tunnel, some phones repeat their last position. That shows as a moving car which stands
 * perfectly still and is then suddenly elsewhere, still moving. Without the repeats it is a gap. */
static void drop_frozen(track *t) {
    size_t kept = 0, first = 0; /* The first of the kept fixes at the latest position. */
    for (size_t i = 0; i < t->count; i++) {
        ff_sighting next = t->at[i];
        if (kept > 0 && apart_m(t, first, i) > 0) {
            double step_m = apart_m(t, first, i);
            int64_t step_ms = next.from_ms - t->at[kept - 1].from_ms;
            bool is_sudden = step_m > SLACK_M + ff_reach_from_rest_m(step_ms, t->haste);
            bool moves_before = first > 0 && !t->at[first].follows_leap;
            bool moves_after = i + 1 < t->count && apart_m(t, i, i + 1) > 0;
            if (first + 1 < kept && is_sudden && moves_before && moves_after &&
                step_m <= TOP_AVERAGE_MPS * apart_s(t, first, i)) {
                kept = first + 1;
                next.follows_leap = false;
            }
            first = kept;
        }
        t->at[kept++] = next;
    }
    t->count = kept;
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
static double estimate_noise_m(const track *t) {
    if (t->count < 3) {
        return 0;
    }
    g_autofree double *beside_m = g_new(double, t->count - 2);
    for (size_t i = 1; i + 1 < t->count; i++) {
        ff_point before = t->at[i - 1].point;
        double angle_deg =
            ff_bearing_deg(before, t->at[i].point) - ff_bearing_deg(before, t->at[i + 1].point);
        beside_m[i - 1] = fabs(apart_m(t, i - 1, i) * sin(ff_radians(angle_deg)));
    }
    return fmin(NOISE_MAX_M, median(beside_m, t->count - 2) / (0.6745 * sqrt(1.5)));
}

/* The last fix of the stay that begins with `first`. */
static size_t end_of_stay(const track *t, size_t first) {
    ff_point centre = t->at[first].point;
    size_t last = first, inside = 1;
    for (size_t i = first + 1; i < t->count && i - last <= STRAYS_MAX + 1; i++) {
        double distance_m = ff_distance_m(centre, t->at[i].point);
        if (t->at[i].follows_leap || distance_m > 2 * STOP_RADIUS_M) {
            break;
        }
        if (distance_m <= STOP_RADIUS_M) {
            centre = ff_point_between(centre, t->at[i].point, 1.0 / (double)++inside);
            last = i;
        }
    }
    return last;
}

static bool is_stop(const track *t, size_t first, size_t last) {
    double path_m = 0;
    for (size_t i = first; i < last; i++) {
        path_m += apart_m(t, i, i + 1);
    }
    return last - first >= 2 && t->at[last].from_ms - t->at[first].from_ms >= STOP_MIN_MS &&
           path_m >= WANDER_RATIO * apart_m(t, first, last);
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

static GArray *merge_stops(const track *t) {
    GArray *sightings = g_array_new(false, false, sizeof(ff_sighting));
    for (size_t i = 0; i < t->count; i++) {
        ff_sighting sighting = t->at[i];
        size_t last = end_of_stay(t, i);
        if (is_stop(t, i, last)) {
            sighting.point = middle_of(&t->at[i], last - i + 1);
            sighting.until_ms = t->at[last].until_ms;
            i = last;
        }
        g_array_append_val(sightings, sighting);
    }
    return sightings;
}

ff_sieved ff_sieve(const ff_fix *fixes, size_t count, double haste) {
    g_autofree ff_sighting *room = g_new(ff_sighting, MIN(count, FF_SIGHTINGS_MAX));
    track t = {.at = room, .haste = haste};
    for (int64_t spacing_ms = SPACING_MS; !thin(&t, fixes, count, spacing_ms);) {
        spacing_ms += spacing_ms / 2;
    }
    size_t dropped = t.count;
    for (size_t i = 0; i < count; i++) {
        dropped += is_null_island(fixes[i]);
    }
    if (t.count > 0) {
        drop_jumps(&t);
        drop_spikes(&t);
        drop_frozen(&t);
    }
    return (ff_sieved){merge_stops(&t), dropped - t.count, estimate_noise_m(&t)};
}

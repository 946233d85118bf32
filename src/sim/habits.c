#include "sim/habits.h"

static const ff_habits everyday = {
    .gps_noise_m = 4,
    .thinking = {1000, 6000},
    .refuse_chance = 0.08,
    .ignore_chance = 0.03,
    .driver_cancel_chance = 0.01,
    .boarding = {5000, 25000},
    .resting = {20000, 180000},
    .cruise_chance = 0.4,
    .outage_chance = 0.05,
    .outage = {20000, 150000},
    .patience = {180000, 600000},
    .rider_cancel_chance = 0.02,
    .second_thoughts = {3000, 60000},
    .grumble_chance = 0.2,
};

ff_habits ff_habits_of(bool ideal) {
    return ideal ? (ff_habits){0} : everyday;
}

int64_t ff_span_draw_ms(ff_span span, ff_random *random) {
    return span.least_ms + (int64_t)ff_random_below(random, span.most_ms - span.least_ms + 1);
}

int ff_habits_draw_stars(const ff_habits *habits, ff_random *random) {
    int stars = 5;
    while (stars > 1 && ff_random_chance(random, habits->grumble_chance)) {
        stars--;
    }
    return stars;
}

ff_point ff_scatter(ff_point point, double deviation_m, ff_random *random) {
    if (deviation_m == 0) {
        return point;
    }
    double bearing_deg = ff_random_between(random, 0, 360);
    /* The distance follows Rayleigh's distribution. */
    double distance_m = deviation_m * sqrt(-2 * log1p(-ff_random_between(random, 0, 1)));
    return ff_point_moved(point, bearing_deg, distance_m);
}

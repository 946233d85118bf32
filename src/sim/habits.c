#include "sim/habits.h"

static ff_span around(int64_t seconds) {
    return (ff_span){(int32_t)(500 * seconds), (int32_t)(1500 * seconds)};
}

static double chance(int64_t ppm) {
    return (double)ppm / 1e6;
}

ff_habits ff_habits_of(const ff_sim_settings *settings) {
    if (settings->ideal) {
        return (ff_habits){0};
    }
    return (ff_habits){
        .gps_noise_m = settings->gps_noise_m,
        .thinking = around(settings->thinking_s),
        .refuse_chance = chance(settings->refuse_ppm),
        .ignore_chance = chance(settings->ignore_ppm),
        .driver_cancel_chance = chance(settings->driver_cancel_ppm),
        .boarding = around(settings->boarding_s),
        .resting = {20000, 180000},
        .chase_chance = chance(settings->chase_ppm),
        .cruise_chance = chance(settings->cruise_ppm),
        .stubborn_chance = 1 - chance(settings->follow_ppm),
        .outage_chance = chance(settings->dark_ppm),
        .outage = {20000, 150000},
        .elasticity = settings->elasticity,
        .patience = around(settings->patience_s),
        .rider_cancel_chance = chance(settings->rider_cancel_ppm),
        .second_thoughts = {3000, 60000},
        .grumble_chance = 0.2,
    };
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

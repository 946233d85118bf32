#include "geo/geo.h"

#include "base/cpu.h"

#include <glib.h>

/* Up to this many radians, or 64 km, three terms of Taylor's series are as exact as a double. */
#define SMALL_ANGLE 0.005
/* Points whose latitudes and longitudes differ by less than this in all have only such angles. */
#define NEAR_DEG 0.5

static inline double small_sine(double x) {
    return x + x * x * x * (x * x * (1.0 / 120) - 1.0 / 6);
}

static inline double small_arcsine(double x) {
    return x + x * x * x * (x * x * (3.0 / 40) + 1.0 / 6);
}

static double sine(double x) {
    return fabs(x) < SMALL_ANGLE ? small_sine(x) : sin(x);
}

static double arcsine(double x) {
    return x < SMALL_ANGLE ? small_arcsine(x) : asin(fmin(1, x));
}

/* The haversine formula, given the sines of half the differences in latitude and longitude. */
static inline double half_chord(double north, double east, double middle_lat) {
    double middle = ff_cos_lat(middle_lat);
    double cosines = middle * middle - north * north; /* The product of both latitudes' cosines. */
    return sqrt(north * north + cosines * east * east);
}

double ff_distance_m(ff_point from, ff_point to) {
    double north = sine(ff_radians(to.lat - from.lat) / 2);
    double east = sine(ff_radians(to.lng - from.lng) / 2);
    return 2 * FF_EARTH_RADIUS_M * arcsine(half_chord(north, east, (from.lat + to.lat) / 2));
}

/* Of FF_LANES points or more, in whole vectors, so the last overlaps the one before it. */
FF_FOR_EACH_WIDTH
static bool measure_if_near(ff_point from, const ff_point *restrict to, size_t count,
                            double *restrict out) {
    int64_t far = 0;
    for (size_t next = 0; next < count; next += FF_LANES) {
        size_t first = MIN(next, count - FF_LANES);
        for (size_t lane = 0; lane < FF_LANES; lane++) {
            double lat = to[first + lane].lat, lng = to[first + lane].lng;
            double north = small_sine(ff_radians(lat - from.lat) / 2);
            double east = small_sine(ff_radians(lng - from.lng) / 2);
            double arc = 2 * small_arcsine(half_chord(north, east, (from.lat + lat) / 2));
            out[first + lane] = FF_EARTH_RADIUS_M * arc;
            far += fabs(lat - from.lat) + fabs(lng - from.lng) >= NEAR_DEG;
        }
    }
    return far == 0;
}

void ff_distances_m(ff_point from, const ff_point *to, size_t count, double *out) {
    if (count < FF_LANES || !measure_if_near(from, to, count, out)) {
        for (size_t i = 0; i < count; i++) {
            out[i] = ff_distance_m(from, to[i]);
        }
    }
}

bool ff_is_within(ff_point from, ff_point to, double limit_m) {
    /* The great circle is no longer than a walk along a meridian and then a parallel, and no
     * shorter than the first leg of it. */
    double north_m = fabs(to.lat - from.lat) * FF_METRES_PER_DEGREE;
    if (north_m + fabs(to.lng - from.lng) * FF_METRES_PER_DEGREE <= limit_m) {
        return true;
    }
    return north_m <= limit_m && ff_distance_m(from, to) <= limit_m;
}

double ff_bearing_deg(ff_point from, ff_point to) {
    double from_lat = ff_radians(from.lat), to_lat = ff_radians(to.lat);
    double east = ff_radians(to.lng - from.lng);
    double bearing = atan2(sin(east) * cos(to_lat),
                           cos(from_lat) * sin(to_lat) - sin(from_lat) * cos(to_lat) * cos(east));
    return fmod(ff_degrees(bearing) + 360, 360);
}

ff_heading ff_heading_of(double degrees) {
    return (ff_heading)((lround(ff_wrap_degrees(degrees)) + 360) % 360);
}

ff_point ff_point_moved(ff_point from, double bearing_deg, double distance_m) {
    double lat = ff_radians(from.lat), bearing = ff_radians(bearing_deg);
    double arc = distance_m / FF_EARTH_RADIUS_M;
    double sin_to_lat = sin(lat) * cos(arc) + cos(lat) * sin(arc) * cos(bearing);
    double east = atan2(sin(bearing) * sin(arc) * cos(lat), cos(arc) - sin(lat) * sin_to_lat);
    return (ff_point){.lat = ff_degrees(asin(fmax(-1, fmin(1, sin_to_lat)))),
                      .lng = ff_wrap_degrees(from.lng + ff_degrees(east))};
}

ff_point ff_point_between(ff_point from, ff_point to, double fraction) {
    return (ff_point){
        .lat = from.lat + fraction * (to.lat - from.lat),
        .lng = ff_wrap_degrees(from.lng + fraction * ff_wrap_degrees(to.lng - from.lng))};
}

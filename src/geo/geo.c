#include "geo/geo.h"

/* Up to this many radians, or 64 km, three terms of Taylor's series are as exact as a double. */
#define SMALL_ANGLE 0.005

static double sine(double x) {
    return fabs(x) < SMALL_ANGLE ? x + x * x * x * (x * x * (1.0 / 120) - 1.0 / 6) : sin(x);
}

static double arcsine(double x) {
    return x < SMALL_ANGLE ? x + x * x * x * (x * x * (3.0 / 40) + 1.0 / 6) : asin(fmin(1, x));
}

/* The haversine formula. */
double ff_distance_m(ff_point from, ff_point to) {
    double north = sine(ff_radians(to.lat - from.lat) / 2);
    double east = sine(ff_radians(to.lng - from.lng) / 2);
    double middle = cos(ff_radians(from.lat + to.lat) / 2);
    double cosines = middle * middle - north * north; /* The product of both latitudes' cosines. */
    return 2 * FF_EARTH_RADIUS_M * arcsine(sqrt(north * north + cosines * east * east));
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

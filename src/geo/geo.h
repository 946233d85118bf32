/* Points, distances and bearings on a spherical Earth. Any thread. */
#ifndef FF_GEO_GEO_H
#define FF_GEO_GEO_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* H3's radius, so that our distances agree with its own. */
#define FF_EARTH_RADIUS_M 6371007.180918475
#define FF_METRES_PER_DEGREE (FF_EARTH_RADIUS_M * M_PI / 180)

/* Degrees. */
typedef struct {
    double lat, lng;
} ff_point;

/* Degrees clockwise from north, 0 to 359. */
typedef int16_t ff_heading;
enum { FF_NO_HEADING = -1 };

/* Where a car is and which way it faces. */
typedef struct {
    ff_point point;
    ff_heading heading;
} ff_pose;

typedef struct {
    ff_point south_west, north_east; /* West exceeds east if they span the 180th meridian. */
} ff_bounds;

static inline double ff_radians(double degrees) {
    return degrees * (M_PI / 180);
}

static inline double ff_degrees(double radians) {
    return radians * (180 / M_PI);
}

/* The cosine of a latitude, as exact as the library's, which a loop cannot be vectorized around:
 * Taylor's series for the sine of the angle from the pole, by Estrin's scheme. */
static inline double ff_cos_lat(double lat) {
    double x = ff_radians(90 - fabs(lat)), x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    double low = (x2 * (1.0 / 120) - 1.0 / 6) + x4 * (x2 * (1.0 / 362880) - 1.0 / 5040);
    double middle = (x2 * (1.0 / 6227020800) - 1.0 / 39916800) +
                    x4 * (x2 * (1.0 / 355687428096000) - 1.0 / 1307674368000);
    double high = x2 * (1 / 51090942171709440000.0) - 1 / 121645100408832000.0;
    return x + x * x2 * (low + x8 * (middle + x8 * high));
}

static inline bool ff_point_is_valid(ff_point point) {
    return fabs(point.lat) <= 90 && fabs(point.lng) <= 180;
}

static inline bool ff_point_equal(ff_point a, ff_point b) {
    return a.lat == b.lat && a.lng == b.lng;
}

static inline ff_point ff_point_swapped(ff_point point) {
    return (ff_point){.lat = point.lng, .lng = point.lat};
}

/* Brings an angle within -180 to 180. */
static inline double ff_wrap_degrees(double degrees) {
    return fabs(degrees) <= 180 ? degrees : remainder(degrees, 360);
}

/* By great circle. */
double ff_distance_m(ff_point from, ff_point to);

/* The same to each of many points, to the last bit, and several at a time. */
void ff_distances_m(ff_point from, const ff_point *to, size_t count, double *out);

/* The same as ff_distance_m() <= limit_m, but usually without trigonometry. */
bool ff_is_within(ff_point from, ff_point to, double limit_m);

/* The bearing at which the great circle sets out, from 0 up to 360. */
double ff_bearing_deg(ff_point from, ff_point to);

/* Rounds any finite angle. */
ff_heading ff_heading_of(double degrees);

/* Where one arrives along a great circle. */
ff_point ff_point_moved(ff_point from, double bearing_deg, double distance_m);

/* A fraction of the way between two points that are at most a few kilometres apart. */
ff_point ff_point_between(ff_point from, ff_point to, double fraction);

#endif

#include "api/blur.h"

#include "base/cpu.h"

#include <glib.h>

enum { ROWS = 200000 /* From pole to pole. */, COLUMNS_AT_EQUATOR = 2 * ROWS };

/* To the nearest whole number, in a form that can be vectorized: a sum this large has no fraction.
 */
static inline double rounded(double value) {
    return value + 0x1.8p52 - 0x1.8p52;
}

/* The middle of the one of `count` equal parts of -limit to limit that holds the value, to the five
 * decimals that are worth sending. The limits themselves are pulled in by a hair. */
static inline double middle(double value, double limit, double count) {
    double part = rounded((value * ((1 - 1e-15) / (2 * limit)) + 0.5) * count - 0.5);
    return rounded((part + 0.5) * (2e5 * limit / count) - 1e5 * limit) / 1e5;
}

static inline ff_point centre_near(double lat, double lng) {
    double row = middle(lat, 90, ROWS);
    double columns = rounded(COLUMNS_AT_EQUATOR * ff_cos_lat(row) + 0.5);
    return (ff_point){.lat = row, .lng = middle(lng, 180, columns)};
}

FF_FOR_EACH_WIDTH
static void blur_lanes(const ff_point *restrict points, ff_point *restrict out) {
    for (size_t lane = 0; lane < FF_LANES; lane++) {
        ff_point centre = centre_near(points[lane].lat, points[lane].lng);
        out[lane].lat = centre.lat;
        out[lane].lng = centre.lng;
    }
}

void ff_blur(const ff_point *points, size_t count, ff_point *out) {
    /* The last vector overlaps the one before it. */
    for (size_t next = 0; count >= FF_LANES && next < count; next += FF_LANES) {
        size_t first = MIN(next, count - FF_LANES);
        blur_lanes(&points[first], &out[first]);
    }
    for (size_t i = 0; count < FF_LANES && i < count; i++) {
        out[i] = centre_near(points[i].lat, points[i].lng);
    }
}

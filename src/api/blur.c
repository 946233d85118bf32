#include "api/blur.h"

#define ROWS 200000.0 /* From pole to pole. */
#define COLUMNS_AT_EQUATOR (2 * ROWS)

/* The middle of the one of `count` equal parts of -limit to limit that holds the value, to the five
 * decimals that are worth sending. */
static double middle(double value, double limit, double count) {
    double width = 2 * limit / count;
    double part = fmin(floor((value + limit) / width), count - 1);
    return rint(((part + 0.5) * width - limit) * 1e5) / 1e5;
}

ff_point ff_blur(ff_point point) {
    double lat = middle(point.lat, 90, ROWS);
    double columns = ceil(COLUMNS_AT_EQUATOR * cos(ff_radians(lat)));
    return (ff_point){.lat = lat, .lng = middle(point.lng, 180, columns)};
}

#include "base/histogram.h"

#define US INT64_C(1000)
#define MS (1000 * US)
#define S (1000 * MS)

/* A quantile is exact only at a bound, so 10 s and 15 s, where the alerts fire, are bounds. */
const int64_t ff_histogram_bounds_ns[FF_SCALE_COUNT][FF_HISTOGRAM_BOUNDS] = {
    [FF_SCALE_MICROSECONDS] = {5 * US / 2, 5 * US, 10 * US, 25 * US, 50 * US, 100 * US, 250 * US,
                               500 * US, MS, 5 * MS / 2, 5 * MS, 10 * MS},
    [FF_SCALE_MILLISECONDS] = {MS, 5 * MS / 2, 5 * MS, 10 * MS, 25 * MS, 50 * MS, 100 * MS,
                               250 * MS, 500 * MS, S, 5 * S / 2, 5 * S},
    [FF_SCALE_SECONDS] = {100 * MS, 250 * MS, 500 * MS, S, 2 * S, 5 * S, 10 * S, 15 * S, 30 * S,
                          60 * S, 120 * S, 300 * S},
};

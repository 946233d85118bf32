/* Durations counted in buckets, as a plain value. Any thread. */
#ifndef FF_BASE_HISTOGRAM_H
#define FF_BASE_HISTOGRAM_H

#include <stdint.h>

enum { FF_HISTOGRAM_BOUNDS = 12, FF_NS_PER_MS = 1000 * 1000 };

typedef enum {
    FF_SCALE_MICROSECONDS, /* 2.5 µs to 10 ms. */
    FF_SCALE_MILLISECONDS, /* 1 ms to 5 s. */
    FF_SCALE_SECONDS,      /* 0.1 s to 300 s. */
    FF_SCALE_COUNT
} ff_scale;

extern const int64_t ff_histogram_bounds_ns[FF_SCALE_COUNT][FF_HISTOGRAM_BOUNDS];

/* Starts zeroed but for its scale. */
typedef struct {
    ff_scale scale;
    /* Of those over the bound before, and at most this one. The last bucket has no bound. */
    uint64_t counts[FF_HISTOGRAM_BOUNDS + 1];
    double sum_ns;
} ff_histogram;

static inline void ff_histogram_add(ff_histogram *histogram, int64_t duration_ns) {
    const int64_t *bounds_ns = ff_histogram_bounds_ns[histogram->scale];
    int bucket = 0;
    while (bucket < FF_HISTOGRAM_BOUNDS && duration_ns > bounds_ns[bucket]) {
        bucket++;
    }
    histogram->counts[bucket]++;
    histogram->sum_ns += (double)duration_ns;
}

#endif

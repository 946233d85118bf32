/* Order statistics of a list of doubles. Any thread. */
#ifndef FF_LEARN_MEDIAN_H
#define FF_LEARN_MEDIAN_H

#include <glib.h>
#include <math.h>

static inline int ff_by_value(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sorts the list, which is not empty, and interpolates between its values. */
static inline double ff_quantile(GArray *values, double share) {
    g_array_sort(values, ff_by_value);
    double place = share * (values->len - 1);
    double low = g_array_index(values, double, (guint)floor(place));
    double high = g_array_index(values, double, (guint)ceil(place));
    return low + (high - low) * (place - floor(place));
}

static inline double ff_median(GArray *values) {
    return ff_quantile(values, 0.5);
}

#endif

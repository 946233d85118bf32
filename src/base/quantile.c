#include "base/quantile.h"

#include <math.h>

double ff_mean(const GArray *values) {
    double sum = 0;
    for (size_t i = 0; i < values->len; i++) {
        sum += g_array_index(values, double, i);
    }
    return values->len > 0 ? sum / values->len : NAN;
}

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void ff_sort_values(GArray *values) {
    g_array_sort(values, by_value);
}

double ff_sorted_quantile(const GArray *values, double share) {
    if (values->len == 0) {
        return NAN;
    }
    return g_array_index(values, double, (size_t)fmax(ceil(share * values->len), 1) - 1);
}

double ff_quantile(GArray *values, double share) {
    if (values->len == 0) {
        return NAN;
    }
    ff_sort_values(values);
    double place = share * (values->len - 1);
    double low = g_array_index(values, double, (guint)floor(place));
    double high = g_array_index(values, double, (guint)ceil(place));
    return low + (high - low) * (place - floor(place));
}

double ff_median(GArray *values) {
    return ff_quantile(values, 0.5);
}

/* Figures of an array of doubles. Each is NAN if that is empty. Any thread. */
#ifndef FF_BASE_QUANTILE_H
#define FF_BASE_QUANTILE_H

#include <glib.h>

double ff_mean(const GArray *values);

void ff_sort_values(GArray *values);

/* The value that a share of the sorted values does not exceed. */
double ff_sorted_quantile(const GArray *values, double share);

/* These sort the values, and interpolate between them. */
double ff_quantile(GArray *values, double share);
double ff_median(GArray *values);

#endif

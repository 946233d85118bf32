/* The scales of charts, with ticks at round values. Any thread. */
#ifndef FF_REPORT_AXIS_H
#define FF_REPORT_AXIS_H

#include "report/markup.h"

#include <stdbool.h>
#include <stdint.h>

enum { FF_TICKS_MAX = 8 };

typedef struct {
    double at;
    ff_numeral label;
} ff_tick;

typedef struct {
    double low, high; /* Never equal. */
    ff_tick ticks[FF_TICKS_MAX];
    size_t tick_count;
} ff_axis;

/* Reaches from a round value to a round value, and covers at least low to high. */
ff_axis ff_axis_of(double low, double high);

/* From one later Unix time to another, in milliseconds, marked by the clock and calendar of the
 * zone.
 */
ff_axis ff_axis_of_time(int64_t from_ms, int64_t until_ms, GTimeZone *zone);

/* How far along the axis a value lies. */
static inline double ff_axis_percent(const ff_axis *axis, double value) {
    return 100 * (value - axis->low) / (axis->high - axis->low);
}

/* The shortest round length of time, a minute or more, that cuts a span into at most `parts`. */
int64_t ff_round_step_ms(int64_t span_ms, int parts);

/* As g_date_time_format(). Empty for a time that the calendar does not have. */
ff_numeral ff_time_text(int64_t unix_ms, GTimeZone *zone, const char *format);

#endif

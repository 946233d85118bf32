/* When the night rate applies. Any thread. */
#ifndef FF_PRICING_NIGHT_H
#define FF_PRICING_NIGHT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Minutes after local midnight. It may span midnight, and is empty if the two are equal. */
typedef struct {
    int64_t from_min, until_min;
} ff_night;

bool ff_is_night(ff_night night, GTimeZone *zone, int64_t at_ms);

#endif

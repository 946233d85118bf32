/* A copy of one ride's trail, on its way to a meter and back. One thread at a time. */
#ifndef FF_CITY_METERING_H
#define FF_CITY_METERING_H

#include "city/model.h"

typedef struct ff_metering ff_metering;

struct ff_metering {
    ff_id ride_id;
    int64_t epoch;
    GArray *trail;
    ff_journey journey;
    ff_reading reading; /* Set by ff_metering_run(). */
};

/* Copies the trail. A ride that has not ended is metered up to now_ms. */
ff_metering *ff_metering_create(const ff_ride *ride, const GArray *trail, int64_t now_ms);
void ff_metering_destroy(ff_metering *metering); /* Accepts NULL. */

void ff_metering_run(ff_metering *metering, ff_meter *meter);

#endif

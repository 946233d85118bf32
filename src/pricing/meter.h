/* How far a car drove, from its trail matched to the roads. One meter per thread. */
#ifndef FF_PRICING_METER_H
#define FF_PRICING_METER_H

#include "pricing/trail.h"
#include "roads/roads.h"

typedef struct ff_meter ff_meter;

typedef struct {
    const ff_fix *fixes; /* In a trail's order. Those outside the two times are ignored. */
    size_t fix_count;
    int64_t from_ms, to_ms;
    /* Where the trail starts late or ends early, the car is taken to have been at these, if it
     * could have driven there in the missing time. */
    bool has_pickup, has_destination;
    ff_point pickup, destination;
} ff_journey;

/* How a distance was found. */
typedef enum {
    FF_UNMETERED,
    FF_METERED_ON_ROADS,
    FF_METERED_STRAIGHT, /* There is no map, or most of the distance is off it. */
    FF_METERED_BY_ROUTE, /* No fix was of use: the route between the two stops, if there was time.
                          */
    FF_METHOD_COUNT
} ff_method;

extern const char *const ff_method_names[FF_METHOD_COUNT + 1];

typedef struct {
    ff_method method;
    double distance_m;
    double bridged_m;  /* The part of it that crosses gaps in the trail. */
    double straight_m; /* The part of it that follows no road. */
    double leapt_m;    /* Not part of it: the route's steps that no car could have driven. */
    size_t dropped;    /* Fixes that were not believed. */
    GArray *route;     /* The way driven, as ff_fix; never empty if there is a pickup. */
} ff_reading;

/* The roads must outlive the meter. */
ff_meter *ff_meter_create(const ff_roads *roads);
void ff_meter_destroy(ff_meter *meter); /* Accepts NULL. */

/* The caller unrefs the reading's route. The same journey always gives the same reading. */
ff_reading ff_meter_read(ff_meter *meter, const ff_journey *journey);

#endif

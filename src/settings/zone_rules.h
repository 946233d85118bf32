/* What the properties of a GeoJSON feature say of its zone. Any thread. */
#ifndef FF_SETTINGS_ZONE_RULES_H
#define FF_SETTINGS_ZONE_RULES_H

#include "base/status.h"
#include "city/rules.h"

#include <yyjson.h>

#define FF_ZONE_PROPERTIES                                                                         \
    "service_area, pickup_lat, pickup_lng, pickup_surcharge, dropoff_surcharge, flat_fares, "      \
    "queue and queue_for"

/* The property as trimmed text, for g_free(); or NULL if it is absent, null or empty. In its key
 * only letters and digits count, in either case. An object reads as "key: value; key: value". */
char *ff_feature_property(yyjson_val *feature, const char *name);

/* Sets the zone's rules from its features, which must agree. It may name any of the zones. Fails
 * with FF_BAD_USAGE. */
ff_status ff_zone_read_rules(ff_zone *zone, const GPtrArray *features, const ff_zones *zones,
                             const ff_rules *city, ff_error *error);

#endif

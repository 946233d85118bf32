/* Roads as bytes, so that the slow steps of preparing them are done once. Any thread. */
#ifndef FF_ROADS_PACK_H
#define FF_ROADS_PACK_H

#include "base/progress.h"
#include "roads/roads.h"

#include <glib.h>

/* Goes up whenever the same map would be packed differently: layout, profile or order. */
enum { FF_ROADS_FORMAT = 3 };

/* Appends the ordered graph, in this machine's byte order. The options leave no trace in it. */
void ff_roads_pack(const ff_roads *roads, GString *bytes);

/* The caller owns the result, which is NULL unless the bytes hold a well-formed graph. */
ff_roads *ff_roads_unpack(const void *bytes, size_t size, ff_road_options options,
                          ff_progress *progress);

#endif

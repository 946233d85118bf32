/* Roads from a .osm.pbf or .osm file, through a cache of prepared maps. One thread at a time. */
#ifndef FF_MAPS_MAP_FILE_H
#define FF_MAPS_MAP_FILE_H

#include "base/progress.h"
#include "base/status.h"
#include "roads/roads.h"

/* The caller owns *out. The cache is keyed by the file's content and the format's version; one that
 * is corrupt is rebuilt, and one that cannot be written costs a warning. With cache_dir NULL there
 * is no cache. */
ff_status ff_map_file_load(const char *path, const char *cache_dir, ff_road_options options,
                           ff_progress *progress, ff_roads **out, ff_error *error);

#endif

/* Reads a map file's objects with ReadOSM. Any thread. */
#ifndef FF_MAPS_OSM_READER_H
#define FF_MAPS_OSM_READER_H

#include "roads/osm.h"

/* `content` is the file at `path`, whose name may be anything. Errors do not name the file. */
ff_status ff_osm_read(const char *path, GMappedFile *content, ff_osm *osm, ff_progress *progress,
                      ff_error *error);

#endif

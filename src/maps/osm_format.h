/* Tells from its bytes what a map file is, and what is wrong with it. Any thread. */
#ifndef FF_MAPS_OSM_FORMAT_H
#define FF_MAPS_OSM_FORMAT_H

#include "base/status.h"

#include <stddef.h>

typedef enum { FF_OSM_XML, FF_OSM_PBF } ff_osm_format;

/* Fails with FF_BAD_FILE for anything that ReadOSM could not read, or would misreport. */
ff_status ff_osm_format_of(const char *bytes, size_t size, ff_osm_format *out, ff_error *error);

#endif

/* Words driven routes and surge as GeoJSON, by RFC 7946: longitude first, rings anticlockwise, and
 * shapes cut where they cross the 180th meridian. The event loop's thread only. */
#ifndef FF_API_GEOJSON_H
#define FF_API_GEOJSON_H

#include "api/writers.h"

ff_writer ff_write_route, ff_write_surge;

#endif

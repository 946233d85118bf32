/* The OsmAnd protocol, which ready-made tracker apps speak: a query, a form or JSON. The event
 * loop's thread only. */
#ifndef FF_API_OSMAND_H
#define FF_API_OSMAND_H

#include "api/readers.h"
#include "api/writers.h"

ff_reader ff_read_osmand;
ff_writer ff_write_osmand;

#endif

/* The operator's view of the fleet, to and from JSON. The event loop's thread only. */
#ifndef FF_API_FLEET_H
#define FF_API_FLEET_H

#include "api/readers.h"
#include "api/writers.h"

/* Sets *given to false, and leaves *out alone, if the message has none of the four sides. */
ff_status ff_read_viewport(const ff_fields *fields, bool *given, ff_viewport *out);

ff_reader ff_read_driver_query;

/* A view is a whole stream message, with its `type`. */
ff_writer ff_write_view, ff_write_figures, ff_write_drivers;

#endif

/* What the office does by hand, and the lists that it works from. The event loop's thread only. */
#ifndef FF_API_OFFICE_H
#define FF_API_OFFICE_H

#include "api/services.h"
#include "api/writers.h"

ff_reader ff_read_assignment, ff_read_suspension, ff_read_adjustment;
ff_writer ff_write_upcoming, ff_write_queues;
ff_answerer ff_answer_reload; /* Of the city that the query names, or else of all. */

#endif

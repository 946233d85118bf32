/* Dates and times as files spell them. Any thread. */
#ifndef FF_TRIPS_DATES_H
#define FF_TRIPS_DATES_H

#include <stdbool.h>
#include <stdint.h>

/* How to read 02/01/2013. Dates that start with the year, name the month or are written with dots
 * have only one reading. */
typedef enum { FF_MONTH_FIRST, FF_DAY_FIRST } ff_date_order;

/* Reads a date and a time of day into Unix time: 2013-01-31T17:05:09.5+01:00, 2013/1/31 17:05,
 * 20130131 170509, 31.01.2013 17:05, 1/31/13 5:05 PM, Thu, 31 Jan 2013 17:05:09 GMT. A time with no
 * zone is UTC. Returns false, leaving *out_ms alone, for anything else. */
bool ff_date_parse(const char *text, ff_date_order order, int64_t *out_ms);

#endif

/* Rides as CSV, for a spreadsheet. Any thread. */
#ifndef FF_WIRE_SHEET_H
#define FF_WIRE_SHEET_H

#include "city/model.h"

/* Starts with a byte order mark, without which Excel misreads names. */
void ff_sheet_add_header(GString *sheet);

/* Times are written in the given zone, with their offset. */
void ff_sheet_add_ride(GString *sheet, const ff_ride *ride, GTimeZone *zone);

/* A driver's statement, which says nothing of the riders. */
void ff_sheet_add_statement_header(GString *sheet);
void ff_sheet_add_statement_line(GString *sheet, const ff_ride *ride, GTimeZone *zone);

#endif

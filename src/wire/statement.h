/* What a driver took in a period, ride by ride and by how it was paid. Any thread. */
#ifndef FF_WIRE_STATEMENT_H
#define FF_WIRE_STATEMENT_H

#include "city/message.h"

/* Returns false, adding nothing, unless the ride ended in the sum's period. One in another currency
 * is not added either. */
bool ff_earnings_add(ff_earnings *sum, const ff_ride *ride);

/* Appends JSON. The rides are those of the sum, and any in another currency. */
void ff_statement_write(GString *out, const ff_id *driver_id, const ff_earnings *sum,
                        const ff_ride *rides, size_t count);

#endif

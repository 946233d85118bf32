/* Reads what a ride is to be: in a quote, a booking, a street hail, or a change of its way or its
 * payment. The event loop's thread only. */
#ifndef FF_API_BOOKINGS_H
#define FF_API_BOOKINGS_H

#include "api/readers.h"

ff_reader ff_read_journey, ff_read_booking, ff_read_hail, ff_read_itinerary, ff_read_payment;

#endif

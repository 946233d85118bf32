/* The rig's commands for what goes beyond a plain ride, and a small airport. */
#ifndef FF_TEST_OFFICE_H
#define FF_TEST_OFFICE_H

#include "rig.h"

enum { MINUTE_MS = 60 * 1000, HOUR_MS = 60 * MINUTE_MS };

/* Each zone reaches ZONE_M to every side. Cars in the lot queue for the airport, which has a
 * surcharge at either end and a flat fare to the centre. */
enum { AIRPORT_M = 0, LOT_M = 1000, CENTRE_M = 6000, ZONE_M = 300 };
enum { PICKUP_SURCHARGE = 200, DROPOFF_SURCHARGE = 150, FLAT_FARE = 2500 };
ff_zones *airport_zones(void);
void open_airport(rig *r);

ff_command by_office(ff_command_kind kind, ff_id ride);
ff_ride ride_from(rig *r, ff_command command); /* The reply must be one. */
ff_status outcome_of(rig *r, ff_command command);

ff_ride book_ahead(rig *r, const char *rider, double metres, int64_t in_ms);
ff_status assign(rig *r, ff_id ride, const char *driver, bool only_offers);
ff_status suspend(rig *r, const char *driver, bool suspends);
void equip(rig *r, const char *driver, int64_t seats, const char *attributes);
ff_command hail_of(const char *driver, const char *rider); /* Open-ended. */
ff_command reroute_of(ff_id ride, double destination_m);

/* Books, and has the driver take the rider aboard at the pickup. */
ff_id begin_trip(rig *r, const char *driver, ff_command booking);
void drive(rig *r, const char *driver, double from_m, double to_m); /* At 30 km/h. */
ff_ride complete(rig *r, const char *driver, ff_id ride);           /* Its fare must be final. */
uint32_t place_of(rig *r, const char *driver);                      /* In a queue, or zero. */

/* For what is measured on the map. */
#define assert_about(actual, expected, tolerance)                                                  \
    assert_near((double)(actual), (double)(expected), tolerance)

#endif

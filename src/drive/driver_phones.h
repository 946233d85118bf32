/* The drivers' phones: a stream each, which carries their pings and their news, and calls for their
 * other acts. The event loop's thread only. */
#ifndef FF_DRIVE_DRIVER_PHONES_H
#define FF_DRIVE_DRIVER_PHONES_H

#include "drive/run.h"

typedef struct ff_driver_phones ff_driver_phones;

/* The run and the drivers must outlive the phones. */
ff_driver_phones *ff_driver_phones_create(ff_run *run, ff_drivers *drivers);
void ff_driver_phones_destroy(ff_driver_phones *phones); /* Accepts NULL. */

/* How many have had their state from the server. */
uint32_t ff_driver_phones_connected(const ff_driver_phones *phones);

/* How many have yet to hear back about a digest, or to settle a doubt about what they were told. */
uint32_t ff_driver_phones_unsettled(const ff_driver_phones *phones);

/* Sends the acts that are due. */
void ff_driver_phones_play(ff_driver_phones *phones);

#endif

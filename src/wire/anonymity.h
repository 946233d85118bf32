/* What is left of a ride once its rider has been erased: a record of business that names nobody.
 * Any thread. */
#ifndef FF_WIRE_ANONYMITY_H
#define FF_WIRE_ANONYMITY_H

#include "wire/event.h"

/* Its rider becomes one of its own, and its places are rounded to about a kilometre. */
void ff_ride_anonymise(ff_ride *ride);

/* The same for one of its events, or of its offers'. The caller clears the copy. */
ff_event ff_event_anonymised(const ff_event *event, const ff_ride *anonymous);

#endif

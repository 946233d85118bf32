/* What a driver's phone keeps of its trip: the digest and the pings, from which a server that has
 * lost the trip can rebuild it. The event loop's thread only. */
#ifndef FF_DRIVE_LOGBOOK_H
#define FF_DRIVE_LOGBOOK_H

#include "drive/run.h"

/* Starts zeroed. */
typedef struct {
    char *digest; /* NULL without a trip; then the rest means nothing. */
    ff_id ride_id;
    uint32_t version;
    bool presented;   /* To a server that has not shown the trip since. */
    GPtrArray *pings; /* Each as JSON. */
} ff_logbook;

void ff_logbook_clear(ff_logbook *book);

/* Whether a stream that tells of this ride as the driver's own has lost some of the trip. */
bool ff_logbook_is_ahead_of(const ff_logbook *book, const ff_ride_news *ride);

/* Takes the news of any ride, in any order. */
void ff_logbook_hear(ff_logbook *book, const ff_ride_news *ride, yyjson_val *json);

void ff_logbook_add_ping(ff_logbook *book, ff_text json);

#endif

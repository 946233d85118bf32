/* The little that the audit keeps of an ended ride, which may be rated or settled at any later
 * time. One thread only. */
#ifndef FF_AUDIT_ARCHIVE_H
#define FF_AUDIT_ARCHIVE_H

#include "audit/fact.h"

/* The caller destroys it. */
GHashTable *ff_archive_create(void);

/* The ride has ended, and its fare is final. */
void ff_archive_put(GHashTable *archive, const ff_ride_fact *ride);

/* Removes the ride, and gives it back without its people. Returns false if it is not there. */
bool ff_archive_take(GHashTable *archive, const ff_id *id, ff_ride_fact *out);

#endif

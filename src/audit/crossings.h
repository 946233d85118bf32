/* Whether a person was in two databases at once. Their events have no common order, so this goes by
 * city time, and remembers every span for which a person was held. One thread only. */
#ifndef FF_AUDIT_CROSSINGS_H
#define FF_AUDIT_CROSSINGS_H

#include "audit/findings.h"

/* How far the clocks of two cities may differ. */
enum { FF_CLOCK_SKEW_MS = 2000 };

/* Where and when a live ride began to hold its rider, or an offer its driver. */
typedef struct {
    const char *city; /* Interned. */
    int64_t position;
    int64_t at_ms;
} ff_onset;

typedef struct ff_crossings ff_crossings;

/* The heads of all the databases were read after some city's clock had shown `latest_ms`. */
ff_crossings *ff_crossings_create(int64_t latest_ms);
void ff_crossings_destroy(ff_crossings *crossings); /* Accepts NULL. */

/* The rest do nothing to NULL. The spans from here on are of another database. */
void ff_crossings_next_database(ff_crossings *crossings);

/* A span that has not ended lasted at least until its city's last time. */
void ff_crossings_add(ff_crossings *crossings, const ff_person *person, ff_onset onset,
                      int64_t until_ms, bool has_ended);
void ff_crossings_check(ff_crossings *crossings, ff_findings *findings);

#endif

/* A model of the database that several cities share, directory included. Where the real one would
 * refuse a group, this fails the test. */
#ifndef FF_TEST_LEDGER_H
#define FF_TEST_LEDGER_H

#include "city/city.h"

typedef struct {
    GHashTable *rides, *offers, *quotes, *standings, *profiles; /* By id. */
    GHashTable *people[FF_ROLE_COUNT];                          /* Residences, by id. */
    bool has_directory; /* Otherwise it is the store of a single city. */
    size_t moves, enrolments, recalls;
} ledger;

void ledger_init(ledger *l);
void ledger_clear(ledger *l);
void ledger_commit(ledger *l, const char *city, const ff_group *group);
ff_recollection ledger_recall(ledger *l, const ff_lookup *lookup);
void ledger_enrol(ledger *l, const char *city, ff_enrolment *out);
ff_snapshot ledger_load(ledger *l, const char *city);

const char *ledger_city_of(const ledger *l, ff_role role, const char *id); /* Or "". */
const ff_ride *ledger_live_ride(const ledger *l, const char *rider);       /* Or NULL. */
const ff_offer *ledger_claim(const ledger *l, const char *driver);         /* Or NULL. */

#endif

/* The directory of people in SQLite. Each call takes a store's prepared statements, and runs within
 * its transaction. */
#ifndef FF_STORE_SQLITE_PEOPLE_H
#define FF_STORE_SQLITE_PEOPLE_H

#include "store/sqlite_query.h"
#include "store/store.h"

/* Leaves *out alone if the directory lacks them. */
ff_status ff_sqlite_find_person(const ff_query *queries, const ff_person *person, ff_residence *out,
                                ff_error *error);

ff_status ff_sqlite_move_person(const ff_query *queries, const char *city, const ff_residence *move,
                                ff_error *error);

ff_status ff_sqlite_enrol_person(const ff_query *queries, const ff_realm *realm, const char *city,
                                 ff_enrolment *enrolment, ff_error *error);

#endif

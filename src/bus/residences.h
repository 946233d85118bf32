/* The city that each person was last known to be of. One thread only.
 *
 * It is consulted for every ping, so it is a cache of fixed size that never allocates: sets of a
 * few entries, which hold a fingerprint in place of the id. A wrong answer only costs a detour. */
#ifndef FF_BUS_RESIDENCES_H
#define FF_BUS_RESIDENCES_H

#include "city/command.h"
#include "city/realm.h"

typedef struct ff_residences ff_residences;

typedef struct {
    int city;         /* Or FF_NO_CITY. */
    uint32_t version; /* Of their row in the directory, or zero if that is not known. */
} ff_known_residence;

/* Has room for about two to that power, and forgets those who were asked for least lately. */
ff_residences *ff_residences_create(unsigned size_bits);
void ff_residences_destroy(ff_residences *residences);

ff_known_residence ff_residences_find(ff_residences *residences, ff_role role, const ff_id *id);

/* Writes the city of each ping's driver. Their misses of the cache overlap. */
void ff_residences_find_senders(ff_residences *residences, const ff_ping *pings, size_t count,
                                int8_t *cities);

void ff_residences_note(ff_residences *residences, ff_role role, const ff_id *id, int city,
                        int64_t version);

#endif

/* The queues of airports and taxi ranks: first in, first out. For the files of this folder. */
#ifndef FF_CITY_RANKS_H
#define FF_CITY_RANKS_H

#include "city/city.h"
#include "city/roster.h"

typedef struct ff_live_ride ff_live_ride;

typedef struct {
    GPtrArray *lines;    /* One for each zone that has a queue. */
    GHashTable *waiters; /* By driver. */
    int64_t last_joined_ms;
    int64_t due_ms;
    GArray *listed;
} ff_ranks;

void ff_ranks_init(ff_city *city);
void ff_ranks_clear(ff_city *city);
void ff_ranks_forget(ff_city *city);       /* Everyone, before a load. */
void ff_ranks_follow_zones(ff_city *city); /* While the old ones are still there. */

/* A place is kept in the driver's standing. */
void ff_ranks_describe(const ff_city *city, const ff_driver *driver, ff_standing *standing);
void ff_ranks_restore(ff_city *city, ff_driver *driver, const ff_standing *standing);

/* These take any driver. */
void ff_ranks_follow(ff_city *city, ff_driver *driver); /* After a ping. */
void ff_ranks_leave(ff_city *city, ff_driver *driver);
void ff_ranks_note_change(ff_city *city, const ff_driver *driver); /* That may move others up. */
void ff_ranks_note_release(ff_city *city, const ff_claim *closed);
ff_rank_place ff_ranks_place_of(const ff_city *city, const ff_driver *driver);

/* Drops those who have been away for too long, and tells drivers their new places. */
void ff_ranks_tend(ff_city *city);

bool ff_ranks_serve(const ff_city *city, ff_point pickup);

/* The first driver who can take the ride, and their time to its pickup; NULL if no queue has one.
 */
ff_driver *ff_ranks_next_for(ff_city *city, const ff_live_ride *ride, uint32_t *eta_ms);

/* Offers the ride to that driver. Returns false if there is none. */
bool ff_ranks_offer(ff_city *city, ff_live_ride *ride);

ff_status ff_handle_list_ranks(ff_city *city, const ff_command *command,
                               const ff_recollection *recalled, ff_message *reply, ff_error *error);

#endif

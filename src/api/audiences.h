/* What the open streams follow: a driver, a ride, or a city's fleet. A city is told when nobody
 * here follows one any more. The event loop's thread only. */
#ifndef FF_API_AUDIENCES_H
#define FF_API_AUDIENCES_H

#include "api/routes.h"

typedef struct ff_audiences ff_audiences;

/* The streams of one kind that follow the same thing. */
typedef struct {
    ff_id topic; /* A driver, a ride, or a city's name. First, as the key. */
    ff_stream_kind kind;
    GQueue members;
    uint32_t resyncs; /* How many it has had. */
    /* The rest is the table's own business. */
    uint32_t holds;
    ff_person last_holder;
    GList in_deserted;
} ff_audience;

ff_audiences *ff_audiences_create(const ff_services *services);
void ff_audiences_destroy(ff_audiences *audiences);

ff_audience *ff_audiences_find(const ff_audiences *audiences, ff_stream_kind kind,
                               const char *topic);                            /* Or NULL. */
GList *ff_audiences_list(const ff_audiences *audiences, ff_stream_kind kind); /* g_list_free(). */

/* Each member holds its audience, and so does each request for state until it is answered: an
 * UNFOLLOW sent meanwhile could undo the request, or be undone by it. Neither of these sends. */
ff_audience *ff_audiences_hold(ff_audiences *audiences, ff_stream_kind kind, const ff_id *topic,
                               const ff_person *holder);
/* Returns whether that left something for ff_audiences_sweep(). */
bool ff_audiences_release(ff_audiences *audiences, ff_audience *audience);

/* Forgets those that nothing holds, and unfollows the rides and fleets among them. */
void ff_audiences_sweep(ff_audiences *audiences);

/* The command that fetches the audience's state, and follows it. */
ff_command ff_audience_state_command(const ff_audience *audience, const ff_api_route *route);

#endif

/* Changes as events: the one form that the event table, the log and the audit share. Any thread. */
#ifndef FF_WIRE_EVENT_H
#define FF_WIRE_EVENT_H

#include "city/change.h"

typedef struct {
    /* Follows from what happened, so it is the same wherever and however often it is sent. */
    char id[FF_ID_MAX + 48];
    char type[48]; /* Such as "ride.matched" or "offer.expired". */
    char city[FF_NAME_MAX + 1];
    int64_t epoch;
    int64_t at_ms;
    ff_person author;
    ff_id ride_id; /* Of a ride's or an offer's event, on its way into the store. */
    char *data;    /* A JSON object. */
} ff_event;

/* Where a change stands in its city's history. */
typedef struct {
    char city[FF_NAME_MAX + 1];
    int64_t epoch, group_number;
    size_t index;
} ff_change_place;

ff_change_place ff_change_place_of(const char *city, const ff_group *group, size_t index);

/* The caller clears the event that each of these returns. The change is an event. */
ff_event ff_event_of_change(const ff_change *change, const ff_change_place *place);
ff_event ff_event_of_epoch(const char *city, int64_t epoch, int64_t at_ms);
void ff_event_clear(ff_event *event);

ff_id ff_event_ride_id(const ff_event *event); /* Of a ride's event, from its data. */

/* {"id", "type", "timestamp", "city", "author", "data"}. All ride events have the same keys, with
 * null for what the ride lacks. The caller frees it with free(). */
char *ff_event_to_json(const ff_event *event, size_t *length);

#endif

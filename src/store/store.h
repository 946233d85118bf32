/* The seam to the store, which has the final word. Every call blocks. One thread at a time. */
#ifndef FF_STORE_STORE_H
#define FF_STORE_STORE_H

#include "base/status.h"
#include "city/change.h"
#include "wire/event.h"

typedef struct ff_store ff_store;

typedef enum {
    FF_STORE_WRITE, /* Creates the store if need be, and migrates it. */
    FF_STORE_READ,  /* Changes nothing, and works beside a running server. */
} ff_store_mode;

typedef struct {
    ff_ride rides[FF_PAGE_MAX];
    int64_t cursors[FF_PAGE_MAX]; /* Each asks for the rides after its own. */
    size_t count;
    int64_t next_cursor; /* Zero on the last page. */
} ff_ride_page;

/* Which owner a city last had, and the city time of its last group. */
typedef struct {
    char city[FF_NAME_MAX + 1];
    int64_t epoch;
    int64_t now_ms;
} ff_lease;

/* How far the store had come at one instant. */
typedef struct {
    int64_t position; /* Of the last event; zero if there is none. */
    ff_lease *leases; /* The caller frees them with g_free(). */
    size_t lease_count;
} ff_store_head;

/* The event is borrowed for the call, during which the store may not be used. */
typedef void ff_event_visitor(void *context, int64_t position, const ff_event *event);

/* An empty URL means the SQLite file in data_dir. The caller owns *out. A store that is corrupt or
 * from a newer version is refused, and left untouched. */
ff_status ff_store_open(const char *url, const char *data_dir, ff_store_mode mode, ff_store **out,
                        ff_error *error);
void ff_store_close(ff_store *store); /* Accepts NULL. */

/* Commits a new epoch for the city, which fences off every earlier owner and settles any commit
 * whose outcome was unknown, and then loads it. The caller clears *out. */
ff_status ff_store_take_city(ff_store *store, const char *city, ff_snapshot *out, ff_error *error);

/* Stores the group and its events durably. Fails with FF_CONFLICT, storing nothing, if the epoch is
 * not the city's, the number is not the next, a change does not follow from what is stored, or a
 * promise would break. After any other failure the outcome is unknown. */
ff_status ff_store_commit(ff_store *store, const char *city, const ff_group *group,
                          ff_error *error);

ff_status ff_store_recall(ff_store *store, const ff_lookup *lookup, ff_recollection *out,
                          ff_error *error);

/* A rider's or a driver's rides, or everyone's for an operator; newest first. */
ff_status ff_store_list_rides(ff_store *store, const ff_person *person, ff_page_request request,
                              ff_ride_page *out, ff_error *error);

/* Appends a ride's stored chunks of one kind, FF_CHANGE_TRAIL or FF_CHANGE_ROUTE, to an array of
 * ff_fix, in the order stored. */
ff_status ff_store_read_fixes(ff_store *store, const ff_id *ride_id, ff_change_kind kind,
                              GArray *fixes, ff_error *error);

ff_status ff_store_read_head(ff_store *store, ff_store_head *out, ff_error *error);

/* Visits the events whose positions are above `after` and at most `until`, in the order stored. */
ff_status ff_store_read_events(ff_store *store, int64_t after, int64_t until,
                               ff_event_visitor *visit, void *context, ff_error *error);

/* The same for the events of one ride and of its offers. */
ff_status ff_store_read_ride_events(ff_store *store, const ff_id *ride_id, ff_event_visitor *visit,
                                    void *context, ff_error *error);

#endif

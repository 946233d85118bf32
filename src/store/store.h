/* The seam to the store, which has the final word. Every call blocks. One thread at a time. */
#ifndef FF_STORE_STORE_H
#define FF_STORE_STORE_H

#include "base/status.h"
#include "city/change.h"
#include "city/realm.h"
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
    /* In a head: its events up to here were stored by then, and any beyond were not. Those of
     * another city may appear later at lower positions. */
    int64_t position;
} ff_lease;

/* How far the store had come at one instant. */
typedef struct {
    int64_t position; /* Of the last event; zero if there is none. */
    ff_lease *leases; /* The caller frees them with g_free(). */
    size_t lease_count;
} ff_store_head;

/* A node's wish to own a city. */
typedef struct {
    ff_id node;
    int64_t lease_ms; /* Of real time, by the database's clock. Each group starts it anew. */
    bool defers;      /* Leaves another node's lease alone even if it has run out. */
    /* Among many cities, or else NULL. A person of a city that it lacks is anyone's to enrol, once
     * that city's lease has run out. It must outlive the store. */
    const ff_realm *realm;
} ff_bid;

/* The event is borrowed for the call, during which the store may not be used. */
typedef void ff_event_visitor(void *context, int64_t position, const ff_event *event);

/* An empty URL means the SQLite file in data_dir, `sqlite:NAME` another file there, and
 * `postgresql://...` is libpq's. The caller owns *out. A store that is corrupt or from a newer
 * version is refused, and left untouched. One that loses its connection makes a new one by itself,
 * on a later call. */
ff_status ff_store_open(const char *url, const char *data_dir, ff_store_mode mode, ff_store **out,
                        ff_error *error);
void ff_store_close(ff_store *store); /* Accepts NULL. */

/* The store of a city with a database of its own: profiles and the directory are in `home`. It
 * takes both over, and serves the one city that it took last. A group is stored in `own` first, so
 * after a failure its profiles, ratings and moves may be missing although the rest is there. */
ff_store *ff_store_split(ff_store *own, ff_store *home);

/* Reads the rides of several databases as one. It takes the stores over. Unless there is only
 * one, the first is home, and it answers just recall (of a ride by its id, or of a rider's
 * profile), list_rides, read_fixes, read_ride_events and read_revocations.
 */
ff_store *ff_store_unite(ff_store *const *stores, size_t count);

/* Whether other nodes may use it too, so that a city is held by a lease. */
bool ff_store_is_shared(const ff_store *store);

/* Commits a new epoch for the city, which fences off every earlier owner and settles any commit
 * whose outcome was unknown, and then loads it. The caller clears *out. In a shared store it fails
 * with FF_CONFLICT, changing nothing, while another node's lease runs; a NULL bid overrides that.
 * With a realm it first claims the people whom its rides hold, and the unlisted drivers who have a
 * standing in it, as a city that ran alone kept no directory.
 */
ff_status ff_store_take_city(ff_store *store, const char *city, const ff_bid *bid, ff_snapshot *out,
                             ff_error *error);

/* Ends the epoch, if it is still the city's. The lease passes to the successor, or if that is empty
 * to whoever bids first. */
ff_status ff_store_yield_city(ff_store *store, const char *city, int64_t epoch,
                              const ff_id *successor, ff_error *error);

/* Fills in each of the people that `residence.person` names. Whom the directory lacks it enters,
 * durably: in the city of their live ride, claim or standing if that is in the realm, and otherwise
 * in this one. The city must have been taken with a realm. */
ff_status ff_store_enrol(ff_store *store, const char *city, ff_enrolment *people, size_t count,
                         ff_error *error);

/* Stores the group and its events durably. Fails with FF_CONFLICT, storing nothing, if the epoch is
 * not the city's, the number is not the next, a change does not follow from what is stored, or a
 * promise would break. After any other failure the outcome is unknown. */
ff_status ff_store_commit(ff_store *store, const char *city, const ff_group *group,
                          ff_error *error);

ff_status ff_store_recall(ff_store *store, const ff_lookup *lookup, ff_recollection *out,
                          ff_error *error);

/* Pipelining. These send a question ahead without waiting for it. The calls that they announce must
 * then be made, in the same order and before any other. A store may ignore them. */
void ff_store_expect_commit(ff_store *store, const char *city, const ff_group *group);
void ff_store_expect_recall(ff_store *store, const ff_lookup *lookup);

/* Returns false once the descriptor is readable, or else true once the oldest call that is
 * expected need not wait for the database any more. */
bool ff_store_await(ff_store *store, int descriptor);

/* A rider's or a driver's rides, or everyone's for an operator; newest first, by when they were
 * requested and then by when they were stored. */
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

/* The same for the first `limit` ride events of one city after a position. A city's events become
 * visible in the order of their positions, which is not so across cities. */
ff_status ff_store_read_city_events(ff_store *store, const char *city, int64_t after, size_t limit,
                                    ff_event_visitor *visit, void *context, ff_error *error);

/* How far a named reader has come in a city's events; zero at first. It never moves back, and a
 * crash may lose its last moves. These need FF_STORE_WRITE. */
ff_status ff_store_get_bookmark(ff_store *store, const char *city, const char *reader, int64_t *out,
                                ff_error *error);
ff_status ff_store_set_bookmark(ff_store *store, const char *city, const char *reader,
                                int64_t position, ff_error *error);

/* Visits the events of one ride and of its offers. */
ff_status ff_store_read_ride_events(ff_store *store, const ff_id *ride_id, ff_event_visitor *visit,
                                    void *context, ff_error *error);

/* Appends to an array of ff_pass those that were revoked since then. They are in the home database.
 */
ff_status ff_store_read_revocations(ff_store *store, int64_t since_ms, GArray *passes,
                                    ff_error *error);

/* Looks through a few chunks from *cursor, and deletes the trails and routes of the rides that
 * ended before that time. The cursor is zero at first, and again once there is no more to do. */
ff_status ff_store_purge_trails(ff_store *store, int64_t before_ms, int64_t *cursor,
                                ff_error *error);

#endif

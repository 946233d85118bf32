/* What the files of the PostgreSQL store share. One thread at a time. */
#ifndef FF_STORE_POSTGRES_H
#define FF_STORE_POSTGRES_H

#include "store/backend.h"
#include "store/postgres_link.h"

typedef struct {
    ff_store base;
    char *url;
    ff_pg_link *link;
    GHashTable *texts; /* Filled-in SQL, by the address of its pattern. */
    GQueue recalls;    /* Batches of those that are expected. Only the last may be unsent. */
    /* These follow from the last bid. */
    const ff_realm *realm;
    int64_t patience_ms; /* For whatever a city's clients may be waiting on. */
    bool is_loading;
} ff_pg_store;

static inline ff_pg_store *ff_pg_own(ff_store *base) {
    return (ff_pg_store *)base;
}

/* Fills in a string literal as ff_table_expand() does, and its {build}. The table may be NULL. The
 * store keeps the text. */
const char *ff_pg_sql(ff_pg_store *store, const ff_table *table, const char *pattern);

/* Runs a query for ROW({columns}), and perhaps a key after it, which is otherwise given as zero. */
typedef void ff_pg_visitor(void *context, int64_t key, const void *row);
ff_status ff_pg_each(ff_pg_store *store, const ff_table *table, const char *pattern,
                     ff_pg_values values, ff_pg_visitor *visit, void *context, ff_error *error);

/* postgres_recall.c */
void ff_pg_send_recalls(ff_pg_store *store); /* Before any other question. */
bool ff_pg_has_recalled(ff_pg_store *store); /* The oldest expected call has its answer at hand. */
void ff_pg_forget_recalls(ff_pg_store *store);
/* These and those below are as in backend.h. */
void ff_pg_expect_recall(ff_store *base, const ff_lookup *lookup);
ff_status ff_pg_recall(ff_store *base, const ff_lookup *lookup, ff_recollection *out,
                       ff_error *error);

/* postgres_lease.c */
ff_status ff_pg_take_city(ff_store *base, const char *city, const ff_bid *bid, ff_snapshot *out,
                          ff_error *error);
ff_status ff_pg_yield_city(ff_store *base, const char *city, int64_t epoch, const ff_id *successor,
                           ff_error *error);
ff_status ff_pg_keep_lease(ff_store *base, const char *city, int64_t epoch, ff_store_task *task,
                           void *context, ff_error *error);

/* postgres_history.c */
ff_status ff_pg_list_rides(ff_store *base, const ff_person *person, ff_page_request request,
                           ff_ride_page *out, ff_error *error);
ff_status ff_pg_read_fixes(ff_store *base, const ff_id *ride_id, ff_change_kind kind, GArray *fixes,
                           ff_error *error);
ff_status ff_pg_read_head(ff_store *base, ff_store_head *out, ff_error *error);
ff_status ff_pg_read_events(ff_store *base, int64_t after, int64_t until, ff_event_visitor *visit,
                            void *context, ff_error *error);
ff_status ff_pg_read_city_events(ff_store *base, const char *city, int64_t after, size_t limit,
                                 ff_event_visitor *visit, void *context, ff_error *error);
ff_status ff_pg_read_ride_events(ff_store *base, const ff_id *ride_id, ff_event_visitor *visit,
                                 void *context, ff_error *error);
ff_status ff_pg_get_bookmark(ff_store *base, const char *city, const char *reader, int64_t *out,
                             ff_error *error);
ff_status ff_pg_set_bookmark(ff_store *base, const char *city, const char *reader, int64_t position,
                             ff_error *error);

ff_status ff_pg_read_revocations(ff_store *base, int64_t since_ms, GArray *passes, ff_error *error);

/* postgres_privacy.c */
void ff_pg_describe_privacy(GString *sql); /* Its procedures, after those of a commit. */
ff_status ff_pg_purge_trails(ff_store *base, int64_t before_ms, int64_t *cursor, ff_error *error);
ff_status ff_pg_anonymise_ride(ff_store *base, const ff_ride *ride, const ff_stored_event *events,
                               size_t count, ff_error *error);
ff_status ff_pg_forget_rider(ff_store *base, const ff_id *rider_id, ff_error *error);

#endif

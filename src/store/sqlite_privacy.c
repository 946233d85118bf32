/* What the SQLite store forgets: old trails, and riders who ask for it. */
#include "store/sqlite_store.h"

ff_status ff_sqlite_purge_trails(ff_store *base, int64_t before_ms, int64_t *cursor,
                                 ff_error *error) {
    ff_sqlite_store *store = ff_sqlite_own(base);
    const ff_query *last = &store->queries[FF_SQL_LAST_OLD_CHUNK];
    const ff_query *purge = &store->queries[FF_SQL_PURGE_CHUNKS];
    ff_query_bind_int(last, "$after", *cursor);
    ff_query_bind_int(purge, "$after", *cursor);
    ff_query_bind_int(last, "$limit", FF_CHUNKS_PURGED_AT_ONCE);
    ff_query_bind_int(last, "$before_ms", before_ms);
    FF_TRY(ff_query_number(last, cursor, error));
    if (*cursor == 0) {
        return FF_OK;
    }
    ff_query_bind_int(purge, "$until", *cursor);
    ff_query_bind_int(purge, "$before_ms", before_ms);
    ff_status status = ff_sqlite_begin_writing(store, error);
    return ff_sqlite_end_writing(store, status == FF_OK ? ff_query_run(purge, error) : status,
                                 error);
}

static ff_status anonymise(ff_sqlite_store *store, const ff_ride *ride,
                           const ff_stored_event *events, size_t count, ff_error *error) {
    FF_TRY(ff_sqlite_write_row(&store->queries[FF_SQL_ANONYMISE_RIDE], ride, &ride->id, error));
    const ff_query *rewrite = &store->queries[FF_SQL_REWRITE_EVENT];
    for (size_t i = 0; i < count; i++) {
        ff_query_bind_int(rewrite, "$position", events[i].position);
        FF_TRY(ff_sqlite_write_row(rewrite, &events[i].event, &ride->id, error));
    }
    return ff_query_run(ff_query_with(store, FF_SQL_DELETE_CHUNKS, "$ride_id", ride->id.text),
                        error);
}

ff_status ff_sqlite_anonymise_ride(ff_store *base, const ff_ride *ride,
                                   const ff_stored_event *events, size_t count, ff_error *error) {
    ff_sqlite_store *store = ff_sqlite_own(base);
    ff_status status = ff_sqlite_begin_writing(store, error);
    if (status == FF_OK) {
        status = anonymise(store, ride, events, count, error);
    }
    return ff_sqlite_end_writing(store, status, error);
}

ff_status ff_sqlite_forget_rider(ff_store *base, const ff_id *rider_id, ff_error *error) {
    ff_sqlite_store *store = ff_sqlite_own(base);
    ff_status status = ff_sqlite_begin_writing(store, error);
    for (ff_sql_name name = FF_SQL_FORGET_QUOTES; name <= FF_SQL_FORGET_EVENTS && status == FF_OK;
         name++) {
        status = ff_query_run(ff_query_with(store, name, "$id", rider_id->text), error);
    }
    return ff_sqlite_end_writing(store, status, error);
}

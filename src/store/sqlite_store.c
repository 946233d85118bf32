#include "store/sqlite_store.h"

const ff_query *ff_query_with(ff_sqlite_store *store, ff_sql_name name, const char *parameter,
                              const char *text) {
    ff_query_bind_text(&store->queries[name], parameter, text);
    return &store->queries[name];
}

ff_status ff_sqlite_end(ff_sqlite_store *store, ff_status status, ff_error *error) {
    if (status == FF_OK) {
        status = ff_sqlite_exec(store->db, "COMMIT", error);
    }
    if (!sqlite3_get_autocommit(store->db)) {
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    }
    return status;
}

ff_status ff_sqlite_begin_writing(ff_sqlite_store *store, ff_error *error) {
    ff_turns_take(store->turns);
    if (store->is_hasty) {
        FF_TRY(ff_sqlite_exec(store->db, "PRAGMA synchronous = FULL", error));
        store->is_hasty = false;
    }
    return ff_sqlite_exec(store->db, "BEGIN IMMEDIATE", error);
}

ff_status ff_sqlite_end_writing(ff_sqlite_store *store, ff_status status, ff_error *error) {
    status = ff_sqlite_end(store, status, error);
    ff_turns_pass(store->turns);
    return status;
}

ff_status ff_sqlite_write_row(const ff_query *query, const void *row, const ff_id *id,
                              ff_error *error) {
    ff_query_bind_row(query, row);
    FF_TRY(ff_query_run(query, error));
    if (sqlite3_changes(sqlite3_db_handle(query->statement)) != 1) {
        return FF_FAIL(error, FF_CONFLICT,
                       "the change to %s in %s does not follow from what is stored", id->text,
                       query->table->name);
    }
    return FF_OK;
}

/* What the PostgreSQL store forgets: old trails, and riders who ask for it. */
#include "store/postgres.h"

#include "store/postgres_sql.h"

#define BODY(statements) " LANGUAGE plpgsql AS $$ BEGIN\n" statements "COMMIT;\nEND $$;\n"
#define OF_ITS_RIDE(value) "(SELECT " value " FROM rides WHERE number = ride_number)"

/* clang-format off */
/* Chunks are numbered as they come, so the old ones are at the front. Several cities may be at it. */
static const char purge[] =
    "CREATE PROCEDURE {build}_purge(in_before_ms bigint, in_after bigint, in_limit bigint, "
    "OUT out_until bigint)" BODY(
    "SELECT max(number) INTO out_until FROM (SELECT number, ride_number FROM chunks\n"
    "  WHERE number > in_after ORDER BY number LIMIT in_limit) AS next\n"
    "WHERE " OF_ITS_RIDE("requested_ms") " < in_before_ms;\n"
    "DELETE FROM chunks WHERE ctid = ANY (ARRAY(SELECT ctid FROM chunks\n"
    "  WHERE number > in_after AND number <= out_until\n"
    "  AND " OF_ITS_RIDE("ended_ms < in_before_ms AND final_by_ms IS NULL") "\n"
    "  FOR UPDATE SKIP LOCKED));\n");

static const char anonymise_ride[] =
    "UPDATE rides SET " FF_ANONYMOUS_COLUMNS " FROM unnest(in_rides) AS given\n"
    "WHERE rides.id = (in_rides[1]).id AND rides.version = $version;\n";

static const char anonymise[] =
    "CREATE PROCEDURE {build}_anonymise(in_rides {build}_rides[], in_events {build}_events[])" BODY(
    "{ride}"
    "IF NOT FOUND THEN\n"
    "  RAISE USING ERRCODE = '" FF_PG_CONFLICT "', MESSAGE = 'the ride has changed meanwhile';\n"
    "END IF;\n"
    "FOR i IN 1 .. cardinality(in_events) LOOP\n"
    "  UPDATE events SET author_id = (in_events[i]).author_id, data = (in_events[i]).data\n"
    "  WHERE position = (in_events[i]).extra_number;\n"
    "END LOOP;\n"
    "DELETE FROM chunks WHERE ride_number = (SELECT number FROM rides WHERE id = (in_rides[1]).id);\n");

static const char forget[] =
    "CREATE PROCEDURE {build}_forget(in_id text)" BODY(
    "DELETE FROM quotes WHERE rider_id = in_id;\n"
    "UPDATE events SET data = '{}', author_id = CASE WHEN author_role <> 'rider' THEN author_id END\n"
    "WHERE " FF_PG_IS_RIDER_EVENT " AND " FF_PG_ID_IN_EVENT " = in_id;\n"
    "DELETE FROM profiles WHERE role = 'rider' AND id = in_id;\n"
    "DELETE FROM people WHERE role = 'rider' AND id = in_id;\n"
    "DELETE FROM passes WHERE role = 'rider' AND id = in_id AND revoked_ms IS NULL;\n");
/* clang-format on */

void ff_pg_describe_privacy(GString *sql) {
    g_autofree char *expanded = ff_table_expand(&ff_rides_table, anonymise_ride);
    g_autoptr(GString) update = g_string_new(expanded);
    g_string_replace(update, "$", "given.", 0);
    g_string_append_printf(sql, "%s%s%s", purge, anonymise, forget);
    g_string_replace(sql, "{ride}", update->str, 0);
}

static ff_status call(ff_store *base, const char *pattern, ff_pg_values values, int64_t patience_ms,
                      PGresult **out, ff_error *error) {
    ff_pg_store *store = ff_pg_own(base);
    ff_pg_question question = {ff_pg_sql(store, NULL, pattern), values, patience_ms};
    return ff_pg_ask(store->link, question, out, error);
}

ff_status ff_pg_purge_trails(ff_store *base, int64_t before_ms, int64_t *cursor, ff_error *error) {
    g_autoptr(PGresult) result = NULL;
    FF_TRY(call(
        base, "CALL {build}_purge($1, $2, $3, NULL)",
        FF_PG_VALUES(ff_pg_int(before_ms), ff_pg_int(*cursor), ff_pg_int(FF_CHUNKS_PURGED_AT_ONCE)),
        FF_PG_ERRAND_MS, &result, error));
    *cursor = ff_pg_get_int(result, 0, 0);
    return FF_OK;
}

ff_status ff_pg_anonymise_ride(ff_store *base, const ff_ride *ride, const ff_stored_event *events,
                               size_t count, ff_error *error) {
    g_auto(ff_pg_array) rides = ff_pg_array_of(FF_PG_INFERRED);
    g_auto(ff_pg_array) rows = ff_pg_array_of(FF_PG_INFERRED);
    ff_pg_add_row(&rides, &ff_rides_table, ride, 0, "");
    for (size_t i = 0; i < count; i++) {
        ff_pg_add_row(&rows, &ff_events_table, &events[i].event, events[i].position, "");
    }
    return call(base, "CALL {build}_anonymise($1, $2)",
                FF_PG_VALUES(ff_pg_array_value(&rides), ff_pg_array_value(&rows)), FF_PG_ERRAND_MS,
                NULL, error);
}

ff_status ff_pg_forget_rider(ff_store *base, const ff_id *rider_id, ff_error *error) {
    return call(base, "CALL {build}_forget($1)", FF_PG_VALUES(ff_pg_text(rider_id->text)),
                FF_PG_LOADING_MS, NULL, error);
}

/* Reading past rides and events, and the bookmarks of those who follow them. */
#include "store/postgres.h"

#include "store/postgres_sql.h"

enum { EVENTS_AT_ONCE = 2000 };

/* Rides. $1 is the person, $2 the city, $3 the cursor, $4 and $5 the period, and $6 the limit. */

#define NEWEST_FIRST " ORDER BY requested_ms DESC, number DESC LIMIT $6"
#define CURSOR_MS                                                                                  \
    "(SELECT CASE WHEN $3 = 0 THEN $5 ELSE "                                                       \
    "(SELECT requested_ms FROM rides WHERE number <= $3 ORDER BY number DESC LIMIT 1) END)"
#define NEXT_RIDES(columns, whose)                                                                 \
    "SELECT " columns " FROM rides WHERE " whose " AND requested_ms >= $4 AND requested_ms < $5 "  \
    "AND requested_ms <= " CURSOR_MS " AND (requested_ms < " CURSOR_MS                             \
    " OR number < $3)" NEWEST_FIRST
#define PAGE_OF(whom)                                                                              \
    NEXT_RIDES("ROW({columns}), number", whom " = $1 AND ($2 IS NULL OR city = $2)")

/* Merging a page of each city spares every booking an index by time alone. */
static const char page_of_all[] = "SELECT ROW({columns}), number FROM cities, LATERAL (" NEXT_RIDES(
    "*", "city = cities.name") ") AS rides WHERE $2 IS NULL OR name = $2" NEWEST_FIRST;

ff_status ff_pg_list_rides(ff_store *base, const ff_person *person, ff_page_request request,
                           ff_ride_page *out, ff_error *error) {
    static const char *const pages[FF_ROLE_COUNT] = {[FF_RIDER] = PAGE_OF("rider_id"),
                                                     [FF_DRIVER] = PAGE_OF("driver_id"),
                                                     [FF_OPERATOR] = page_of_all};
    ff_pg_values values = FF_PG_VALUES(ff_pg_text(person->id.text), ff_pg_text(request.city),
                                       ff_pg_int(request.cursor), ff_pg_int(request.from_ms),
                                       ff_pg_int(request.to_ms != 0 ? request.to_ms : INT64_MAX),
                                       ff_pg_int(request.limit + 1));
    ff_page_filler filler = {.page = out, .limit = request.limit};
    return ff_pg_each(ff_pg_own(base), &ff_rides_table, pages[person->role], values, ff_page_fill,
                      &filler, error);
}

#define OF_THE_RIDE "ride_number = (SELECT number FROM rides WHERE id = $1)"

static void append_fixes(void *fixes, G_GNUC_UNUSED int64_t key, const void *row) {
    const ff_chunk *chunk = row;
    g_array_append_vals(fixes, chunk->fixes, (guint)chunk->count);
}

ff_status ff_pg_read_fixes(ff_store *base, const ff_id *ride_id, ff_change_kind kind, GArray *fixes,
                           ff_error *error) {
    return ff_pg_each(ff_pg_own(base), &ff_chunks_table,
                      "SELECT ROW($1, fixes) FROM chunks WHERE " OF_THE_RIDE
                      " AND kind = $2 ORDER BY number + 0",
                      FF_PG_VALUES(ff_pg_text(ride_id->text), ff_pg_text(ff_chunk_kind_name(kind))),
                      append_fixes, fixes, error);
}

/* Events. A city draws its positions while it holds the lock on its lease, and so stores them in
 * order. Another city's lower ones may appear later, which is why a head has a position for each.
 */

static void add_lease(void *context, int64_t position, const void *lease) {
    ff_store_head *head = context;
    head->leases = g_renew(ff_lease, head->leases, head->lease_count + 1);
    head->leases[head->lease_count] = *(const ff_lease *)lease;
    head->leases[head->lease_count++].position = position;
    head->position = MAX(head->position, position);
}

ff_status ff_pg_read_head(ff_store *base, ff_store_head *out, ff_error *error) {
    return ff_pg_each(ff_pg_own(base), &ff_cities_table,
                      "SELECT ROW({columns}), last_position FROM cities ORDER BY name",
                      FF_PG_NO_VALUES, add_lease, out, error);
}

typedef struct {
    ff_event_visitor *visit;
    void *context;
    int64_t position; /* Of the last that was visited. */
    size_t count;
} event_relay;

static void relay_event(void *context, int64_t position, const void *event) {
    event_relay *relay = context;
    relay->position = position;
    relay->count++;
    relay->visit(relay->context, position, event);
}

/* The query takes the position that it starts after, its limit, and one more parameter. */
static ff_status read_pages(ff_store *base, const char *sql, ff_pg_value scope, size_t limit,
                            event_relay relay, ff_error *error) {
    for (size_t asked = 0; relay.count == asked && asked < limit;) {
        size_t page = MIN(limit - asked, EVENTS_AT_ONCE);
        asked += page;
        FF_TRY(ff_pg_each(ff_pg_own(base), &ff_events_table, sql,
                          FF_PG_VALUES(ff_pg_int(relay.position), ff_pg_int((int64_t)page), scope),
                          relay_event, &relay, error));
    }
    return FF_OK;
}

ff_status ff_pg_read_events(ff_store *base, int64_t after, int64_t until, ff_event_visitor *visit,
                            void *context, ff_error *error) {
    return read_pages(base,
                      "SELECT ROW({columns}), position FROM events "
                      "WHERE position > $1 AND position <= $3 ORDER BY position LIMIT $2",
                      ff_pg_int(until), SIZE_MAX, (event_relay){visit, context, after, 0}, error);
}

/* Comparing and ordering by both columns keeps the planner off the primary key. */
ff_status ff_pg_read_city_events(ff_store *base, const char *city, int64_t after, size_t limit,
                                 ff_event_visitor *visit, void *context, ff_error *error) {
    return read_pages(base,
                      "SELECT ROW({columns}), position FROM events WHERE " FF_PG_IS_RIDE_EVENT
                      " AND (city, position) > ($3, $1) AND city <= $3 "
                      "ORDER BY city, position LIMIT $2",
                      ff_pg_text(city), limit, (event_relay){visit, context, after, 0}, error);
}

ff_status ff_pg_read_ride_events(ff_store *base, const ff_id *ride_id, ff_event_visitor *visit,
                                 void *context, ff_error *error) {
    return ff_pg_each(ff_pg_own(base), &ff_events_table,
                      "SELECT ROW({columns}), position FROM events WHERE " OF_THE_RIDE
                      " ORDER BY position + 0",
                      FF_PG_VALUES(ff_pg_text(ride_id->text)), relay_event,
                      &(event_relay){.visit = visit, .context = context}, error);
}

ff_status ff_pg_get_bookmark(ff_store *base, const char *city, const char *reader, int64_t *out,
                             ff_error *error) {
    g_autoptr(PGresult) result = NULL;
    ff_pg_question question = {
        "SELECT (SELECT position FROM bookmarks WHERE city = $1 AND reader = $2)",
        FF_PG_VALUES(ff_pg_text(city), ff_pg_text(reader)), FF_PG_ERRAND_MS};
    FF_TRY(ff_pg_ask(ff_pg_own(base)->link, question, &result, error));
    *out = ff_pg_get_int(result, 0, 0);
    return FF_OK;
}

ff_status ff_pg_set_bookmark(ff_store *base, const char *city, const char *reader, int64_t position,
                             ff_error *error) {
    ff_pg_store *store = ff_pg_own(base);
    ff_pg_question call = {ff_pg_sql(store, NULL, "CALL {build}_bookmark($1, $2, $3)"),
                           FF_PG_VALUES(ff_pg_text(city), ff_pg_text(reader), ff_pg_int(position)),
                           FF_PG_ERRAND_MS};
    return ff_pg_ask(store->link, call, NULL, error);
}

ff_status ff_pg_read_revocations(ff_store *base, int64_t since_ms, GArray *passes,
                                 ff_error *error) {
    return ff_pg_each(ff_pg_own(base), &ff_passes_table,
                      "SELECT ROW({columns}) FROM passes WHERE revoked_ms >= $1",
                      FF_PG_VALUES(ff_pg_int(since_ms)), ff_append_row, passes, error);
}

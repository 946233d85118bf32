/* The store in one SQLite file: a transaction per group, and a conditional write per change. */
#include "store/backend.h"
#include "store/sqlite_file.h"
#include "store/sqlite_query.h"

#include <inttypes.h>

typedef enum {
    TAKE_LEASE,
    ADVANCE_LEASE,
    GET_LEASE,
    ALL_LEASES,
    INSERT_RIDE,
    UPDATE_RIDE,
    INSERT_CLAIM,
    UPDATE_CLAIM,
    PUT_STANDING,
    PUT_PROFILE,
    INSERT_EVENT,
    LIVE_RIDES,
    LIVE_CLAIMS,
    CITY_STANDINGS,
    DRIVER_PROFILES,
    RIDE_BY_ID,
    RIDE_BY_KEY,
    CLAIM_BY_ID,
    RIDER_PROFILE,
    PAGE_OF_RIDER,
    PAGE_OF_DRIVER,
    PAGE_OF_ALL,
    EVENT_RANGE,
    QUERY_COUNT
} query_name;

/* The condition repeats the index's own. Left to itself, SQLite would read every ride. */
#define LIVE_RIDE_NUMBERS                                                                          \
    "(SELECT number FROM rides INDEXED BY one_live_ride_per_rider WHERE city = $city AND "         \
    "(status = 'searching' OR status = 'matched' OR status = 'arrived' OR status = "               \
    "'in_progress'))"
#define PAGE(whose)                                                                                \
    "SELECT {columns}, number FROM rides WHERE " whose " number < $before "                        \
    "ORDER BY number DESC LIMIT $limit"

/* OR FAIL spares SQLite a journal for undoing one statement: any failure undoes the whole group. */
static const struct {
    const ff_table *table;
    const char *sql;
} statements[QUERY_COUNT] = {
    [TAKE_LEASE] = {NULL, "INSERT INTO cities (name, epoch, group_number, now_ms) "
                          "VALUES ($city, 1, 0, 0) "
                          "ON CONFLICT DO UPDATE SET epoch = epoch + 1, group_number = 0"},
    [ADVANCE_LEASE] = {NULL,
                       "UPDATE OR FAIL cities "
                       "SET group_number = $number, now_ms = max(now_ms, $now_ms) "
                       "WHERE name = $city AND epoch = $epoch AND group_number = $number - 1"},
    [GET_LEASE] = {&ff_cities_table, "SELECT {columns} FROM cities WHERE name = $city"},
    [ALL_LEASES] = {&ff_cities_table, "SELECT {columns} FROM cities"},

    [INSERT_RIDE] = {&ff_rides_table,
                     "INSERT OR FAIL INTO rides (city, {columns}) VALUES ($city, {values})"},
    [UPDATE_RIDE] = {&ff_rides_table, "UPDATE OR FAIL rides SET {updates} "
                                      "WHERE id = $id AND version = $version - 1 AND city = $city"},
    [INSERT_CLAIM] = {&ff_claims_table,
                      "INSERT OR FAIL INTO claims (ride_number, {columns}) SELECT number, {values} "
                      "FROM rides WHERE id = $ride_id AND status = 'searching' AND city = $city"},
    [UPDATE_CLAIM] = {&ff_claims_table,
                      "UPDATE OR FAIL claims SET {updates} WHERE id = $id AND state = $before "
                      "AND ride_id = $ride_id AND driver_id = $driver_id"},
    [PUT_STANDING] = {&ff_standings_table,
                      "INSERT OR FAIL INTO standings (city, {columns}) VALUES ($city, {values}) "
                      "ON CONFLICT DO UPDATE SET {updates}, city = $city"},
    [PUT_PROFILE] = {&ff_profiles_table, "INSERT OR FAIL INTO profiles ({columns}) "
                                         "VALUES ({values}) ON CONFLICT DO UPDATE SET {updates}"},
    [INSERT_EVENT] = {&ff_events_table, "INSERT OR FAIL INTO events ({columns}) VALUES ({values})"},

    [LIVE_RIDES] = {&ff_rides_table, "SELECT {columns} FROM rides "
                                     "WHERE number IN " LIVE_RIDE_NUMBERS " ORDER BY number"},
    [LIVE_CLAIMS] = {&ff_claims_table,
                     "SELECT {columns} FROM claims INDEXED BY claims_by_ride "
                     "WHERE ride_number IN " LIVE_RIDE_NUMBERS " ORDER BY number"},
    [CITY_STANDINGS] = {&ff_standings_table,
                        "SELECT {columns} FROM standings WHERE city = $city ORDER BY driver_id"},
    [DRIVER_PROFILES] = {&ff_profiles_table,
                         "SELECT {columns} FROM profiles WHERE role = 'driver' ORDER BY id"},

    [RIDE_BY_ID] = {&ff_rides_table, "SELECT {columns} FROM rides WHERE id = $id"},
    [RIDE_BY_KEY] = {&ff_rides_table, "SELECT {columns} FROM rides "
                                      "WHERE rider_id = $id AND idempotency_key = $key"},
    [CLAIM_BY_ID] = {&ff_claims_table, "SELECT {columns} FROM claims WHERE id = $id"},
    [RIDER_PROFILE] = {&ff_profiles_table,
                       "SELECT {columns} FROM profiles WHERE role = 'rider' AND id = $id"},
    [PAGE_OF_RIDER] = {&ff_rides_table, PAGE("rider_id = $id AND")},
    [PAGE_OF_DRIVER] = {&ff_rides_table, PAGE("driver_id = $id AND")},
    [PAGE_OF_ALL] = {&ff_rides_table, PAGE("")},
    [EVENT_RANGE] = {&ff_events_table,
                     "SELECT {columns}, position FROM events "
                     "WHERE position > $after AND position <= $until ORDER BY position"},
};

typedef struct {
    ff_store base;
    sqlite3 *db;
    ff_query queries[QUERY_COUNT];
} sqlite_store;

static sqlite_store *own(ff_store *base) {
    return (sqlite_store *)base;
}

/* Returns the query with one parameter bound. */
static const ff_query *query_with(sqlite_store *store, query_name name, const char *parameter,
                                  const char *text) {
    ff_query_bind_text(&store->queries[name], parameter, text);
    return &store->queries[name];
}

/* Commits if the work has gone well, and otherwise leaves no transaction open. */
static ff_status end_transaction(sqlite_store *store, ff_status status, ff_error *error) {
    if (status == FF_OK) {
        status = ff_sqlite_exec(store->db, "COMMIT", error);
    }
    if (!sqlite3_get_autocommit(store->db)) {
        sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    }
    return status;
}

/* Writing. */

/* Fails with FF_CONFLICT if the write's condition matches no row. */
static ff_status write_row(const ff_query *query, const void *row, const ff_id *id,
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

static ff_status write_ride(sqlite_store *store, const char *city, const ff_ride *ride,
                            ff_error *error) {
    query_name name = ride->version == 1 ? INSERT_RIDE : UPDATE_RIDE;
    return write_row(query_with(store, name, "$city", city), ride, &ride->id, error);
}

static ff_status write_offer(sqlite_store *store, const char *city, const ff_offer *offer,
                             ff_error *error) {
    const ff_query *query =
        offer->state == FF_OFFER_OPEN
            ? query_with(store, INSERT_CLAIM, "$city", city)
            : query_with(store, UPDATE_CLAIM, "$before",
                         ff_offer_state_names[ff_offer_state_before(offer->state)]);
    return write_row(query, offer, &offer->id, error);
}

static ff_status write_change(sqlite_store *store, const char *city, const ff_change *change,
                              ff_error *error) {
    switch (change->kind) {
    case FF_CHANGE_RIDE:
        return write_ride(store, city, &change->ride, error);
    case FF_CHANGE_OFFER:
        return write_offer(store, city, &change->offer, error);
    case FF_CHANGE_DUTY:
    case FF_CHANGE_STANDING:
        return write_row(query_with(store, PUT_STANDING, "$city", city), &change->standing,
                         &change->standing.id, error);
    case FF_CHANGE_PROFILE:
        return write_row(&store->queries[PUT_PROFILE], &change->profile, &change->profile.person.id,
                         error);
    }
    g_assert_not_reached();
}

/* Clears the event. */
static ff_status write_event(sqlite_store *store, ff_event event, ff_error *error) {
    ff_query_bind_row(&store->queries[INSERT_EVENT], &event);
    ff_status status = ff_query_run(&store->queries[INSERT_EVENT], error);
    ff_event_clear(&event);
    return status;
}

/* The fence: only the newest owner may write, and only its next group. */
static ff_status advance_lease(sqlite_store *store, const char *city, const ff_group *group,
                               ff_error *error) {
    const ff_query *query = query_with(store, ADVANCE_LEASE, "$city", city);
    ff_query_bind_int(query, "$epoch", group->epoch);
    ff_query_bind_int(query, "$number", group->number);
    ff_query_bind_int(query, "$now_ms", group->now_ms);
    FF_TRY(ff_query_run(query, error));
    if (sqlite3_changes(store->db) != 1) {
        return FF_FAIL(error, FF_CONFLICT,
                       "group %" PRId64 " of epoch %" PRId64
                       " is not the next for the city %s, which may have a newer owner",
                       group->number, group->epoch, city);
    }
    return FF_OK;
}

static ff_status write_group(sqlite_store *store, const char *city, const ff_group *group,
                             ff_error *error) {
    FF_TRY(advance_lease(store, city, group, error));
    for (size_t i = 0; i < group->change_count; i++) {
        const ff_change *change = &group->changes[i];
        FF_TRY(write_change(store, city, change, error));
        if (change->kind != FF_CHANGE_STANDING) {
            ff_change_place place = ff_change_place_of(city, group, i);
            FF_TRY(write_event(store, ff_event_of_change(change, &place), error));
        }
    }
    return FF_OK;
}

static ff_status commit(ff_store *base, const char *city, const ff_group *group, ff_error *error) {
    sqlite_store *store = own(base);
    FF_TRY(ff_sqlite_exec(store->db, "BEGIN IMMEDIATE", error));
    return end_transaction(store, write_group(store, city, group, error), error);
}

/* Taking a city. */

static ff_status begin_epoch(sqlite_store *store, const char *city, ff_snapshot *out,
                             ff_error *error) {
    ff_lease lease = {0};
    FF_TRY(ff_query_run(query_with(store, TAKE_LEASE, "$city", city), error));
    FF_TRY(ff_query_one(query_with(store, GET_LEASE, "$city", city), &lease, error));
    out->epoch = lease.epoch;
    out->now_ms = lease.now_ms;
    return write_event(store, ff_event_of_epoch(city, lease.epoch, lease.now_ms), error);
}

static ff_status load(sqlite_store *store, const char *city, ff_snapshot *out, ff_error *error) {
    FF_TRY(ff_query_all(query_with(store, LIVE_RIDES, "$city", city), &out->rides, &out->ride_count,
                        error));
    FF_TRY(ff_query_all(query_with(store, LIVE_CLAIMS, "$city", city), &out->offers,
                        &out->offer_count, error));
    FF_TRY(ff_query_all(query_with(store, CITY_STANDINGS, "$city", city), &out->standings,
                        &out->standing_count, error));
    return ff_query_all(&store->queries[DRIVER_PROFILES], &out->profiles, &out->profile_count,
                        error);
}

/* With the write lock held no commit can be in flight, so one transaction can both fence and load,
 * and a store that cannot be loaded stays as it was. */
static ff_status take_city(ff_store *base, const char *city, ff_snapshot *out, ff_error *error) {
    sqlite_store *store = own(base);
    FF_TRY(ff_sqlite_exec(store->db, "BEGIN IMMEDIATE", error));
    ff_status status = load(store, city, out, error);
    if (status == FF_OK) {
        status = begin_epoch(store, city, out, error);
    }
    return end_transaction(store, status, error);
}

/* Reading. */

static ff_status recall_rider(sqlite_store *store, const ff_lookup *lookup, ff_recollection *out,
                              ff_error *error) {
    const char *rider = lookup->rider_id.text;
    ff_profile_record record = {0};
    FF_TRY(ff_query_one(query_with(store, RIDER_PROFILE, "$id", rider), &record, error));
    out->profile = record.profile;
    if (lookup->idempotency_key[0] == '\0') {
        return FF_OK;
    }
    const ff_query *query = query_with(store, RIDE_BY_KEY, "$id", rider);
    ff_query_bind_text(query, "$key", lookup->idempotency_key);
    return ff_query_one(query, &out->ride, error);
}

static ff_status recall(ff_store *base, const ff_lookup *lookup, ff_recollection *out,
                        ff_error *error) {
    sqlite_store *store = own(base);
    if (ff_id_is_set(&lookup->ride_id)) {
        FF_TRY(ff_query_one(query_with(store, RIDE_BY_ID, "$id", lookup->ride_id.text), &out->ride,
                            error));
    }
    if (ff_id_is_set(&lookup->offer_id)) {
        FF_TRY(ff_query_one(query_with(store, CLAIM_BY_ID, "$id", lookup->offer_id.text),
                            &out->offer, error));
    }
    return ff_id_is_set(&lookup->rider_id) ? recall_rider(store, lookup, out, error) : FF_OK;
}

typedef struct {
    ff_ride_page *page;
    size_t limit;
    int64_t last_number;
} page_filler;

/* A ride past the limit only shows that there is another page. */
static void add_to_page(void *context, int64_t number, const void *ride) {
    page_filler *filler = context;
    if (filler->page->count == filler->limit) {
        filler->page->next_cursor = filler->last_number;
        return;
    }
    filler->page->rides[filler->page->count++] = *(const ff_ride *)ride;
    filler->last_number = number;
}

static ff_status list_rides(ff_store *base, const ff_person *person, ff_page_request request,
                            ff_ride_page *out, ff_error *error) {
    sqlite_store *store = own(base);
    const ff_query *query = &store->queries[PAGE_OF_ALL];
    if (person->role != FF_OPERATOR) {
        query_name name = person->role == FF_RIDER ? PAGE_OF_RIDER : PAGE_OF_DRIVER;
        query = query_with(store, name, "$id", person->id.text);
    }
    ff_query_bind_int(query, "$before", request.cursor != 0 ? request.cursor : INT64_MAX);
    ff_query_bind_int(query, "$limit", request.limit + 1);
    page_filler filler = {.page = out, .limit = request.limit};
    return ff_query_each(query, add_to_page, &filler, error);
}

static ff_status read_head(ff_store *base, ff_store_head *out, ff_error *error) {
    sqlite_store *store = own(base);
    FF_TRY(ff_sqlite_exec(store->db, "BEGIN", error));
    ff_status status =
        ff_sqlite_ask(store->db, "SELECT max(position) FROM events", &out->position, error);
    if (status == FF_OK) {
        status = ff_query_all(&store->queries[ALL_LEASES], &out->leases, &out->lease_count, error);
    }
    return end_transaction(store, status, error);
}

typedef struct {
    ff_event_visitor *visit;
    void *context;
} event_relay;

static void relay_event(void *context, int64_t position, const void *event) {
    const event_relay *relay = context;
    relay->visit(relay->context, position, event);
}

static ff_status read_events(ff_store *base, int64_t after, int64_t until, ff_event_visitor *visit,
                             void *context, ff_error *error) {
    const ff_query *query = &own(base)->queries[EVENT_RANGE];
    ff_query_bind_int(query, "$after", after);
    ff_query_bind_int(query, "$until", until);
    return ff_query_each(query, relay_event, &(event_relay){visit, context}, error);
}

/* Opening and closing. */

static void close_store(ff_store *base) {
    sqlite_store *store = own(base);
    for (size_t i = 0; i < QUERY_COUNT; i++) {
        ff_query_clear(&store->queries[i]);
    }
    sqlite3_close(store->db);
    g_free(store);
}

static const ff_store_backend sqlite_backend = {
    .close = close_store,
    .take_city = take_city,
    .commit = commit,
    .recall = recall,
    .list_rides = list_rides,
    .read_head = read_head,
    .read_events = read_events,
};

ff_status ff_sqlite_open(const char *data_dir, ff_store_mode mode, ff_store **out,
                         ff_error *error) {
    sqlite_store *store = g_new0(sqlite_store, 1);
    store->base.backend = &sqlite_backend;
    ff_status status = ff_sqlite_connect(data_dir, mode, &store->db, error);
    for (size_t i = 0; i < QUERY_COUNT && status == FF_OK; i++) {
        status = ff_query_prepare(store->db, statements[i].table, statements[i].sql,
                                  &store->queries[i], error);
    }
    if (status != FF_OK) {
        close_store(&store->base);
        return status;
    }
    *out = &store->base;
    return FF_OK;
}

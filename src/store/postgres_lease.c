/* Taking a city, and giving it up. The new epoch is committed first, and so has reached the
 * synchronous standby along with all before it. Only then does reading show what is stored. */
#include "store/postgres.h"

#include "store/postgres_sql.h"

/* Keeping the lease during a long load, or two nodes could take the city from each other for ever.
 * The load's own connection is inside its transaction, so this has a thread and a connection. */

typedef struct {
    const char *url;
    ff_pg_question renewal;
    int64_t interval_ms;
    GAsyncQueue *stop;
} keeper;

static void *keep_lease(void *context) {
    const keeper *k = context;
    g_autoptr(ff_pg_link) link = NULL;
    ff_error ignored; /* If the lease is lost, the first group will say so. */
    while (g_async_queue_timeout_pop(k->stop, k->interval_ms * 1000) == NULL) {
        if (link != NULL || ff_pg_link_create(k->url, FF_STORE_WRITE, &link, &ignored) == FF_OK) {
            ff_pg_ask(link, k->renewal, NULL, &ignored);
        }
    }
    return NULL;
}

ff_status ff_pg_keep_lease(ff_store *base, const char *city, int64_t epoch, ff_store_task *task,
                           void *context, ff_error *error) {
    ff_pg_store *store = ff_pg_own(base);
    keeper k = {.url = store->url,
                .renewal = {ff_pg_sql(store, NULL, "CALL {build}_renew($1, $2)"),
                            FF_PG_VALUES(ff_pg_text(city), ff_pg_int(epoch)), store->patience_ms},
                .interval_ms = store->patience_ms / 2, /* A quarter of the lease. */
                .stop = g_async_queue_new()};
    GThread *thread = g_thread_new("lease", keep_lease, &k);
    ff_status status = task(context, error);
    g_async_queue_push(k.stop, &k);
    g_thread_join(thread);
    g_async_queue_unref(k.stop);
    return status;
}

/* Loading. In each query $1 is the city, and $2 is when recent demand begins. */

#define AMONG(numbers) " = ANY (ARRAY(" numbers "))"
#define RESIDENTS "SELECT id FROM people WHERE role = 'driver' AND city = $1"

/* The sum keeps a sort from becoming a walk along the whole primary key. */
static const char open_rides[] =
    "SELECT ROW({columns}) FROM (" FF_PG_OPEN_RIDES("*", "$1") ") AS rides ORDER BY number + 0";
static const char live_claims[] = "SELECT ROW({columns}) FROM claims WHERE ride_number" AMONG(
    FF_PG_LIVE_RIDES("number", "$1")) " ORDER BY number + 0";
static const char open_trails[] =
    "SELECT ROW((SELECT id FROM rides WHERE number = ride_number), fixes) FROM chunks "
    "WHERE kind = 'trail' AND ride_number" AMONG(
        FF_PG_OPEN_RIDES("number", "$1")) " ORDER BY ride_number, number";
static const char city_surges[] = "SELECT ROW({columns}) FROM surges WHERE city = $1";
/* A quote expires after it is made, so the index that purges them finds the recent ones too. */
static const char recent_demand[] =
    "SELECT ROW({columns}) FROM ("
    "SELECT rider_id, product, pickup_lat, pickup_lng, requested_ms AS at_ms FROM rides "
    "WHERE city = $1 AND requested_ms >= $2 AND pickup_at_ms IS NULL AND source <> 'hail' "
    "UNION ALL SELECT rider_id, product, pickup_lat, pickup_lng, made_ms FROM quotes "
    "WHERE city = $1 AND expires_ms >= $2 AND made_ms >= $2 AND pickup_at_ms IS NULL) AS demands";

static const char city_standings[] =
    "SELECT ROW({columns}) FROM standings WHERE city = $1 ORDER BY driver_id";
static const char driver_profiles[] =
    "SELECT ROW({columns}) FROM profiles WHERE role = 'driver' ORDER BY id";
static const char residents[] =
    "SELECT ROW({columns}) FROM people WHERE role = 'driver' AND city = $1 ORDER BY id";
static const char resident_standings[] =
    "SELECT ROW({columns}) FROM standings WHERE driver_id" AMONG(RESIDENTS) " ORDER BY driver_id";
static const char resident_profiles[] =
    "SELECT ROW({columns}) FROM (" RESIDENTS
    ") AS resident (who), " FF_PG_STORED("profiles", "role = 'driver' AND id = who") " ORDER BY id";

static void append_chunk(void *chunks, G_GNUC_UNUSED int64_t key, const void *chunk) {
    ff_chunks_append(chunks, chunk);
}

static ff_status read_city(ff_pg_store *store, const char *city, ff_snapshot *out,
                           ff_error *error) {
    bool among_many = store->realm != NULL;
    const struct {
        const ff_table *table;
        const char *sql;
        void *rows;
        size_t *count;
    } parts[] = {
        {&ff_rides_table, open_rides, &out->rides, &out->ride_count},
        {&ff_claims_table, live_claims, &out->offers, &out->offer_count},
        {&ff_chunks_table, open_trails, &out->trails, &out->trail_count},
        {&ff_surges_table, city_surges, &out->surges, &out->surge_count},
        {&ff_demands_table, recent_demand, &out->demands, &out->demand_count},
        {&ff_standings_table, among_many ? resident_standings : city_standings, &out->standings,
         &out->standing_count},
        {&ff_profiles_table, among_many ? resident_profiles : driver_profiles, &out->profiles,
         &out->profile_count},
        {&ff_people_table, among_many ? residents : NULL, &out->residents, &out->resident_count},
        {&ff_passes_table,
         ff_keeps_passes(store->realm, city) ? "SELECT ROW({columns}) FROM passes" : NULL,
         &out->passes, &out->pass_count},
    };
    ff_pg_values values = FF_PG_VALUES(
        ff_pg_text(city), ff_pg_int(out->now_ms - INT64_C(1000) * FF_DEMAND_WINDOW_MAX_S));
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (parts[i].sql == NULL) {
            continue;
        }
        const ff_table *table = parts[i].table;
        g_autoptr(GArray) rows = g_array_new(false, false, (guint)table->row_size);
        FF_TRY(ff_pg_each(store, table, parts[i].sql, values,
                          table == &ff_chunks_table ? append_chunk : ff_append_row, rows, error));
        void *stolen = g_array_steal(rows, parts[i].count);
        memcpy(parts[i].rows, &stolen, sizeof stolen);
    }
    return FF_OK;
}

typedef struct {
    ff_pg_store *store;
    const char *city;
    ff_snapshot *out;
} loading;

static ff_status load(void *context, ff_error *error) {
    const loading *job = context;
    ff_pg_store *store = job->store;
    const char *city = job->city;
    if (store->realm != NULL) {
        ff_pg_question adoption = {ff_pg_sql(store, NULL, "CALL {build}_adopt($1)"),
                                   FF_PG_VALUES(ff_pg_text(city)), FF_PG_LOADING_MS};
        FF_TRY(ff_pg_ask(store->link, adoption, NULL, error));
    }
    ff_pg_question begin = {.sql = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
                            .patience_ms = store->patience_ms};
    ff_status status = ff_pg_begin(store->link, begin, error);
    if (status == FF_OK) {
        store->is_loading = true;
        status = read_city(store, city, job->out, error);
        store->is_loading = false;
    }
    return ff_pg_end(store->link, status, error);
}

/* Bidding. */

static ff_status begin_epoch(ff_pg_store *store, const char *city, const ff_bid *bid,
                             ff_snapshot *out, ff_error *error) {
    ff_pg_question call = {ff_pg_sql(store, NULL, "CALL {build}_take($1, $2, $3, $4, NULL, NULL)"),
                           FF_PG_VALUES(ff_pg_text(city), ff_pg_text(bid->node.text),
                                        ff_pg_int(bid->lease_ms), ff_pg_int(bid->defers)),
                           store->patience_ms};
    g_autoptr(PGresult) result = NULL;
    FF_TRY(ff_pg_ask(store->link, call, &result, error));
    if (PQgetisnull(result, 0, 0)) {
        return FF_FAIL(error, FF_CONFLICT, "another node holds the lease of the city %s", city);
    }
    out->epoch = ff_pg_get_int(result, 0, 0);
    out->now_ms = ff_pg_get_int(result, 0, 1);
    out->is_contested = true;
    return FF_OK;
}

ff_status ff_pg_take_city(ff_store *base, const char *city, const ff_bid *bid, ff_snapshot *out,
                          ff_error *error) {
    ff_pg_store *store = ff_pg_own(base);
    ff_bid terms = bid != NULL ? *bid : (ff_bid){0}; /* One that names no node always wins. */
    terms.lease_ms = terms.lease_ms > 0 ? terms.lease_ms : 2 * FF_PG_ERRAND_MS;
    store->realm = terms.realm;
    store->patience_ms = terms.lease_ms / 2;
    if (ff_pg_backlog(store->link) > 0) {
        ff_pg_abandon(store->link);
    }
    FF_TRY(begin_epoch(store, city, &terms, out, error));
    return ff_pg_keep_lease(base, city, out->epoch, load, &(loading){store, city, out}, error);
}

ff_status ff_pg_yield_city(ff_store *base, const char *city, int64_t epoch, const ff_id *successor,
                           ff_error *error) {
    ff_pg_store *store = ff_pg_own(base);
    ff_pg_question call = {
        ff_pg_sql(store, NULL, "CALL {build}_yield($1, $2, $3)"),
        FF_PG_VALUES(ff_pg_text(city), ff_pg_int(epoch), ff_pg_text(successor->text)),
        store->patience_ms};
    return ff_pg_ask(store->link, call, NULL, error);
}

/* A statement per change would spend most of its time starting and stopping. So the changes are
 * dealt into batches, each of which is one step of the table below, run on many rows at once. The
 * steps repeat in rounds, and a change joins the first batch of its step that comes after every
 * earlier change to the same ride, offer or person. The outcome is that of making them in order. */
#include "store/postgres_group.h"

#include "store/backend.h"
#include "store/postgres_procedures.h"
#include "store/postgres_sql.h"

enum { CHANGES_PER_EXTRA_MS = 4 };

typedef enum {
    RIDES,
    CLAIMS,
    STANDINGS,
    PROFILES,
    QUOTES,
    SURGES,
    CHUNKS,
    PEOPLE,
    PASSES,
    EVENTS,
    SOURCE_COUNT
} source;

/* Each has an array parameter, in_TABLE. */
static const ff_table *const tables[SOURCE_COUNT] = {
    [RIDES] = &ff_rides_table,       [CLAIMS] = &ff_claims_table, [STANDINGS] = &ff_standings_table,
    [PROFILES] = &ff_profiles_table, [QUOTES] = &ff_quotes_table, [SURGES] = &ff_surges_table,
    [CHUNKS] = &ff_chunks_table,     [PEOPLE] = &ff_people_table, [EVENTS] = &ff_events_table,
    [PASSES] = &ff_passes_table,
};

/* In the order of a ride's life, which keeps the rounds few. */
typedef enum {
    INSERT_QUOTE,
    INSERT_RIDE,
    UPDATE_CLAIM,
    PROMOTE_CLAIM,
    INSERT_CLAIM,
    UPDATE_RIDE,
    RESTORE_CLAIM,
    INSERT_CHUNK,
    PUT_STANDING,
    PUT_PROFILE,
    ADD_RATING,
    CHECK_FREE,
    MOVE_PERSON,
    MOVE_STANDING,
    PUT_SURGE,
    DELETE_SURGE,
    PUT_PASS,
    STEP_COUNT
} step;

#define ITS_RIDE "{rows}, " FF_PG_STORED("rides", "id = $ride_id") " WHERE stored.city = in_city"
#define UPDATE_STORED(table, set, key)                                                             \
    "UPDATE " table " SET " set " FROM {rows}, " FF_PG_STORED(table, key) " WHERE " table          \
                                                                          ".ctid = stored.place"
#define INSERT_CLAIMS "INSERT INTO claims (ride_number, {columns}) SELECT stored.number, {values} "
#define UPSERT_PROFILES                                                                            \
    "INSERT INTO profiles ({columns}) SELECT {values} FROM {rows} ON CONFLICT (role, id) "

/* clang-format off */
/* The SQL is as for ff_table_expand(), with $name a field of each of the batch's {rows}. */
static const struct {
    source source;
    bool must_match; /* Each row must be written, or the group is refused. */
    const char *sql;
} steps[STEP_COUNT] = {
    [INSERT_QUOTE] = {QUOTES, true,
        "INSERT INTO quotes (city, {columns}) SELECT in_city, {values} FROM {rows}"},
    [INSERT_RIDE] = {RIDES, true,
        "INSERT INTO rides (city, {columns}) SELECT in_city, {values} FROM {rows}"},
    [UPDATE_RIDE] = {RIDES, true,
        UPDATE_STORED("rides", "{updates}, requested_ms = CASE WHEN $pickup_at_ms IS NULL "
                               "THEN stored.requested_ms ELSE $requested_ms END", "id = $id")
        " AND stored.city = in_city AND rides.rider_id = $rider_id "
        "AND stored.version = $extra_number AND stored.version < $version"},
    [INSERT_CLAIM] = {CLAIMS, true,
        INSERT_CLAIMS "FROM " ITS_RIDE " AND stored.status = 'searching'"},
    [RESTORE_CLAIM] = {CLAIMS, true,
        INSERT_CLAIMS "FROM " ITS_RIDE " AND stored.driver_id = $driver_id "
        "AND stored.status IN ('matched', 'arrived', 'in_progress')"},
    [UPDATE_CLAIM] = {CLAIMS, true,
        UPDATE_STORED("claims", "{updates}", "id = $id") " AND stored.state = $extra_text "
        "AND stored.ride_id = $ride_id AND stored.driver_id = $driver_id AND stored.slot = $slot"},
    [PROMOTE_CLAIM] = {CLAIMS, true,
        UPDATE_STORED("claims", "slot = 0", "id = $id") " AND stored.state = $state "
        "AND stored.closed_ms IS NULL AND stored.driver_id = $driver_id AND stored.slot = 1"},
    [INSERT_CHUNK] = {CHUNKS, true,
        "INSERT INTO chunks (ride_number, kind, fixes) SELECT stored.number, $extra_text, $fixes "
        "FROM " ITS_RIDE " AND (stored.status = 'in_progress' OR stored.final_by_ms IS NOT NULL)"},
    [PUT_STANDING] = {STANDINGS, true,
        "INSERT INTO standings (city, {columns}) SELECT in_city, {values} FROM {rows} "
        "ON CONFLICT (driver_id) DO UPDATE SET {updates}, city = in_city"},
    [PUT_PROFILE] = {PROFILES, true, UPSERT_PROFILES "DO UPDATE SET {updates}"},
    [ADD_RATING] = {PROFILES, true,
        UPSERT_PROFILES
        "DO UPDATE SET ratings = profiles.ratings + $ratings, stars = profiles.stars + $stars"},
    [CHECK_FREE] = {PEOPLE, true,
        "PERFORM FROM {rows} WHERE " FF_PG_HOLDER_OF("$role", "$id") " IS NULL"},
    /* The lease does not guard this row, so its version is tested again once it is locked. */
    [MOVE_PERSON] = {PEOPLE, true,
        UPDATE_STORED("people", "{updates}", "role = $role AND id = $id")
        " AND stored.city = in_city AND people.version = $version - 1"},
    [MOVE_STANDING] = {PEOPLE, false,
        UPDATE_STORED("standings", "city = $city", "driver_id = $id") " AND $role = 'driver'"},
    [PUT_SURGE] = {SURGES, true,
        "INSERT INTO surges (city, {columns}) SELECT in_city, {values} FROM {rows} "
        "ON CONFLICT (city, cell, product) DO UPDATE SET {updates}"},
    [DELETE_SURGE] = {SURGES, false,
        "DELETE FROM surges USING {rows}, "
        FF_PG_STORED("surges", "city = in_city AND cell = $cell AND product = $product")
        " WHERE surges.ctid = stored.place"},
    [PUT_PASS] = {PASSES, true,
        "INSERT INTO passes ({columns}) SELECT {values} FROM {rows} "
        "ON CONFLICT (role, id) DO UPDATE SET {updates}"},
};

#define REFUSE "RAISE USING ERRCODE = '" FF_PG_CONFLICT "', MESSAGE = "

static const char opening[] =
    "LANGUAGE plpgsql AS $$ DECLARE low int; high int; written bigint; BEGIN\n"
    /* The fence. Whatever waits for a lock after it must give up before the lease runs out. */
    "UPDATE cities SET group_number = in_number, now_ms = greatest(now_ms, in_now_ms),\n"
    "  lease_ends = " FF_PG_LEASE_END("lease_ms") "\n"
    "WHERE name = in_city AND epoch = in_epoch AND group_number = in_number - 1\n"
    "RETURNING lease_ms INTO written;\n"
    "IF NOT FOUND THEN\n"
    "  " REFUSE "format('group %s of epoch %s is not the next for the city %s, '\n"
    "    || 'which may have a newer owner', in_number, in_epoch, in_city);\n"
    "END IF;\n"
    "PERFORM set_config('lock_timeout', greatest(written / 4, 1)::text, true);\n"
    /* Any city may rate anyone. All lock their profiles in one order, and so cannot deadlock. */
    "IF cardinality(in_profiles) > 0 THEN\n"
    "  INSERT INTO profiles (role, id, ratings, stars)\n"
    "  SELECT DISTINCT role, id, 0, 0 FROM unnest(in_profiles) ORDER BY role, id\n"
    "  ON CONFLICT (role, id) DO UPDATE SET stars = 0 WHERE false;\n"
    "END IF;\n"
    "FOR i IN 1 .. cardinality(in_batches) BY 3 LOOP\n"
    "low := in_batches[i + 1];\n"
    "high := in_batches[i + 2];\n"
    "CASE in_batches[i]\n";

static const char check[] =
    "GET DIAGNOSTICS written = ROW_COUNT;\n"
    "IF written <> high - low + 1 THEN\n"
    "  " REFUSE "'a change to {table} does not follow from what is stored';\n"
    "END IF;\n";

/* The events come last, so that a refused group leaves no gap in their positions. */
static const char closing[] =
    "END CASE;\n"
    "END LOOP;\n"
    "DELETE FROM quotes WHERE ctid = ANY (ARRAY(SELECT ctid FROM quotes\n"
    "  WHERE city = in_city AND expires_ms < in_purge_before_ms\n"
    "  ORDER BY expires_ms LIMIT in_purge_limit));\n"
    "IF cardinality(in_events) > 0 THEN\n"
    "  INSERT INTO events (ride_number, {columns})\n"
    "  SELECT (SELECT number FROM rides WHERE id = event.extra_text), {columns}\n"
    "  FROM unnest(in_events) AS event;\n"
    "  UPDATE cities SET last_position = lastval() WHERE name = in_city;\n"
    "END IF;\n"
    /* Or a group that took long would commit with its lease already spent. */
    "IF clock_timestamp() > statement_timestamp() + interval '100 ms' THEN\n"
    "  UPDATE cities SET lease_ends = " FF_PG_LEASE_END("lease_ms") " WHERE name = in_city;\n"
    "END IF;\n"
    "COMMIT;\n"
    "END $$;\n";
/* clang-format on */

static void describe_step(GString *sql, step s) {
    const ff_table *table = tables[steps[s].source];
    g_autoptr(GString) text = g_string_new("");
    char *expanded = ff_table_expand(table, steps[s].sql);
    g_string_printf(text, "WHEN %d THEN\n%s;\n%s", s, expanded, steps[s].must_match ? check : "");
    g_free(expanded);
    /* By this name, {updates} serves in an upsert too. */
    g_string_replace(text, "{rows}", "unnest(in_{table}[low:high]) AS excluded", 0);
    g_string_replace(text, "$", "excluded.", 0);
    g_string_replace(text, "{table}", table->name, 0);
    g_string_append(sql, text->str);
}

void ff_pg_describe_commit(GString *sql) {
    for (source s = 0; s < SOURCE_COUNT; s++) {
        g_string_append_printf(sql, "CREATE TYPE {build}_%s AS (", tables[s]->name);
        ff_pg_describe_row(tables[s], sql);
        g_string_append(sql, ");\n");
    }
    g_string_append(sql, "CREATE PROCEDURE {build}_commit(in_city text, in_epoch bigint, "
                         "in_number bigint, in_now_ms bigint, in_purge_before_ms bigint, "
                         "in_purge_limit bigint, in_batches bigint[]");
    for (source s = 0; s < SOURCE_COUNT; s++) {
        g_string_append_printf(sql, ", in_%s {build}_%s[]", tables[s]->name, tables[s]->name);
    }
    g_string_append_printf(sql, ")\n%s", opening);
    for (step s = 0; s < STEP_COUNT; s++) {
        describe_step(sql, s);
    }
    char *end = ff_table_expand(&ff_events_table, closing);
    g_string_append(sql, end);
    g_free(end);
}

/* Dealing. */

typedef struct {
    size_t batch; /* The round times STEP_COUNT, plus the step. */
    const ff_change *change;
} placing;

typedef struct {
    GArray *placings;
    /* The first batch that is open to each thing, by a hash of its key. Two things that share a
     * hash are only kept in order needlessly. */
    GHashTable *open_from;
    size_t last_of[SOURCE_COUNT]; /* The batch that last added a numbered row. */
} dealer;

static void deal(dealer *d, step s, const ff_change *change, const guint *keys, size_t key_count) {
    /* Rides and claims are numbered as they are added, and must be so in the group's order. */
    bool is_numbered = s == INSERT_RIDE || s == INSERT_CLAIM || s == RESTORE_CLAIM;
    size_t batch = is_numbered ? d->last_of[steps[s].source] : 0;
    for (size_t i = 0; i < key_count; i++) {
        size_t open =
            GPOINTER_TO_SIZE(g_hash_table_lookup(d->open_from, GUINT_TO_POINTER(keys[i])));
        batch = MAX(batch, open);
    }
    batch += (s + STEP_COUNT - batch % STEP_COUNT) % STEP_COUNT;
    for (size_t i = 0; i < key_count; i++) {
        g_hash_table_insert(d->open_from, GUINT_TO_POINTER(keys[i]), GSIZE_TO_POINTER(batch + 1));
    }
    if (is_numbered) {
        d->last_of[steps[s].source] = batch;
    }
    g_array_append_vals(d->placings, &(placing){batch, change}, 1);
}

#define KEYS(...) (guint[]){__VA_ARGS__}, sizeof((guint[]){__VA_ARGS__}) / sizeof(guint)

static guint key(const ff_id *id) {
    return g_str_hash(id->text);
}

/* Zero for a new ride. */
static int64_t version_before(const ff_change *change) {
    return change->news == FF_NEWS_RESTORED ? change->replaces : (int64_t)change->ride.version - 1;
}

static step step_of_offer(const ff_change *change) {
    if (change->news == FF_NEWS_PROMOTED) {
        return PROMOTE_CLAIM;
    }
    if (change->news == FF_NEWS_RESTORED) {
        return RESTORE_CLAIM;
    }
    return change->offer.state == FF_OFFER_OPEN ? INSERT_CLAIM : UPDATE_CLAIM;
}

static void deal_change(dealer *d, const ff_change *c) {
    switch (c->kind) {
    case FF_CHANGE_RIDE:
        deal(d, version_before(c) == 0 ? INSERT_RIDE : UPDATE_RIDE, c,
             KEYS(key(&c->ride.id), key(&c->ride.rider_id)));
        break;
    case FF_CHANGE_OFFER:
        deal(d, step_of_offer(c), c,
             KEYS(key(&c->offer.id), key(&c->offer.ride_id), key(&c->offer.driver_id)));
        break;
    case FF_CHANGE_DUTY:
    case FF_CHANGE_STANDING:
        deal(d, PUT_STANDING, c, KEYS(key(&c->standing.id)));
        break;
    case FF_CHANGE_PROFILE:
        deal(d, PUT_PROFILE, c, KEYS(key(&c->profile.person.id)));
        break;
    case FF_CHANGE_RATING:
        deal(d, ADD_RATING, c, KEYS(key(&c->rating.person.id)));
        break;
    case FF_CHANGE_QUOTE:
        deal(d, INSERT_QUOTE, c, NULL, 0);
        break;
    case FF_CHANGE_SURGE:
        deal(d, c->surge.multiplier == FF_NO_SURGE ? DELETE_SURGE : PUT_SURGE, c,
             KEYS((guint)(c->surge.cell ^ c->surge.cell >> 32) ^ g_str_hash(c->surge.product)));
        break;
    case FF_CHANGE_TRAIL:
    case FF_CHANGE_ROUTE:
        deal(d, INSERT_CHUNK, c, KEYS(key(&c->chunk.ride_id)));
        break;
    case FF_CHANGE_PASS:
        deal(d, PUT_PASS, c, KEYS(key(&c->pass.person.id)));
        break;
    case FF_CHANGE_ACT:
        break;
    case FF_CHANGE_MOVE:
        deal(d, CHECK_FREE, c, KEYS(key(&c->move.person.id)));
        if (c->move.version != FF_MOVE_ELSEWHERE) {
            deal(d, MOVE_PERSON, c, KEYS(key(&c->move.person.id)));
            deal(d, MOVE_STANDING, c, KEYS(key(&c->move.person.id)));
        }
        break;
    }
}

static int compare_placings(const void *a, const void *b) {
    size_t x = ((const placing *)a)->batch, y = ((const placing *)b)->batch;
    return (x > y) - (x < y);
}

/* The caller owns the array of placings, which is in the order of their batches. */
static GArray *deal_group(const ff_group *group) {
    dealer d = {.placings = g_array_new(false, false, sizeof(placing)),
                .open_from = g_hash_table_new(NULL, NULL)};
    for (size_t i = 0; i < group->change_count; i++) {
        deal_change(&d, &group->changes[i]);
    }
    g_hash_table_unref(d.open_from);
    g_array_sort(d.placings, compare_placings); /* Which is stable. */
    return d.placings;
}

/* Sending. */

static void add_change(ff_pg_array *rows, source s, const ff_change *change) {
    if (s == RIDES) {
        ff_pg_add_row(rows, tables[s], &change->ride, version_before(change), "");
    } else if (s == CLAIMS) {
        ff_pg_add_row(rows, tables[s], &change->offer, 0,
                      ff_offer_state_names[ff_offer_state_before(change->offer.state)]);
    } else if (s == CHUNKS) {
        ff_pg_add_row(rows, tables[s], &change->chunk, 0, ff_chunk_kind_name(change->kind));
    } else if (s == PROFILES) {
        ff_profile_record record = ff_profile_row(change);
        ff_pg_add_row(rows, tables[s], &record, 0, "");
    } else {
        /* The other rows are the change's union as it stands. */
        ff_pg_add_row(rows, tables[s], &change->standing, 0, "");
    }
}

/* Each batch is three numbers: its step, and its first and last row. */
static void add_batches(const ff_group *group, ff_pg_array *batches, ff_pg_array *rows) {
    g_autoptr(GArray) placings = deal_group(group);
    const placing *all = (const placing *)placings->data;
    for (size_t i = 0; i < placings->len;) {
        size_t batch = all[i].batch;
        source s = steps[batch % STEP_COUNT].source;
        ff_pg_add_int(batches, (int64_t)(batch % STEP_COUNT));
        ff_pg_add_int(batches, rows[s].count + 1);
        for (; i < placings->len && all[i].batch == batch; i++) {
            add_change(&rows[s], s, all[i].change);
        }
        ff_pg_add_int(batches, rows[s].count);
    }
}

static void add_events(const char *city, const ff_group *group, ff_pg_array *events) {
    for (size_t i = 0; i < group->change_count; i++) {
        if (ff_change_is_event(group->changes[i].kind)) {
            ff_change_place place = ff_change_place_of(city, group, i);
            ff_event event = ff_event_of_change(&group->changes[i], &place);
            ff_pg_add_row(events, &ff_events_table, &event, 0, event.ride_id.text);
            ff_event_clear(&event);
        }
    }
}

void ff_pg_send_group(ff_pg_link *link, const char *city, const ff_group *group,
                      int64_t patience_ms) {
    g_auto(ff_pg_array) batches = ff_pg_array_of(FF_PG_INT8);
    ff_pg_array rows[SOURCE_COUNT];
    for (source s = 0; s < SOURCE_COUNT; s++) {
        rows[s] = ff_pg_array_of(FF_PG_INFERRED);
    }
    add_batches(group, &batches, rows);
    add_events(city, group, &rows[EVENTS]);

    enum { LEADING = 7 };
    ff_pg_value values[LEADING + SOURCE_COUNT] = {
        ff_pg_text(city),
        ff_pg_int(group->epoch),
        ff_pg_int(group->number),
        ff_pg_int(group->now_ms),
        ff_pg_int(group->now_ms - FF_QUOTE_KEPT_MS),
        ff_pg_int(ff_quotes_to_purge(group)),
        ff_pg_array_value(&batches),
    };
    for (source s = 0; s < SOURCE_COUNT; s++) {
        values[LEADING + s] = ff_pg_array_value(&rows[s]);
    }
    g_autoptr(GString) call = g_string_new("");
    g_string_printf(call, "CALL %s_commit($1", ff_pg_build_name());
    for (size_t i = 2; i <= G_N_ELEMENTS(values); i++) {
        g_string_append_printf(call, ", $%zu", i);
    }
    g_string_append_c(call, ')');
    patience_ms += (int64_t)group->change_count / CHANGES_PER_EXTRA_MS;
    ff_pg_send(link, (ff_pg_question){call->str, {values, G_N_ELEMENTS(values)}, patience_ms});
    for (source s = 0; s < SOURCE_COUNT; s++) {
        ff_pg_array_clear(&rows[s]);
    }
}

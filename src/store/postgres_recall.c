/* A statement per lookup would cost the server several times what the lookup does. So a lookup goes
 * out at once only on an idle connection. Otherwise it joins a batch, which is sent when its turn
 * has come, or ahead of the next group. */
#include "store/postgres.h"

enum { RIDE, OFFER, QUOTE, PROFILE, KEYED_RIDE, RESIDENCE, ROLE, PARAMETER_COUNT };

/* Each part is asked for by the parameter of its own number. */
static const struct {
    const ff_table *table;
    const char *sql;
} parts[] = {
    [RIDE] = {&ff_rides_table, "(SELECT ROW({columns}) FROM rides WHERE id = asked.ride)"},
    [OFFER] = {&ff_claims_table, "(SELECT ROW({columns}) FROM claims WHERE id = asked.offer)"},
    [QUOTE] = {&ff_quotes_table, "(SELECT ROW({columns}) FROM quotes WHERE id = asked.quote)"},
    [PROFILE] = {&ff_profiles_table,
                 "(SELECT ROW({columns}) FROM profiles WHERE role = 'rider' AND id = asked.rider)"},
    [KEYED_RIDE] = {&ff_rides_table,
                    "(SELECT ROW({columns}) FROM rides "
                    "WHERE rider_id = asked.rider AND idempotency_key = asked.key)"},
    [RESIDENCE] = {&ff_people_table, "(SELECT ROW({columns}) FROM people "
                                     "WHERE id = asked.person AND role = asked.role)"},
};

static const char each_lookup[] =
    " FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], "
    "$7::text[]) AS asked (ride, offer, quote, rider, key, person, role)";

typedef struct {
    ff_pg_array keys[PARAMETER_COUNT]; /* Each has an element for each lookup. */
    bool is_wanted[PARAMETER_COUNT];

    /* From when it is sent. */
    GString *sql;
    ff_pg_value values[PARAMETER_COUNT];

    bool is_answered;
    PGresult *result; /* A row for each lookup, or NULL after a failure. */
    ff_error error;
    uint32_t taken;
} batch;

static batch *create_batch(void) {
    batch *b = g_new0(batch, 1);
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        b->keys[i] = ff_pg_array_of(FF_PG_TEXT);
    }
    return b;
}

static void destroy_batch(void *context) {
    batch *b = context;
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        ff_pg_array_clear(&b->keys[i]);
    }
    if (b->sql != NULL) {
        g_string_free(b->sql, true);
    }
    PQclear(b->result);
    g_free(b);
}

static void add_lookup(batch *b, const ff_lookup *lookup) {
    const char *const keys[PARAMETER_COUNT] = {[RIDE] = lookup->ride_id.text,
                                               [OFFER] = lookup->offer_id.text,
                                               [QUOTE] = lookup->quote_id.text,
                                               [PROFILE] = lookup->rider_id.text,
                                               [KEYED_RIDE] = lookup->idempotency_key,
                                               [RESIDENCE] = lookup->person.id.text,
                                               [ROLE] = ff_role_names[lookup->person.role]};
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        ff_pg_add_text(&b->keys[i], keys[i]);
        b->is_wanted[i] |= keys[i][0] != '\0';
    }
}

static ff_pg_question question_of(const ff_pg_store *store, const batch *b) {
    return (ff_pg_question){b->sql->str, {b->values, PARAMETER_COUNT}, store->patience_ms};
}

/* One statement with a column for each part. A part that nobody wants is left out of it, as even a
 * scan that finds nothing takes time to set up. */
void ff_pg_send_recalls(ff_pg_store *store) {
    batch *b = g_queue_peek_tail(&store->recalls);
    if (b == NULL || b->sql != NULL) {
        return;
    }
    b->sql = g_string_new("SELECT ");
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_string_append(b->sql, i > 0 ? ", " : "");
        g_string_append(b->sql,
                        b->is_wanted[i] ? ff_pg_sql(store, parts[i].table, parts[i].sql) : "NULL");
    }
    g_string_append(b->sql, each_lookup);
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        b->values[i] = ff_pg_array_value(&b->keys[i]);
    }
    ff_pg_send(store->link, question_of(store, b));
}

static void send_if_idle(ff_pg_store *store) {
    if (ff_pg_backlog(store->link) == 0) {
        ff_pg_send_recalls(store);
    }
}

void ff_pg_expect_recall(ff_store *base, const ff_lookup *lookup) {
    ff_pg_store *store = ff_pg_own(base);
    const batch *last = g_queue_peek_tail(&store->recalls);
    if (last == NULL || last->sql != NULL) {
        g_queue_push_tail(&store->recalls, create_batch());
    }
    add_lookup(g_queue_peek_tail(&store->recalls), lookup);
    send_if_idle(store);
}

bool ff_pg_has_recalled(ff_pg_store *store) {
    send_if_idle(store);
    const batch *oldest = g_queue_peek_head(&store->recalls);
    return oldest != NULL && oldest->is_answered;
}

static ff_status take_row(batch *b, ff_recollection *out, ff_error *error) {
    int row = (int)b->taken++;
    if (b->result == NULL) {
        *error = b->error;
        return error->status;
    }
    ff_profile_record record = {0};
    void *const rows[] = {
        [RIDE] = &out->ride, [OFFER] = &out->offer,     [QUOTE] = &out->quote,
        [PROFILE] = &record, [KEYED_RIDE] = &out->ride, [RESIDENCE] = &out->residence};
    for (int i = 0; i < (int)G_N_ELEMENTS(parts); i++) {
        FF_TRY(ff_pg_get_row(b->result, row, i, parts[i].table, NULL, rows[i], error));
    }
    out->profile = record.profile;
    return FF_OK;
}

ff_status ff_pg_recall(ff_store *base, const ff_lookup *lookup, ff_recollection *out,
                       ff_error *error) {
    ff_pg_store *store = ff_pg_own(base);
    if (g_queue_is_empty(&store->recalls)) {
        ff_pg_expect_recall(base, lookup);
    }
    batch *oldest = g_queue_peek_head(&store->recalls);
    if (!ff_pg_has_recalled(store)) {
        ff_pg_receive_or_repeat(store->link, question_of(store, oldest), &oldest->result,
                                &oldest->error);
        oldest->is_answered = true;
    }
    ff_status status = take_row(oldest, out, error);
    if (oldest->taken == oldest->keys[0].count) {
        destroy_batch(g_queue_pop_head(&store->recalls));
    }
    return status;
}

void ff_pg_forget_recalls(ff_pg_store *store) {
    g_queue_clear_full(&store->recalls, destroy_batch);
}

/* The store in PostgreSQL: opening it, and the calls that a city's clients wait on. */
#include "store/postgres.h"

#include "base/check.h"
#include "store/postgres_group.h"
#include "store/postgres_procedures.h"
#include "store/postgres_schema.h"

const char *ff_pg_sql(ff_pg_store *store, const ff_table *table, const char *pattern) {
    char *text = g_hash_table_lookup(store->texts, pattern);
    if (text == NULL) {
        char *expanded = table != NULL ? ff_table_expand(table, pattern) : g_strdup(pattern);
        GString *sql = g_string_new(expanded);
        g_free(expanded);
        g_string_replace(sql, "{build}", ff_pg_build_name(), 0);
        text = g_string_free(sql, false);
        g_hash_table_insert(store->texts, (char *)pattern, text);
    }
    return text;
}

ff_status ff_pg_each(ff_pg_store *store, const ff_table *table, const char *pattern,
                     ff_pg_values values, ff_pg_visitor *visit, void *context, ff_error *error) {
    g_autoptr(PGresult) result = NULL;
    ff_pg_question question = {ff_pg_sql(store, table, pattern), values,
                               store->is_loading ? FF_PG_LOADING_MS : store->patience_ms};
    FF_TRY(ff_pg_ask(store->link, question, &result, error));
    g_autoptr(GStringChunk) strings = g_string_chunk_new(64 * 1024);
    void *row = g_malloc0(table->row_size);
    ff_status status = FF_OK;
    for (int i = 0; i < PQntuples(result) && status == FF_OK; i++) {
        status = ff_pg_get_row(result, i, 0, table, strings, row, error);
        if (status == FF_OK) {
            visit(context, PQnfields(result) > 1 ? ff_pg_get_int(result, i, 1) : 0, row);
        }
    }
    g_free(row);
    return status;
}

/* Committing. While calls are expected, the oldest answer is that of the call at hand. */

static void expect_commit(ff_store *base, const char *city, const ff_group *group) {
    ff_pg_send_recalls(ff_pg_own(base));
    ff_pg_send_group(ff_pg_own(base)->link, city, group, ff_pg_own(base)->patience_ms);
}

static ff_status commit(ff_store *base, const char *city, const ff_group *group, ff_error *error) {
    if (ff_pg_backlog(ff_pg_own(base)->link) == 0) {
        expect_commit(base, city, group);
    }
    return ff_pg_receive(ff_pg_own(base)->link, NULL, error);
}

static bool await(ff_store *base, int descriptor) {
    return ff_pg_has_recalled(ff_pg_own(base)) || ff_pg_await(ff_pg_own(base)->link, descriptor);
}

/* Enrolling. */

static ff_status read_enrolment(const PGresult *result, int row, const char *city,
                                ff_enrolment *out, ff_error *error) {
    FF_TRY(ff_pg_get_row(result, row, 0, &ff_people_table, NULL, &out->residence, error));
    if (out->residence.person.role != FF_DRIVER || strcmp(out->residence.city, city) != 0) {
        return FF_OK;
    }
    ff_profile_record record = {0};
    FF_TRY(ff_pg_get_row(result, row, 1, &ff_profiles_table, NULL, &record, error));
    FF_TRY(ff_pg_get_row(result, row, 2, &ff_standings_table, NULL, &out->standing, error));
    out->profile = record.profile;
    out->has_profile = ff_id_is_set(&record.person.id);
    out->has_standing = ff_id_is_set(&out->standing.id);
    return FF_OK;
}

static ff_status read_enrolments(ff_pg_store *store, const char *city, ff_pg_values asked,
                                 ff_enrolment *people, ff_error *error) {
    g_autoptr(GString) sql = g_string_new("");
    g_string_printf(
        sql, "SELECT %s, %s, %s FROM unnest($1::text[], $2::text[]) AS asked (role, id)",
        ff_pg_sql(store, &ff_people_table,
                  "(SELECT ROW({columns}) FROM people WHERE role = asked.role AND id = asked.id)"),
        ff_pg_sql(store, &ff_profiles_table,
                  "(SELECT ROW({columns}) FROM profiles WHERE role = 'driver' AND id = asked.id)"),
        ff_pg_sql(store, &ff_standings_table,
                  "(SELECT ROW({columns}) FROM standings WHERE driver_id = asked.id)"));
    g_autoptr(PGresult) result = NULL;
    FF_TRY(ff_pg_ask(store->link, (ff_pg_question){sql->str, asked, store->patience_ms}, &result,
                     error));
    for (int i = 0; i < PQntuples(result); i++) {
        FF_TRY(read_enrolment(result, i, city, &people[i], error));
    }
    return FF_OK;
}

static ff_status enrol(ff_store *base, const char *city, ff_enrolment *people, size_t count,
                       ff_error *error) {
    ff_pg_store *store = ff_pg_own(base);
    FF_CHECK(store->realm != NULL);
    g_auto(ff_pg_array) realm = ff_pg_array_of(FF_PG_TEXT);
    g_auto(ff_pg_array) roles = ff_pg_array_of(FF_PG_TEXT);
    g_auto(ff_pg_array) ids = ff_pg_array_of(FF_PG_TEXT);
    for (size_t i = 0; i < store->realm->count; i++) {
        ff_pg_add_text(&realm, store->realm->cities[i].name);
    }
    for (size_t i = 0; i < count; i++) {
        ff_pg_add_text(&roles, ff_role_names[people[i].residence.person.role]);
        ff_pg_add_text(&ids, people[i].residence.person.id.text);
    }
    ff_pg_value values[] = {ff_pg_text(city), ff_pg_array_value(&realm), ff_pg_array_value(&roles),
                            ff_pg_array_value(&ids)};
    ff_pg_question call = {ff_pg_sql(store, NULL, "CALL {build}_enrol($1, $2, $3, $4)"),
                           {values, G_N_ELEMENTS(values)},
                           store->patience_ms};
    FF_TRY(ff_pg_ask(store->link, call, NULL, error));
    return read_enrolments(store, city, (ff_pg_values){values + 2, 2}, people, error);
}

/* Opening and closing. */

static void close_store(ff_store *base) {
    ff_pg_store *store = ff_pg_own(base);
    ff_pg_link_destroy(store->link);
    ff_pg_forget_recalls(store);
    g_hash_table_unref(store->texts);
    g_free(store->url);
    g_free(store);
}

static const ff_store_backend postgres_backend = {
    .close = close_store,
    .take_city = ff_pg_take_city,
    .commit = commit,
    .recall = ff_pg_recall,
    .list_rides = ff_pg_list_rides,
    .read_fixes = ff_pg_read_fixes,
    .read_head = ff_pg_read_head,
    .read_events = ff_pg_read_events,
    .read_ride_events = ff_pg_read_ride_events,
    .enrol = enrol,
    .read_city_events = ff_pg_read_city_events,
    .get_bookmark = ff_pg_get_bookmark,
    .set_bookmark = ff_pg_set_bookmark,
    .read_revocations = ff_pg_read_revocations,
    .purge_trails = ff_pg_purge_trails,
    .anonymise_ride = ff_pg_anonymise_ride,
    .forget_rider = ff_pg_forget_rider,
    .yield_city = ff_pg_yield_city,
    .keep_lease = ff_pg_keep_lease,
    .expect_commit = expect_commit,
    .expect_recall = ff_pg_expect_recall,
    .await = await,
};

ff_status ff_postgres_open(const char *url, ff_store_mode mode, ff_store **out, ff_error *error) {
    ff_pg_store *store = g_new(ff_pg_store, 1);
    *store = (ff_pg_store){.base = {.backend = &postgres_backend, .is_shared = true},
                           .url = g_strdup(url),
                           .texts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           .patience_ms = FF_PG_ERRAND_MS};
    ff_status status = ff_pg_link_create(url, mode, &store->link, error);
    if (status == FF_OK) {
        status = ff_pg_prepare_schema(store->link, mode, error);
    }
    if (status != FF_OK) {
        close_store(&store->base);
        return status;
    }
    *out = &store->base;
    return FF_OK;
}

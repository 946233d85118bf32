#include "store/columns.h"

#include "store/store.h"

/* ROW names the struct at hand. */
#define PLACE(field) offsetof(ROW, field), sizeof(((ROW *)NULL)->field)
#define COLUMN(name, writes, type, field)                                                          \
    {name, FF_WRITE_##writes, FF_COLUMN_##type, PLACE(field), NULL}
#define NAMED(name, writes, names, field)                                                          \
    {name, FF_WRITE_##writes, FF_COLUMN_NAME, PLACE(field), names}
#define TABLE(name, columns) {name, sizeof(ROW), columns, G_N_ELEMENTS(columns)}

#define ROW ff_ride
static const ff_column ride_columns[] = {
    COLUMN("id", ONCE, TEXT, id),
    COLUMN("version", ALWAYS, UINT32, version),
    NAMED("status", ALWAYS, ff_ride_status_names, status),
    NAMED("reason", ALWAYS, ff_ride_reason_names, reason),
    COLUMN("rider_id", ONCE, TEXT, rider_id),
    COLUMN("rider_name", ONCE, TEXT, rider.name),
    COLUMN("rider_picture_url", ONCE, TEXT, rider.picture_url),
    COLUMN("driver_id", ALWAYS, TEXT, driver_id),
    COLUMN("driver_name", ALWAYS, TEXT, driver.name),
    COLUMN("driver_picture_url", ALWAYS, TEXT, driver.picture_url),
    COLUMN("driver_plate", ALWAYS, TEXT, driver.plate),
    COLUMN("driver_make", ALWAYS, TEXT, driver.make),
    COLUMN("driver_model", ALWAYS, TEXT, driver.model),
    COLUMN("driver_product", ALWAYS, TEXT, driver.product),
    COLUMN("product", ONCE, TEXT, product),
    COLUMN("idempotency_key", ONCE, TEXT, idempotency_key),
    COLUMN("pickup_lat", ONCE, DOUBLE, pickup.lat),
    COLUMN("pickup_lng", ONCE, DOUBLE, pickup.lng),
    COLUMN("destination_lat", ALWAYS, DOUBLE, destination.lat),
    COLUMN("destination_lng", ALWAYS, DOUBLE, destination.lng),
    COLUMN("requested_ms", ONCE, TIME, requested_ms),
    COLUMN("matched_ms", ALWAYS, TIME, matched_ms),
    COLUMN("arrived_ms", ALWAYS, TIME, arrived_ms),
    COLUMN("picked_up_ms", ALWAYS, TIME, picked_up_ms),
    COLUMN("ended_ms", ALWAYS, TIME, ended_ms),
    COLUMN("give_up_ms", ALWAYS, TIME, give_up_ms),
};
const ff_table ff_rides_table = TABLE("rides", ride_columns);
#undef ROW

#define ROW ff_offer
static const ff_column claim_columns[] = {
    COLUMN("id", ONCE, TEXT, id),
    COLUMN("ride_id", ONCE, TEXT, ride_id),
    COLUMN("driver_id", ONCE, TEXT, driver_id),
    NAMED("state", ALWAYS, ff_offer_state_names, state),
    COLUMN("eta_ms", ONCE, UINT32, eta_ms),
    COLUMN("made_ms", ONCE, TIME, made_ms),
    COLUMN("expires_ms", ONCE, TIME, expires_ms),
    COLUMN("closed_ms", ALWAYS, TIME, closed_ms),
};
const ff_table ff_claims_table = TABLE("claims", claim_columns);
#undef ROW

#define ROW ff_standing
static const ff_column standing_columns[] = {
    COLUMN("driver_id", ONCE, TEXT, id),
    COLUMN("offline", ALWAYS, BOOL, offline),
    COLUMN("acceptance", ALWAYS, DOUBLE, acceptance),
};
const ff_table ff_standings_table = TABLE("standings", standing_columns);
#undef ROW

#define ROW ff_profile_record
static const ff_column profile_columns[] = {
    NAMED("role", ONCE, ff_role_names, person.role),
    COLUMN("id", ONCE, TEXT, person.id),
    COLUMN("name", ALWAYS, TEXT, profile.name),
    COLUMN("picture_url", ALWAYS, TEXT, profile.picture_url),
    COLUMN("plate", ALWAYS, TEXT, profile.plate),
    COLUMN("make", ALWAYS, TEXT, profile.make),
    COLUMN("model", ALWAYS, TEXT, profile.model),
    COLUMN("product", ALWAYS, TEXT, profile.product),
};
const ff_table ff_profiles_table = TABLE("profiles", profile_columns);
#undef ROW

#define ROW ff_event
static const ff_column event_columns[] = {
    COLUMN("id", ONCE, TEXT, id),
    COLUMN("type", ONCE, TEXT, type),
    COLUMN("city", ONCE, TEXT, city),
    COLUMN("epoch", ONCE, INT64, epoch),
    COLUMN("at_ms", ONCE, INT64, at_ms),
    NAMED("author_role", ONCE, ff_role_names, author.role),
    COLUMN("author_id", ONCE, TEXT, author.id),
    COLUMN("data", ONCE, STRING, data),
};
const ff_table ff_events_table = TABLE("events", event_columns);
#undef ROW

#define ROW ff_lease
static const ff_column city_columns[] = {
    COLUMN("name", ONCE, TEXT, city),
    COLUMN("epoch", ALWAYS, INT64, epoch),
    COLUMN("now_ms", ALWAYS, INT64, now_ms),
};
const ff_table ff_cities_table = TABLE("cities", city_columns);
#undef ROW

static void add_item(GString *list, const char *prefix, const char *name) {
    g_string_append_printf(list, "%s%s%s", list->len > 0 ? ", " : "", prefix, name);
}

char *ff_table_expand(const ff_table *table, const char *sql) {
    g_autoptr(GString) columns = g_string_new("");
    g_autoptr(GString) values = g_string_new("");
    g_autoptr(GString) updates = g_string_new("");
    for (size_t i = 0; i < table->column_count; i++) {
        const ff_column *column = &table->columns[i];
        add_item(columns, "", column->name);
        add_item(values, "$", column->name);
        if (column->writes == FF_WRITE_ALWAYS) {
            add_item(updates, "", column->name);
            g_string_append_printf(updates, " = $%s", column->name);
        }
    }
    GString *text = g_string_new(sql);
    g_string_replace(text, "{columns}", columns->str, 0);
    g_string_replace(text, "{values}", values->str, 0);
    g_string_replace(text, "{updates}", updates->str, 0);
    return g_string_free(text, false);
}

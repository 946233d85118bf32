#include "store/columns.h"

#include "store/store.h"

/* ROW names the struct at hand. */
#define PLACE(field) offsetof(ROW, field), sizeof(((ROW *)NULL)->field)
#define COLUMN(name, writes, type, field)                                                          \
    {name, FF_WRITE_##writes, FF_COLUMN_##type, PLACE(field), NULL}
#define NAMED(name, writes, names, field)                                                          \
    {name, FF_WRITE_##writes, FF_COLUMN_NAME, PLACE(field), names}
#define TABLE(name, columns) {name, sizeof(ROW), columns, G_N_ELEMENTS(columns)}

#define TERMS                                                                                      \
    COLUMN("currency", ONCE, TEXT, terms.tariff.currency),                                         \
        COLUMN("decimals", ONCE, INT64, terms.tariff.decimals),                                    \
        COLUMN("base", ONCE, INT64, terms.tariff.base),                                            \
        COLUMN("per_km", ONCE, INT64, terms.tariff.per_km),                                        \
        COLUMN("per_min", ONCE, INT64, terms.tariff.per_min),                                      \
        COLUMN("minimum", ONCE, INT64, terms.tariff.minimum),                                      \
        COLUMN("free_wait_s", ONCE, INT64, terms.tariff.free_wait_s),                              \
        COLUMN("wait_per_min", ONCE, INT64, terms.tariff.wait_per_min),                            \
        COLUMN("free_cancel_s", ONCE, INT64, terms.tariff.free_cancel_s),                          \
        COLUMN("cancel_fee", ONCE, INT64, terms.tariff.cancel_fee),                                \
        COLUMN("no_show_fee", ONCE, INT64, terms.tariff.no_show_fee),                              \
        COLUMN("night_ppm", ONCE, INT64, terms.tariff.night_ppm),                                  \
        COLUMN("tax_ppm", ONCE, INT64, terms.tariff.tax_ppm),                                      \
        COLUMN("upfront", ONCE, BOOL, terms.tariff.upfront),                                       \
        COLUMN("margin_ppm", ONCE, INT64, terms.tariff.margin_ppm),                                \
        COLUMN("margin_s", ONCE, INT64, terms.tariff.margin_s),                                    \
        COLUMN("surge", ONCE, INT64, terms.surge), COLUMN("night", ONCE, BOOL, terms.night),       \
        COLUMN("quoted_distance_m", ALWAYS, INT64, terms.distance_m),                              \
        COLUMN("quoted_duration_s", ALWAYS, INT64, terms.duration_s),                              \
        COLUMN("quoted_fare_cents", ALWAYS, INT64, terms.fare_cents),                              \
        COLUMN("fixed", ONCE, BOOL, terms.fixed),                                                  \
        COLUMN("quoted_surcharge_cents", ALWAYS, INT64, terms.surcharge_cents),                    \
        COLUMN("quoted_flat_cents", ALWAYS, INT64, terms.flat_cents)

#define STOP(n)                                                                                    \
    COLUMN("stop" #n "_lat", ALWAYS, DOUBLE, wishes.stops.points[n].lat),                          \
        COLUMN("stop" #n "_lng", ALWAYS, DOUBLE, wishes.stops.points[n].lng)
#define WISHES                                                                                     \
    COLUMN("pickup_at_ms", ONCE, TIME, wishes.pickup_at_ms),                                       \
        COLUMN("pickup_zone", ONCE, TEXT, pickup_zone),                                            \
        COLUMN("seats", ONCE, INT64, wishes.needs.seats),                                          \
        COLUMN("attributes", ONCE, TEXT, wishes.needs.attributes),                                 \
        COLUMN("stop_count", ALWAYS, INT64, wishes.stops.count), STOP(0), STOP(1), STOP(2),        \
        STOP(3)

_Static_assert(FF_LINE_COUNT == 13 && FF_STOPS_MAX == 4,
               "each line of a receipt and each stop needs its columns");

#define ROW ff_ride
static const ff_column ride_columns[] = {
    COLUMN("id", ONCE, TEXT, id),
    COLUMN("version", ALWAYS, UINT32, version),
    NAMED("status", ALWAYS, ff_ride_status_names, status),
    NAMED("reason", ALWAYS, ff_ride_reason_names, reason),
    COLUMN("queued", ALWAYS, BOOL, queued),
    COLUMN("rider_id", ONCE, TEXT, rider_id),
    COLUMN("rider_name", ONCE, TEXT, rider.name),
    COLUMN("rider_picture_url", ONCE, TEXT, rider.picture_url),
    COLUMN("rider_ratings", ONCE, INT64, rider.reputation.count),
    COLUMN("rider_stars", ONCE, INT64, rider.reputation.stars),
    COLUMN("driver_id", SELDOM, TEXT, driver_id),
    COLUMN("driver_name", ALWAYS, TEXT, driver.name),
    COLUMN("driver_picture_url", ALWAYS, TEXT, driver.picture_url),
    COLUMN("driver_plate", ALWAYS, TEXT, driver.plate),
    COLUMN("driver_make", ALWAYS, TEXT, driver.make),
    COLUMN("driver_model", ALWAYS, TEXT, driver.model),
    COLUMN("driver_product", ALWAYS, TEXT, driver.product),
    COLUMN("driver_ratings", ALWAYS, INT64, driver.reputation.count),
    COLUMN("driver_stars", ALWAYS, INT64, driver.reputation.stars),
    COLUMN("product", ONCE, TEXT, product),
    COLUMN("idempotency_key", ONCE, TEXT, idempotency_key),
    COLUMN("pickup_lat", ONCE, DOUBLE, pickup.lat),
    COLUMN("pickup_lng", ONCE, DOUBLE, pickup.lng),
    COLUMN("destination_lat", ALWAYS, DOUBLE, destination.lat),
    COLUMN("destination_lng", ALWAYS, DOUBLE, destination.lng),
    COLUMN("requested_ms", ONCE, TIME, requested_ms),
    COLUMN("matched_ms", ALWAYS, TIME, matched_ms),
    COLUMN("promoted_ms", ALWAYS, TIME, promoted_ms),
    COLUMN("arrived_ms", ALWAYS, TIME, arrived_ms),
    COLUMN("picked_up_ms", ALWAYS, TIME, picked_up_ms),
    COLUMN("ended_ms", ALWAYS, TIME, ended_ms),
    COLUMN("give_up_ms", ALWAYS, TIME, give_up_ms),
    COLUMN("quote_id", ONCE, TEXT, quote_id),
    TERMS,
    NAMED("basis", ALWAYS, ff_basis_names, fare.basis),
    COLUMN("base_cents", ALWAYS, INT64, fare.lines[FF_LINE_BASE]),
    COLUMN("distance_cents", ALWAYS, INT64, fare.lines[FF_LINE_DISTANCE]),
    COLUMN("time_cents", ALWAYS, INT64, fare.lines[FF_LINE_TIME]),
    COLUMN("minimum_cents", ALWAYS, INT64, fare.lines[FF_LINE_MINIMUM]),
    COLUMN("night_cents", ALWAYS, INT64, fare.lines[FF_LINE_NIGHT]),
    COLUMN("surge_cents", ALWAYS, INT64, fare.lines[FF_LINE_SURGE]),
    COLUMN("waiting_cents", ALWAYS, INT64, fare.lines[FF_LINE_WAITING]),
    COLUMN("cancellation_cents", ALWAYS, INT64, fare.lines[FF_LINE_CANCELLATION]),
    COLUMN("no_show_cents", ALWAYS, INT64, fare.lines[FF_LINE_NO_SHOW]),
    COLUMN("tax_cents", ALWAYS, INT64, fare.lines[FF_LINE_TAX]),
    COLUMN("distance_m", ALWAYS, INT64, usage.distance_m),
    COLUMN("duration_s", ALWAYS, INT64, usage.duration_s),
    COLUMN("waiting_s", ALWAYS, INT64, usage.waiting_s),
    NAMED("method", ALWAYS, ff_method_names, method),
    COLUMN("final_by_ms", ALWAYS, TIME, final_by_ms),
    COLUMN("stars_by_rider", ALWAYS, INT64, stars_by_rider),
    COLUMN("stars_by_driver", ALWAYS, INT64, stars_by_driver),
    WISHES,
    COLUMN("booked_ms", ONCE, TIME, booked_ms),
    COLUMN("stops_made", ALWAYS, INT64, stops_made),
    COLUMN("rerouted", ALWAYS, BOOL, rerouted),
    NAMED("source", ONCE, ff_source_names, source),
    COLUMN("open_ended", ALWAYS, BOOL, open_ended),
    COLUMN("pin", ONCE, TEXT, pin),
    COLUMN("pin_failures", ALWAYS, INT64, pin_failures),
    NAMED("payment", ALWAYS, ff_payment_names, payment),
    COLUMN("rider_phone", ONCE, TEXT, rider.phone),
    COLUMN("driver_phone", ALWAYS, TEXT, driver.phone),
    COLUMN("driver_seats", ALWAYS, INT64, driver.features.seats),
    COLUMN("driver_attributes", ALWAYS, TEXT, driver.features.attributes),
    COLUMN("surcharge_cents", ALWAYS, INT64, fare.lines[FF_LINE_SURCHARGE]),
    COLUMN("flat_cents", ALWAYS, INT64, fare.lines[FF_LINE_FLAT]),
    COLUMN("adjustment_cents", ALWAYS, INT64, fare.lines[FF_LINE_ADJUSTMENT]),
    COLUMN("adjustment_reason", ALWAYS, TEXT, adjustment_reason),
};
const ff_table ff_rides_table = TABLE("rides", ride_columns);
#undef ROW

#define ROW ff_offer
static const ff_column claim_columns[] = {
    COLUMN("id", ONCE, TEXT, id),
    COLUMN("ride_id", ONCE, TEXT, ride_id),
    COLUMN("driver_id", ONCE, TEXT, driver_id),
    COLUMN("slot", ONCE, BOOL, queued), /* Only a promotion changes it. */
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
    COLUMN("clock_offset_ms", ALWAYS, INT64, clock_offset_ms),
    COLUMN("suspended", ALWAYS, BOOL, suspended),
    COLUMN("queue", ALWAYS, TEXT, queue),
    COLUMN("queued_ms", ALWAYS, TIME, queued_ms),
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
    COLUMN("ratings", ONCE, INT64, profile.reputation.count),
    COLUMN("stars", ONCE, INT64, profile.reputation.stars),
    COLUMN("phone", ALWAYS, TEXT, profile.phone),
    COLUMN("seats", ALWAYS, INT64, profile.features.seats),
    COLUMN("attributes", ALWAYS, TEXT, profile.features.attributes),
};
const ff_table ff_profiles_table = TABLE("profiles", profile_columns);
#undef ROW

#define ROW ff_quote
static const ff_column quote_columns[] = {
    COLUMN("id", ONCE, TEXT, id),
    COLUMN("rider_id", ONCE, TEXT, rider_id),
    COLUMN("product", ONCE, TEXT, product),
    COLUMN("pickup_lat", ONCE, DOUBLE, pickup.lat),
    COLUMN("pickup_lng", ONCE, DOUBLE, pickup.lng),
    COLUMN("destination_lat", ONCE, DOUBLE, destination.lat),
    COLUMN("destination_lng", ONCE, DOUBLE, destination.lng),
    COLUMN("made_ms", ONCE, INT64, made_ms),
    COLUMN("expires_ms", ONCE, INT64, expires_ms),
    TERMS,
    WISHES,
};
const ff_table ff_quotes_table = TABLE("quotes", quote_columns);
#undef ROW

#define ROW ff_surge_record
static const ff_column surge_columns[] = {
    COLUMN("cell", ONCE, INT64, cell), /* The top bit of an H3 index is zero. */
    COLUMN("product", ONCE, TEXT, product),  COLUMN("multiplier", ALWAYS, INT64, multiplier),
    COLUMN("demand", ALWAYS, INT64, demand), COLUMN("supply", ALWAYS, INT64, supply),
};
const ff_table ff_surges_table = TABLE("surges", surge_columns);
#undef ROW

#define ROW ff_chunk
static const ff_column chunk_columns[] = {
    COLUMN("ride_id", ONCE, TEXT, ride_id),
    {"fixes", FF_WRITE_ONCE, FF_COLUMN_FIXES, 0, sizeof(ROW), NULL},
};
const ff_table ff_chunks_table = TABLE("chunks", chunk_columns);
#undef ROW

#define ROW ff_demand_record
static const ff_column demand_columns[] = {
    COLUMN("rider_id", ONCE, TEXT, rider_id),
    COLUMN("product", ONCE, TEXT, product),
    COLUMN("pickup_lat", ONCE, DOUBLE, pickup.lat),
    COLUMN("pickup_lng", ONCE, DOUBLE, pickup.lng),
    COLUMN("at_ms", ONCE, INT64, at_ms),
};
const ff_table ff_demands_table = TABLE("(rides or quotes)", demand_columns);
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

#define ROW ff_residence
static const ff_column people_columns[] = {
    NAMED("role", ONCE, ff_role_names, person.role),
    COLUMN("id", ONCE, TEXT, person.id),
    COLUMN("city", ALWAYS, TEXT, city),
    COLUMN("version", ALWAYS, INT64, version),
};
const ff_table ff_people_table = TABLE("people", people_columns);
#undef ROW

#define ROW ff_pass
static const ff_column pass_columns[] = {
    NAMED("role", ONCE, ff_role_names, person.role), COLUMN("id", ONCE, TEXT, person.id),
    COLUMN("invitation", ALWAYS, TEXT, invitation),  COLUMN("redemption", ALWAYS, TEXT, redemption),
    COLUMN("invited_ms", ALWAYS, TIME, invited_ms),  COLUMN("expires_ms", ALWAYS, TIME, expires_ms),
    COLUMN("joined_ms", ALWAYS, TIME, joined_ms),    COLUMN("revoked_ms", ALWAYS, TIME, revoked_ms),
};
const ff_table ff_passes_table = TABLE("passes", pass_columns);
#undef ROW

static void add_item(GString *list, const char *prefix, const char *name) {
    g_string_append_printf(list, "%s%s%s", list->len > 0 ? ", " : "", prefix, name);
}

static void add_update(GString *list, const char *name) {
    add_item(list, "", name);
    g_string_append_printf(list, " = $%s", name);
}

char *ff_table_expand(const ff_table *table, const char *sql) {
    g_autoptr(GString) columns = g_string_new("");
    g_autoptr(GString) values = g_string_new("");
    g_autoptr(GString) updates = g_string_new("");
    g_autoptr(GString) usual_updates = g_string_new("");
    for (size_t i = 0; i < table->column_count; i++) {
        const ff_column *column = &table->columns[i];
        add_item(columns, "", column->name);
        add_item(values, "$", column->name);
        if (column->writes != FF_WRITE_ONCE) {
            add_update(updates, column->name);
        }
        if (column->writes == FF_WRITE_ALWAYS) {
            add_update(usual_updates, column->name);
        }
    }
    GString *text = g_string_new(sql);
    g_string_replace(text, "{columns}", columns->str, 0);
    g_string_replace(text, "{values}", values->str, 0);
    g_string_replace(text, "{updates}", updates->str, 0);
    g_string_replace(text, "{usual_updates}", usual_updates->str, 0);
    return g_string_free(text, false);
}

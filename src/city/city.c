/* The city's front door: its life, its clock, and the table of commands. */
#include "city/state.h"

#include <inttypes.h>

/* For what concerns only the bus that brought it. */
static ff_status acknowledge(G_GNUC_UNUSED ff_city *city, G_GNUC_UNUSED const ff_command *command,
                             G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                             G_GNUC_UNUSED ff_error *error) {
    reply->kind = FF_MESSAGE_DONE;
    return FF_OK;
}

static const struct {
    ff_handler *handle;
    bool positional; /* Like a position, it neither needs the store nor waits for it. */
} commands[FF_COMMAND_COUNT] = {
    [FF_COMMAND_PINGS] = {ff_handle_pings, true},
    [FF_COMMAND_NEARBY] = {ff_handle_nearby, true},
    [FF_COMMAND_RIDER_LOCATION] = {ff_handle_rider_location, true},
    [FF_COMMAND_STREAM_DROPPED] = {ff_handle_stream_dropped, true},
    [FF_COMMAND_GET_SURGE] = {ff_handle_get_surge, true},
    [FF_COMMAND_LIST_PRODUCTS] = {ff_handle_list_products, true},
    [FF_COMMAND_VIEW] = {ff_handle_view, true},
    [FF_COMMAND_LIST_DRIVERS] = {ff_handle_list_drivers, true},
    [FF_COMMAND_GET_FIGURES] = {ff_handle_get_figures, true},
    [FF_COMMAND_UNFOLLOW] = {acknowledge, true},
    [FF_COMMAND_POSITIONS] = {ff_handle_positions, true},
    [FF_COMMAND_QUOTE] = {ff_handle_quote, false},
    [FF_COMMAND_RATE] = {ff_handle_rate, false},
    [FF_COMMAND_SET_DUTY] = {ff_handle_set_duty, false},
    [FF_COMMAND_GET_STATE] = {ff_handle_get_state, false},
    [FF_COMMAND_BOOK] = {ff_handle_book, false},
    [FF_COMMAND_GET_RIDE] = {ff_handle_get_ride, false},
    [FF_COMMAND_STEP] = {ff_handle_step, false},
    [FF_COMMAND_RESPOND] = {ff_handle_respond, false},
    [FF_COMMAND_GET_PROFILE] = {ff_handle_get_profile, false},
    [FF_COMMAND_PUT_PROFILE] = {ff_handle_put_profile, false},
    [FF_COMMAND_LIST_LIVE] = {ff_handle_list_live, false},
};

ff_city *ff_city_create(const ff_rules *rules, const ff_roads *roads, uint64_t seed,
                        ff_outlet outlet) {
    ff_city *city = g_new0(ff_city, 1);
    city->rules = *rules;
    city->roads = roads;
    city->router = ff_router_create(roads);
    city->random = ff_random_seeded(seed);
    ff_gate_init(&city->gate, outlet);
    ff_roster_init(&city->drivers);
    city->silence_ms = FF_NEVER;
    city->index = ff_index_create();
    city->finishing = ff_index_create();
    ff_census_init(&city->census);
    ff_pulse_init(city);
    city->directory.keys = g_ptr_array_new_with_free_func(g_free);
    city->viewed.cars = g_array_new(false, false, sizeof(ff_viewed_car));
    city->viewed.cells = g_array_new(false, false, sizeof(ff_viewed_cell));
    ff_rides_init(city);
    ff_matching_init(city);
    ff_trails_init(city);
    ff_suggestions_init(city);
    city->surge.listed = g_array_new(false, false, sizeof(ff_surge_cell));
    ff_demand_load(city, &(ff_snapshot){0});
    return city;
}

void ff_city_destroy(ff_city *city) {
    if (city == NULL) {
        return;
    }
    ff_surge_destroy(city->surge.cells);
    g_array_unref(city->surge.listed);
    ff_suggestions_clear(city);
    ff_trails_clear(city);
    ff_matching_clear(city);
    ff_rides_clear(city);
    g_array_unref(city->viewed.cells);
    g_array_unref(city->viewed.cars);
    g_ptr_array_unref(city->directory.keys);
    ff_pulse_clear(city);
    ff_census_clear(&city->census);
    ff_index_destroy(city->finishing);
    ff_index_destroy(city->index);
    ff_roster_clear(&city->drivers);
    ff_gate_clear(&city->gate);
    ff_router_destroy(city->router);
    g_free(city);
}

void ff_city_join(ff_city *city, const ff_realm *realm) {
    city->realm = realm;
    city->place = ff_realm_find(realm, city->rules.name);
    FF_CHECK(city->place != FF_NO_CITY && !ff_city_is_loaded(city));
}

bool ff_city_is_loaded(const ff_city *city) {
    return city->gate.working;
}

static void set_time(ff_city *city, int64_t now_ms) {
    city->now_ms = MAX(city->now_ms, now_ms);
    if (city->pulse.due_ms <= city->now_ms) {
        ff_pulse_catch_up(city);
    }
}

void ff_city_advance(ff_city *city, int64_t now_ms) {
    set_time(city, now_ms);
    city->author = (ff_person){.role = FF_SYSTEM};
    ff_positions_expire(city);
    if (ff_city_is_loaded(city)) {
        ff_rides_expire(city);
        ff_demand_update(city);
        ff_suggestions_update(city);
    }
}

int64_t ff_city_due_ms(const ff_city *city) {
    int64_t due_ms = city->silence_ms;
    if (ff_city_is_loaded(city)) {
        due_ms = MIN(due_ms, ff_timers_next_ms(&city->ride_timers));
        due_ms = MIN(due_ms, ff_matching_due_ms(city));
        due_ms = MIN(due_ms, city->surge.due_ms);
        due_ms = MIN(due_ms, ff_suggestions_due_ms(city));
    }
    return due_ms;
}

bool ff_city_needs(const ff_city *city, const ff_command *command, ff_lookup *out) {
    if (commands[command->kind].positional || !ff_city_is_loaded(city)) {
        return false;
    }
    *out = (ff_lookup){0};
    switch (command->kind) {
    case FF_COMMAND_BOOK:
        out->rider_id = command->subject.id;
        out->quote_id = command->booking.quote_id;
        memcpy(out->idempotency_key, command->booking.idempotency_key, sizeof out->idempotency_key);
        return true;
    case FF_COMMAND_GET_RIDE:
    case FF_COMMAND_STEP:
    case FF_COMMAND_RATE:
        out->ride_id = command->target;
        return !g_hash_table_contains(city->rides_by_id, command->target.text);
    case FF_COMMAND_RESPOND:
        out->offer_id = command->target;
        return !g_hash_table_contains(city->claims_by_id, command->target.text);
    case FF_COMMAND_GET_PROFILE:
    case FF_COMMAND_PUT_PROFILE:
        out->rider_id = command->subject.id;
        return command->subject.role == FF_RIDER;
    default:
        return false;
    }
}

void ff_city_handle(ff_city *city, const ff_command *command, const ff_recollection *recalled,
                    int64_t now_ms) {
    static const ff_recollection nothing;
    ff_handler *handle = commands[command->kind].handle;
    ff_city_advance(city, now_ms);
    city->author = command->author;

    /* Not zeroed as a whole: that would cost a ping a tenth of its time. */
    ff_message reply;
    reply.ticket = command->ticket;
    reply.to_rider.text[0] = reply.to_driver.text[0] = '\0';
    bool positional = commands[command->kind].positional;
    ff_error error;
    ff_status status;
    if (handle == NULL) {
        status = FF_FAIL(&error, FF_MALFORMED, "a city takes no command %d", (int)command->kind);
    } else if (positional || ff_city_is_loaded(city)) {
        status = handle(city, command, recalled != NULL ? recalled : &nothing, &reply, &error);
    } else {
        status = FF_FAIL(&error, FF_UNAVAILABLE, "the store is not available; try again shortly");
    }
    if (status != FF_OK) {
        reply.kind = FF_MESSAGE_ERROR;
        reply.error = error;
    }

    if (reply.ticket == 0) {
        return;
    }
    bool vouches = reply.kind == FF_MESSAGE_VERDICTS && reply.verdicts.vouches;
    if ((positional && !vouches) || !ff_city_is_loaded(city)) {
        ff_gate_bypass(&city->gate, &reply, city->now_ms);
    } else {
        ff_gate_post(&city->gate, &reply, city->now_ms);
    }
}

void ff_city_renew(ff_city *city) {
    ff_gate_want_group(&city->gate);
}

bool ff_city_seal(ff_city *city, ff_group *out) {
    return ff_gate_seal(&city->gate, city->now_ms, out);
}

void ff_city_stored(ff_city *city, int64_t now_ms) {
    set_time(city, now_ms);
    ff_pulse_count_stored(city, city->gate.stages[0].changes);
    ff_gate_release(&city->gate, city->now_ms);
    ff_rides_evict(city);
}

void ff_city_store_failed(ff_city *city, int64_t now_ms) {
    set_time(city, now_ms);
    ff_gate_fail(&city->gate, city->now_ms);
}

int64_t ff_city_record(ff_city *city, ff_change *change) {
    change->at_ms = city->now_ms;
    change->author = city->author;
    return ff_gate_record(&city->gate, change);
}

ff_id ff_city_new_id(ff_city *city) {
    uint64_t high = ff_random_bits(&city->random) >> 32, low = ff_random_bits(&city->random);
    ff_id id = {0};
    g_snprintf(id.text, sizeof id.text, "%s-%08" PRIx64 "%016" PRIx64, city->rules.name, high, low);
    return id;
}

bool ff_city_made(const ff_city *city, const ff_id *id) {
    const char *name = city->rules.name;
    return g_str_has_prefix(id->text, name) && strrchr(id->text, '-') == id->text + strlen(name);
}

ff_status ff_city_find_product(const ff_city *city, const char *field, const char *name,
                               int8_t *out, ff_error *error) {
    *out = (int8_t)(name[0] == '\0' ? 0 : ff_rules_find_product(&city->rules, name));
    if (*out != FF_NO_PRODUCT) {
        return FF_OK;
    }
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < city->rules.product_count; i++) {
        g_string_append_printf(known, "%s%s", i > 0 ? ", " : "", city->rules.products[i].name);
    }
    return FF_FAIL(error, FF_UNKNOWN_PRODUCT, "%s '%s' is not offered here; the products are %s",
                   field, name, known->str);
}

/* The city's front door: its life, its clock, and the table of commands. */
#include "city/state.h"

#include <inttypes.h>

enum { ID_TICK_MS = 100 };

/* For what concerns only the bus that brought it. */
static ff_status acknowledge(G_GNUC_UNUSED ff_city *city, G_GNUC_UNUSED const ff_command *command,
                             G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                             G_GNUC_UNUSED ff_error *error) {
    reply->kind = FF_MESSAGE_DONE;
    return FF_OK;
}

/* The runner has read the files, and set what they hold. */
static ff_status note_reload(ff_city *city, const ff_command *command,
                             const ff_recollection *recalled, ff_message *reply, ff_error *error) {
    ff_city_record_act(city, "prices_reloaded", NULL, "");
    return ff_handle_list_products(city, command, recalled, reply, error);
}

static const struct {
    ff_handler *handle;
    bool positional; /* Like a position, it neither needs the store nor waits for it. */
    bool among_many; /* Means nothing to a city that is the only one. */
} commands[FF_COMMAND_COUNT] = {
    [FF_COMMAND_PINGS] = {.handle = ff_handle_pings, .positional = true},
    [FF_COMMAND_NEARBY] = {.handle = ff_handle_nearby, .positional = true},
    [FF_COMMAND_RIDER_LOCATION] = {.handle = ff_handle_rider_location, .positional = true},
    [FF_COMMAND_STREAM_DROPPED] = {.handle = ff_handle_stream_dropped, .positional = true},
    [FF_COMMAND_GET_SURGE] = {.handle = ff_handle_get_surge, .positional = true},
    [FF_COMMAND_LIST_PRODUCTS] = {.handle = ff_handle_list_products, .positional = true},
    [FF_COMMAND_VIEW] = {.handle = ff_handle_view, .positional = true},
    [FF_COMMAND_LIST_DRIVERS] = {.handle = ff_handle_list_drivers, .positional = true},
    [FF_COMMAND_GET_FIGURES] = {.handle = ff_handle_get_figures, .positional = true},
    [FF_COMMAND_UNFOLLOW] = {.handle = acknowledge, .positional = true},
    [FF_COMMAND_POSITIONS] = {.handle = ff_handle_positions, .positional = true},
    [FF_COMMAND_QUOTE] = {.handle = ff_handle_quote},
    [FF_COMMAND_RATE] = {.handle = ff_handle_rate},
    [FF_COMMAND_SET_DUTY] = {.handle = ff_handle_set_duty},
    [FF_COMMAND_GET_STATE] = {.handle = ff_handle_get_state},
    [FF_COMMAND_BOOK] = {.handle = ff_handle_book},
    [FF_COMMAND_GET_RIDE] = {.handle = ff_handle_get_ride},
    [FF_COMMAND_STEP] = {.handle = ff_handle_step},
    [FF_COMMAND_RESPOND] = {.handle = ff_handle_respond},
    [FF_COMMAND_GET_PROFILE] = {.handle = ff_handle_get_profile},
    [FF_COMMAND_PUT_PROFILE] = {.handle = ff_handle_put_profile},
    [FF_COMMAND_LIST_LIVE] = {.handle = ff_handle_list_live},
    [FF_COMMAND_RESTORE] = {.handle = ff_handle_restore},
    [FF_COMMAND_ASSIGN] = {.handle = ff_handle_assign},
    [FF_COMMAND_HAIL] = {.handle = ff_handle_hail},
    [FF_COMMAND_SUSPEND] = {.handle = ff_handle_suspend},
    [FF_COMMAND_REROUTE] = {.handle = ff_handle_reroute},
    [FF_COMMAND_PAY] = {.handle = ff_handle_pay},
    [FF_COMMAND_ADJUST] = {.handle = ff_handle_adjust},
    [FF_COMMAND_RELOAD] = {.handle = note_reload},
    [FF_COMMAND_INVITE] = {.handle = ff_handle_invite},
    [FF_COMMAND_REDEEM] = {.handle = ff_handle_redeem},
    [FF_COMMAND_REVOKE] = {.handle = ff_handle_revoke},
    [FF_COMMAND_ERASE_RIDER] = {.handle = ff_handle_erase_rider},
    [FF_COMMAND_LIST_UPCOMING] = {.handle = ff_handle_list_upcoming},
    [FF_COMMAND_LIST_RANKS] = {.handle = ff_handle_list_ranks, .positional = true},
    [FF_COMMAND_LIST_PASSES] = {.handle = ff_handle_list_passes},
    [FF_COMMAND_DISPATCH] = {.handle = ff_handle_dispatch, .among_many = true},
    [FF_COMMAND_RELEASE] = {.handle = ff_handle_release, .among_many = true},
    [FF_COMMAND_WELCOME] = {.handle = ff_handle_welcome, .positional = true, .among_many = true},
    [FF_COMMAND_LEND] = {.handle = ff_handle_lend, .positional = true, .among_many = true},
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
    ff_ranks_init(city);
    ff_passes_init(city);
    ff_trails_init(city);
    ff_suggestions_init(city);
    ff_residence_init(city);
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
    ff_residence_clear(city);
    ff_suggestions_clear(city);
    ff_trails_clear(city);
    ff_passes_clear(city);
    ff_ranks_clear(city);
    ff_zones_destroy(city->zones);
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
    g_array_set_size(city->borders.papers, city->drivers.count);
    ff_residence_forget(city);
}

void ff_city_set_prices(ff_city *city, const ff_product *products, ff_zones *zones) {
    memcpy(city->rules.products, products, city->rules.product_count * sizeof *products);
    g_autoptr(ff_zones) outdated G_GNUC_UNUSED = city->zones;
    city->zones = zones;
    ff_ranks_follow_zones(city);
}

const ff_zones *ff_city_zones(const ff_city *city) {
    return city->zones;
}

bool ff_city_is_loaded(const ff_city *city) {
    return city->gate.working;
}

ff_status ff_city_check_loaded(const ff_city *city, ff_error *error) {
    return ff_city_is_loaded(city)
               ? FF_OK
               : FF_FAIL(error, FF_UNAVAILABLE, "the store is not available; try again shortly");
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
        if (city->realm != NULL) {
            ff_loans_expire(city);
        }
        ff_demand_update(city);
        ff_suggestions_update(city);
        ff_ranks_tend(city);
    }
}

int64_t ff_city_due_ms(const ff_city *city) {
    int64_t due_ms = city->silence_ms;
    if (ff_city_is_loaded(city)) {
        due_ms = MIN(due_ms, ff_timers_next_ms(&city->ride_timers));
        due_ms = MIN(due_ms, ff_matching_due_ms(city));
        due_ms = MIN(due_ms, ff_loans_due_ms(city));
        due_ms = MIN(due_ms, city->surge.due_ms);
        due_ms = MIN(due_ms, ff_suggestions_due_ms(city));
        due_ms = MIN(due_ms, city->ranks.due_ms);
    }
    return due_ms;
}

static bool needs_records(const ff_city *city, const ff_command *command, ff_lookup *out) {
    switch (command->kind) {
    case FF_COMMAND_BOOK:
    case FF_COMMAND_HAIL:
        out->rider_id = command->kind == FF_COMMAND_BOOK ? command->subject.id : command->target;
        out->quote_id = command->booking.quote_id;
        memcpy(out->idempotency_key, command->booking.idempotency_key, sizeof out->idempotency_key);
        return true;
    case FF_COMMAND_GET_RIDE:
    case FF_COMMAND_STEP:
    case FF_COMMAND_RATE:
    case FF_COMMAND_ASSIGN:
    case FF_COMMAND_REROUTE:
    case FF_COMMAND_PAY:
    case FF_COMMAND_ADJUST:
        out->ride_id = command->target;
        return !g_hash_table_contains(city->rides_by_id, command->target.text);
    case FF_COMMAND_RESTORE:
        out->ride_id = command->digest.id;
        out->rider_id = command->digest.rider_id;
        return true;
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

bool ff_city_needs(const ff_city *city, const ff_command *command, ff_lookup *out) {
    if (!ff_city_is_loaded(city) || (commands[command->kind].positional && city->realm == NULL)) {
        return false;
    }
    *out = (ff_lookup){0};
    bool needs_residence = city->realm != NULL && ff_admission_needs(city, command, &out->person);
    return needs_records(city, command, out) || needs_residence;
}

static ff_status carry_out(ff_city *city, const ff_command *command,
                           const ff_recollection *recalled, ff_message *reply, ff_error *error) {
    ff_handler *handle = commands[command->kind].handle;
    if (handle == NULL || (commands[command->kind].among_many && city->realm == NULL)) {
        return FF_FAIL(error, FF_MALFORMED, "this city takes no command %d", (int)command->kind);
    }
    if (!commands[command->kind].positional) {
        FF_TRY(ff_city_check_loaded(city, error));
    }
    if (city->realm != NULL) {
        FF_TRY(ff_admission_check(city, command, recalled, reply, error));
        if (reply->kind == FF_MESSAGE_ELSEWHERE) {
            return FF_OK;
        }
    }
    return handle(city, command, recalled, reply, error);
}

/* An ELSEWHERE may rest on a move that is not yet stored. */
static bool waits_for_store(const ff_command *command, const ff_message *reply) {
    return !commands[command->kind].positional || reply->kind == FF_MESSAGE_ELSEWHERE ||
           (reply->kind == FF_MESSAGE_VERDICTS && reply->verdicts.vouches);
}

void ff_city_handle(ff_city *city, const ff_command *command, const ff_recollection *recalled,
                    int64_t now_ms) {
    static const ff_recollection nothing;
    ff_city_advance(city, now_ms);
    city->author = command->author;

    /* Not zeroed as a whole: that would cost a ping a tenth of its time. */
    ff_message reply;
    reply.ticket = command->ticket;
    reply.to_rider.text[0] = reply.to_driver.text[0] = '\0';
    reply.omitted = 0;
    ff_error error;
    if (carry_out(city, command, recalled != NULL ? recalled : &nothing, &reply, &error) != FF_OK) {
        reply.kind = FF_MESSAGE_ERROR;
        reply.error = error;
    }

    if (reply.ticket == 0 && reply.kind == FF_MESSAGE_ELSEWHERE) {
        reply.kind = FF_MESSAGE_MOVED; /* So that the next one, at least, finds its way. */
        ff_gate_post(&city->gate, &reply, city->now_ms);
    } else if (reply.ticket == 0) {
        return;
    } else if (waits_for_store(command, &reply) && ff_city_is_loaded(city)) {
        ff_gate_post(&city->gate, &reply, city->now_ms);
    } else {
        ff_gate_bypass(&city->gate, &reply, city->now_ms);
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
    ff_departures_evict(city);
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

void ff_city_record_act(ff_city *city, const char *what, const ff_person *person,
                        const char *reason) {
    ff_change change = {.kind = FF_CHANGE_ACT, .act.what = what};
    if (person != NULL) {
        change.act.person = *person;
    }
    g_strlcpy(change.act.reason, reason, sizeof change.act.reason);
    ff_city_record(city, &change);
}

/* The time comes first, so that new ids share a few pages of the store's indexes. */
ff_id ff_city_new_id(ff_city *city) {
    ff_id id = {0};
    g_snprintf(id.text, sizeof id.text, "%s-%08" PRIx32 "%016" PRIx64, city->rules.name,
               (uint32_t)(city->now_ms / ID_TICK_MS), ff_random_bits(&city->random));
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

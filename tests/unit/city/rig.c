#include "rig.h"

ff_point east(double metres) {
    return ff_point_moved((ff_point){41.15, -8.61}, 90, metres);
}

static void deliver(void *context, const ff_message *message) {
    rig *r = context;
    g_array_append_vals(r->said, message, 1);
    if (message->kind == FF_MESSAGE_VERDICTS) {
        r->verdict = message->verdicts.items[0];
        assert_true(message->verdicts.idle_count == 0 ||
                    message->verdicts.idle_count == message->verdicts.count);
        r->next_ping_ms = ff_next_ping_ms(message);
    }
}

void rig_restart(rig *r) {
    ff_city_destroy(r->city);
    r->city = ff_city_create(
        &r->rules, r->roads, (uint64_t)r->epoch,
        (ff_outlet){.deliver = deliver, .context = r, .omits_positions = r->omits_positions});
    if (r->make_zones != NULL) {
        ff_city_set_prices(r->city, r->rules.products, r->make_zones());
    }
    rig_load(r);
}

ff_rules rig_rules(void) {
    ff_tariff tariff = {.currency = "EUR",
                        .decimals = 2,
                        .base = 300,
                        .per_km = 1000,
                        .per_min = 60,
                        .minimum = 400,
                        .free_wait_s = 120,
                        .wait_per_min = 30,
                        .free_cancel_s = 60,
                        .cancel_fee = 250,
                        .no_show_fee = 500};
    return (ff_rules){
        .name = "test",
        .time_zone = g_time_zone_new_utc(),
        .products = {{"standard", 4, .tariff = tariff}, {"xl", 6, .tariff = tariff}},
        .product_count = 2,
        .attributes = "wheelchair,child_seat,pets,bike_rack",
        .driver = {.ttl_ms = 20000,
                   .ping_interval_ms = 4000,
                   .en_route_silence_ms = 120000,
                   .max_speed_kmh = 250,
                   .max_count = 1000},
        .offer = {.timeout_ms = 15000, .cooldown_ms = 30000},
        .match = {FF_MATCH_BATCH, 1000, 3000, 720, 60, 0.02, 1},
        .back_to_back = {.look_ahead_s = 180, .overrun_s = 120},
        .give_up_s = 300,
        .quote_ttl_s = 180,
        .surge = {.interval_ms = 60000,
                  .window_s = 300,
                  .step = 25,
                  .cap = 200,
                  .min_riders = 3,
                  .hold_s = 600,
                  .bands = {{300, 200}},
                  .band_count = 1},
        .trail = {.save_s = 30, .gap_s = 45, .grace_s = 600},
        .schedule = {.lead_s = 120, .late_s = 900, .max_days = 30},
        .queue_grace_s = 300,
    };
}

rig *rig_create(void) {
    rig *r = g_new0(rig, 1);
    r->rules = rig_rules();
    r->roads = ff_roads_create_straight((ff_road_options){1, 500});
    r->matcher = ff_matcher_create(r->roads);
    r->meter = ff_meter_create(r->roads);
    r->now_ms = 1734952389000;
    r->stored = g_array_new(false, false, sizeof(ff_change));
    r->said = g_array_new(false, false, sizeof(ff_message));
    rig_restart(r);
    return r;
}

void rig_destroy(rig *r) {
    ff_city_destroy(r->city);
    ff_matcher_destroy(r->matcher);
    ff_meter_destroy(r->meter);
    ff_roads_destroy(r->roads);
    g_time_zone_unref(r->rules.time_zone);
    g_array_unref(r->stored);
    g_array_unref(r->said);
    g_free(r);
}

static const ff_change *change_at(const rig *r, guint place) {
    return &g_array_index(r->stored, ff_change, place);
}

static ff_recollection recall(const rig *r, const ff_lookup *lookup) {
    ff_recollection found = {0};
    for (guint i = 0; i < r->stored->len; i++) {
        const ff_change *c = change_at(r, i);
        if (c->kind == FF_CHANGE_RIDE &&
            (ff_id_equal(&c->ride.id, &lookup->ride_id) ||
             (lookup->idempotency_key[0] && ff_id_equal(&c->ride.rider_id, &lookup->rider_id) &&
              strcmp(c->ride.idempotency_key, lookup->idempotency_key) == 0))) {
            found.ride = c->ride;
        }
        if (c->kind == FF_CHANGE_OFFER && ff_id_equal(&c->offer.id, &lookup->offer_id)) {
            found.offer = c->offer;
        }
        if (c->kind == FF_CHANGE_QUOTE && ff_id_equal(&c->quote.id, &lookup->quote_id)) {
            found.quote = c->quote;
        }
    }
    return found;
}

static ff_ride stored_ride(const rig *r, ff_id id) {
    return recall(r, &(ff_lookup){.ride_id = id}).ride;
}

static void note_demand(ff_snapshot *s, ff_id rider, const char *product, ff_point pickup,
                        int64_t at_ms) {
    ff_demand_record *demand = &s->demands[s->demand_count++];
    *demand = (ff_demand_record){.rider_id = rider, .pickup = pickup, .at_ms = at_ms};
    g_strlcpy(demand->product, product, sizeof demand->product);
}

static void add_to_snapshot(const rig *r, const ff_change *c, ff_snapshot *s) {
    s->now_ms = c->at_ms;
    if (c->kind == FF_CHANGE_RIDE && c->ride.version == 1) {
        ff_ride ride = stored_ride(r, c->ride.id);
        s->rides[s->ride_count] = ride;
        s->ride_count += ff_ride_is_open(&ride);
        note_demand(s, ride.rider_id, ride.product, ride.pickup, ride.requested_ms);
    } else if (c->kind == FF_CHANGE_OFFER && c->offer.state == FF_OFFER_OPEN &&
               c->news == FF_NEWS_STATUS) {
        s->offers[s->offer_count] = recall(r, &(ff_lookup){.offer_id = c->offer.id}).offer;
        s->offer_count += ff_ride_is_live(stored_ride(r, c->offer.ride_id).status);
    } else if (c->kind == FF_CHANGE_TRAIL) {
        ff_ride ride = stored_ride(r, c->chunk.ride_id);
        s->trails[s->trail_count] = c->chunk;
        s->trail_count += ff_ride_is_open(&ride);
    } else if (c->kind == FF_CHANGE_QUOTE) {
        note_demand(s, c->quote.rider_id, c->quote.product, c->quote.pickup, c->quote.made_ms);
    } else if (c->kind == FF_CHANGE_SURGE) {
        s->surges[s->surge_count++] = c->surge;
    } else if (c->kind == FF_CHANGE_PROFILE) {
        s->profiles[s->profile_count++] = c->profile;
    } else if (c->kind == FF_CHANGE_DUTY || c->kind == FF_CHANGE_STANDING) {
        size_t place = 0;
        while (place < s->standing_count &&
               !ff_id_equal(&s->standings[place].id, &c->standing.id)) {
            place++;
        }
        s->standings[place] = c->standing;
        s->standing_count = MAX(s->standing_count, place + 1);
    } else if (c->kind == FF_CHANGE_PASS) {
        s->passes[s->pass_count++] = c->pass;
    }
}

void rig_load(rig *r) {
    guint room = r->stored->len;
    ff_snapshot s = {.epoch = ++r->epoch,
                     .rides = g_new(ff_ride, room),
                     .offers = g_new(ff_offer, room),
                     .standings = g_new(ff_standing, room),
                     .profiles = g_new(ff_profile_record, room),
                     .trails = g_new(ff_chunk, room),
                     .surges = g_new(ff_surge_record, room),
                     .passes = g_new(ff_pass, room),
                     .demands = g_new(ff_demand_record, room)};
    for (guint i = 0; i < room; i++) {
        add_to_snapshot(r, change_at(r, i), &s);
    }
    ff_city_load(r->city, &s, r->now_ms);
    ff_snapshot_clear(&s);
}

ff_ticket rig_send(rig *r, ff_command command) {
    command.ticket = ++r->ticket;
    ff_metering *metering = ff_city_needs_meter(r->city, &command, r->now_ms);
    if (metering != NULL) {
        ff_metering_run(metering, r->meter);
        ff_city_handle_metered(r->city, &command, metering, r->now_ms);
        return command.ticket;
    }
    ff_lookup lookup;
    bool needs = ff_city_needs(r->city, &command, &lookup);
    ff_recollection recalled = needs ? recall(r, &lookup) : (ff_recollection){0};
    ff_city_handle(r->city, &command, needs ? &recalled : NULL, r->now_ms);
    return command.ticket;
}

const ff_message *rig_reply(const rig *r, ff_ticket ticket) {
    for (guint i = r->said->len; i-- > 0;) {
        if (g_array_index(r->said, ff_message, i).ticket == ticket) {
            return &g_array_index(r->said, ff_message, i);
        }
    }
    return NULL;
}

bool rig_store(rig *r) {
    ff_group group;
    if (!ff_city_seal(r->city, &group)) {
        return false;
    }
    g_array_append_vals(r->stored, group.changes, (guint)group.change_count);
    ff_city_stored(r->city, r->now_ms);
    return true;
}

void settle(rig *r) {
    ff_batch *batch = ff_city_gather(r->city, r->now_ms);
    if (batch != NULL) {
        ff_matcher_solve(r->matcher, batch);
        ff_city_apply(r->city, batch, r->now_ms);
    }
    for (ff_metering *metering; (metering = ff_city_next_metering(r->city)) != NULL;) {
        ff_metering_run(metering, r->meter);
        ff_city_metered(r->city, metering, r->now_ms);
    }
    rig_store(r);
}

void wait_ms(rig *r, int64_t ms) {
    int64_t end_ms = r->now_ms + ms;
    while (ff_city_due_ms(r->city) <= end_ms) {
        r->now_ms = MAX(r->now_ms, ff_city_due_ms(r->city));
        settle(r);
    }
    r->now_ms = end_ms;
}

void wait_pinging(rig *r, int64_t ms, const char *driver, double metres) {
    for (; ms > 0; ms -= 4000) {
        ping(r, driver, metres);
        wait_ms(r, MIN(ms, 4000));
    }
}

ff_message ask(rig *r, ff_command command) {
    ff_ticket ticket = rig_send(r, command);
    settle(r);
    assert_non_null(rig_reply(r, ticket));
    return *rig_reply(r, ticket);
}

ff_command command_of(ff_command_kind kind, ff_role role, const char *who) {
    ff_person person = {role, ff_id_of(who)};
    return (ff_command){.kind = kind, .author = person, .subject = person};
}

ff_command booking_of(const char *rider, double metres, const char *key) {
    ff_command command = command_of(FF_COMMAND_BOOK, FF_RIDER, rider);
    command.booking = (ff_booking){.pickup = east(metres), .destination = east(metres + 2000)};
    g_strlcpy(command.booking.idempotency_key, key, sizeof command.booking.idempotency_key);
    return command;
}

ff_status status_of(const ff_message *reply) {
    return reply->kind == FF_MESSAGE_ERROR ? reply->error.status : FF_OK;
}

ff_ping_verdict ping(rig *r, const char *driver, double metres) {
    ff_ping one = {ff_id_of(driver), {east(metres), FF_NO_HEADING}, 0};
    ff_ticket ticket =
        rig_send(r, (ff_command){.kind = FF_COMMAND_PINGS, .pings = {&one, .count = 1}});
    assert_non_null(rig_reply(r, ticket));
    return r->verdict;
}

size_t count_nearby(rig *r) {
    ff_command command = {.kind = FF_COMMAND_NEARBY, .nearby = {east(0), 50000, .limit = 20}};
    return rig_reply(r, rig_send(r, command))->cars.count;
}

ff_id book(rig *r, const char *rider, double metres) {
    ff_message reply = ask(r, booking_of(rider, metres, ""));
    assert_int_equal(reply.kind, FF_MESSAGE_RIDE);
    return reply.ride.ride.id;
}

ff_status respond(rig *r, const char *driver, ff_id offer, bool accept) {
    ff_command command = command_of(FF_COMMAND_RESPOND, FF_DRIVER, driver);
    command.target = offer;
    command.accept = accept;
    ff_message reply = ask(r, command);
    return status_of(&reply);
}

ff_status step(rig *r, ff_role role, const char *who, ff_id ride, ff_step step) {
    ff_command command = command_of(FF_COMMAND_STEP, role, who);
    command.target = ride;
    command.step = step;
    ff_message reply = ask(r, command);
    return status_of(&reply);
}

ff_ride ride_of(rig *r, ff_id ride) {
    ff_command command = command_of(FF_COMMAND_GET_RIDE, FF_OPERATOR, "desk");
    command.target = ride;
    ff_message reply = ask(r, command);
    assert_int_equal(reply.kind, FF_MESSAGE_RIDE);
    return reply.ride.ride;
}

ff_offer offer_of(rig *r, const char *driver) {
    ff_message reply = ask(r, command_of(FF_COMMAND_GET_STATE, FF_DRIVER, driver));
    return reply.state.has_offer ? reply.state.offer.offer : (ff_offer){0};
}

ff_id take_ride(rig *r, const char *driver) {
    ff_offer offer = offer_of(r, driver);
    assert_int_equal(respond(r, driver, offer.id, true), FF_OK);
    return offer.ride_id;
}

size_t count_pushes(const rig *r, ff_message_kind kind) {
    size_t count = 0;
    for (guint i = 0; i < r->said->len; i++) {
        const ff_message *message = &g_array_index(r->said, ff_message, i);
        count += message->ticket == 0 && message->kind == kind;
    }
    return count;
}

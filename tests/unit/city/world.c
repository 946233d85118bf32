#include "world.h"

enum { HOPS_MAX = 8 };

typedef struct {
    enum { RECALL, ENROL, COMMIT, LOAD } kind;
    bool has_run, has_failed, is_second;
    ff_command command;
    ff_lookup lookup;
    ff_recollection recalled;
    ff_enrolment people[8];
    size_t count;
    ff_group group;
    ff_snapshot snapshot;
} job;

typedef struct {
    ff_command command;
    int place, hops;
    bool is_routed, is_releasing, is_answered;
    ff_message reply;
} call;

typedef struct {
    ff_message message;
    void *borrowed;
} letter;

static void destroy_letter(void *item) {
    g_free(((letter *)item)->borrowed);
    g_free(item);
}

static void destroy_job(void *item) {
    ff_snapshot_clear(&((job *)item)->snapshot);
    g_free(item);
}

static void deliver(void *context, const ff_message *message) {
    world *w = ((town *)context)->world;
    bool is_post = message->kind == FF_MESSAGE_REFERRAL || message->kind == FF_MESSAGE_MOVED;
    w->hints += message->kind == FF_MESSAGE_MOVED;
    w->referrals += message->kind == FF_MESSAGE_REFERRAL;
    if (is_post ? w->loses_post : message->ticket == 0) {
        return;
    }
    letter *next = g_new(letter, 1);
    *next = (letter){.message = *message};
    ff_command *command = &next->message.referral.command;
    if (message->kind == FF_MESSAGE_REFERRAL && command->kind == FF_COMMAND_PINGS) {
        command->pings.items = next->borrowed =
            g_memdup2(command->pings.items, command->pings.count * sizeof(ff_ping));
    } else if (message->kind == FF_MESSAGE_REFERRAL && command->kind == FF_COMMAND_POSITIONS) {
        command->positions.items = next->borrowed =
            g_memdup2(command->positions.items, command->positions.count * sizeof(ff_whereabouts));
    }
    g_queue_push_tail(&w->post, next);
}

static void witness(void *context, G_GNUC_UNUSED int64_t now_ms, G_GNUC_UNUSED const ff_ping *pings,
                    G_GNUC_UNUSED const uint8_t *verdicts, size_t count) {
    ((town *)context)->witnessed += count;
}

static void queue(town *t, const job *next) {
    g_queue_push_tail(&t->jobs, g_memdup2(next, sizeof *next));
}

void world_restart(world *w, int place) {
    town *t = &w->towns[place];
    g_queue_clear_full(&t->jobs, destroy_job);
    ff_city_destroy(t->city);
    ff_rules rules = w->rules;
    g_strlcpy(rules.name, t->name, sizeof rules.name);
    t->city = ff_city_create(&rules, w->roads, (uint64_t)++w->epoch,
                             (ff_outlet){.deliver = deliver, .witness = witness, .context = t});
    if (w->make_zones != NULL) {
        ff_city_set_prices(t->city, rules.products, w->make_zones());
    }
    if (w->ledger.has_directory) {
        ff_city_join(t->city, &w->realm);
    }
    queue(t, &(job){.kind = LOAD});
}

world *world_create(void) {
    static const char *const names[] = {"west", "mid", "east"};
    static const double borders_m[] = {-20000, 0, MID_ENDS_M, 30000};
    static const uint64_t neighbours[] = {1 << MID, 1 << WEST | 1 << EAST, 1 << MID};
    world *w = g_new0(world, 1);
    w->rules = rig_rules();
    w->roads = ff_roads_create_straight((ff_road_options){1, 500});
    w->matcher = ff_matcher_create(w->roads);
    w->meter = ff_meter_create(w->roads);
    w->now_ms = 1734952389000;
    w->contacts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    w->calls = g_ptr_array_new_with_free_func(g_free);
    ledger_init(&w->ledger);
    w->realm.count = TOWN_COUNT;
    for (int i = 0; i < TOWN_COUNT; i++) {
        ff_realm_city *city = &w->realm.cities[i];
        g_strlcpy(city->name, names[i], sizeof city->name);
        city->territory = ff_territory_of_bounds(
            (ff_bounds){{41, east(borders_m[i]).lng}, {41.3, east(borders_m[i + 1]).lng}});
        city->neighbours = neighbours[i];
        w->towns[i] = (town){.world = w, .name = names[i]};
        world_restart(w, i);
    }
    world_settle(w);
    return w;
}

void world_destroy(world *w) {
    for (int i = 0; i < TOWN_COUNT; i++) {
        g_queue_clear_full(&w->towns[i].jobs, destroy_job);
        ff_city_destroy(w->towns[i].city);
    }
    g_queue_clear_full(&w->post, destroy_letter);
    g_hash_table_unref(w->contacts);
    g_ptr_array_unref(w->calls);
    ledger_clear(&w->ledger);
    ff_realm_clear(&w->realm);
    ff_matcher_destroy(w->matcher);
    ff_meter_destroy(w->meter);
    ff_roads_destroy(w->roads);
    g_time_zone_unref(w->rules.time_zone);
    g_free(w);
}

/* A runner's part. */

static void take(town *t, const ff_command *command, bool is_second) {
    ff_lookup lookup;
    if (ff_city_needs(t->city, command, &lookup)) {
        queue(
            t,
            &(job){.kind = RECALL, .is_second = is_second, .command = *command, .lookup = lookup});
    } else {
        ff_city_handle(t->city, command, NULL, t->world->now_ms);
    }
}

void world_pump(world *w, int place) {
    town *t = &w->towns[place];
    ff_batch *batch = ff_city_gather(t->city, w->now_ms);
    if (batch != NULL) {
        ff_matcher_solve(w->matcher, batch);
        ff_city_apply(t->city, batch, w->now_ms);
    }
    for (ff_metering *metering; (metering = ff_city_next_metering(t->city)) != NULL;) {
        ff_metering_run(metering, w->meter);
        ff_city_metered(t->city, metering, w->now_ms);
    }
    ff_person people[8];
    size_t count = ff_city_next_strangers(t->city, people, G_N_ELEMENTS(people));
    if (count > 0) {
        job enrol = {.kind = ENROL, .count = count};
        for (size_t i = 0; i < count; i++) {
            enrol.people[i].residence.person = people[i];
        }
        queue(t, &enrol);
    }
    ff_group group;
    if (ff_city_seal(t->city, &group)) {
        queue(t, &(job){.kind = COMMIT, .group = group});
    }
}

static void run(town *t, job *j) {
    ledger *l = &t->world->ledger;
    j->has_run = true;
    if (j->kind == RECALL) {
        j->recalled = ledger_recall(l, &j->lookup);
    } else if (j->kind == ENROL) {
        for (size_t i = 0; i < j->count; i++) {
            ledger_enrol(l, t->name, &j->people[i]);
        }
    } else if (j->kind == LOAD) {
        j->snapshot = ledger_load(l, t->name);
        j->snapshot.epoch = ++t->world->epoch;
    } else {
        if (t->next_commit != FAILS_BEFORE) {
            ledger_commit(l, t->name, &j->group);
        }
        j->has_failed = t->next_commit != STORES;
        t->next_commit = STORES;
    }
}

static void finish_recall(town *t, const job *j) {
    ff_person people[FF_CONCERNED_MAX];
    size_t count =
        j->is_second ? 0 : ff_city_must_enrol(t->city, &j->command, &j->recalled, people);
    if (count == 0) {
        ff_city_handle(t->city, &j->command, &j->recalled, t->world->now_ms);
        return;
    }
    job enrol = {.kind = ENROL, .is_second = true, .command = j->command, .count = count};
    for (size_t i = 0; i < count; i++) {
        enrol.people[i].residence.person = people[i];
    }
    queue(t, &enrol);
}

static void finish(town *t, const job *j) {
    int64_t now_ms = t->world->now_ms;
    if (j->kind == RECALL) {
        finish_recall(t, j);
    } else if (j->kind == ENROL) {
        ff_city_enrolled(t->city, j->people, j->count, now_ms);
        if (j->is_second) {
            take(t, &j->command, true);
        }
    } else if (j->kind == LOAD) {
        ff_city_load(t->city, &j->snapshot, now_ms);
    } else if (j->has_failed) {
        ff_city_store_failed(t->city, now_ms);
        queue(t, &(job){.kind = LOAD});
    } else {
        ff_city_stored(t->city, now_ms);
    }
}

bool world_store(world *w, int place) {
    town *t = &w->towns[place];
    job *oldest = g_queue_peek_head(&t->jobs);
    if (oldest != NULL && oldest->has_run) {
        g_queue_pop_head(&t->jobs);
        finish(t, oldest);
        destroy_job(oldest);
    } else if (oldest != NULL) {
        run(t, oldest);
    }
    return oldest != NULL;
}

/* A switchboard's part. */

static ff_ticket place_call(world *w, int place, ff_command command, bool is_routed) {
    command.ticket = w->calls->len + 1;
    call *next = g_new(call, 1);
    *next = (call){.command = command, .place = place, .is_routed = is_routed};
    g_ptr_array_add(w->calls, next);
    take(&w->towns[place], &command, false);
    return command.ticket;
}

ff_ticket world_send(world *w, int place, ff_command command) {
    return place_call(w, place, command, false);
}

ff_ticket world_route(world *w, int place, ff_command command) {
    return place_call(w, place, command, true);
}

const ff_message *world_reply(const world *w, ff_ticket ticket) {
    const call *c = g_ptr_array_index(w->calls, ticket - 1);
    return c->is_answered ? &c->reply : NULL;
}

static void take_reply(world *w, const ff_message *reply) {
    call *c = g_ptr_array_index(w->calls, reply->ticket - 1);
    assert_false(c->is_answered);
    ff_command next = c->command;
    if (c->is_releasing && reply->kind == FF_MESSAGE_DONE) {
        c->is_releasing = false;
        take(&w->towns[c->place], &next, false);
    } else if (c->is_routed && reply->kind == FF_MESSAGE_ELSEWHERE && ++c->hops < HOPS_MAX) {
        c->is_releasing = next.kind == FF_COMMAND_BOOK || next.kind == FF_COMMAND_RESTORE ||
                          next.kind == FF_COMMAND_DISPATCH || next.kind == FF_COMMAND_ASSIGN;
        if (c->is_releasing) {
            next = (ff_command){.kind = FF_COMMAND_RELEASE,
                                .ticket = reply->ticket,
                                .subject = reply->residence.person};
            g_strlcpy(next.release.to, w->towns[c->place].name, sizeof next.release.to);
            next.release.lost_trip_ms =
                c->command.kind == FF_COMMAND_RESTORE
                    ? ff_digest_held_since_ms(&c->command.digest, next.subject.role)
                    : 0;
        }
        take(&w->towns[ff_realm_find(&w->realm, reply->residence.city)], &next, false);
    } else {
        c->is_answered = true;
        c->reply = *reply;
    }
}

static void take_hint(world *w, const ff_message *hint) {
    const ff_person *person = &hint->residence.person;
    const ff_residence *stored =
        g_hash_table_lookup(w->ledger.people[person->role], person->id.text);
    assert_true(hint->residence.version <= stored->version);
    const ff_message *known = g_hash_table_lookup(w->contacts, person->id.text);
    if (person->role == FF_DRIVER &&
        (known == NULL || known->residence.version < hint->residence.version)) {
        g_hash_table_insert(w->contacts, g_strdup(person->id.text), g_memdup2(hint, sizeof *hint));
    }
}

bool world_carry(world *w, guint place_in_post) {
    letter *next = g_queue_pop_nth(&w->post, place_in_post);
    if (next == NULL) {
        return false;
    }
    const ff_message *message = &next->message;
    if (message->kind == FF_MESSAGE_MOVED) {
        take_hint(w, message);
    } else if (message->kind != FF_MESSAGE_REFERRAL) {
        take_reply(w, message);
    } else {
        town *t = &w->towns[ff_realm_find(&w->realm, message->referral.city)];
        if (!t->is_down && message->referral.command.kind == FF_COMMAND_DISPATCH) {
            world_route(w, (int)(t - w->towns), message->referral.command);
        } else if (!t->is_down) {
            take(t, &message->referral.command, false);
        }
    }
    destroy_letter(next);
    return true;
}

/* Conveniences. */

void world_settle(world *w) {
    int rounds = 0;
    for (bool is_busy = true; is_busy;) {
        assert_true(++rounds < 10000);
        is_busy = world_carry(w, 0);
        for (int place = 0; place < TOWN_COUNT; place++) {
            world_pump(w, place);
            is_busy |= world_store(w, place) || w->post.length > 0;
        }
    }
}

void world_wait(world *w, int64_t ms) {
    int64_t end_ms = w->now_ms + ms;
    world_settle(w);
    while (w->now_ms < end_ms) {
        int64_t due_ms = end_ms;
        for (int place = 0; place < TOWN_COUNT; place++) {
            due_ms = MIN(due_ms, ff_city_due_ms(w->towns[place].city));
        }
        w->now_ms = MAX(w->now_ms + 1, due_ms);
        world_settle(w);
    }
}

static ff_message await_reply(world *w, ff_ticket ticket) {
    world_settle(w);
    assert_non_null(world_reply(w, ticket));
    return *world_reply(w, ticket);
}

ff_message world_ask(world *w, int place, ff_command command) {
    return await_reply(w, world_send(w, place, command));
}

ff_message world_call(world *w, int place, ff_command command) {
    return await_reply(w, world_route(w, place, command));
}

/* The reply to a command that must not wait for anything, and is the last thing posted. */
static ff_message ask_at_once(world *w, int place, ff_command command) {
    command.ticket = UINT64_MAX;
    take(&w->towns[place], &command, false);
    letter *last = g_queue_pop_tail(&w->post);
    assert_non_null(last);
    ff_message reply = last->message;
    destroy_letter(last);
    assert_int_equal(reply.ticket, command.ticket);
    return reply;
}

ff_ping_verdict world_ping_at(world *w, int place, const char *driver, double metres) {
    ff_ping one = {ff_id_of(driver), {east(metres), FF_NO_HEADING}, 0};
    ff_command command = {.kind = FF_COMMAND_PINGS,
                          .pings = {&one, .count = 1, .is_gathered = true}};
    return ask_at_once(w, place, command).verdicts.items[0];
}

int world_place_at(const world *w, double metres) {
    return ff_realm_nearest_city(&w->realm, east(metres));
}

ff_ping_verdict world_ping(world *w, const char *driver, double metres) {
    const ff_message *hint = g_hash_table_lookup(w->contacts, driver);
    int place =
        hint != NULL ? ff_realm_find(&w->realm, hint->residence.city) : world_place_at(w, metres);
    return world_ping_at(w, place, driver, metres);
}

size_t world_count_cars(world *w, int place) {
    ff_command command = {.kind = FF_COMMAND_NEARBY,
                          .nearby = {east(0), 50000, .limit = FF_NEARBY_MAX}};
    return ask_at_once(w, place, command).cars.count;
}

ff_city_counts world_counts(const world *w, int place) {
    ff_city_counts counts;
    ff_city_count(w->towns[place].city, &counts);
    return counts;
}

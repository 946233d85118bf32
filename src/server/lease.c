/* Taking a city in the store, keeping it by committing, and giving it up. tenancy.h decides when.
 */
#include "server/errand.h"
#include "sys/say.h"

enum {
    CLOCK_AHEAD_WARNING_MS = 30 * 1000,
    /* Each commit writes the same few pages and waits for the disk, however small it is. So after a
     * group with many changes the next is left to grow, while a quiet city's goes out at once. */
    CHANGES_PER_MS_OF_REST = 2,
    REST_MAX_MS = 25,
};

static int64_t real_ms(void) {
    return (int64_t)(uv_hrtime() / FF_NS_PER_MS);
}

static int64_t sent_ms(const ff_errand *e) {
    return (int64_t)(e->began_ns / FF_NS_PER_MS);
}

static void announce(ff_runner *runner) {
    const ff_tenancy *tenancy = &runner->tenancy;
    ff_message message = {.kind = FF_MESSAGE_NOTICE,
                          .now_ms = ff_runner_now_ms(runner),
                          .epoch = tenancy->epoch,
                          .notice = {.node = tenancy->node,
                                     .tenure = tenancy->tenure,
                                     .epoch = tenancy->epoch,
                                     .successor = runner->lease.successor,
                                     .now_ms = ff_runner_now_ms(runner),
                                     .clock_rate = runner->clock.rate}};
    memcpy(message.notice.city, runner->rules.name, sizeof message.notice.city);
    runner->lease.told = tenancy->tenure;
    if (tenancy->tenure < FF_TENURE_LEAVING) {
        ff_relay_set_active(runner->parts.relay, tenancy->tenure == FF_TENURE_SERVING);
        ff_webhooks_set_active(runner->parts.hooks, tenancy->tenure == FF_TENURE_SERVING);
    }
    ff_bus_publish(runner->parts.bus, &message);
}

static void announce_if_new(ff_runner *runner) {
    if (runner->tenancy.tenure != runner->lease.told) {
        announce(runner);
    }
}

static void catch_up_with(ff_runner *runner, int64_t city_ms) {
    if (city_ms > ff_runner_now_ms(runner)) {
        runner->clock = ff_clock_start(city_ms, runner->clock.rate);
    }
}

/* Bidding: at the start, after a failure, and for as long as another node has the city. */

static void warn_of_strays(const ff_rules *rules, const ff_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->profile_count; i++) {
        const char *product = snapshot->profiles[i].profile.product;
        if (product[0] != '\0' && ff_rules_find_product(rules, product) < 0) {
            ff_say(FF_WARNING, "unknown_product",
                   "drivers of '%s' get no rides, as the settings have no such product", product);
            return;
        }
    }
}

static void warn_if_ahead(const ff_runner *runner, const ff_snapshot *snapshot) {
    int64_t ahead_ms = snapshot->now_ms - ff_runner_now_ms(runner);
    if (ahead_ms > CLOCK_AHEAD_WARNING_MS) {
        ff_say(FF_WARNING, "clock_ahead",
               "the store is %.0f s ahead of this machine's clock, as after a run with clock.rate; "
               "city time goes on from there",
               (double)ahead_ms / 1000);
    }
}

static void load(ff_runner *runner, ff_snapshot *snapshot) {
    warn_of_strays(&runner->rules, snapshot);
    warn_if_ahead(runner, snapshot);
    catch_up_with(runner, snapshot->now_ms);
    runner->counts.takeovers++;
    announce(runner); /* Before the resync that loading sends, which asks things of the owner. */
    ff_city_load(runner->city, snapshot, ff_runner_now_ms(runner));
    ff_snapshot_clear(snapshot);
}

static void say_outcome(const ff_errand *e) {
    const ff_tenancy *before = &e->runner->tenancy;
    const char *city = e->runner->rules.name;
    if (e->status == FF_OK && ff_tenancy_was_last_owner(before)) {
        ff_say(FF_INFO, "store_recovered", "the store of %s works again", city);
    } else if (e->status == FF_OK && before->lease_ms > 0) {
        ff_say(FF_INFO, "city_taken", "this node now owns %s, with %zu open rides", city,
               e->snapshot.ride_count);
    } else if (e->status == FF_CONFLICT && !before->store_works) {
        ff_say(FF_INFO, "standing_by", "another node owns %s; this one stands by", city);
    } else if (e->status != FF_OK && e->status != FF_CONFLICT && before->store_works) {
        ff_say(FF_WARNING, "store_unreachable", "this node cannot bid for %s: %s", city,
               e->error.detail);
    }
}

static ff_errand *create_bid(ff_runner *runner) {
    const ff_tenancy *tenancy = &runner->tenancy;
    ff_errand *e = ff_errand_create(runner);
    e->bid = (ff_bid){tenancy->node, tenancy->lease_ms, ff_tenancy_defers(tenancy, real_ms()),
                      runner->parts.realm};
    runner->lease.bid_out = true;
    return e;
}

static void bid(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->status = ff_store_take_city(e->runner->parts.store, e->runner->rules.name, &e->bid,
                                   &e->snapshot, &e->error);
}

static void bid_later(ff_runner *runner);

static void bid_answered(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_runner *runner = e->runner;
    runner->lease.bid_out = false;
    say_outcome(e);
    ff_tenancy_note_bid(&runner->tenancy, e->status, e->snapshot.epoch, sent_ms(e), real_ms());
    if (e->status == FF_OK) {
        load(runner, &e->snapshot);
    } else {
        announce_if_new(runner);
        bid_later(runner);
    }
    ff_errand_end(e);
}

static void bid_now(uv_timer_t *retry) {
    ff_runner *runner = retry->data;
    if (!runner->lease.bid_out && !ff_city_is_loaded(runner->city) &&
        runner->tenancy.tenure < FF_TENURE_LEAVING) {
        ff_errand_send(create_bid(runner), runner->store_thread, bid, bid_answered);
    }
}

static void bid_later(ff_runner *runner) {
    uv_timer_start(&runner->retry, bid_now, (uint64_t)ff_tenancy_next_bid_ms(&runner->tenancy), 0);
}

/* Committing, which also renews the lease. */

static void note_outcome(const ff_errand *e) {
    ff_runner *runner = e->runner;
    ff_errand_time(e, &runner->counts.commit);
    ff_tenancy_note_commit(&runner->tenancy, e->status, sent_ms(e), real_ms());
    announce_if_new(runner);
    if (e->status == FF_OK) {
        ff_log_events(runner->parts.log, runner->rules.name, &e->group);
        if (e->group.change_count > 0) {
            ff_relay_nudge(runner->parts.relay);
            ff_webhooks_nudge(runner->parts.hooks);
        }
        ff_city_stored(runner->city, ff_runner_now_ms(runner));
    } else {
        runner->lease.failing = true;
        runner->counts.commit_failures++;
        ff_say(FF_ERROR, "store_failed", "%s; %s takes only pings until the store works again",
               e->error.detail, runner->rules.name);
    }
}

static void committed(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    ff_runner *runner = e->runner;
    runner->lease.groups_out--;
    if (!runner->lease.failing) {
        note_outcome(e);
    }
    /* The city may drop its groups only once the store's thread is done with them all. */
    if (runner->lease.failing && runner->lease.groups_out == 0) {
        runner->lease.failing = false;
        ff_city_store_failed(runner->city, ff_runner_now_ms(runner));
        bid_later(runner);
    }
    ff_errand_end(e);
}

uint64_t ff_lease_store(ff_runner *runner) {
    int64_t rest_ms = runner->lease.rested_ms - real_ms();
    if (rest_ms > 0 && runner->on_stopped == NULL) {
        return (uint64_t)rest_ms;
    }
    ff_group group;
    if (!runner->lease.failing && ff_city_seal(runner->city, &group)) {
        ff_errand *e = ff_errand_create(runner);
        e->group = group;
        runner->lease.groups_out++;
        runner->tenancy.sent_ms = sent_ms(e);
        runner->lease.rested_ms =
            sent_ms(e) + (int64_t)MIN(group.change_count / CHANGES_PER_MS_OF_REST, REST_MAX_MS);
        ff_errand_commit(e, committed);
    }
    return UINT64_MAX;
}

static void on_tick(uv_timer_t *tick) {
    ff_runner *runner = tick->data;
    ff_tenancy_wake(&runner->tenancy, real_ms());
    if (ff_city_is_loaded(runner->city) && runner->on_stopped == NULL &&
        ff_tenancy_wants_renewal(&runner->tenancy, real_ms())) {
        ff_city_renew(runner->city);
        ff_runner_pump_soon(runner);
    }
    announce(runner);
}

ff_status ff_lease_start(ff_runner *runner, int64_t lease_ms, ff_error *error) {
    runner->tenancy =
        (ff_tenancy){.node = runner->parts.node,
                     .lease_ms = ff_store_is_shared(runner->parts.store) ? lease_ms : 0};
    ff_errand *e = create_bid(runner);
    bid(&e->job);
    if (e->status != FF_OK && e->status != FF_CONFLICT) {
        *error = e->error;
        g_free(e);
        return error->status;
    }
    bid_answered(&e->job);
    uv_timer_start(&runner->tick, on_tick, 0, FF_NOTICE_INTERVAL_MS);
    return FF_OK;
}

/* Handing over. */

void ff_lease_leave(ff_runner *runner) {
    bool is_owner = ff_tenancy_was_last_owner(&runner->tenancy);
    runner->tenancy.tenure = is_owner ? FF_TENURE_LEAVING : FF_TENURE_GONE;
    announce(runner);
}

static void yield(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    e->status = ff_store_yield_city(e->runner->parts.store, e->runner->rules.name,
                                    e->snapshot.epoch, &e->bid.node, &e->error);
}

static void yielded(ff_job *job) {
    ff_errand *e = (ff_errand *)job;
    const char *city = e->runner->rules.name;
    if (e->status != FF_OK) {
        ff_say(FF_WARNING, "lease_kept", "the lease of %s is left to run out: %s", city,
               e->error.detail);
    } else if (ff_id_is_set(&e->bid.node)) {
        ff_say(FF_INFO, "city_handed_over", "%s goes to %s", city, e->bid.node.text);
    }
    e->runner->tenancy.is_replaced = true;
    ff_errand_end(e);
}

bool ff_lease_give_up(ff_runner *runner) {
    ff_tenancy *tenancy = &runner->tenancy;
    if (!ff_tenancy_may_hold(tenancy)) {
        tenancy->tenure = FF_TENURE_GONE;
        announce_if_new(runner);
        return true;
    }
    runner->lease.successor = ff_tenancy_successor(tenancy, real_ms());
    if (ff_id_is_set(&runner->lease.successor)) {
        ff_city_bequeath(runner->city, &runner->lease.successor);
    }
    ff_errand *e = ff_errand_create(runner);
    e->bid.node = runner->lease.successor;
    e->snapshot.epoch = tenancy->epoch;
    ff_errand_send(e, runner->store_thread, yield, yielded);
    return false;
}

/* The door. */

static void hear(ff_runner *runner, const ff_notice *notice) {
    if (ff_tenure_takes_commands(notice->tenure)) {
        catch_up_with(runner, notice->now_ms);
    }
    if (ff_tenancy_hear(&runner->tenancy, notice, real_ms())) {
        bid_now(&runner->retry);
    }
    announce_if_new(runner);
}

static void report_status(const ff_runner *runner, const ff_command *command) {
    const ff_tenancy *tenancy = &runner->tenancy;
    bool owned = tenancy->tenure == FF_TENURE_SERVING;
    ff_city_status city = {.owned = owned, .served = owned, .epoch = tenancy->epoch};
    memcpy(city.name, runner->rules.name, sizeof city.name);
    ff_runner_reply(
        runner, command,
        &(ff_message){.kind = FF_MESSAGE_STATUS, .status = {&city, 1, owned, runner->clock.rate}});
}

bool ff_runner_admit(ff_runner *runner, const ff_command *command) {
    if (runner->tenancy.lease_ms > 0) {
        ff_tenancy_wake(&runner->tenancy, real_ms());
        announce_if_new(runner);
    }
    bool is_stopping = runner->on_stopped != NULL;
    bool is_for_any_node = command->kind == FF_COMMAND_GET_VITALS ||
                           command->kind == FF_COMMAND_POSITIONS ||
                           command->kind == FF_COMMAND_RELOAD;
    if (command->kind == FF_COMMAND_NOTICE) {
        hear(runner, &command->notice);
    } else if (command->kind == FF_COMMAND_GET_STATUS && !is_stopping) {
        report_status(runner, command);
    } else if (ff_tenure_takes_commands(runner->tenancy.tenure) ||
               (is_for_any_node && !is_stopping)) {
        return true;
    } else {
        ff_runner_refuse(runner, command,
                         is_stopping ? "the server is stopping"
                                     : "this node does not own the city");
    }
    return false;
}

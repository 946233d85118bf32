#include "simulate/dispatcher.h"

#include "base/check.h"
#include "base/timers.h"
#include "city/probes.h"
#include "speeds/live.h"

struct ff_dispatcher {
    ff_city *city;
    ff_matcher *matcher;
    /* The meter has no map. Matching trails to roads would take a third of a run, to find again the
     * way that the simulator itself chose. */
    ff_roads *globe;
    ff_meter *meter;
    ff_live_speeds *speeds;
    ff_push_handler *on_push;
    void *context;
    ff_message reply;
    ff_recollection store; /* All that a simulated rider's booking needs of one. */
};

static void deliver(void *context, const ff_message *message) {
    ff_dispatcher *dispatcher = context;
    if (message->ticket != 0) {
        dispatcher->reply = *message;
    } else if (dispatcher->on_push != NULL) {
        dispatcher->on_push(dispatcher->context, message);
    }
}

ff_dispatcher *ff_dispatcher_create(const ff_settings *settings, ff_roads *roads,
                                    const ff_speed_model *model, uint64_t seed, int64_t now_ms) {
    ff_dispatcher *dispatcher = g_new0(ff_dispatcher, 1);
    ff_outlet outlet = {.deliver = deliver, .context = dispatcher, .omits_positions = true};
    dispatcher->speeds = ff_live_speeds_create(&settings->speeds, roads, model, now_ms);
    dispatcher->city = ff_city_create(&settings->city, roads, seed, outlet);
    dispatcher->matcher = ff_matcher_create(roads);
    dispatcher->globe = ff_roads_create_straight(settings->roads);
    dispatcher->meter = ff_meter_create(dispatcher->globe);
    ff_city_load(dispatcher->city, &(ff_snapshot){.epoch = 1}, now_ms);
    return dispatcher;
}

void ff_dispatcher_destroy(ff_dispatcher *dispatcher) {
    if (dispatcher != NULL) {
        ff_meter_destroy(dispatcher->meter);
        ff_roads_destroy(dispatcher->globe);
        ff_matcher_destroy(dispatcher->matcher);
        ff_city_destroy(dispatcher->city);
        ff_live_speeds_destroy(dispatcher->speeds);
        g_free(dispatcher);
    }
}

void ff_dispatcher_listen(ff_dispatcher *dispatcher, ff_push_handler *handler, void *context) {
    dispatcher->on_push = handler;
    dispatcher->context = context;
}

/* Does the most urgent job that the city has for its owner, if any. */
static bool do_a_job(ff_dispatcher *dispatcher, int64_t now_ms) {
    ff_group group;
    if (ff_city_seal(dispatcher->city, &group)) {
        ff_city_stored(dispatcher->city, now_ms);
        return true;
    }
    ff_metering *metering = ff_city_next_metering(dispatcher->city);
    if (metering != NULL) {
        ff_metering_run(metering, dispatcher->meter);
        ff_city_metered(dispatcher->city, metering, now_ms);
        return true;
    }
    ff_batch *batch = ff_city_gather(dispatcher->city, now_ms);
    if (batch != NULL) {
        ff_matcher_solve(dispatcher->matcher, batch);
        ff_city_apply(dispatcher->city, batch, now_ms);
    }
    return batch != NULL;
}

static void settle(ff_dispatcher *dispatcher, int64_t now_ms) {
    while (do_a_job(dispatcher, now_ms)) {
    }
}

const ff_message *ff_dispatcher_ask(ff_dispatcher *dispatcher, ff_command *command,
                                    int64_t now_ms) {
    command->ticket = 1;
    command->author = command->subject;
    dispatcher->reply.ticket = 0;
    ff_metering *metering = ff_city_needs_meter(dispatcher->city, command, now_ms);
    if (metering != NULL) {
        ff_metering_run(metering, dispatcher->meter);
        ff_city_handle_metered(dispatcher->city, command, metering, now_ms);
    } else {
        ff_city_handle(dispatcher->city, command, &dispatcher->store, now_ms);
    }
    settle(dispatcher, now_ms);
    FF_CHECK(dispatcher->reply.ticket == command->ticket);
    if (dispatcher->reply.kind == FF_MESSAGE_QUOTE) {
        dispatcher->store.quote = dispatcher->reply.quote.quote;
    }
    return &dispatcher->reply;
}

void ff_dispatcher_hold_still(ff_dispatcher *dispatcher, const ff_id *driver_id) {
    ff_city_hold_still(dispatcher->city, driver_id);
}

static int64_t speeds_due_ms(const ff_dispatcher *dispatcher) {
    return ff_live_speeds_due_ms(dispatcher->speeds, ff_city_has_trips(dispatcher->city));
}

void ff_dispatcher_advance(ff_dispatcher *dispatcher, int64_t now_ms) {
    if (speeds_due_ms(dispatcher) <= now_ms &&
        ff_live_speeds_update(dispatcher->speeds, ff_city_probe(dispatcher->city, now_ms))
            .has_changed) {
        ff_city_speeds_changed(dispatcher->city);
    }
    ff_city_advance(dispatcher->city, now_ms);
    settle(dispatcher, now_ms);
}

int64_t ff_dispatcher_due_ms(const ff_dispatcher *dispatcher, bool in_lull) {
    return MIN(ff_city_due_ms(dispatcher->city), in_lull ? FF_NEVER : speeds_due_ms(dispatcher));
}

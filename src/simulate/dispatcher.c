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
    ff_dispatcher *self = context;
    if (message->ticket != 0) {
        self->reply = *message;
    } else if (self->on_push != NULL) {
        self->on_push(self->context, message);
    }
}

ff_dispatcher *ff_dispatcher_create(const ff_settings *settings, ff_roads *roads,
                                    const ff_speed_model *model, uint64_t seed, int64_t now_ms) {
    ff_dispatcher *self = g_new0(ff_dispatcher, 1);
    ff_outlet outlet = {.deliver = deliver, .context = self, .omits_positions = true};
    self->speeds = ff_live_speeds_create(&settings->speeds, roads, model, now_ms);
    self->city = ff_city_create(&settings->city, roads, seed, outlet);
    self->matcher = ff_matcher_create(roads);
    self->globe = ff_roads_create_straight(settings->roads);
    self->meter = ff_meter_create(self->globe);
    ff_city_load(self->city, &(ff_snapshot){.epoch = 1}, now_ms);
    return self;
}

void ff_dispatcher_destroy(ff_dispatcher *self) {
    if (self != NULL) {
        ff_meter_destroy(self->meter);
        ff_roads_destroy(self->globe);
        ff_matcher_destroy(self->matcher);
        ff_city_destroy(self->city);
        ff_live_speeds_destroy(self->speeds);
        g_free(self);
    }
}

void ff_dispatcher_listen(ff_dispatcher *self, ff_push_handler *handler, void *context) {
    self->on_push = handler;
    self->context = context;
}

static void settle(ff_dispatcher *self, int64_t now_ms) {
    for (;;) {
        ff_group group;
        ff_metering *metering;
        ff_batch *batch;
        if (ff_city_seal(self->city, &group)) {
            ff_city_stored(self->city, now_ms);
        } else if ((metering = ff_city_next_metering(self->city)) != NULL) {
            ff_metering_run(metering, self->meter);
            ff_city_metered(self->city, metering, now_ms);
        } else if ((batch = ff_city_gather(self->city, now_ms)) != NULL) {
            ff_matcher_solve(self->matcher, batch);
            ff_city_apply(self->city, batch, now_ms);
        } else {
            return;
        }
    }
}

const ff_message *ff_dispatcher_ask(ff_dispatcher *self, ff_command *command, int64_t now_ms) {
    command->ticket = 1;
    command->author = command->subject;
    self->reply.ticket = 0;
    ff_metering *metering = ff_city_needs_meter(self->city, command, now_ms);
    if (metering != NULL) {
        ff_metering_run(metering, self->meter);
        ff_city_handle_metered(self->city, command, metering, now_ms);
    } else {
        ff_city_handle(self->city, command, &self->store, now_ms);
    }
    settle(self, now_ms);
    FF_CHECK(self->reply.ticket == command->ticket);
    if (self->reply.kind == FF_MESSAGE_QUOTE) {
        self->store.quote = self->reply.quote.quote;
    }
    return &self->reply;
}

void ff_dispatcher_hold_still(ff_dispatcher *self, const ff_id *driver_id) {
    ff_city_hold_still(self->city, driver_id);
}

static int64_t speeds_due_ms(const ff_dispatcher *self) {
    return ff_live_speeds_due_ms(self->speeds, ff_city_has_trips(self->city));
}

void ff_dispatcher_advance(ff_dispatcher *self, int64_t now_ms) {
    if (speeds_due_ms(self) <= now_ms &&
        ff_live_speeds_update(self->speeds, ff_city_probe(self->city, now_ms)).has_changed) {
        ff_city_speeds_changed(self->city);
    }
    ff_city_advance(self->city, now_ms);
    settle(self, now_ms);
}

int64_t ff_dispatcher_due_ms(const ff_dispatcher *self, bool in_lull) {
    return MIN(ff_city_due_ms(self->city), in_lull ? FF_NEVER : speeds_due_ms(self));
}

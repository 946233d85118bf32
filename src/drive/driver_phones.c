#include "drive/driver_phones.h"

#include <inttypes.h>
#include <stdio.h>

enum { TEXT_MAX = 160 };

typedef struct {
    ff_driver_phones *phones;
    uint32_t number;
    char *token;
    ff_feed *feed;
    bool connected;
    bool asked_interval;
    uint64_t epoch;
    ff_holdings holdings;
} phone;

struct ff_driver_phones {
    ff_run *run;
    ff_drivers *drivers;
    phone *all;
    uint32_t connected;
};

static const struct {
    const char *collection, *action, *json;
} calls[FF_ACT_COUNT] = {
    [FF_ACT_ACCEPT] = {"offers", "respond", "{\"response\":\"accept\"}"},
    [FF_ACT_REJECT] = {"offers", "respond", "{\"response\":\"reject\"}"},
    [FF_ACT_ARRIVE] = {"trips", "status", "{\"status\":\"arrived\"}"},
    [FF_ACT_PICK_UP] = {"trips", "status", "{\"status\":\"picked_up\"}"},
    [FF_ACT_COMPLETE] = {"trips", "status", "{\"status\":\"completed\"}"},
    [FF_ACT_DRIVER_CANCEL] = {"trips", "status", "{\"status\":\"cancelled\"}"},
};

static void hear_offer(phone *self, yyjson_val *offer) {
    ff_run *run = self->phones->run;
    ff_id id = ff_field_id(offer, "offer_id");
    ff_run_note(run, ff_holdings_see_offer(&self->holdings, &id), &id);
    ff_drivers_hear_offer(self->phones->drivers, self->number, &id, run->now_ms);
}

static void hear_offer_closed(phone *self, yyjson_val *offer) {
    ff_id id = ff_field_id(offer, "offer_id");
    ff_holdings_see_offer_closed(&self->holdings, &id);
    ff_drivers_hear_offer_closed(self->phones->drivers, self->number, &id);
}

static void hear_ride(phone *self, yyjson_val *json) {
    ff_run *run = self->phones->run;
    ff_ride_news ride;
    if (ff_run_see_ride(run, json, &ride)) {
        ff_run_note(run, ff_holdings_see_ride(&self->holdings, &ride), &ride.id);
        ff_drivers_hear_ride(self->phones->drivers, self->number, &ride, run->now_ms);
    }
}

/* The offer and the ride have come before it; what it adds is that there is none. */
static void hear_state(phone *self, yyjson_val *state) {
    ff_driver_phones *phones = self->phones;
    self->holdings = (ff_holdings){ff_field_id(yyjson_obj_get(state, "offer"), "offer_id"),
                                   ff_field_id(yyjson_obj_get(state, "ride"), "request_id")};
    if (!ff_id_is_set(&self->holdings.ride_id)) {
        ff_drivers_hear_ride(phones->drivers, self->number, NULL, phones->run->now_ms);
    }
    phones->connected += !self->connected;
    self->connected = true;
}

static void hear_verdict(phone *self, yyjson_val *verdict) {
    self->phones->run->report.pings_refused += !yyjson_is_true(yyjson_obj_get(verdict, "accepted"));
    int next_ping_ms = yyjson_get_int(yyjson_obj_get(verdict, "next_ping_ms"));
    if (next_ping_ms > 0) {
        ff_drivers_hear_ping_interval(self->phones->drivers, self->number, next_ping_ms);
    }
}

static void on_message(void *context, yyjson_val *message) {
    static const struct {
        const char *type;
        void (*hear)(phone *self, yyjson_val *message);
    } hearers[] = {
        {"offer", hear_offer}, {"offer_closed", hear_offer_closed}, {"ride", hear_ride},
        {"state", hear_state}, {"pings_rejected", hear_verdict},
    };
    phone *self = context;
    /* Pushes may be lost when the city reloads, so what was held before proves nothing. */
    uint64_t epoch = yyjson_get_uint(yyjson_obj_get(message, "epoch"));
    if (epoch > self->epoch) {
        self->epoch = epoch;
        self->holdings = (ff_holdings){0};
    }
    const char *type = ff_field_text(message, "type");
    for (size_t i = 0; i < G_N_ELEMENTS(hearers); i++) {
        if (strcmp(type, hearers[i].type) == 0) {
            hearers[i].hear(self, message);
        }
    }
}

static void on_opening(void *context) {
    phone *self = context;
    self->epoch = 0;
    self->holdings = (ff_holdings){0};
    self->asked_interval = false;
}

static void on_refused(void *context, int status) {
    const phone *self = context;
    ff_run_fail_on_reply(self->phones->run, "a driver's stream", status, NULL);
}

ff_driver_phones *ff_driver_phones_create(ff_run *run, ff_drivers *drivers) {
    static const ff_feed_handlers handlers = {on_opening, on_message, on_refused};
    const ff_drive_plan *plan = run->plan;
    const char *fleet_name = plan->fleet_name != NULL ? plan->fleet_name : run->name;
    ff_driver_phones *phones = g_new(ff_driver_phones, 1);
    *phones = (ff_driver_phones){run, drivers, g_new(phone, plan->driver_count), 0};
    for (uint32_t i = 0; i < plan->driver_count; i++) {
        ff_person driver = ff_person_numbered(FF_DRIVER, fleet_name, i);
        phone *self = &phones->all[i];
        *self = (phone){.phones = phones, .number = i, .token = ff_run_mint(run, &driver)};
        self->feed = ff_feed_open(run->link, "/v1/driver/stream", self->token, &handlers, self);
    }
    return phones;
}

void ff_driver_phones_destroy(ff_driver_phones *phones) {
    if (phones == NULL) {
        return;
    }
    for (uint32_t i = 0; i < phones->run->plan->driver_count; i++) {
        ff_feed_close(phones->all[i].feed);
        g_free(phones->all[i].token);
    }
    g_free(phones->all);
    g_free(phones);
}

uint32_t ff_driver_phones_connected(const ff_driver_phones *phones) {
    return phones->connected;
}

static void on_ping_answered(void *context, G_GNUC_UNUSED uint32_t tag, int status,
                             yyjson_val *body) {
    phone *self = context;
    if (status == 200) {
        hear_verdict(self, body);
    } else {
        self->asked_interval = false;
    }
}

static void send_ping(phone *self, ff_pose pose) {
    ff_run *run = self->phones->run;
    if (!ff_feed_is_open(self->feed)) {
        return;
    }
    char text[TEXT_MAX];
    int length = snprintf(text, sizeof text,
                          "{\"type\":\"location\",\"lat\":%.6f,\"lng\":%.6f,\"ts\":%" PRId64,
                          pose.point.lat, pose.point.lng, run->server_now_ms);
    if (pose.heading != FF_NO_HEADING) {
        length += snprintf(text + length, sizeof text - length, ",\"heading\":%d", pose.heading);
    }
    text[length++] = '}';
    ff_text json = {text, length};
    run->report.pings++;
    if (self->asked_interval) {
        ff_feed_send(self->feed, json);
        return;
    }
    /* A stream says nothing about a good ping, so the first is a call, to learn next_ping_ms. */
    self->asked_interval = true;
    ff_call call = {"POST", "/v1/driver/location", self->token, NULL, json};
    ff_link_try(run->link, &call, on_ping_answered, self, 0);
}

/* The driver learns the outcome from their stream. A 404 or a 409 means that they were too late. */
static void on_act_answered(void *context, uint32_t kind, int status, yyjson_val *body) {
    ff_run *run = context;
    if (status != 200 && status != 404 && status != 409) {
        ff_run_fail_on_reply(run, calls[kind].json, status, body);
    } else if (status == 200 && kind != FF_ACT_REJECT) {
        ff_ride_news ride;
        ff_run_see_ride(run, body, &ride);
    }
}

static void send_act(const phone *self, const ff_act *act) {
    ff_run *run = self->phones->run;
    g_autofree char *target = g_strjoin("/", "/v1/driver", calls[act->kind].collection,
                                        act->target.text, calls[act->kind].action, NULL);
    const char *json = calls[act->kind].json;
    ff_call call = {"POST", target, self->token, NULL, {json, strlen(json)}};
    ff_link_call(run->link, &call, on_act_answered, run, act->kind);
}

void ff_driver_phones_play(ff_driver_phones *phones) {
    ff_act act;
    while (ff_drivers_act(phones->drivers, phones->run->now_ms, &act)) {
        phone *self = &phones->all[act.person];
        if (act.kind == FF_ACT_PING) {
            send_ping(self, act.pose);
        } else {
            send_act(self, &act);
        }
    }
}

#include "drive/driver_phones.h"

#include "drive/logbook.h"
#include "index/cell.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    TEXT_MAX = 160,
    UPLOAD_PINGS_MAX = 500,
    SURGE_EVERY_MS = 60000,
    PROBE_EVERY_US = 50000,
    RESYNC_PATIENCE_US = 3 * G_USEC_PER_SEC,
    RESTORE_LEAP = 100, /* A ride that is rebuilt gains at least so many versions. */
};

typedef struct {
    ff_driver_phones *phones;
    uint32_t number;
    char *token;
    ff_feed *feed;    /* NULL while the phone has no network. */
    GString *backlog; /* An upload's JSON, yet to be closed; or NULL. */
    uint32_t backlog_count;
    bool connected;
    bool asked_interval;
    bool has_state; /* From this stream. */
    int64_t epoch;
    ff_holdings holdings;
    /* A push may have been lost on its way between nodes. A resync then follows, and until it is
     * overdue a promise only seems broken. */
    struct {
        GList node; /* In `doubting`, while `broken` is set. */
        const char *broken;
        ff_id about;
        int64_t due_us;
    } doubt;
    ff_logbook logbook;
    uint32_t steps_unanswered;
    bool restoring; /* Meanwhile the driver goes on as they were, whatever the stream says. */
} phone;

struct ff_driver_phones {
    ff_run *run;
    ff_drivers *drivers;
    phone *all;
    uint32_t connected, restoring;
    GQueue doubting; /* The oldest first. */
    int64_t surge_due_ms, probe_due_us;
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

static void on_uploaded(void *context, uint32_t count, int status, yyjson_val *body) {
    ff_run *run = context;
    if (status == 200) {
        run->report.pings_uploaded += count;
    } else {
        ff_run_fail_on_reply(run, "a backlog", status, body);
    }
}

static void upload_backlog(phone *self) {
    ff_run *run = self->phones->run;
    g_autoptr(GString) json = g_steal_pointer(&self->backlog);
    if (json != NULL) {
        g_string_append(json, "]}");
        ff_call call = {"POST", "/v1/driver/locations", self->token, NULL, {json->str, json->len}};
        ff_link_call(run->link, &call, on_uploaded, run, self->backlog_count);
        self->backlog_count = 0;
    }
}

static void keep_for_later(phone *self, ff_text ping) {
    self->backlog = self->backlog == NULL ? g_string_new("{\"pings\":[")
                                          : g_string_append_c(self->backlog, ',');
    g_string_append_len(self->backlog, ping.text, (gssize)ping.length);
    if (++self->backlog_count == UPLOAD_PINGS_MAX) {
        upload_backlog(self);
    }
}

/* Doubts. */

static void doubt(phone *self, const char *broken, const ff_id *about) {
    if (broken != NULL && self->doubt.broken == NULL) {
        self->doubt.broken = broken;
        self->doubt.about = *about;
        self->doubt.due_us = g_get_monotonic_time() + RESYNC_PATIENCE_US;
        self->doubt.node.data = self;
        g_queue_push_tail_link(&self->phones->doubting, &self->doubt.node);
    }
}

static void drop_doubt(phone *self) {
    if (self->doubt.broken != NULL) {
        self->doubt.broken = NULL;
        g_queue_unlink(&self->phones->doubting, &self->doubt.node);
    }
}

static void confirm_doubts(ff_driver_phones *phones) {
    int64_t now_us = g_get_monotonic_time();
    for (phone *self;
         (self = g_queue_peek_head(&phones->doubting)) != NULL && self->doubt.due_us <= now_us;) {
        ff_run_note(phones->run, self->doubt.broken, &self->doubt.about);
        drop_doubt(self);
    }
}

/* Restoring a trip. */

static void resend_trail(phone *self) {
    const GPtrArray *pings = self->logbook.pings;
    for (guint i = 0; pings != NULL && i < pings->len; i++) {
        const char *json = pings->pdata[i];
        keep_for_later(self, (ff_text){json, strlen(json)});
    }
    upload_backlog(self);
}

/* The reply is in no order with the pushes, so the driver learns the outcome from a new stream. */
static void on_restored(void *context, uint32_t version, int status, yyjson_val *body) {
    phone *self = context;
    ff_run *run = self->phones->run;
    ff_ride_news ride;
    if (status == 200 && ff_run_see_ride(run, body, FF_NO_EPOCH, &ride)) {
        ff_logbook_hear(&self->logbook, &ride, body);
        if (ride.version >= version + RESTORE_LEAP) {
            run->report.restored++;
            ff_run_note_loss(run, "an acknowledged trip was lost, and rebuilt from its digest",
                             &ride.id);
            resend_trail(self);
        }
    } else if (status == 404 || status == 409) {
        ff_logbook_clear(&self->logbook);
    } else {
        ff_run_fail_on_reply(run, "a digest", status, body);
    }
    self->restoring = false;
    self->phones->restoring--;
    if (self->feed != NULL) {
        ff_feed_reopen(self->feed);
    }
}

/* A server that has had the digest, and still differs from it, knows better. A doubt is settled
 * first, as the new stream would wipe it out. */
static void restore(phone *self) {
    ff_run *run = self->phones->run;
    if (self->restoring || self->logbook.digest == NULL || self->doubt.broken != NULL) {
        return;
    }
    if (self->logbook.presented) {
        ff_logbook_clear(&self->logbook);
        return;
    }
    self->restoring = self->logbook.presented = true;
    self->phones->restoring++;
    run->report.digests_presented++;
    g_autofree char *json = g_strdup_printf("{\"digest\":\"%s\"}", self->logbook.digest);
    ff_call call = {"POST", "/v1/driver/restore", self->token, NULL, {json, strlen(json)}};
    ff_link_call(run->link, &call, on_restored, self, self->logbook.version);
}

/* The stream. */

static void hear_offer(phone *self, yyjson_val *offer) {
    ff_run *run = self->phones->run;
    ff_id id = ff_field_id(offer, "offer_id"), ride_id = ff_field_id(offer, "trip_request_id");
    ff_id driver_id = ff_field_id(offer, "driver_id");
    ff_told_offer(run->told, &id, &ride_id, &driver_id);
    ff_match_watch_offer(&run->matches, &ride_id, g_get_monotonic_time());
    bool queued = yyjson_is_true(yyjson_obj_get(offer, "queued"));
    doubt(self, ff_holdings_see_offer(&self->holdings, &id, queued), &id);
    if (!queued) { /* The server takes the driver to be free. */
        restore(self);
    }
    if (!self->restoring) {
        ff_drivers_hear_offer(self->phones->drivers, self->number, &id, run->now_ms);
    }
}

static void hear_offer_closed(phone *self, yyjson_val *offer) {
    ff_id id = ff_field_id(offer, "offer_id");
    ff_holdings_see_offer_closed(&self->holdings, &id);
    ff_drivers_hear_offer_closed(self->phones->drivers, self->number, &id);
}

static void hear_ride(phone *self, yyjson_val *json) {
    ff_run *run = self->phones->run;
    ff_ride_news ride;
    if (!ff_run_see_ride(run, json, self->epoch, &ride)) {
        return;
    }
    doubt(self, ff_holdings_see_ride(&self->holdings, &ride), &ride.id);
    if (ff_logbook_is_ahead_of(&self->logbook, &ride)) {
        restore(self);
    }
    if (!self->restoring) {
        ff_logbook_hear(&self->logbook, &ride, json);
        self->logbook.presented &= !ff_id_equal(&ride.id, &self->logbook.ride_id);
        ff_drivers_hear_ride(self->phones->drivers, self->number, &ride, run->now_ms);
    }
}

static void hear_suggestion(phone *self, yyjson_val *suggestion) {
    ff_point point;
    if (ff_field_point(suggestion, "point", &point)) {
        ff_drivers_hear_suggestion(self->phones->drivers, self->number, point,
                                   self->phones->run->now_ms);
    }
}

/* The offer and the ride have come before it; what it adds is that there is none. */
static void hear_state(phone *self, yyjson_val *state) {
    ff_driver_phones *phones = self->phones;
    self->holdings = (ff_holdings){ff_field_id(yyjson_obj_get(state, "offer"), "offer_id"),
                                   ff_field_id(yyjson_obj_get(state, "ride"), "request_id"),
                                   ff_field_id(yyjson_obj_get(state, "next_ride"), "request_id")};
    drop_doubt(self);
    phones->run->report.resyncs += self->has_state;
    self->has_state = true;
    if (!ff_id_equal(&self->holdings.ride_id, &self->logbook.ride_id)) {
        restore(self);
    }
    if (self->restoring) {
        return;
    }
    if (!ff_id_is_set(&self->holdings.ride_id)) {
        ff_drivers_hear_ride(phones->drivers, self->number, NULL, phones->run->now_ms);
    } else if (self->steps_unanswered == 0) {
        ff_drivers_repeat_step(phones->drivers, self->number, phones->run->now_ms);
    }
    hear_suggestion(self, yyjson_obj_get(state, "suggestion"));
    phones->connected += !self->connected;
    self->connected = true;
    upload_backlog(self);
}

static void hear_pace(phone *self, yyjson_val *message) {
    int next_ping_ms = yyjson_get_int(yyjson_obj_get(message, "next_ping_ms"));
    if (next_ping_ms > 0 && self->phones->run->plan->ping_ms == 0) {
        ff_drivers_hear_ping_interval(self->phones->drivers, self->number, next_ping_ms);
    }
}

static void hear_verdict(phone *self, yyjson_val *verdict) {
    self->phones->run->report.pings_refused += !yyjson_is_true(yyjson_obj_get(verdict, "accepted"));
    hear_pace(self, verdict);
}

static void on_message(void *context, yyjson_val *message) {
    static const struct {
        const char *type;
        void (*hear)(phone *self, yyjson_val *message);
    } hearers[] = {
        {"offer", hear_offer},
        {"offer_closed", hear_offer_closed},
        {"ride", hear_ride},
        {"state", hear_state},
        {"suggestion", hear_suggestion},
        {"pace", hear_pace},
        {"pings_rejected", hear_verdict},
    };
    phone *self = context;
    /* Pushes may be lost when the city reloads, so what was held before proves nothing. */
    int64_t epoch = ff_field_integer(message, "epoch");
    if (epoch != FF_NO_EPOCH && epoch != self->epoch) {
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
    drop_doubt(self);
    self->has_state = false;
    self->epoch = FF_NO_EPOCH;
    self->holdings = (ff_holdings){0};
    self->asked_interval = false;
}

static void on_refused(void *context, int status) {
    const phone *self = context;
    ff_run_fail_on_reply(self->phones->run, "a driver's stream", status, NULL);
}

static void open_feed(phone *self) {
    static const ff_feed_handlers handlers = {on_opening, on_message, on_refused};
    self->feed =
        ff_feed_open(self->phones->run->link, "/v1/driver/stream", self->token, &handlers, self);
}

ff_driver_phones *ff_driver_phones_create(ff_run *run, ff_drivers *drivers) {
    const ff_drive_plan *plan = run->plan;
    const char *fleet_name = plan->fleet_name != NULL ? plan->fleet_name : run->name;
    ff_driver_phones *phones = g_new(ff_driver_phones, 1);
    *phones = (ff_driver_phones){.run = run,
                                 .drivers = drivers,
                                 .all = g_new(phone, plan->driver_count),
                                 .surge_due_ms = SURGE_EVERY_MS};
    for (uint32_t i = 0; i < plan->driver_count; i++) {
        ff_person driver = ff_person_numbered(FF_DRIVER, fleet_name, i);
        phone *self = &phones->all[i];
        *self = (phone){.phones = phones, .number = i, .token = ff_run_mint(run, &driver)};
        if (plan->ping_ms > 0) {
            ff_drivers_hear_ping_interval(drivers, i, plan->ping_ms);
        }
        open_feed(self);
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
        ff_logbook_clear(&phones->all[i].logbook);
        if (phones->all[i].backlog != NULL) {
            g_string_free(phones->all[i].backlog, true);
        }
    }
    g_free(phones->all);
    g_free(phones);
}

uint32_t ff_driver_phones_connected(const ff_driver_phones *phones) {
    return phones->connected;
}

uint32_t ff_driver_phones_unsettled(const ff_driver_phones *phones) {
    return phones->restoring + phones->doubting.length;
}

/* Acts. */

static void on_ping_answered(void *context, G_GNUC_UNUSED uint32_t tag, int status,
                             yyjson_val *body) {
    phone *self = context;
    if (status == 200) {
        ff_gap_note(&self->phones->run->ping_gap, g_get_monotonic_time());
        hear_verdict(self, body);
    } else {
        self->asked_interval = false;
    }
}

static void send_ping(phone *self, const ff_act *ping) {
    ff_run *run = self->phones->run;
    ff_pose pose = ping->pose;
    char text[TEXT_MAX];
    int length = snprintf(text, sizeof text,
                          "{\"type\":\"location\",\"lat\":%.6f,\"lng\":%.6f,\"ts\":%" PRId64,
                          pose.point.lat, pose.point.lng, run->server_now_ms);
    if (pose.heading != FF_NO_HEADING) {
        length += snprintf(text + length, sizeof text - length, ",\"heading\":%d", pose.heading);
    }
    text[length++] = '}';
    ff_text json = {text, length};
    bool is_open = self->feed != NULL && ff_feed_is_open(self->feed);
    if (ping->metered) {
        ff_logbook_add_ping(&self->logbook, json);
    }
    if (ping->metered && !is_open) {
        keep_for_later(self, json);
    }
    /* A stream says nothing about a good ping. So a phone's first is a call, to learn next_ping_ms,
     * and so is one of the fleet's now and then, to see that pings are being taken. */
    int64_t now_us = g_get_monotonic_time();
    bool is_probe = self->feed != NULL && now_us >= self->phones->probe_due_us;
    if (!is_open && !is_probe) {
        return;
    }
    run->report.pings++;
    if (self->asked_interval && !is_probe) {
        ff_feed_send(self->feed, json);
        return;
    }
    self->phones->probe_due_us = now_us + PROBE_EVERY_US;
    self->asked_interval = true;
    ff_call call = {"POST", "/v1/driver/location", self->token, NULL, json};
    ff_link_try(run->link, &call, on_ping_answered, self, 0);
}

static bool is_step(ff_act_kind kind) {
    return kind != FF_ACT_ACCEPT && kind != FF_ACT_REJECT;
}

static ff_answer_handler on_act_answered;

/* A played driver cannot ask their rider for the PIN, so the office starts the trip. */
static void ring_the_office(phone *self) {
    static const char json[] = "{\"status\":\"picked_up\",\"override_pin\":true}";
    ff_run *run = self->phones->run;
    g_autofree char *token = ff_run_mint(run, &(ff_person){FF_DISPATCHER, ff_id_of(run->name)});
    g_autofree char *target =
        g_strconcat("/v1/driver/trips/", self->logbook.ride_id.text, "/status", NULL);
    self->steps_unanswered++;
    ff_call call = {"POST", target, token, NULL, {json, strlen(json)}};
    ff_link_call(run->link, &call, on_act_answered, self, FF_ACT_PICK_UP);
}

/* The driver learns the outcome from their stream. A 404 or a 409 means that they were too late, or
 * that the server has lost some of the trip. */
static void on_act_answered(void *context, uint32_t kind, int status, yyjson_val *body) {
    phone *self = context;
    ff_run *run = self->phones->run;
    self->steps_unanswered -= is_step(kind);
    ff_ride_news ride;
    if (status == 404 || status == 409) {
        if (is_step(kind)) {
            restore(self);
        }
    } else if (strcmp(ff_field_text(body, "code"), "wrong_pin") == 0) {
        ring_the_office(self);
    } else if (status != 200) {
        ff_run_fail_on_reply(run, calls[kind].json, status, body);
    } else if (kind != FF_ACT_REJECT && ff_run_see_ride(run, body, FF_NO_EPOCH, &ride) &&
               ff_id_equal(&ride.id, &self->logbook.ride_id)) {
        ff_logbook_hear(&self->logbook, &ride, body);
    }
}

static void send_act(phone *self, const ff_act *act) {
    ff_run *run = self->phones->run;
    self->steps_unanswered += is_step(act->kind);
    g_autofree char *target = g_strjoin("/", "/v1/driver", calls[act->kind].collection,
                                        act->target.text, calls[act->kind].action, NULL);
    const char *json = calls[act->kind].json;
    ff_call call = {"POST", target, self->token, NULL, {json, strlen(json)}};
    ff_link_call(run->link, &call, on_act_answered, self, act->kind);
}

static void on_surge(void *context, G_GNUC_UNUSED uint32_t tag, G_GNUC_UNUSED int status,
                     yyjson_val *body) {
    g_autoptr(GArray) spots = g_array_new(false, false, sizeof(ff_surge_spot));
    yyjson_arr_iter features = yyjson_arr_iter_with(yyjson_obj_get(body, "features"));
    for (yyjson_val *feature; (feature = yyjson_arr_iter_next(&features)) != NULL;) {
        yyjson_val *properties = yyjson_obj_get(feature, "properties");
        H3Index cell = g_ascii_strtoull(ff_field_text(properties, "cell"), NULL, 16);
        if (isValidCell(cell)) {
            ff_surge_spot spot = {ff_cell_centre(cell),
                                  yyjson_get_num(yyjson_obj_get(properties, "multiplier"))};
            g_array_append_val(spots, spot);
        }
    }
    ff_drivers_hear_surges(context, (const ff_surge_spot *)spots->data, spots->len);
}

/* One driver asks on behalf of all. */
static void look_at_surge(ff_driver_phones *phones) {
    ff_run *run = phones->run;
    if (run->plan->habits.chase_chance > 0 && phones->surge_due_ms <= run->now_ms) {
        phones->surge_due_ms = run->now_ms + SURGE_EVERY_MS;
        g_autofree char *target = g_strconcat("/v1/surge", run->city_query, NULL);
        ff_call call = {.method = "GET", .target = target, .token = phones->all[0].token};
        ff_link_try(run->link, &call, on_surge, phones->drivers, 0);
    }
}

void ff_driver_phones_play(ff_driver_phones *phones) {
    look_at_surge(phones);
    confirm_doubts(phones);
    ff_act act;
    while (ff_drivers_act(phones->drivers, phones->run->now_ms, &act)) {
        phone *self = &phones->all[act.person];
        switch (act.kind) {
        case FF_ACT_PING:
            send_ping(self, &act);
            break;
        case FF_ACT_LOSE_NETWORK:
            g_clear_pointer(&self->feed, ff_feed_close);
            break;
        case FF_ACT_REGAIN_NETWORK:
            open_feed(self);
            break;
        case FF_ACT_RATE_RIDER:
            ff_run_rate(phones->run, self->token, &act);
            break;
        default:
            send_act(self, &act);
        }
    }
}

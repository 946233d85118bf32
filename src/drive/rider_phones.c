#include "drive/rider_phones.h"

#include "sys/say.h"

typedef struct {
    ff_rider_phones *phones;
    uint32_t number;
    ff_id id;
    char *token;
    ff_id ride_id;
    ff_feed *feed;
    uint32_t promised_version; /* What someone had been told when the stream began to open. */
} phone;

struct ff_rider_phones {
    ff_run *run;
    ff_riders *riders;
    GHashTable *live; /* By a pointer to their number. */
    bool said_refusal;
};

static void free_phone(void *context) {
    phone *self = context;
    ff_feed_close(self->feed);
    g_free(self->token);
    g_free(self);
}

ff_rider_phones *ff_rider_phones_create(ff_run *run, ff_riders *riders) {
    ff_rider_phones *phones = g_new(ff_rider_phones, 1);
    *phones = (ff_rider_phones){
        run, riders, g_hash_table_new_full(g_int_hash, g_int_equal, NULL, free_phone), false};
    return phones;
}

void ff_rider_phones_destroy(ff_rider_phones *phones) {
    if (phones != NULL) {
        g_hash_table_unref(phones->live);
        g_free(phones);
    }
}

/* Frees the phone if that is the end of the ride. */
static void tell_rider(phone *self, const ff_ride_news *ride) {
    ff_rider_phones *phones = self->phones;
    uint32_t number = self->number;
    if (!ff_riders_hear_ride(phones->riders, number, ride, phones->run->now_ms)) {
        g_hash_table_remove(phones->live, &number);
    }
}

static void on_opening(void *context) {
    phone *self = context;
    self->promised_version = ff_witness_version(self->phones->run->witness, &self->ride_id);
}

static void on_message(void *context, yyjson_val *message) {
    phone *self = context;
    ff_run *run = self->phones->run;
    const char *type = ff_field_text(message, "type");
    bool is_state = strcmp(type, "state") == 0;
    ff_ride_news ride;
    if ((!is_state && strcmp(type, "ride") != 0) ||
        !ff_run_see_ride(run, is_state ? yyjson_obj_get(message, "ride") : message, &ride)) {
        return;
    }
    if (!ff_id_equal(&ride.id, &self->ride_id)) {
        ff_run_note(run, "a rider was told of someone else's ride", &ride.id);
        return;
    }
    if (is_state && ride.version < self->promised_version) {
        ff_run_note(run, "an acknowledged change to a ride was lost", &ride.id);
    }
    tell_rider(self, &ride);
}

static void on_refused(void *context, int status) {
    phone *self = context;
    if (status == 404) {
        ff_run_note(self->phones->run, "an acknowledged booking was lost", &self->ride_id);
        tell_rider(self, NULL);
    } else {
        ff_run_fail_on_reply(self->phones->run, "a rider's stream", status, NULL);
    }
}

static void hear_refusal(phone *self, int status, yyjson_val *problem) {
    ff_rider_phones *phones = self->phones;
    if (status == 409) {
        ff_run_note(phones->run, "a repeated booking was taken for a second one", &self->id);
    } else if (status != 422) {
        ff_run_fail_on_reply(phones->run, "a booking", status, problem);
    } else if (!phones->said_refusal) {
        phones->said_refusal = true;
        ff_say(FF_WARNING, "the server refused a booking (%s); does it have the same map?",
               ff_field_text(problem, "code"));
    }
    tell_rider(self, NULL);
}

static void on_booked(void *context, G_GNUC_UNUSED uint32_t tag, int status, yyjson_val *body) {
    static const ff_feed_handlers handlers = {on_opening, on_message, on_refused};
    phone *self = context;
    ff_run *run = self->phones->run;
    ff_ride_news ride;
    if (status != 202) {
        hear_refusal(self, status, body);
    } else if (ff_run_see_ride(run, body, &ride)) {
        g_autofree char *target = g_strdup_printf("/v1/rides/%s/stream", ride.id.text);
        self->ride_id = ride.id;
        self->feed = ff_feed_open(run->link, target, self->token, &handlers, self);
        tell_rider(self, &ride);
    }
}

static void book(ff_rider_phones *phones, const ff_act *act) {
    ff_run *run = phones->run;
    ff_person rider = ff_person_numbered(FF_RIDER, run->name, act->person);
    phone *self = g_new(phone, 1);
    *self = (phone){
        .phones = phones, .number = act->person, .id = rider.id, .token = ff_run_mint(run, &rider)};
    g_hash_table_insert(phones->live, &self->number, self);

    g_autofree char *json = g_strdup_printf(
        "{\"pickup\":{\"lat\":%.7f,\"lng\":%.7f},\"destination\":{\"lat\":%.7f,\"lng\":%.7f}}",
        act->pickup.lat, act->pickup.lng, act->destination.lat, act->destination.lng);
    /* Each rider books once, so their id serves as the idempotency key. */
    ff_call call = {"POST", "/v1/rides", self->token, rider.id.text, {json, strlen(json)}};
    ff_link_call(run->link, &call, on_booked, self, 0);
}

/* The rider learns the outcome from their stream. A 409 means that they were too late, and a lost
 * ride's 404 shows there too. */
static void on_cancelled(void *context, G_GNUC_UNUSED uint32_t tag, int status, yyjson_val *body) {
    ff_ride_news ride;
    if (status == 200) {
        ff_run_see_ride(context, body, &ride);
    } else if (status != 404 && status != 409) {
        ff_run_fail_on_reply(context, "a rider's cancellation", status, body);
    }
}

static void cancel(ff_rider_phones *phones, const ff_act *act) {
    const phone *self = g_hash_table_lookup(phones->live, &act->person);
    g_autofree char *target = g_strdup_printf("/v1/rides/%s/cancel", act->target.text);
    ff_call call = {.method = "POST", .target = target, .token = self->token};
    ff_link_call(phones->run->link, &call, on_cancelled, phones->run, 0);
}

void ff_rider_phones_play(ff_rider_phones *phones) {
    ff_act act;
    while (ff_riders_act(phones->riders, phones->run->now_ms, &act)) {
        if (act.kind == FF_ACT_BOOK) {
            book(phones, &act);
        } else {
            cancel(phones, &act);
        }
    }
}

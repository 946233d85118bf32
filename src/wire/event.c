#include "wire/event.h"

#include "base/check.h"
#include "wire/tariff.h"

#include <inttypes.h>
#include <stdio.h>

/* Frees the document. */
static char *finish(yyjson_mut_doc *doc, size_t *length) {
    char *text = yyjson_mut_write(doc, YYJSON_WRITE_NOFLAG, length);
    FF_CHECK(text != NULL);
    yyjson_mut_doc_free(doc);
    return text;
}

static void set_type(ff_event *event, const char *subject, const char *what) {
    snprintf(event->type, sizeof event->type, "%s.%s", subject, what);
}

static void set_id_by_place(ff_event *event, const ff_change_place *place) {
    snprintf(event->id, sizeof event->id, "%s_e%" PRId64 "_%" PRId64 "_%zu", place->city,
             place->epoch, place->group_number, place->index);
}

/* All but the surge and the quoted fare, which every event of a ride has. */
static void add_terms(yyjson_mut_doc *doc, const ff_terms *terms) {
    yyjson_mut_val *object = yyjson_mut_obj_add_obj(doc, doc->root, "terms");
    ff_json_add_tariff(doc, object, &terms->tariff);
    yyjson_mut_obj_add_bool(doc, object, "night", terms->night);
    yyjson_mut_obj_add_int(doc, object, "distance_m", terms->distance_m);
    yyjson_mut_obj_add_int(doc, object, "duration_s", terms->duration_s);
}

static void add_receipt(yyjson_mut_doc *doc, const ff_ride *ride) {
    yyjson_mut_val *receipt = yyjson_mut_obj_add_obj(doc, doc->root, "receipt");
    yyjson_mut_obj_add_str(doc, receipt, "basis", ff_basis_names[ride->fare.basis]);
    yyjson_mut_obj_add_str(doc, receipt, "metering", ff_method_names[ride->method]);
    yyjson_mut_obj_add_int(doc, receipt, "waiting_s", ride->usage.waiting_s);
    yyjson_mut_val *lines = yyjson_mut_obj_add_obj(doc, receipt, "lines");
    for (size_t i = 0; i < FF_LINE_COUNT; i++) {
        yyjson_mut_obj_add_int(doc, lines, ff_line_names[i], ride->fare.lines[i]);
    }
}

static void describe_ride(ff_event *event, yyjson_mut_doc *doc, const ff_change *change) {
    const ff_ride *ride = &change->ride;
    bool restored = change->news == FF_NEWS_RESTORED;
    /* Another event of this version may have been published before a failover lost it. */
    snprintf(event->id, sizeof event->id, "%s_v%" PRIu32 "%s_e%" PRId64, ride->id.text,
             ride->version, restored ? "_restored" : "", event->epoch);
    event->ride_id = ride->id;
    set_type(event, "ride",
             change->news == FF_NEWS_STATUS ? ff_ride_status_names[ride->status]
                                            : ff_news_names[change->news]);
    ff_json_add_ride(doc, doc->root, ride, NULL);
    if (ride->status == FF_RIDE_SEARCHING) {
        ff_json_add_time(doc, doc->root, "give_up_at", ride->give_up_ms);
    }
    if (restored && change->replaces != 0) {
        yyjson_mut_obj_add_uint(doc, doc->root, "replaces_version", change->replaces);
    }
    /* The terms are long, so they stand only where they are agreed and where they are applied. */
    if (ride->version == 1 || restored || change->news == FF_NEWS_REROUTED ||
        ff_ride_has_ended(ride->status)) {
        add_terms(doc, &ride->terms);
    }
    if (ff_ride_has_ended(ride->status)) {
        add_receipt(doc, ride);
    }
}

/* Each is [driver_id, eta_ms, cost_ms], as names for these would double the event. */
static void add_candidates(yyjson_mut_doc *doc, const ff_shortlist *list) {
    yyjson_mut_val *candidates = yyjson_mut_obj_add_arr(doc, doc->root, "candidates");
    for (size_t i = 0; i < list->count; i++) {
        yyjson_mut_val *car = yyjson_mut_arr_add_arr(doc, candidates);
        yyjson_mut_arr_add_str(doc, car, list->cars[i].driver_id.text);
        yyjson_mut_arr_add_uint(doc, car, list->cars[i].eta_ms);
        yyjson_mut_arr_add_int(doc, car, list->cars[i].cost_ms);
    }
}

static void describe_offer(ff_event *event, yyjson_mut_doc *doc, const ff_change *change) {
    const ff_offer *offer = &change->offer;
    event->ride_id = offer->ride_id;
    bool promoted = change->news == FF_NEWS_PROMOTED;
    bool restored = change->news == FF_NEWS_RESTORED;
    const char *state = promoted   ? "promoted"
                        : restored ? "restored"
                                   : ff_offer_state_names[offer->state];
    snprintf(event->id, sizeof event->id, "%s_%s", offer->id.text, state);
    set_type(event, "offer", state);
    yyjson_mut_obj_add_str(doc, doc->root, "offer_id", offer->id.text);
    yyjson_mut_obj_add_str(doc, doc->root, "trip_request_id", offer->ride_id.text);
    yyjson_mut_obj_add_str(doc, doc->root, "driver_id", offer->driver_id.text);
    if (restored) {
        yyjson_mut_obj_add_bool(doc, doc->root, "queued", offer->queued);
    } else if (offer->state == FF_OFFER_OPEN && !promoted) {
        yyjson_mut_obj_add_bool(doc, doc->root, "queued", offer->queued);
        yyjson_mut_obj_add_uint(doc, doc->root, "eta_ms", offer->eta_ms);
        ff_json_add_time(doc, doc->root, "expires_at", offer->expires_ms);
        add_candidates(doc, &change->shortlist);
    }
}

static void describe_duty(ff_event *event, yyjson_mut_doc *doc, const ff_standing *standing) {
    set_type(event, "driver", standing->offline ? "offline" : "online");
    yyjson_mut_obj_add_str(doc, doc->root, "driver_id", standing->id.text);
}

static void describe_profile(ff_event *event, yyjson_mut_doc *doc,
                             const ff_profile_record *record) {
    set_type(event, ff_role_names[record->person.role], "profile_changed");
    yyjson_mut_obj_add_str(doc, doc->root, "id", record->person.id.text);
    ff_json_add_profile(doc, doc->root, record->person.role, &record->profile);
}

static void describe_act(ff_event *event, yyjson_mut_doc *doc, const ff_act_record *act) {
    ff_role role = act->person.role;
    set_type(event, role != FF_SYSTEM ? ff_role_names[role] : "city", act->what);
    if (ff_id_is_set(&act->person.id)) {
        yyjson_mut_obj_add_str(doc, doc->root, "id", act->person.id.text);
    }
    if (act->reason[0] != '\0') {
        yyjson_mut_obj_add_str(doc, doc->root, "reason", act->reason);
    }
}

ff_change_place ff_change_place_of(const char *city, const ff_group *group, size_t index) {
    ff_change_place place = {.epoch = group->epoch, .group_number = group->number, .index = index};
    g_strlcpy(place.city, city, sizeof place.city);
    return place;
}

ff_event ff_event_of_change(const ff_change *change, const ff_change_place *place) {
    FF_CHECK(ff_change_is_event(change->kind));
    ff_event event = {.epoch = place->epoch, .at_ms = change->at_ms, .author = change->author};
    g_strlcpy(event.city, place->city, sizeof event.city);
    yyjson_mut_doc *doc = ff_json_begin();
    switch (change->kind) {
    case FF_CHANGE_RIDE:
        describe_ride(&event, doc, change);
        break;
    case FF_CHANGE_OFFER:
        describe_offer(&event, doc, change);
        break;
    case FF_CHANGE_DUTY:
        set_id_by_place(&event, place);
        describe_duty(&event, doc, &change->standing);
        break;
    case FF_CHANGE_PROFILE:
        set_id_by_place(&event, place);
        describe_profile(&event, doc, &change->profile);
        break;
    case FF_CHANGE_ACT:
        set_id_by_place(&event, place);
        describe_act(&event, doc, &change->act);
        break;
    default:
        break;
    }
    event.data = finish(doc, NULL);
    return event;
}

ff_event ff_event_of_epoch(const char *city, int64_t epoch, int64_t at_ms) {
    ff_event event = {.type = "city.taken", .epoch = epoch, .at_ms = at_ms};
    snprintf(event.id, sizeof event.id, "%s_e%" PRId64, city, epoch);
    g_strlcpy(event.city, city, sizeof event.city);
    yyjson_mut_doc *doc = ff_json_begin();
    yyjson_mut_obj_add_int(doc, doc->root, "epoch", epoch);
    event.data = finish(doc, NULL);
    return event;
}

void ff_event_clear(ff_event *event) {
    g_clear_pointer(&event->data, free);
}

ff_id ff_event_ride_id(const ff_event *event) {
    yyjson_doc *ride = yyjson_read(event->data, strlen(event->data), YYJSON_READ_NOFLAG);
    yyjson_val *text = yyjson_obj_get(yyjson_doc_get_root(ride), "request_id");
    ff_id id = {0};
    g_strlcpy(id.text, yyjson_is_str(text) ? yyjson_get_str(text) : event->id, sizeof id.text);
    yyjson_doc_free(ride);
    return id;
}

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Every field that a ride may lack belongs here, under the JSON pointer of its object. */
static const struct {
    const char *parent;
    const char *const *keys;
} optional_ride_fields[] = {
    {"", KEYS("reason", "trip_id", "quote_id", "fare_cents", "fare_status", "fare_final_by",
              "distance_m", "duration_s", "stars_by_rider", "stars_by_driver", "terms", "receipt",
              "requested_at", "matched_at", "promoted_at", "arrived_at", "picked_up_at", "ended_at",
              "give_up_at", "replaces_version", "driver", "pickup_at", "booked_at", "stops",
              "stops_made", "seats", "attributes", "pickup_zone", "open_ended", "pin_guesses_left",
              "price", "surcharge_cents", "payment", "adjustment_cents", "adjustment_reason")},
    {"/terms/tariff", KEYS("margin_percent", "margin_s")},
    {"/rider", KEYS("name", "picture_url", "phone", "rating")},
    {"/driver", KEYS("name", "picture_url", "plate", "make", "model", "product", "rating", "phone",
                     "seats", "attributes")},
};

/* DuckDB takes its schema from the first lines that it reads, and refuses a later key. */
static void add_missing_as_null(yyjson_mut_doc *doc, yyjson_mut_val *ride) {
    for (size_t i = 0; i < G_N_ELEMENTS(optional_ride_fields); i++) {
        yyjson_mut_val *parent = yyjson_mut_ptr_get(ride, optional_ride_fields[i].parent);
        for (const char *const *key = optional_ride_fields[i].keys; *key != NULL; key++) {
            if (yyjson_mut_obj_get(parent, *key) == NULL) {
                yyjson_mut_obj_add_null(doc, parent, *key); /* Unless the parent is null. */
            }
        }
    }
}

static yyjson_mut_val *copy_data(yyjson_mut_doc *doc, const ff_event *event) {
    yyjson_doc *parsed = yyjson_read(event->data, strlen(event->data), YYJSON_READ_NOFLAG);
    yyjson_mut_val *data = yyjson_val_mut_copy(doc, yyjson_doc_get_root(parsed));
    yyjson_doc_free(parsed);
    if (g_str_has_prefix(event->type, "ride.")) {
        add_missing_as_null(doc, data);
    }
    return data;
}

char *ff_event_to_json(const ff_event *event, size_t *length) {
    yyjson_mut_doc *doc = ff_json_begin();
    yyjson_mut_obj_add_str(doc, doc->root, "id", event->id);
    yyjson_mut_obj_add_str(doc, doc->root, "type", event->type);
    ff_json_add_time(doc, doc->root, "timestamp", event->at_ms);
    yyjson_mut_obj_add_str(doc, doc->root, "city", event->city);
    yyjson_mut_val *author = yyjson_mut_obj_add_obj(doc, doc->root, "author");
    yyjson_mut_obj_add_str(doc, author, "role", ff_role_names[event->author.role]);
    yyjson_mut_obj_add_str(doc, author, "id", event->author.id.text);
    yyjson_mut_obj_add_val(doc, doc->root, "data", copy_data(doc, event));
    return finish(doc, length);
}

#include "api/bookings.h"

#include <inttypes.h>

/* Finds which of a field's two names the client used. */
static ff_status choose_name(const ff_fields *fields, const char *name, const char *alias,
                             const char **out) {
    *out = ff_fields_has(fields, alias) ? alias : name;
    if (*out == alias && ff_fields_has(fields, name)) {
        return ff_fields_refuse(fields, alias, "is another name for %s; send only one", name);
    }
    return FF_OK;
}

static ff_status read_place(const ff_fields *fields, const char *name, ff_point *out) {
    ff_fields place;
    FF_TRY(ff_fields_object(fields, name, &place));
    return ff_fields_point(&place, out);
}

static ff_status read_idempotency_key(const ff_input *input, char out[FF_KEY_MAX + 1]) {
    ff_text key = ff_request_header(input->request, "idempotency-key");
    if (key.text == NULL) {
        return FF_OK;
    }
    bool valid = key.length > 0 && key.length <= FF_KEY_MAX;
    for (size_t i = 0; valid && i < key.length; i++) {
        valid = g_ascii_isprint(key.text[i]);
    }
    if (!valid) {
        return FF_FAIL(input->error, FF_INVALID_FIELD,
                       "Idempotency-Key must be 1 to %d printable ASCII characters", FF_KEY_MAX);
    }
    memcpy(out, key.text, key.length);
    out[key.length] = '\0';
    return FF_OK;
}

static ff_status read_stops(const ff_fields *fields, ff_stops *out) {
    yyjson_val *list = NULL;
    FF_TRY(ff_fields_has(fields, "stops") ? ff_fields_array(fields, "stops", &list) : FF_OK);
    if (yyjson_arr_size(list) > FF_STOPS_MAX) {
        return ff_fields_refuse(fields, "stops", "may hold at most %d points", FF_STOPS_MAX);
    }
    ff_fields stop = {.parent = "stops", .in_array = true, .error = fields->error};
    for (; (stop.object = yyjson_arr_get(list, stop.index)) != NULL; stop.index++) {
        FF_TRY(ff_fields_point(&stop, &out->points[out->count++]));
    }
    return FF_OK;
}

static ff_status read_destination(const ff_fields *fields, ff_need need, bool *given,
                                  ff_point *out) {
    const char *name;
    FF_TRY(choose_name(fields, "destination", "dropoff", &name));
    *given = ff_fields_has(fields, name);
    return *given || need == FF_REQUIRED ? read_place(fields, name, out) : FF_OK;
}

static ff_status read_way_to_pay(const ff_input *input, ff_need need, ff_payment *out) {
    if (need == FF_OPTIONAL && !ff_fields_has(&input->body, "payment")) {
        return FF_OK;
    }
    int choice;
    FF_TRY(ff_fields_choice(&input->body, "payment", &ff_payment_names[FF_CASH], &choice));
    *out = (ff_payment)(FF_CASH + choice);
    if (*out == FF_ACCOUNT && input->question->caller.person.role != FF_OPERATOR) {
        return FF_FAIL(input->error, FF_FORBIDDEN,
                       "payment: only the office may put a ride on account");
    }
    return FF_OK;
}

/* For a rider who has no id. A request that is repeated with its key gets the same one. */
static ff_id make_up_rider(const char *prefix, const ff_person *maker, const char *key) {
    ff_nonce nonce = {0};
    if (key[0] == '\0') {
        ff_draw_bytes(&nonce, sizeof nonce);
    }
    g_autofree char *seed = g_strdup_printf("%s %" PRIx64 " %" PRIx64 " %s", maker->id.text,
                                            nonce.halves[0], nonce.halves[1], key);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, seed, -1);
    ff_id id = {0};
    g_snprintf(id.text, sizeof id.text, "%s-%.20s", prefix, hash);
    return id;
}

static ff_status read_guest(const ff_input *input, ff_booking *booking) {
    ff_question *question = input->question;
    if (question->caller.person.role != FF_OPERATOR) {
        return FF_FAIL(input->error, FF_FORBIDDEN,
                       "guest: only the office may book for someone else");
    }
    ff_fields guest;
    FF_TRY(ff_fields_object(&input->body, "guest", &guest));
    FF_TRY(ff_fields_text(&guest, "name", booking->guest.name, sizeof booking->guest.name));
    FF_TRY(ff_fields_text(&guest, "phone", booking->guest.phone, sizeof booking->guest.phone));
    if (booking->guest.name[0] == '\0' && booking->guest.phone[0] == '\0') {
        return ff_fields_refuse(&input->body, "guest", "needs a name or a phone");
    }
    booking->source = FF_FROM_GUEST;
    if (question->subject.role != FF_RIDER) {
        question->subject = (ff_person){
            FF_RIDER, make_up_rider("guest", &question->caller.person, booking->idempotency_key)};
    }
    return FF_OK;
}

ff_status ff_read_journey(const ff_input *input, ff_command *command) {
    const ff_fields *body = &input->body;
    ff_booking *booking = &command->booking;
    const char *product;
    FF_TRY(choose_name(body, "ride_type", "product", &product));
    FF_TRY(read_place(body, "pickup", &booking->pickup));
    FF_TRY(read_destination(body, FF_REQUIRED, &(bool){0}, &booking->destination));
    FF_TRY(ff_fields_time(body, "pickup_at", &booking->wishes.pickup_at_ms));
    FF_TRY(read_stops(body, &booking->wishes.stops));
    FF_TRY(ff_read_features(body, &booking->wishes.needs));
    return ff_fields_text(body, product, booking->product, sizeof booking->product);
}

ff_status ff_read_booking(const ff_input *input, ff_command *command) {
    ff_booking *booking = &command->booking;
    FF_TRY(read_idempotency_key(input, booking->idempotency_key));
    if (ff_fields_has(&input->body, "guest")) {
        FF_TRY(read_guest(input, booking));
    } else if (input->question->subject.role != FF_RIDER) {
        return FF_FAIL(input->error, FF_INVALID_FIELD,
                       "rider_id is required of an operator, or else guest");
    }
    FF_TRY(ff_read_journey(input, command));
    FF_TRY(ff_fields_id(&input->body, "quote_id", FF_OPTIONAL, &booking->quote_id));
    ff_draw_pin(booking->pin);
    return read_way_to_pay(input, FF_OPTIONAL, &booking->payment);
}

ff_status ff_read_hail(const ff_input *input, ff_command *command) {
    ff_booking *booking = &command->booking;
    bool has_destination;
    FF_TRY(read_idempotency_key(input, booking->idempotency_key));
    FF_TRY(read_destination(&input->body, FF_OPTIONAL, &has_destination, &booking->destination));
    booking->source = FF_FROM_HAIL;
    booking->open_ended = !has_destination;
    command->target = make_up_rider("hail", &input->question->subject, booking->idempotency_key);
    return read_way_to_pay(input, FF_OPTIONAL, &booking->payment);
}

ff_status ff_read_itinerary(const ff_input *input, ff_command *command) {
    const ff_fields *body = &input->body;
    ff_itinerary *ahead = &command->itinerary;
    FF_TRY(read_destination(body, FF_OPTIONAL, &ahead->has_destination, &ahead->destination));
    ahead->has_stops = ff_fields_has(body, "stops");
    if (!ahead->has_destination && !ahead->has_stops) {
        return ff_fields_refuse(body, "destination", "or stops is required");
    }
    FF_TRY(read_stops(body, &ahead->stops));
    return ff_fields_flag(body, "preview", FF_OPTIONAL, &ahead->is_preview);
}

ff_status ff_read_payment(const ff_input *input, ff_command *command) {
    return read_way_to_pay(input, FF_REQUIRED, &command->payment);
}

#include "api/readers.h"

#include "api/blur.h"
#include "auth/digest.h"

enum { DEFAULT_LIMIT = 20 };

#define WHOLE_GLOBE_M 2.1e7
#define FIRST_TS_IN_MS 1e11 /* 1973 in milliseconds, and the year 5138 in seconds. */
#define LATEST_TS_MS 1e15

/* Absurd times are the city's to refuse, as stale or future, so that the phone does not resend. */
static int64_t ping_time_ms(double ts) {
    double ms = ts < FIRST_TS_IN_MS ? ts * 1000 : ts;
    return (int64_t)(CLAMP(ms, 1, LATEST_TS_MS) + 0.5);
}

/* Both are negative if unknown. Phones, too, say -1 for a heading that they do not know. */
static void set_heading_and_time(ff_ping *ping, double heading, double ts) {
    bool is_whole = heading < 360 && heading == (int)heading;
    ping->pose.heading = (ff_heading)(heading < 0 ? FF_NO_HEADING
                                      : is_whole  ? (int)heading
                                                  : ff_heading_of(heading));
    ping->ts_ms = ts < 0 ? 0 : ping_time_ms(ts);
}

static ff_status read_fix(const ff_fields *fields, ff_ping *ping) {
    double heading = -1, ts = -1;
    FF_TRY(ff_fields_point(fields, &ping->pose.point));
    FF_TRY(ff_fields_number(fields, "heading", FF_OPTIONAL, -1, 360, &heading));
    FF_TRY(ff_fields_number(fields, "ts", FF_OPTIONAL, 0, INFINITY, &ts));
    set_heading_and_time(ping, heading, ts);
    return FF_OK;
}

/* Of several with one name, the first counts. */
static inline void pick(yyjson_val *key, const char *name, yyjson_val **value) {
    if (*value == NULL && yyjson_equals_strn(key, name, strlen(name))) {
        *value = yyjson_obj_iter_get_val(key);
    }
}

static inline bool is_absent_or_within(yyjson_val *value, double min, double max, double *out) {
    if (value == NULL || yyjson_is_null(value)) {
        return true;
    }
    *out = yyjson_get_num(value);
    return yyjson_is_num(value) && *out >= min && *out <= max;
}

/* Reads an operator's ping that has an id and no fault, in one pass over its keys and a quarter of
 * the time. Returns false for any other, which read_ping() then takes, or words the error of. */
static bool read_sound_ping(yyjson_val *object, ff_ping *ping) {
    yyjson_val *id = NULL, *lat = NULL, *lng = NULL, *heading = NULL, *ts = NULL, *key;
    for (yyjson_obj_iter keys = yyjson_obj_iter_with(object);
         (key = yyjson_obj_iter_next(&keys)) != NULL;) {
        pick(key, "driver_id", &id);
        pick(key, "lat", &lat);
        pick(key, "lng", &lng);
        pick(key, "heading", &heading);
        pick(key, "ts", &ts);
    }
    double degrees = -1, time = -1;
    ping->pose.point = (ff_point){yyjson_get_num(lat), yyjson_get_num(lng)};
    if (!yyjson_is_num(lat) || !yyjson_is_num(lng) || !ff_point_is_valid(ping->pose.point) ||
        !is_absent_or_within(heading, -1, 360, &degrees) ||
        !is_absent_or_within(ts, 0, INFINITY, &time)) {
        return false;
    }
    set_heading_and_time(ping, degrees, time);
    return yyjson_is_str(id) &&
           ff_id_parse(yyjson_get_str(id), yyjson_get_len(id), &ping->driver_id);
}

static ff_status read_ping(const ff_question *question, const ff_fields *fields, ff_ping *ping) {
    const ff_person *caller = &question->caller.person;
    ff_need need = FF_REQUIRED;
    if (question->subject.role == FF_DRIVER) {
        ping->driver_id = question->subject.id;
        need = FF_OPTIONAL;
    }
    FF_TRY(ff_fields_id(fields, "driver_id", need, &ping->driver_id));
    if (caller->role != FF_OPERATOR && !ff_id_equal(&ping->driver_id, &caller->id)) {
        return FF_FAIL(fields->error, FF_FORBIDDEN,
                       "driver_id names someone else, which only an operator may do");
    }
    return read_fix(fields, ping);
}

ff_status ff_read_ping(const ff_input *input, ff_command *command) {
    command->pings.items = input->pings;
    command->pings.count = 1;
    return read_ping(input->question, &input->body, &input->pings[0]);
}

ff_status ff_read_pings(const ff_input *input, ff_command *command) {
    yyjson_val *pings = NULL;
    FF_TRY(ff_fields_array(&input->body, "pings", &pings));
    if (yyjson_arr_size(pings) > FF_PINGS_MAX) {
        return FF_FAIL(input->error, FF_TOO_LARGE,
                       "pings has %zu items; send them in batches of at most %d",
                       yyjson_arr_size(pings), FF_PINGS_MAX);
    }
    bool is_operator = input->question->caller.person.role == FF_OPERATOR;
    ff_fields item = {.parent = "pings", .in_array = true, .error = input->error};
    yyjson_arr_iter items = yyjson_arr_iter_with(pings);
    for (; (item.object = yyjson_arr_iter_next(&items)) != NULL; item.index++) {
        if (!yyjson_is_obj(item.object)) {
            return FF_FAIL(input->error, FF_INVALID_FIELD, "pings[%zu] must be an object",
                           item.index);
        }
        ff_ping *ping = &input->pings[item.index];
        if (!is_operator || !read_sound_ping(item.object, ping)) {
            FF_TRY(read_ping(input->question, &item, ping));
        }
    }
    command->pings.items = input->pings;
    command->pings.count = item.index;
    command->pings.is_backlog = input->question->subject.role == FF_DRIVER;
    return FF_OK;
}

ff_status ff_read_nearby(const ff_input *input, ff_command *command) {
    const ff_fields *query = &input->query;
    ff_question *question = input->question;
    int64_t limit = DEFAULT_LIMIT;
    double radius_m = WHOLE_GLOBE_M;
    FF_TRY(ff_fields_point(query, &command->nearby.from));
    FF_TRY(ff_fields_integer(query, "limit", FF_OPTIONAL, 1, FF_NEARBY_MAX, &limit));
    FF_TRY(ff_fields_number(query, "radius_m", FF_OPTIONAL, 0, WHOLE_GLOBE_M, &radius_m));
    FF_TRY(
        ff_fields_text(query, "product", command->nearby.product, sizeof command->nearby.product));
    command->nearby.limit = (uint32_t)limit;
    command->nearby.without_ids = question->subject.role != FF_OPERATOR;

    /* The radius applies to what the caller is shown. Were it applied to exact positions, a few
     * searches with different radii would undo the blurring. */
    question->nearby.from = command->nearby.from;
    question->nearby.radius_m = radius_m;
    command->nearby.radius_m =
        question->subject.role == FF_OPERATOR ? radius_m : radius_m + FF_BLUR_MAX_M;
    return FF_OK;
}

ff_status ff_read_rider_location(const ff_input *input, ff_command *command) {
    return ff_fields_point(&input->body, &command->location);
}

static ff_status read_either(const ff_fields *fields, const char *name, const char *first,
                             const char *second, bool *is_first) {
    int choice;
    FF_TRY(ff_fields_choice(fields, name, (const char *const[]){first, second, NULL}, &choice));
    *is_first = choice == 0;
    return FF_OK;
}

ff_status ff_read_duty(const ff_input *input, ff_command *command) {
    return read_either(&input->body, "status", "offline", "online", &command->offline);
}

ff_status ff_read_response(const ff_input *input, ff_command *command) {
    return read_either(&input->body, "response", "accept", "reject", &command->accept);
}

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

ff_status ff_read_journey(const ff_input *input, ff_command *command) {
    const ff_fields *body = &input->body;
    ff_booking *booking = &command->booking;

    /* To ignore it would price and book a ride other than the one that the rider asked for. */
    if (ff_fields_has(body, "pickup_at")) {
        return ff_fields_refuse(body, "pickup_at", "is not supported; omit it to book for now");
    }
    const char *destination, *product;
    FF_TRY(choose_name(body, "destination", "dropoff", &destination));
    FF_TRY(choose_name(body, "ride_type", "product", &product));
    FF_TRY(read_place(body, "pickup", &booking->pickup));
    FF_TRY(read_place(body, destination, &booking->destination));
    return ff_fields_text(body, product, booking->product, sizeof booking->product);
}

ff_status ff_read_booking(const ff_input *input, ff_command *command) {
    FF_TRY(ff_read_journey(input, command));
    FF_TRY(ff_fields_id(&input->body, "quote_id", FF_OPTIONAL, &command->booking.quote_id));
    return read_idempotency_key(input, command->booking.idempotency_key);
}

ff_status ff_read_rating(const ff_input *input, ff_command *command) {
    return ff_fields_integer(&input->body, "stars", FF_REQUIRED, 1, 5, &command->stars);
}

ff_status ff_read_surge(const ff_input *input, ff_command *command) {
    return ff_fields_text(&input->query, "product", command->product, sizeof command->product);
}

ff_status ff_read_step(const ff_input *input, ff_command *command) {
    static const char *const names[] = {
        [FF_STEP_ARRIVE] = "arrived",     [FF_STEP_PICK_UP] = "picked_up",
        [FF_STEP_COMPLETE] = "completed", [FF_STEP_NO_SHOW] = "no_show",
        [FF_STEP_CANCEL] = "cancelled",   NULL,
    };
    int step;
    FF_TRY(ff_fields_choice(&input->body, "status", names, &step));
    command->step = (ff_step)step;
    return FF_OK;
}

ff_status ff_read_complete(const ff_input *input G_GNUC_UNUSED, ff_command *command) {
    command->step = FF_STEP_COMPLETE;
    return FF_OK;
}

ff_status ff_read_cancel(const ff_input *input G_GNUC_UNUSED, ff_command *command) {
    command->step = FF_STEP_CANCEL;
    return FF_OK;
}

ff_status ff_read_profile(const ff_input *input, ff_command *command) {
    const ff_fields *body = &input->body;
    ff_profile *profile = &command->profile;
    if (body->object == NULL) {
        return FF_FAIL(input->error, FF_MALFORMED, "the body is empty; send {} to clear a profile");
    }
    FF_TRY(ff_fields_text(body, "name", profile->name, sizeof profile->name));
    FF_TRY(ff_fields_text(body, "picture_url", profile->picture_url, sizeof profile->picture_url));

    /* The other party's app will load it. */
    const char *url = profile->picture_url;
    if (url[0] != '\0' && !g_str_has_prefix(url, "https://") && !g_str_has_prefix(url, "http://")) {
        return ff_fields_refuse(body, "picture_url", "must start with https:// or http://");
    }
    if (input->question->subject.role == FF_DRIVER) {
        FF_TRY(ff_fields_text(body, "plate", profile->plate, sizeof profile->plate));
        FF_TRY(ff_fields_text(body, "make", profile->make, sizeof profile->make));
        FF_TRY(ff_fields_text(body, "model", profile->model, sizeof profile->model));
        FF_TRY(ff_fields_text(body, "product", profile->product, sizeof profile->product));
    }
    return FF_OK;
}

ff_status ff_read_digest(const ff_input *input, ff_command *command) {
    char text[FF_DIGEST_TEXT_MAX + 1] = "";
    FF_TRY(ff_fields_text(&input->body, "digest", text, sizeof text));
    if (text[0] == '\0') {
        return ff_fields_refuse(&input->body, "digest", "is required");
    }
    ff_digest *digest = &command->digest;
    FF_TRY(ff_digest_verify(input->question->site->secret, text, digest, input->error));
    ff_person *subject = &input->question->subject;
    if (subject->role == FF_DRIVER && !ff_id_equal(&subject->id, &digest->driver_id)) {
        return FF_FAIL(input->error, FF_FORBIDDEN, "digest is of another driver's trip");
    }
    *subject = (ff_person){FF_DRIVER, digest->driver_id};
    command->target = digest->id;
    return FF_OK;
}

ff_status ff_read_city(const ff_input *input) {
    if (!ff_fields_has(&input->query, "city")) {
        return FF_OK;
    }
    const ff_realm *realm = input->question->site->realm;
    char name[FF_NAME_MAX + 1];
    if (ff_fields_text(&input->query, "city", name, sizeof name) == FF_OK) {
        int city = ff_realm_find(realm, name);
        if (city != FF_NO_CITY) {
            input->question->city = realm->cities[city].name;
            return FF_OK;
        }
    }
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < realm->count; i++) {
        g_string_append_printf(known, "%s%s", i > 0 ? ", " : "", realm->cities[i].name);
    }
    return ff_fields_refuse(&input->query, "city", "must be one of: %s", known->str);
}

ff_status ff_read_paging(const ff_fields *query, int64_t limit, int64_t most,
                         ff_page_request *out) {
    FF_TRY(ff_fields_integer(query, "limit", FF_OPTIONAL, 1, most, &limit));
    out->limit = (uint32_t)limit;
    if (ff_fields_integer(query, "cursor", FF_OPTIONAL, 1, INT64_MAX, &out->cursor) != FF_OK) {
        return ff_fields_refuse(query, "cursor", "must be the next_cursor of an earlier page");
    }
    return FF_OK;
}

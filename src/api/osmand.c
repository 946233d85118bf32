/* An app sends a fix again and again until it gets a 200. So only what no app would send is an
 * error: a fix that is of no use is passed over, and so is a bearing or a speed that makes no
 * sense. */
#include "api/osmand.h"

#include "trips/dates.h"

enum { VALUE_MAX = 64 };

#define KNOT_M_PER_S 0.514444
#define STANDING_M_PER_S 0.5 /* Slower than this, a bearing is noise. */

typedef char value_text[VALUE_MAX + 1];

/* Each is empty if it is not given. */
typedef struct {
    value_text lat, lng, time, bearing, speed, valid;
    double speed_m_per_s; /* Of one unit. */
} report;

static ff_status read_value(const ff_fields *fields, const char *name, value_text out) {
    yyjson_val *json = yyjson_obj_get(fields->object, name);
    if (out[0] != '\0') {
        return FF_OK;
    }
    if (yyjson_is_num(json)) {
        g_ascii_dtostr(out, sizeof(value_text), yyjson_get_num(json));
        return FF_OK;
    }
    if (yyjson_is_bool(json)) {
        g_strlcpy(out, yyjson_is_true(json) ? "true" : "false", sizeof(value_text));
        return FF_OK;
    }
    FF_TRY(ff_fields_text(fields, name, out, sizeof(value_text)));
    static const char *const unknowns[] = {"-", "null", "NaN", NULL};
    if (g_strv_contains(unknowns, out)) {
        out[0] = '\0';
    }
    return FF_OK;
}

static double number_of(const char *text) {
    char *end;
    double value = g_ascii_strtod(text, &end);
    return end != text && *end == '\0' && isfinite(value) ? value : NAN;
}

static ff_status read_time(const report *given, ff_ping *ping, ff_error *error) {
    ping->ts_ms = 0;
    if (given->time[0] == '\0') {
        return FF_OK;
    }
    if (!isnan(number_of(given->time))) {
        ping->ts_ms = ff_ping_time_ms(number_of(given->time));
        return FF_OK;
    }
    value_text text;
    memcpy(text, given->time, sizeof text);
    size_t date_length = strlen("2025-07-04");
    if (strlen(text) > date_length && text[date_length] == '+') { /* A form's space. */
        text[date_length] = ' ';
    }
    ff_stamp stamp;
    if (!ff_stamp_parse(text, FF_DAY_FIRST, &stamp)) {
        return FF_FAIL(error, FF_INVALID_FIELD,
                       "timestamp must be Unix seconds or milliseconds, or ISO 8601");
    }
    ping->ts_ms = MAX(stamp.ms, 1);
    return FF_OK;
}

static ff_status add_ping(const ff_input *input, const ff_id *driver_id, const report *given,
                          ff_command *command) {
    ff_point point = {number_of(given->lat), number_of(given->lng)};
    if ((given->lat[0] == '\0' && given->lng[0] == '\0') || (point.lat == 0 && point.lng == 0) ||
        g_ascii_strcasecmp(given->valid, "false") == 0 || strcmp(given->valid, "0") == 0) {
        return FF_OK;
    }
    if (isnan(point.lat) || isnan(point.lng) || !ff_point_is_valid(point)) {
        return FF_FAIL(input->error, FF_INVALID_FIELD,
                       "lat must be a number from -90 to 90, and lon from -180 to 180");
    }
    double bearing = number_of(given->bearing);
    double speed = number_of(given->speed) * given->speed_m_per_s;
    bool has_bearing = bearing >= 0 && bearing <= 360 && !(speed >= 0 && speed < STANDING_M_PER_S);
    ff_ping *ping = &input->pings[command->pings.count++];
    *ping = (ff_ping){*driver_id, {point, FF_NO_HEADING}, 0};
    if (has_bearing) {
        ping->pose.heading = ff_heading_of(bearing);
    }
    return read_time(given, ping, input->error);
}

static ff_status read_parameters(const ff_fields *fields, report *out) {
    const struct {
        const char *name;
        char *value;
    } parameters[] = {{"lat", out->lat},         {"lon", out->lng},
                      {"timestamp", out->time},  {"bearing", out->bearing},
                      {"heading", out->bearing}, {"speed", out->speed},
                      {"valid", out->valid}};
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++) {
        FF_TRY(read_value(fields, parameters[i].name, parameters[i].value));
    }
    value_text pair = "";
    FF_TRY(read_value(fields, "location", pair));
    if (pair[0] != '\0' && out->lat[0] == '\0') {
        size_t comma = strcspn(pair, ",");
        g_strlcpy(out->lat, pair, comma + 1);
        g_strlcpy(out->lng, pair + comma + (pair[comma] == ','), sizeof out->lng);
    }
    return FF_OK;
}

static ff_status read_location(const ff_input *input, const ff_id *driver_id, yyjson_val *object,
                               ff_command *command) {
    ff_fields location = {.object = object, .parent = "location", .error = input->error};
    ff_fields coords = {.object = yyjson_obj_get(object, "coords"),
                        .parent = "location.coords",
                        .error = input->error};
    report given = {.speed_m_per_s = 1};
    FF_TRY(read_value(&location, "timestamp", given.time));
    FF_TRY(read_value(&coords, "latitude", given.lat));
    FF_TRY(read_value(&coords, "longitude", given.lng));
    FF_TRY(read_value(&coords, "heading", given.bearing));
    FF_TRY(read_value(&coords, "speed", given.speed));
    return add_ping(input, driver_id, &given, command);
}

/* An app makes its own id up, so a driver's token says more. */
static ff_status find_driver(const ff_input *input) {
    static const char *const names[] = {"id", "deviceid", "device_id"};
    ff_person *subject = &input->question->subject;
    if (subject->role == FF_DRIVER) {
        return FF_OK;
    }
    value_text id = "";
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        FF_TRY(read_value(&input->body, names[i], id));
        FF_TRY(read_value(&input->query, names[i], id));
    }
    subject->role = FF_DRIVER;
    return ff_id_parse(id, strlen(id), &subject->id)
               ? FF_OK
               : ff_fields_refuse(&input->query, "id",
                                  "must be the driver's, as the token is not: " FF_ID_RULE);
}

ff_status ff_read_osmand(const ff_input *input, ff_command *command) {
    FF_TRY(find_driver(input));
    const ff_id *driver_id = &input->question->subject.id;
    command->pings.items = input->pings;
    yyjson_val *location = yyjson_obj_get(input->body.object, "location");
    if (yyjson_is_obj(location)) {
        return read_location(input, driver_id, location, command);
    }
    if (!yyjson_is_arr(location)) {
        report given = {.speed_m_per_s = KNOT_M_PER_S};
        FF_TRY(read_parameters(&input->body, &given));
        FF_TRY(read_parameters(&input->query, &given));
        return add_ping(input, driver_id, &given, command);
    }
    size_t i, end;
    yyjson_val *each;
    yyjson_arr_foreach(location, i, end, each) { /* No body has room for FF_PINGS_MAX. */
        FF_TRY(read_location(input, driver_id, each, command));
    }
    command->pings.is_backlog = command->pings.count > 0;
    return FF_OK;
}

/* Of several fixes, the last counts. */
void ff_write_osmand(ff_draft *draft, const ff_question *question, const ff_message *message) {
    size_t count = message->verdicts.count;
    if (count == 0) {
        yyjson_mut_obj_add_false(draft->doc, draft->root, "accepted");
        yyjson_mut_obj_add_str(draft->doc, draft->root, "reason", "no_position");
        return;
    }
    ff_message last = {.verdicts = message->verdicts};
    last.verdicts.items += count - 1;
    ff_write_verdict(draft, question, &last);
}

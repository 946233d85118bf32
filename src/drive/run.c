#include "drive/run.h"

#include "auth/token.h"
#include "sys/clock.h"
#include "sys/say.h"

enum { VIOLATIONS_SAID = 20 };

/* A demo may be left running, and the tokens never leave the process but to go to the server. */
#define TOKEN_LIFE_MS (INT64_C(365) * 86400 * 1000)

void ff_run_fail_on_reply(ff_run *run, const char *what, int status, yyjson_val *problem) {
    if (status == 401) {
        FF_RUN_FAIL(run, FF_UNAUTHENTICATED,
                    "%s refuses our tokens: set FLAGFALL_SECRET as it is set there, or name the "
                    "server's folder with --data",
                    run->plan->url);
        return;
    }
    const char *detail = ff_field_text(problem, "detail");
    FF_RUN_FAIL(run, FF_IO_FAILED, "%s answered %s with status %d%s%s", run->plan->url, what,
                status, detail[0] != '\0' ? ": " : "", detail);
}

void ff_run_note(ff_run *run, const char *broken, const ff_id *about) {
    if (broken != NULL && run->report.violations++ < VIOLATIONS_SAID) {
        ff_say(FF_ERROR, "broken promise: %s (%s)", broken, about->text);
    }
}

ff_person ff_person_numbered(ff_role role, const char *group, uint32_t number) {
    ff_person person = {.role = role};
    g_snprintf(person.id.text, sizeof person.id.text, "%s-%s-%u", group, ff_role_names[role],
               number + 1);
    return person;
}

char *ff_run_mint(const ff_run *run, const ff_person *person) {
    return ff_token_mint(run->plan->secret, person, ff_wall_ms() + TOKEN_LIFE_MS);
}

const char *ff_field_text(yyjson_val *object, const char *key) {
    const char *text = yyjson_get_str(yyjson_obj_get(object, key));
    return text != NULL ? text : "";
}

ff_id ff_field_id(yyjson_val *object, const char *key) {
    const char *text = ff_field_text(object, key);
    ff_id id = {0};
    ff_id_parse(text, strlen(text), &id);
    return id;
}

static bool read_point(yyjson_val *json, ff_point *out) {
    yyjson_val *lat = yyjson_obj_get(json, "lat"), *lng = yyjson_obj_get(json, "lng");
    *out = (ff_point){yyjson_get_num(lat), yyjson_get_num(lng)};
    return yyjson_is_num(lat) && yyjson_is_num(lng) && ff_point_is_valid(*out);
}

bool ff_run_see_ride(ff_run *run, yyjson_val *json, ff_ride_news *out) {
    int status = ff_name_find(ff_ride_status_names, ff_field_text(json, "status"));
    out->id = ff_field_id(json, "request_id");
    out->version = (uint32_t)yyjson_get_uint(yyjson_obj_get(json, "version"));
    out->driver_id = ff_field_id(yyjson_obj_get(json, "driver"), "id");
    if (status <= FF_RIDE_INVALID || !ff_id_is_set(&out->id) || out->version == 0 ||
        !read_point(yyjson_obj_get(json, "pickup"), &out->pickup) ||
        !read_point(yyjson_obj_get(json, "destination"), &out->destination)) {
        FF_RUN_FAIL(run, FF_MALFORMED,
                    "%s sent a ride that cannot be read; is it Flagfall " FF_VERSION "?",
                    run->plan->url);
        return false;
    }
    out->status = (ff_ride_status)status;
    ff_run_note(run, ff_witness_see_ride(run->witness, out), &out->id);
    return true;
}

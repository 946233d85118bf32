#include "api/access.h"

#include "net/span.h"
#include "sys/clock.h"

static const char *const id_fields[] = {[FF_RIDER] = "rider_id", [FF_DRIVER] = "driver_id"};
static const char *const id_parameters[] = {[FF_RIDER] = "{rider_id}", [FF_DRIVER] = "{driver_id}"};

static ff_text bearer_token(const ff_request *request) {
    static const char scheme[] = "bearer ";
    ff_text header = ff_request_header(request, "authorization");
    size_t start = strlen(scheme);
    if (header.length <= start || !span_is((ff_text){header.text, start}, scheme)) {
        return (ff_text){0};
    }
    while (start < header.length && header.text[start] == ' ') {
        start++;
    }
    return (ff_text){header.text + start, header.length - start};
}

static ff_status authenticate(ff_verifier *verifier, const ff_api_route *route,
                              const ff_input *input) {
    ff_text token = bearer_token(input->request);

    /* A browser's WebSocket cannot set headers. Elsewhere a token is kept out of URLs, and so out
     * of proxies' logs. */
    char in_query[FF_TOKEN_MAX + 1];
    if (token.length == 0 && route->stream != FF_NO_STREAM) {
        in_query[0] = '\0';
        if (ff_fields_text(&input->query, "token", in_query, sizeof in_query) == FF_OK) {
            token = (ff_text){in_query, strlen(in_query)};
        }
    }
    if (token.length == 0) {
        return FF_FAIL(input->error, FF_UNAUTHENTICATED,
                       "send the header Authorization: Bearer TOKEN; `flagfall token` makes one");
    }
    return ff_verifier_check(verifier, token.text, token.length, ff_rough_wall_ms(),
                             &input->question->caller, input->error);
}

ff_status ff_access_admit(ff_verifier *verifier, const ff_api_route *route, const ff_input *input) {
    if (route->roles == 0) {
        return FF_OK;
    }
    FF_TRY(authenticate(verifier, route, input));
    ff_role role = input->question->caller.person.role;
    if (!ff_route_admits(route, role)) {
        return FF_FAIL(input->error, FF_FORBIDDEN, "the role %s may not call %s %s",
                       ff_role_names[role], route->method, route->path);
    }
    return FF_OK;
}

static ff_status act_for(const ff_input *input, const ff_person *named) {
    ff_question *question = input->question;
    if (ff_person_equal(named, &question->subject)) {
        return FF_OK;
    }
    if (question->caller.person.role != FF_OPERATOR) {
        return FF_FAIL(input->error, FF_FORBIDDEN,
                       "%s names someone else, which only an operator may do",
                       id_fields[named->role]);
    }
    if (question->subject.role != FF_OPERATOR) {
        return FF_FAIL(input->error, FF_INVALID_FIELD,
                       "%s names a second person; a request acts for one", id_fields[named->role]);
    }
    question->subject = *named;
    return FF_OK;
}

static ff_status name_by_path(const ff_route_match *match, const ff_input *input, ff_id *target) {
    char text[FF_ID_MAX + 1];
    ff_id id;
    bool valid = ff_percent_decode(match->parameter, text, sizeof text) &&
                 ff_id_parse(text, strlen(text), &id);
    for (ff_role role = FF_RIDER; role <= FF_DRIVER; role++) {
        if (strstr(match->route->path, id_parameters[role]) != NULL) {
            return valid ? act_for(input, &(ff_person){role, id})
                         : FF_FAIL(input->error, FF_INVALID_FIELD,
                                   "%s in the path must be " FF_ID_RULE, id_fields[role]);
        }
    }
    if (!valid) {
        return FF_FAIL(input->error, FF_NOT_FOUND, "nothing has this id: an id is " FF_ID_RULE);
    }
    *target = id;
    return FF_OK;
}

static ff_status name_by_field(const ff_input *input, const ff_fields *fields, ff_role role) {
    if (!ff_fields_has(fields, id_fields[role])) {
        return FF_OK;
    }
    ff_person named = {.role = role};
    FF_TRY(ff_fields_id(fields, id_fields[role], FF_REQUIRED, &named.id));
    return act_for(input, &named);
}

ff_status ff_access_narrow(const ff_input *input) {
    FF_TRY(name_by_field(input, &input->query, FF_RIDER));
    return name_by_field(input, &input->query, FF_DRIVER);
}

static const char *subject_fields(const ff_api_route *route) {
    if (!ff_route_admits(route, FF_RIDER)) {
        return id_fields[FF_DRIVER];
    }
    return ff_route_admits(route, FF_DRIVER) ? "rider_id or driver_id" : id_fields[FF_RIDER];
}

ff_status ff_access_name(const ff_route_match *match, const ff_input *input, ff_id *target) {
    const ff_api_route *route = match->route;
    ff_question *question = input->question;
    question->subject = question->caller.person;
    if (match->parameter.text != NULL) {
        FF_TRY(name_by_path(match, input, target));
    }
    for (ff_role role = FF_RIDER; role <= FF_DRIVER; role++) {
        if (ff_route_admits(route, role)) {
            FF_TRY(name_by_field(input, &input->body, role));
            FF_TRY(name_by_field(input, &input->query, role));
        }
    }
    if (route->needs_subject && question->subject.role == FF_OPERATOR) {
        return FF_FAIL(input->error, FF_INVALID_FIELD,
                       "%s is required of an operator, in the body or the query",
                       subject_fields(route));
    }
    return FF_OK;
}

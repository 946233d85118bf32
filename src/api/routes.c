#include "api/routes.h"

#include "api/fleet.h"
#include "api/geojson.h"
#include "api/maps.h"
#include "api/pages.h"
#include "api/prices.h"
#include "api/records.h"

enum {
    PUBLIC = 0,
    OPERATOR = 1U << FF_OPERATOR,
    RIDER = 1U << FF_RIDER | OPERATOR,
    DRIVER = 1U << FF_DRIVER | OPERATOR,
    ANYONE = RIDER | DRIVER,
};

static ff_status answer_health(const ff_services *services, const ff_input *input) {
    ff_draft draft = ff_draft_start(services->memory);
    ff_write_done(&draft, NULL, NULL);
    ff_respond_with_draft(services->server, input->request->peer, 200, &draft);
    return FF_OK;
}

/* The first path that fits wins, so a literal one comes before a template that would fit it too.
 * Routes that share a path are neighbours, and the busiest come first. */
static const ff_api_route routes[] = {
    {"GET", "/v1/drivers/nearby", ANYONE, FF_COMMAND_NEARBY, ff_read_nearby,
     .write = ff_write_cars},
    {"POST", "/v1/driver/location", DRIVER, FF_COMMAND_PINGS, ff_read_ping,
     .write = ff_write_verdict, .check = ff_check_verdict, .needs_subject = true},
    {"POST", "/v1/drivers/{driver_id}/location", DRIVER, FF_COMMAND_PINGS, ff_read_ping,
     .write = ff_write_verdict, .check = ff_check_verdict},
    {"POST", "/v1/driver/locations", DRIVER, FF_COMMAND_PINGS, ff_read_pings,
     .write = ff_write_verdicts, .bulk = true},
    {"POST", "/v1/rider/location", RIDER, FF_COMMAND_RIDER_LOCATION, ff_read_rider_location,
     .write = ff_write_done, .needs_subject = true},

    {"POST", "/v1/quotes", RIDER, FF_COMMAND_QUOTE, ff_read_journey, .write = ff_write_quote,
     .needs_subject = true},
    {"POST", "/v1/rides", RIDER, FF_COMMAND_BOOK, ff_read_booking, .write = ff_write_news,
     .needs_subject = true, .accepted = true},
    {"GET", "/v1/rides", ANYONE, FF_COMMAND_LIST_RIDES, ff_read_search, .write = ff_write_rides,
     .takes_city = true},
    {"GET", "/v1/rides.csv", OPERATOR, FF_COMMAND_EXPORT_RIDES, ff_read_export,
     .document = "text/csv; charset=utf-8", .takes_city = true},
    {"GET", "/v1/rides/{ride_id}", ANYONE, FF_COMMAND_GET_RIDE, .write = ff_write_news},
    {"POST", "/v1/rides/{ride_id}/cancel", ANYONE, FF_COMMAND_STEP, ff_read_cancel,
     .write = ff_write_news},
    {"POST", "/v1/driver/offers/{offer_id}/respond", DRIVER, FF_COMMAND_RESPOND, ff_read_response,
     .write = ff_write_news},
    {"POST", "/v1/driver/trips/{trip_id}/status", DRIVER, FF_COMMAND_STEP, ff_read_step,
     .write = ff_write_news},
    {"POST", "/v1/trips/{trip_id}/complete", DRIVER, FF_COMMAND_STEP, ff_read_complete,
     .write = ff_write_news},
    {"POST", "/v1/driver/restore", DRIVER, FF_COMMAND_RESTORE, ff_read_digest,
     .write = ff_write_news},
    {"GET", "/v1/rides/{ride_id}/receipt", ANYONE, FF_COMMAND_GET_RIDE, .write = ff_write_receipt,
     .check = ff_check_ended},
    {"GET", "/v1/rides/{ride_id}/route", ANYONE, FF_COMMAND_GET_ROUTE, .write = ff_write_route},
    {"GET", "/v1/rides/{ride_id}/timeline", OPERATOR, FF_COMMAND_GET_TIMELINE,
     .document = "application/json"},
    {"POST", "/v1/rides/{ride_id}/rating", ANYONE, FF_COMMAND_RATE, ff_read_rating,
     .write = ff_write_news, .needs_subject = true},
    {"GET", "/v1/surge", DRIVER, FF_COMMAND_GET_SURGE, ff_read_surge, .write = ff_write_surge,
     .takes_city = true},
    {"GET", "/v1/products", ANYONE, FF_COMMAND_LIST_PRODUCTS, .write = ff_write_products,
     .takes_city = true},

    {"POST", "/v1/driver/status", DRIVER, FF_COMMAND_SET_DUTY, ff_read_duty,
     .write = ff_write_state, .needs_subject = true, .takes_city = true},
    {"GET", "/v1/driver", DRIVER, FF_COMMAND_GET_STATE, .write = ff_write_state,
     .needs_subject = true},
    {"GET", "/v1/driver/earnings", DRIVER, FF_COMMAND_GET_EARNINGS, ff_read_period,
     .write = ff_write_earnings, .needs_subject = true},
    {"GET", "/v1/rider", RIDER, FF_COMMAND_GET_STATE, .write = ff_write_state,
     .needs_subject = true},
    {"GET", "/v1/drivers/{driver_id}", DRIVER, FF_COMMAND_GET_PROFILE, .write = ff_write_profile,
     .takes_city = true},
    {"PUT", "/v1/drivers/{driver_id}", DRIVER, FF_COMMAND_PUT_PROFILE, ff_read_profile,
     .write = ff_write_profile, .takes_city = true},
    {"GET", "/v1/riders/{rider_id}", RIDER, FF_COMMAND_GET_PROFILE, .write = ff_write_profile,
     .takes_city = true},
    {"PUT", "/v1/riders/{rider_id}", RIDER, FF_COMMAND_PUT_PROFILE, ff_read_profile,
     .write = ff_write_profile, .takes_city = true},

    {"GET", "/v1/driver/stream", DRIVER, FF_COMMAND_GET_STATE, .stream = FF_DRIVER_STREAM,
     .needs_subject = true},
    {"GET", "/v1/rides/{ride_id}/stream", ANYONE, FF_COMMAND_GET_RIDE, .stream = FF_RIDE_STREAM},
    {"GET", "/v1/fleet/stream", OPERATOR, FF_COMMAND_LIST_LIVE, .stream = FF_FLEET_STREAM,
     .takes_city = true},

    {"GET", "/v1/drivers", OPERATOR, FF_COMMAND_LIST_DRIVERS, ff_read_driver_query,
     .write = ff_write_drivers, .takes_city = true},
    {"GET", "/v1/stats", OPERATOR, FF_COMMAND_GET_FIGURES, .write = ff_write_figures,
     .takes_city = true},
    {"GET", "/v1/status", ANYONE, FF_COMMAND_GET_STATUS, .write = ff_write_status,
     .takes_city = true},
    {"GET", "/healthz", PUBLIC, .answer = answer_health},
    {"GET", "/readyz", PUBLIC, FF_COMMAND_GET_STATUS, .write = ff_write_done,
     .check = ff_check_ready, .is_probe = true},
    {"GET", "/metrics", PUBLIC, .command = FF_COMMAND_GET_VITALS},

    {"GET", "/v1/map", ANYONE, .answer = ff_answer_map, .takes_city = true},
    {"GET", "/v1/map/streets", ANYONE, .answer = ff_answer_streets, .takes_city = true},
    {"GET", "/v1/map/places", ANYONE, .answer = ff_answer_places, .takes_city = true},
    {"GET", "/v1/map/route", ANYONE, .answer = ff_answer_directions, .takes_city = true},

    {"GET", "/", PUBLIC, .answer = ff_answer_console},
    {"GET", "/rider", PUBLIC, .answer = ff_answer_rider_page},
    {"GET", "/driver", PUBLIC, .answer = ff_answer_driver_page},
    {"GET", "/web/{path}", PUBLIC, .answer = ff_answer_asset},
    {"GET", "/v1/demo", PUBLIC, .answer = ff_answer_demo},
    {"POST", "/v1/demo/token", PUBLIC, .answer = ff_answer_demo_token},
};

static const ff_api_route *const routes_end = routes + G_N_ELEMENTS(routes);

static bool path_fits(const char *pattern, ff_text path, ff_text *parameter) {
    *parameter = (ff_text){0};
    size_t at = 0;
    for (; *pattern != '\0' && at < path.length; pattern++) {
        if (*pattern != '{') {
            if (*pattern != path.text[at++]) {
                return false;
            }
            continue;
        }
        size_t start = at;
        bool takes_rest = strcmp(pattern, "{path}") == 0;
        while (at < path.length && (takes_rest || path.text[at] != '/')) {
            at++;
        }
        if (at == start) {
            return false;
        }
        *parameter = (ff_text){path.text + start, at - start};
        pattern = strchr(pattern, '}');
    }
    return *pattern == '\0' && at == path.length;
}

static const ff_api_route *next_with_same_path(const ff_api_route *route) {
    return route + 1 < routes_end && strcmp(route[1].path, route->path) == 0 ? route + 1 : NULL;
}

ff_status ff_route_find(const char *method, ff_text path, ff_route_match *out, ff_error *error) {
    const ff_api_route *first = routes;
    while (!path_fits(first->path, path, &out->parameter)) {
        if (++first == routes_end) {
            return FF_FAIL(error, FF_NOT_FOUND, "there is no route %.*s", (int)path.length,
                           path.text);
        }
    }
    for (out->route = first; out->route != NULL; out->route = next_with_same_path(out->route)) {
        if (strcmp(out->route->method, method) == 0) {
            return FF_OK;
        }
    }
    out->route = first;
    return FF_FAIL(error, FF_METHOD_NOT_ALLOWED, "%s does not take %s; see the Allow header",
                   first->path, method);
}

char *ff_route_allow_header(const ff_api_route *route) {
    GString *line = g_string_new("Allow: ");
    while (route != NULL) {
        g_string_append(line, strcmp(route->method, "GET") == 0 ? "GET, HEAD" : route->method);
        route = next_with_same_path(route);
        g_string_append(line, route != NULL ? ", " : "\r\n");
    }
    return g_string_free(line, false);
}

#include "wire/json.h"

#include "base/check.h"
#include "index/cell.h"

#include <time.h>

const char *const ff_ping_verdict_names[FF_PING_VERDICT_COUNT + 1] = {
    [FF_PING_ACCEPTED] = "accepted", [FF_PING_STALE] = "stale",     [FF_PING_FUTURE] = "future",
    [FF_PING_JUMP] = "jump",         [FF_PING_OFFLINE] = "offline", [FF_PING_SWAPPED] = "swapped",
    [FF_PING_FULL] = "full",
};

static void add_known(yyjson_mut_doc *doc, yyjson_mut_val *object, const char *key,
                      const char *text) {
    if (text[0] != '\0') {
        yyjson_mut_obj_add_str(doc, object, key, text);
    }
}

static int64_t whole_seconds(int64_t ms) {
    return (ms + 500) / 1000;
}

static void add_point(yyjson_mut_doc *doc, yyjson_mut_val *object, ff_point point) {
    yyjson_mut_obj_add_real(doc, object, "lat", point.lat);
    yyjson_mut_obj_add_real(doc, object, "lng", point.lng);
}

static void add_journey(yyjson_mut_doc *doc, yyjson_mut_val *object, ff_point pickup,
                        ff_point destination, const char *product) {
    add_point(doc, yyjson_mut_obj_add_obj(doc, object, "pickup"), pickup);
    add_point(doc, yyjson_mut_obj_add_obj(doc, object, "destination"), destination);
    yyjson_mut_obj_add_str(doc, object, "ride_type", product);
}

static yyjson_mut_val *add_party(yyjson_mut_doc *doc, yyjson_mut_val *object, ff_role role,
                                 const ff_id *id, const ff_profile *profile) {
    yyjson_mut_val *party = yyjson_mut_obj_add_obj(doc, object, ff_role_names[role]);
    yyjson_mut_obj_add_str(doc, party, "id", id->text);
    ff_json_add_profile(doc, party, role, profile);
    return party;
}

/* Writes it backwards, with at least `width` digits and a mark after them, and returns its start.
 */
static char *put_before(char *end, int number, int width, char mark) {
    *--end = mark;
    for (; width > 0 || number > 0; width--, number /= 10) {
        *--end = (char)('0' + number % 10);
    }
    return end;
}

/* Not by strftime(), which took a twentieth of a busy city's time. */
void ff_json_add_time(yyjson_mut_doc *doc, yyjson_mut_val *object, const char *key, int64_t ms) {
    if (ms == 0) {
        return;
    }
    time_t seconds = ms / 1000;
    struct tm utc;
    FF_CHECK(ms > 0 && gmtime_r(&seconds, &utc) != NULL);

    char text[40], *end = text + sizeof text;
    char *start = put_before(end, (int)(ms % 1000), 3, 'Z');
    start = put_before(start, utc.tm_sec, 2, '.');
    start = put_before(start, utc.tm_min, 2, ':');
    start = put_before(start, utc.tm_hour, 2, ':');
    start = put_before(start, utc.tm_mday, 2, 'T');
    start = put_before(start, utc.tm_mon + 1, 2, '-');
    start = put_before(start, utc.tm_year + 1900, 4, '-');
    yyjson_mut_obj_add_strncpy(doc, object, key, start, (size_t)(end - start));
}

void ff_json_add_pose(yyjson_mut_doc *doc, yyjson_mut_val *object, ff_pose pose) {
    add_point(doc, object, pose.point);
    if (pose.heading == FF_NO_HEADING) {
        yyjson_mut_obj_add_null(doc, object, "heading");
    } else {
        yyjson_mut_obj_add_int(doc, object, "heading", pose.heading);
    }
}

void ff_json_add_hundredths(yyjson_mut_doc *doc, yyjson_mut_val *object, const char *key,
                            int64_t hundredths) {
    yyjson_mut_obj_add_real(doc, object, key, (double)hundredths / 100);
}

void ff_json_add_percent(yyjson_mut_doc *doc, yyjson_mut_val *object, const char *key,
                         int64_t ppm) {
    yyjson_mut_obj_add_real(doc, object, key, (double)ppm / FF_PERCENT);
}

void ff_json_add_currency(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_tariff *tariff) {
    yyjson_mut_obj_add_str(doc, object, "currency", tariff->currency);
    yyjson_mut_obj_add_int(doc, object, "currency_decimals", tariff->decimals);
}

/* `fare_cents` is what is owed, so a live ride has none. */
static void add_fare(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_ride *ride) {
    ff_json_add_currency(doc, object, &ride->terms.tariff);
    ff_json_add_hundredths(doc, object, "surge_multiplier", ride->terms.surge);
    yyjson_mut_obj_add_int(doc, object, "quoted_fare_cents", ride->terms.fare_cents);
    if (!ff_ride_is_live(ride->status)) {
        yyjson_mut_obj_add_int(doc, object, "fare_cents", ff_fare_total(&ride->fare));
        yyjson_mut_obj_add_str(doc, object, "fare_status", ff_fare_status_name(ride));
        ff_json_add_time(doc, object, "fare_final_by", ride->final_by_ms);
    }
    if (ride->status == FF_RIDE_COMPLETED) {
        yyjson_mut_obj_add_int(doc, object, "distance_m", ride->usage.distance_m);
        yyjson_mut_obj_add_int(doc, object, "duration_s", ride->usage.duration_s);
    }
}

void ff_json_add_ride(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_ride *ride,
                      const ff_tracking *tracking) {
    ff_json_add_ride_for(doc, object, ride, tracking, FF_OPERATOR);
}

void ff_json_add_ride_for(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_ride *ride,
                          const ff_tracking *tracking, ff_role viewer) {
    yyjson_mut_obj_add_str(doc, object, "request_id", ride->id.text);
    yyjson_mut_obj_add_str(doc, object, "status", ff_ride_status_names[ride->status]);
    add_known(doc, object, "reason", ff_ride_reason_names[ride->reason]);
    yyjson_mut_obj_add_bool(doc, object, "queued", ride->queued);
    yyjson_mut_obj_add_uint(doc, object, "version", ride->version);
    add_journey(doc, object, ride->pickup, ride->destination, ride->product);
    add_party(doc, object, FF_RIDER, &ride->rider_id, &ride->rider);

    if (ff_id_is_set(&ride->driver_id)) {
        yyjson_mut_obj_add_str(doc, object, "trip_id", ride->id.text);
        yyjson_mut_val *driver = add_party(doc, object, FF_DRIVER, &ride->driver_id, &ride->driver);
        if (tracking != NULL && tracking->known) {
            if (ff_tracking_shows_pose(tracking, viewer)) {
                ff_json_add_pose(doc, driver, tracking->pose);
                ff_json_add_time(doc, driver, "seen_at", tracking->seen_ms);
            }
            if (tracking->eta_s >= 0) {
                yyjson_mut_obj_add_int(doc, object, "eta_seconds", tracking->eta_s);
            }
        }
    }
    add_known(doc, object, "quote_id", ride->quote_id.text);
    add_fare(doc, object, ride);
    if (ride->stars_by_rider != 0 && viewer != FF_DRIVER) {
        yyjson_mut_obj_add_int(doc, object, "stars_by_rider", ride->stars_by_rider);
    }
    if (ride->stars_by_driver != 0 && viewer != FF_RIDER) {
        yyjson_mut_obj_add_int(doc, object, "stars_by_driver", ride->stars_by_driver);
    }
    ff_json_add_time(doc, object, "requested_at", ride->requested_ms);
    ff_json_add_time(doc, object, "matched_at", ride->matched_ms);
    ff_json_add_time(doc, object, "promoted_at", ride->promoted_ms);
    ff_json_add_time(doc, object, "arrived_at", ride->arrived_ms);
    ff_json_add_time(doc, object, "picked_up_at", ride->picked_up_ms);
    ff_json_add_time(doc, object, "ended_at", ride->ended_ms);
}

static void add_forecast(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_terms *terms) {
    yyjson_mut_obj_add_int(doc, object, "fare_cents", terms->fare_cents);
    ff_json_add_currency(doc, object, &terms->tariff);
    ff_json_add_hundredths(doc, object, "surge_multiplier", terms->surge);
    yyjson_mut_obj_add_int(doc, object, "distance_m", terms->distance_m);
    yyjson_mut_obj_add_int(doc, object, "duration_s", terms->duration_s);
}

void ff_json_add_quote(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_quote *quote,
                       int64_t now_ms) {
    yyjson_mut_obj_add_str(doc, object, "quote_id", quote->id.text);
    add_journey(doc, object, quote->pickup, quote->destination, quote->product);
    add_forecast(doc, object, &quote->terms);
    yyjson_mut_obj_add_bool(doc, object, "upfront", quote->terms.tariff.upfront);
    yyjson_mut_obj_add_bool(doc, object, "night", quote->terms.night);
    yyjson_mut_obj_add_int(doc, object, "expires_in_ms", MAX(quote->expires_ms - now_ms, 0));
}

void ff_json_add_offer(yyjson_mut_doc *doc, yyjson_mut_val *object, const ff_offer_view *view,
                       int64_t now_ms) {
    const ff_offer *offer = &view->offer;
    int64_t left_ms = offer->state == FF_OFFER_OPEN ? MAX(offer->expires_ms - now_ms, 0) : 0;
    yyjson_mut_obj_add_str(doc, object, "offer_id", offer->id.text);
    yyjson_mut_obj_add_str(doc, object, "trip_request_id", offer->ride_id.text);
    yyjson_mut_obj_add_str(doc, object, "driver_id", offer->driver_id.text);
    yyjson_mut_obj_add_str(doc, object, "status", ff_offer_state_names[offer->state]);
    yyjson_mut_obj_add_bool(doc, object, "queued", offer->queued);
    add_journey(doc, object, view->pickup, view->destination, view->product);
    add_forecast(doc, object, &view->terms);
    yyjson_mut_obj_add_int(doc, object, "eta_seconds", whole_seconds(offer->eta_ms));
    yyjson_mut_obj_add_int(doc, object, "expires_in_ms", left_ms);
}

void ff_json_add_suggestion(yyjson_mut_doc *doc, yyjson_mut_val *object,
                            const ff_suggestion *suggestion, int64_t now_ms) {
    add_point(doc, yyjson_mut_obj_add_obj(doc, object, "point"), suggestion->point);
    yyjson_mut_obj_add_strcpy(doc, object, "cell", ff_cell_name_of(suggestion->cell).text);
    yyjson_mut_obj_add_int(doc, object, "eta_seconds", suggestion->eta_s);
    yyjson_mut_obj_add_int(doc, object, "expires_in_ms", MAX(suggestion->expires_ms - now_ms, 0));
}

void ff_json_add_profile(yyjson_mut_doc *doc, yyjson_mut_val *object, ff_role role,
                         const ff_profile *profile) {
    add_known(doc, object, "name", profile->name);
    add_known(doc, object, "picture_url", profile->picture_url);
    if (role == FF_DRIVER) {
        add_known(doc, object, "plate", profile->plate);
        add_known(doc, object, "make", profile->make);
        add_known(doc, object, "model", profile->model);
        add_known(doc, object, "product", profile->product);
    }
    ff_reputation given = profile->reputation;
    if (given.count > 0) {
        ff_json_add_hundredths(doc, object, "rating",
                               (100 * given.stars + given.count / 2) / given.count);
    }
    yyjson_mut_obj_add_int(doc, object, "rating_count", given.count);
}

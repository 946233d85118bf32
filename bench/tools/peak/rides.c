#include "rides.h"

#include "base/check.h"
#include "sys/say.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    THINKING_MIN_MS = 1000, /* From an offer to its acceptance. */
    THINKING_MAX_MS = 4000,
    BOARDING_MS = 2000,
    REPEAT_MS = 1000,
};

static const double PIN_M = 10; /* How far from the kerb a rider may stand. */

static peak_ride draw_ride(peak_rides *rides, const peak_ways *ways, double due_ms, bool in_burst) {
    bool at_stadium = in_burst && ff_random_chance(&rides->random, 0.5);
    return (peak_ride){
        .all = rides,
        .way = peak_ways_pick(ways, at_stadium ? PEAK_GATES : PEAK_ANYWHERE, &rides->random),
        .is_of_burst = in_burst,
        .due_ms = due_ms,
        .booked_ms = NAN,
        .offered_ms = NAN};
}

void peak_rides_plan(peak_rides *rides, const peak_plan *plan, const peak_ways *ways) {
    g_autoptr(GArray) drawn = g_array_new(false, false, sizeof(peak_ride));
    for (double at_s = 0; at_s < plan->seconds;) {
        bool in_burst = at_s >= plan->burst_at_s && at_s < plan->burst_at_s + plan->burst_s;
        peak_ride ride = draw_ride(rides, ways, 1000 * at_s, in_burst);
        g_array_append_val(drawn, ride);
        at_s -= log(1 - ff_random_between(&rides->random, 0, 1)) /
                (in_burst ? plan->burst_per_s : plan->bookings_per_s);
    }
    rides->items = g_array_steal(drawn, &rides->count);
    rides->by_id = g_hash_table_new(g_str_hash, g_str_equal);
}

void peak_rides_clear(peak_rides *rides) {
    ff_timers_clear(&rides->timers);
    g_hash_table_unref(rides->by_id);
    g_free(rides->items);
}

double peak_rides_now_ms(const peak_rides *rides) {
    return (double)(int64_t)(uv_hrtime() - rides->zero_ns) / 1e6;
}

static uint32_t number_of(const peak_ride *ride) {
    return (uint32_t)(ride - ride->all->items);
}

static const char *text_of(yyjson_val *object, const char *key) {
    const char *text = yyjson_get_str(yyjson_obj_get(object, key));
    return text != NULL ? text : "";
}

static void act_at(peak_ride *ride, int64_t at_ms) {
    ride->ready_ms = at_ms;
    ff_timers_add(&ride->all->timers, at_ms, number_of(ride));
}

/* Replies. */

static double length_m(const peak_way *way) {
    double sum_m = 0;
    for (int second = 0; second < way->seconds; second++) {
        sum_m += ff_distance_m(way->poses[second].point, way->poses[second + 1].point);
    }
    return sum_m;
}

static void note_fare(const peak_ride *ride, ff_text body) {
    yyjson_doc *doc = yyjson_read(body.text, body.length, YYJSON_READ_NOFLAG);
    ride->all->metered_m += yyjson_get_num(yyjson_obj_get(yyjson_doc_get_root(doc), "distance_m"));
    ride->all->driven_m += length_m(ride->way);
    yyjson_doc_free(doc);
}

static void go_on(peak_ride *ride, ff_text body) {
    int64_t now_ms = (int64_t)peak_rides_now_ms(ride->all);
    ride->all->taken[ride->step]++;
    switch (ride->step++) {
    case PEAK_ACCEPT:
        act_at(ride, peak_car_fetch(ride->car, ride->way, ride->eta_ms, now_ms));
        break;
    case PEAK_ARRIVE:
        act_at(ride, now_ms + BOARDING_MS);
        break;
    case PEAK_PICK_UP:
        act_at(ride, peak_car_carry(ride->car, now_ms));
        break;
    default:
        note_fare(ride, body);
    }
}

/* Returns whether the call succeeded. If it may yet, it will be made again. */
static bool has_succeeded(peak_ride *ride, int status, ff_text body) {
    peak_rides *rides = ride->all;
    rides->calls_out--;
    if (status == 0 || status == 503) {
        rides->repeats++;
        act_at(ride, (int64_t)peak_rides_now_ms(rides) + REPEAT_MS);
    } else if (status >= 300 && rides->failed++ == 0) {
        ff_say(FF_WARNING, "refused", "the first refusal: %.*s", (int)body.length, body.text);
    }
    return status >= 200 && status < 300;
}

static void step_answered(void *context, int status, ff_text body) {
    if (has_succeeded(context, status, body)) {
        go_on(context, body);
    }
}

/* The offer comes over another connection, and may have overtaken this. */
static void booking_answered(void *context, int status, ff_text body) {
    peak_ride *ride = context;
    if (has_succeeded(ride, status, body)) {
        ride->booked_ms = peak_rides_now_ms(ride->all);
        ride->all->taken[ride->step++]++;
        if (ride->car != NULL) {
            act_at(ride, ride->ready_ms);
        }
    }
}

/* Calls. */

static void post(peak_ride *ride, const char *target, const char *key, const char *json) {
    peak_rides *rides = ride->all;
    ff_call call = {"POST", target, rides->token, key, {json, strlen(json)}};
    rides->calls_out++;
    if (ride->step == PEAK_BOOK) {
        ff_client_call(rides->riders, &call, booking_answered, ride);
    } else {
        ff_client_call(rides->drivers, &call, step_answered, ride);
    }
}

/* Each rider is new. Their ids come in no order, as real ones would, and end in the ride's number.
 */
static void book(peak_ride *ride) {
    ff_random own = ff_random_seeded(number_of(ride));
    double bearing_deg = ff_random_between(&own, 0, 360),
           away_m = ff_random_between(&own, 0, PIN_M);
    ff_point pickup = ff_point_moved(ride->way->poses[0].point, bearing_deg, away_m);
    ff_point destination = ride->way->poses[ride->way->seconds].point;
    char key[24], json[256];
    g_snprintf(key, sizeof key, "%016" PRIx64, ff_random_bits(&own));
    g_snprintf(json, sizeof json,
               "{\"rider_id\":\"%08" PRIx64 "-%u\",\"pickup\":{\"lat\":%.7f,\"lng\":%.7f},"
               "\"destination\":{\"lat\":%.7f,\"lng\":%.7f}}",
               ff_random_bits(&own) >> 32, number_of(ride), pickup.lat, pickup.lng, destination.lat,
               destination.lng);
    post(ride, "/v1/rides", key, json);
}

static void take_step(peak_ride *ride, int64_t now_ms) {
    static const char *const statuses[] = {
        [PEAK_ARRIVE] = "arrived", [PEAK_PICK_UP] = "picked_up", [PEAK_COMPLETE] = "completed"};
    char target[128], json[128];
    if (ride->step == PEAK_ACCEPT) {
        g_snprintf(target, sizeof target, "/v1/driver/offers/%s/respond", ride->offer_id.text);
        g_snprintf(json, sizeof json, "{\"driver_id\":\"%s\",\"response\":\"accept\"}",
                   ride->driver_id.text);
    } else {
        g_snprintf(target, sizeof target, "/v1/driver/trips/%s/status", ride->id.text);
        g_snprintf(json, sizeof json, "{\"driver_id\":\"%s\",\"status\":\"%s\"}",
                   ride->driver_id.text, statuses[ride->step]);
    }
    /* Not at the reply, which the car's next offer could overtake. */
    if (ride->step == PEAK_COMPLETE && ride->car->errand == PEAK_CARRYING &&
        ride->car->way == ride->way) {
        peak_car_release(ride->car, now_ms);
    }
    post(ride, target, NULL, json);
}

void peak_rides_act(peak_rides *rides) {
    double now_ms = peak_rides_now_ms(rides);
    while (rides->begun < rides->count && rides->items[rides->begun].due_ms <= now_ms) {
        book(&rides->items[rides->begun++]);
    }
    for (ff_timer timer; ff_timers_take(&rides->timers, (int64_t)now_ms, &timer);) {
        peak_ride *ride = &rides->items[timer.subject];
        if (ride->step == PEAK_BOOK) {
            book(ride);
        } else {
            take_step(ride, (int64_t)now_ms);
        }
    }
}

/* The stream. */

static void hear_ride(peak_rides *rides, yyjson_val *message) {
    const char *status = text_of(message, "status");
    if (g_str_equal(status, "searching")) {
        const char *number = strchr(text_of(yyjson_obj_get(message, "rider"), "id"), '-');
        FF_CHECK(number != NULL && strtoul(number + 1, NULL, 10) < rides->count);
        peak_ride *ride = &rides->items[strtoul(number + 1, NULL, 10)];
        ride->id = ff_id_of(text_of(message, "request_id"));
        g_hash_table_insert(rides->by_id, ride->id.text, ride);
    } else if (g_str_equal(status, "no_drivers_found")) {
        rides->failed++;
    }
}

/* Every driver accepts, so a ride gets a second offer only if the server has stalled. It is left
 * unanswered, as the first's refusal has already counted the ride as failed. */
static void hear_offer(peak_rides *rides, yyjson_val *message) {
    peak_ride *ride = g_hash_table_lookup(rides->by_id, text_of(message, "trip_request_id"));
    rides->offers++;
    if (ride == NULL || ride->car != NULL) {
        return;
    }
    ride->offered_ms = peak_rides_now_ms(rides);
    ride->offer_id = ff_id_of(text_of(message, "offer_id"));
    ride->driver_id = ff_id_of(text_of(message, "driver_id"));
    ride->car = peak_fleet_find(rides->fleet, ride->driver_id.text);
    FF_CHECK(ride->car != NULL);
    ride->eta_ms = 1000 * yyjson_get_sint(yyjson_obj_get(message, "eta_seconds"));
    ride->ready_ms = (int64_t)(ride->offered_ms +
                               ff_random_between(&rides->random, THINKING_MIN_MS, THINKING_MAX_MS));
    if (ride->step == PEAK_ACCEPT) {
        act_at(ride, ride->ready_ms);
    }
}

void peak_rides_hear(peak_rides *rides, yyjson_val *message) {
    const char *type = text_of(message, "type");
    if (g_str_equal(type, "ride")) {
        hear_ride(rides, message);
    } else if (g_str_equal(type, "offer")) {
        hear_offer(rides, message);
    }
}

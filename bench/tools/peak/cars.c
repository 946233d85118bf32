#include "cars.h"

#include "base/check.h"

#include <stdlib.h>
#include <yyjson.h>

enum { BATCH = 100, DISTRICT_ONE_IN = 4 };

static const double GPS_NOISE_DEG = 4 / FF_METRES_PER_DEGREE;
static const double FASTEST_MPS = 100; /* Any more, and a ping would be refused as a jump. */

void peak_fleet_deploy(peak_fleet *fleet, const peak_ways *ways) {
    fleet->cars = g_new0(peak_car, fleet->count);
    for (uint32_t i = 0; i < fleet->count; i++) {
        peak_car *car = &fleet->cars[i];
        peak_origin origin = i % DISTRICT_ONE_IN == 0 ? PEAK_DISTRICT : PEAK_ANYWHERE;
        car->way = peak_ways_pick(ways, origin, &fleet->random);
        car->since_ms =
            -PEAK_PING_MS - (int64_t)ff_random_below(&fleet->random, 2000 * car->way->seconds);
    }
}

static ff_pose shuttle(const peak_way *way, int64_t elapsed_ms) {
    int64_t length_ms = INT64_C(1000) * way->seconds, phase_ms = elapsed_ms % (2 * length_ms);
    if (phase_ms <= length_ms) {
        return peak_way_pose(way, phase_ms);
    }
    ff_pose pose = peak_way_pose(way, 2 * length_ms - phase_ms);
    return (ff_pose){pose.point, (ff_heading)((pose.heading + 180) % 360)};
}

static ff_pose pose_of(const peak_car *car, int64_t now_ms) {
    int64_t elapsed_ms = now_ms - car->since_ms;
    if (car->errand == PEAK_CRUISING) {
        return shuttle(car->way, elapsed_ms);
    }
    if (car->errand == PEAK_CARRYING) {
        return peak_way_pose(car->way, elapsed_ms);
    }
    double share = fmin(1, (double)elapsed_ms / (double)(car->arrives_ms - car->since_ms));
    return (ff_pose){ff_point_between(car->from.point, car->way->poses[0].point, share),
                     car->from.heading};
}

/* To seven decimals, as phones send it. */
static double as_measured(peak_fleet *fleet, double degrees) {
    return round((degrees + ff_random_normal(&fleet->random, GPS_NOISE_DEG)) * 1e7) / 1e7;
}

static void add_ping(peak_fleet *fleet, yyjson_mut_doc *doc, yyjson_mut_val *pings,
                     int64_t now_ms) {
    uint32_t number = (uint32_t)(fleet->sent++ % fleet->count);
    ff_pose pose = pose_of(&fleet->cars[number], now_ms);
    char id[16];
    g_snprintf(id, sizeof id, "car-%u", number);
    yyjson_mut_val *ping = yyjson_mut_arr_add_obj(doc, pings);
    yyjson_mut_obj_add_strcpy(doc, ping, "driver_id", id);
    yyjson_mut_obj_add_real(doc, ping, "lat", as_measured(fleet, pose.point.lat));
    yyjson_mut_obj_add_real(doc, ping, "lng", as_measured(fleet, pose.point.lng));
    yyjson_mut_obj_add_int(doc, ping, "heading", pose.heading);
    yyjson_mut_obj_add_int(doc, ping, "ts", fleet->epoch_ms + now_ms);
}

static void batch_answered(void *context, G_GNUC_UNUSED int status, ff_text body) {
    peak_fleet *fleet = context;
    yyjson_doc *doc = yyjson_read(body.text, body.length, YYJSON_READ_NOFLAG);
    fleet->accepted += yyjson_get_uint(yyjson_obj_get(yyjson_doc_get_root(doc), "accepted"));
    fleet->batches_out--;
    yyjson_doc_free(doc);
}

static void send_batch(peak_fleet *fleet, int64_t now_ms) {
    yyjson_mut_doc *doc = yyjson_mut_doc_new(NULL);
    FF_CHECK(doc != NULL);
    yyjson_mut_doc_set_root(doc, yyjson_mut_obj(doc));
    yyjson_mut_val *pings = yyjson_mut_obj_add_arr(doc, doc->root, "pings");
    for (int i = 0; i < BATCH; i++) {
        add_ping(fleet, doc, pings, now_ms);
    }
    ff_call call = {.method = "POST", .target = "/v1/driver/locations", .token = fleet->token};
    char *text = yyjson_mut_write(doc, YYJSON_WRITE_NOFLAG, &call.json.length);
    call.json.text = text;
    ff_client_call(fleet->client, &call, batch_answered, fleet);
    fleet->batches_out++;
    free(text);
    yyjson_mut_doc_free(doc);
}

void peak_fleet_ping(peak_fleet *fleet, int64_t now_ms) {
    uint64_t due = (uint64_t)(now_ms + PEAK_PING_MS) * fleet->count / PEAK_PING_MS;
    while (fleet->sent + BATCH <= due) {
        send_batch(fleet, now_ms);
    }
}

peak_car *peak_fleet_find(const peak_fleet *fleet, const char *driver_id) {
    guint64 number;
    bool is_ours =
        g_str_has_prefix(driver_id, "car-") &&
        g_ascii_string_to_unsigned(driver_id + 4, 10, 0, fleet->count - 1, &number, NULL);
    return is_ours ? &fleet->cars[number] : NULL;
}

int64_t peak_car_fetch(peak_car *car, const peak_way *trip, int64_t eta_ms, int64_t now_ms) {
    ff_pose here = pose_of(car, now_ms);
    int64_t least_ms =
        1 + lround(1000 * ff_distance_m(here.point, trip->poses[0].point) / FASTEST_MPS);
    int64_t takes_ms = MAX(least_ms, MIN(eta_ms, INT64_C(500) * trip->seconds));
    *car = (peak_car){PEAK_FETCHING, trip, now_ms, here, now_ms + takes_ms};
    return car->arrives_ms;
}

int64_t peak_car_carry(peak_car *car, int64_t now_ms) {
    car->errand = PEAK_CARRYING;
    car->since_ms = now_ms;
    return now_ms + INT64_C(1000) * car->way->seconds;
}

void peak_car_release(peak_car *car, int64_t now_ms) {
    car->errand = PEAK_CRUISING;
    car->since_ms = now_ms - INT64_C(1000) * car->way->seconds;
}

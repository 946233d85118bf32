/* The events say when each ride was driven and by whom, and the pings where the car then was. */
#include "learn/history.h"

#include "log/reader.h"
#include "trips/dates.h"

/* A trail is the ride's own if it reaches this near to the pickup, and to both ends in time. A
 * phone whose clock is wrong gives one that does not. */
static const double END_NEAR_M = 300;
enum { END_NEAR_MS = 30000 };

typedef struct {
    ff_past_trip trip;
    const char *driver;
} ride;

typedef struct {
    ff_history *history;
    GStringChunk *names;
    GArray *rides;
    GHashTable *by_driver; /* To lists of the kept rides, in order of departure. */
} collector;

static bool read_point(yyjson_val *object, ff_point *out) {
    yyjson_val *lat = yyjson_obj_get(object, "lat"), *lng = yyjson_obj_get(object, "lng");
    *out = (ff_point){yyjson_get_num(lat), yyjson_get_num(lng)};
    return yyjson_is_num(lat) && yyjson_is_num(lng) && ff_point_is_valid(*out);
}

static bool read_time(yyjson_val *value, int64_t *out_ms) {
    ff_stamp stamp = {0};
    bool is_good =
        yyjson_is_str(value) && ff_stamp_parse(yyjson_get_str(value), FF_MONTH_FIRST, &stamp);
    *out_ms = stamp.ms;
    return is_good;
}

static void note_event(void *context, yyjson_val *event) {
    collector *self = context;
    if (!yyjson_equals_str(yyjson_obj_get(event, "type"), "ride.completed")) {
        return;
    }
    yyjson_val *data = yyjson_obj_get(event, "data");
    const char *driver = yyjson_get_str(yyjson_obj_get(yyjson_obj_get(data, "driver"), "id"));
    ff_past_trip trip = {0};
    int64_t ended_ms;
    if (driver == NULL || !read_point(yyjson_obj_get(data, "pickup"), &trip.pickup) ||
        !read_point(yyjson_obj_get(data, "destination"), &trip.destination) ||
        !read_time(yyjson_obj_get(data, "picked_up_at"), &trip.depart_ms) ||
        !read_time(yyjson_obj_get(data, "ended_at"), &ended_ms) || ended_ms <= trip.depart_ms) {
        ff_trips_skip(&self->history->skipped, "the event lacks a driver, an end or a duration", 0);
        return;
    }
    trip.duration_ms = ended_ms - trip.depart_ms;
    g_array_append_vals(self->rides,
                        &(ride){trip, g_string_chunk_insert_const(self->names, driver)}, 1);
}

static int by_departure(const void *left, const void *right) {
    const ride *a = left, *b = right;
    return (a->trip.depart_ms > b->trip.depart_ms) - (a->trip.depart_ms < b->trip.depart_ms);
}

static void keep_rides(collector *self) {
    g_array_sort(self->rides, by_departure);
    for (guint i = 0; i < self->rides->len; i++) {
        ride *each = &g_array_index(self->rides, ride, i);
        if (!ff_history_keeps(i, self->rides->len)) {
            continue;
        }
        each->trip.trail = ff_trail_create();
        g_array_append_val(self->history->trips, each->trip);
        GPtrArray *own = g_hash_table_lookup(self->by_driver, each->driver);
        if (own == NULL) {
            own = g_ptr_array_new();
            g_hash_table_insert(self->by_driver, (void *)each->driver, own);
        }
        g_ptr_array_add(own, &each->trip);
    }
}

/* NULL if the driver had no rider then. */
static const ff_past_trip *trip_at(const GPtrArray *trips, int64_t at_ms) {
    guint begun = 0;
    for (guint end = trips->len; begun < end;) {
        guint middle = (begun + end) / 2;
        if (((const ff_past_trip *)trips->pdata[middle])->depart_ms <= at_ms) {
            begun = middle + 1;
        } else {
            end = middle;
        }
    }
    const ff_past_trip *last = begun > 0 ? trips->pdata[begun - 1] : NULL;
    return last != NULL && at_ms <= last->depart_ms + last->duration_ms ? last : NULL;
}

static void note_ping(void *context, yyjson_val *ping) {
    collector *self = context;
    const char *driver = yyjson_get_str(yyjson_obj_get(ping, "driver_id"));
    const GPtrArray *trips = driver != NULL ? g_hash_table_lookup(self->by_driver, driver) : NULL;
    yyjson_val *verdict = yyjson_obj_get(ping, "verdict"), *stamp = yyjson_obj_get(ping, "ts_ms");
    /* A stale ping is one that was uploaded late, and belongs to the trail. */
    bool is_believed =
        yyjson_equals_str(verdict, "accepted") || yyjson_equals_str(verdict, "stale");
    ff_point point;
    if (trips == NULL || !is_believed || !read_point(ping, &point)) {
        return;
    }
    int64_t at_ms =
        yyjson_get_sint(yyjson_is_int(stamp) ? stamp : yyjson_obj_get(ping, "received_ms"));
    const ff_past_trip *trip = trip_at(trips, at_ms);
    if (trip != NULL && trip->trail->len < FF_TRAIL_MAX) {
        ff_fix fix = ff_fix_of(point, at_ms);
        g_array_append_val(trip->trail, fix);
    }
}

/* A rider may get out anywhere, so a trail knows the destination better than the booking does. */
static void settle_trail(ff_past_trip *trip) {
    g_autoptr(GArray) heard = trip->trail;
    trip->trail = ff_trail_create();
    ff_trail_merge(trip->trail, heard);
    if (trip->trail->len == 0) {
        return;
    }
    ff_fix first = g_array_index(trip->trail, ff_fix, 0);
    ff_fix last = g_array_index(trip->trail, ff_fix, trip->trail->len - 1);
    if (first.at_ms - trip->depart_ms > END_NEAR_MS ||
        !ff_is_within(ff_fix_point(first), trip->pickup, END_NEAR_M)) {
        g_array_set_size(trip->trail, 0);
    } else if (trip->depart_ms + trip->duration_ms - last.at_ms <= END_NEAR_MS &&
               !ff_is_within(ff_fix_point(last), trip->destination, END_NEAR_M)) {
        trip->destination = ff_fix_point(last);
    }
}

ff_status ff_history_read_log(const char *data_dir, const char *city, ff_progress *progress,
                              ff_history *out, ff_error *error) {
    *out = (ff_history){.trips = g_array_new(false, false, sizeof(ff_past_trip))};
    g_autoptr(GStringChunk) names = g_string_chunk_new(4096);
    g_autoptr(GArray) rides = g_array_new(false, false, sizeof(ride));
    g_autoptr(GHashTable) by_driver =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    collector self = {out, names, rides, by_driver};
    FF_TRY(ff_log_read(data_dir, city, FF_LOG_EVENTS, note_event, &self, progress, error));
    if (rides->len == 0) {
        return FF_FAIL(error, FF_BAD_FILE,
                       "%s/log holds no completed ride; name a server's data folder with --data, "
                       "or a CSV file with --trips",
                       data_dir);
    }
    out->found = rides->len;
    keep_rides(&self);
    FF_TRY(ff_log_read(data_dir, city, FF_LOG_PINGS, note_ping, &self, progress, error));
    for (guint i = 0; i < out->trips->len; i++) {
        settle_trail(&g_array_index(out->trips, ff_past_trip, i));
    }
    return FF_OK;
}

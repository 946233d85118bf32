#include "learn/history.h"

static GArray *trail_of(const ff_trips *file, const ff_trip *trip) {
    GArray *trail = ff_trail_create();
    for (uint32_t i = 0; i < trip->trail_count; i++) {
        int64_t at_ms = trip->depart_ms + trip->duration_ms * i / MAX(trip->trail_count - 1, 1);
        ff_fix fix = ff_fix_of(file->trail_points[trip->trail_start + i], at_ms);
        g_array_append_val(trail, fix);
    }
    return trail;
}

ff_status ff_history_read_csv(const char *path, GTimeZone *zone, ff_progress *progress,
                              ff_history *out, ff_error *error) {
    *out = (ff_history){.trips = g_array_new(false, false, sizeof(ff_past_trip))};
    ff_trips *file = &out->skipped;
    FF_TRY(ff_trips_read_timed(path, progress, file, error));
    out->found = file->count;
    for (size_t i = 0; i < file->count; i++) {
        out->has_wall_time |= !file->items[i].has_zone;
    }
    ff_trips_localize(file, zone);
    for (size_t i = 0; i < file->count; i++) {
        const ff_trip *trip = &file->items[i];
        if (ff_history_keeps(i, file->count)) {
            ff_past_trip kept = {trip->pickup,      trip->destination, trip->depart_ms,
                                 trip->duration_ms, trip->line,        trail_of(file, trip)};
            g_array_append_val(out->trips, kept);
        }
    }
    file->count = 0;
    g_clear_pointer(&file->items, g_free);
    g_clear_pointer(&file->trail_points, g_free);
    return FF_OK;
}

void ff_history_clear(ff_history *history) {
    for (guint i = 0; history->trips != NULL && i < history->trips->len; i++) {
        g_array_unref(g_array_index(history->trips, ff_past_trip, i).trail);
    }
    g_clear_pointer(&history->trips, g_array_unref);
    ff_trips_clear(&history->skipped);
}

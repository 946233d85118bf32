/* flagfall meter: the distance driven along each trail of a CSV file. */
#include "pricing/meter.h"
#include "cli/cli.h"
#include "sys/say.h"
#include "trips/trips.h"

#include <errno.h>
#include <stdlib.h>

typedef struct {
    ff_settings settings;
    gboolean wants_json;
    ff_trips trips;
    ff_roads *roads;
    ff_meter *meter;
    FILE *drawing; /* NULL without --geojson. */
    size_t billed, refused;
} job;

static void refuse(job *work, uint32_t line, const char *reason) {
    printf(work->wants_json ? "{\"line\":%u,\"reason\":\"%s\"}\n" : "line %u: not metered: %s\n",
           line, reason);
    work->refused++;
}

static void print_members(FILE *out, uint32_t line, const ff_reading *reading) {
    fprintf(out,
            "\"line\":%u,\"distance_m\":%.1f,\"method\":\"%s\",\"bridged_m\":%.1f,"
            "\"straight_m\":%.1f,\"leapt_m\":%.1f,\"dropped\":%zu",
            line, reading->distance_m, ff_method_names[reading->method], reading->bridged_m,
            reading->straight_m, reading->leapt_m, reading->dropped);
}

static void print_reading(const job *work, uint32_t line, const ff_reading *reading) {
    if (work->wants_json) {
        putchar('{');
        print_members(stdout, line, reading);
        puts("}");
        return;
    }
    printf("line %u: %.2f km %s", line, reading->distance_m / 1000,
           reading->method == FF_METERED_ON_ROADS ? "on roads" : "in straight lines");
    if (reading->dropped > 0) {
        printf(", %zu point%s dropped", reading->dropped, reading->dropped == 1 ? "" : "s");
    }
    if (reading->leapt_m > 0) {
        printf(", %.2f km of jumps not billed", reading->leapt_m / 1000);
    }
    putchar('\n');
}

/* A LineString needs two positions, so a lone one is repeated. */
static void draw_line(FILE *out, const char *kind, const char *colour, const GArray *fixes,
                      uint32_t line, const ff_reading *reading) {
    fprintf(out, "{\"type\":\"Feature\",\"properties\":{\"kind\":\"%s\",\"stroke\":\"%s\",", kind,
            colour);
    print_members(out, line, reading);
    fputs("},\"geometry\":{\"type\":\"LineString\",\"coordinates\":[", out);
    for (guint i = 0; i < MAX(fixes->len, 2); i++) {
        ff_point point = ff_fix_point(g_array_index(fixes, ff_fix, MIN(i, fixes->len - 1)));
        fprintf(out, "%s[%.7f,%.7f]", i == 0 ? "" : ",", point.lng, point.lat);
    }
    fputs("]}}", out);
}

static void draw(const job *work, uint32_t line, const GArray *trail, const ff_reading *reading) {
    fputs(work->billed == 0 ? "\n" : ",\n", work->drawing);
    draw_line(work->drawing, "trail", "#d1495b", trail, line, reading);
    fputs(",\n", work->drawing);
    draw_line(work->drawing, "route", "#00798c", reading->route, line, reading);
}

/* Returns NULL, or the reason why the trip has no distance. */
static const char *meter_trip(job *work, const ff_trip *trip) {
    if (trip->trail_count > FF_TRAIL_MAX) {
        return "the polyline has more points than a ride may";
    }
    if (ff_roads_look_swapped(work->roads, trip->pickup) &&
        ff_roads_look_swapped(work->roads, trip->destination)) {
        return "the polyline is off the map, and looks like [lat, lng] pairs, not [lng, lat]";
    }
    g_autoptr(GArray) trail = g_array_set_size(ff_trail_create(), trip->trail_count);
    ff_fix *fixes = (ff_fix *)trail->data;
    for (uint32_t i = 0; i < trip->trail_count; i++) {
        fixes[i] = ff_fix_of(work->trips.trail_points[trip->trail_start + i],
                             (int64_t)i * FF_TRAIL_STEP_MS);
    }
    ff_journey journey = {.fixes = fixes, .fix_count = trail->len, .to_ms = trip->duration_ms};
    ff_reading reading = ff_meter_read(work->meter, &journey);
    g_autoptr(GArray) route = reading.route;
    if (route->len == 0 || reading.dropped + 2 > trail->len) {
        return "fewer than two points can be believed";
    }
    print_reading(work, trip->line, &reading);
    if (work->drawing != NULL) {
        draw(work, trip->line, trail, &reading);
    }
    work->billed++;
    return NULL;
}

static int by_line(const void *left, const void *right) {
    const ff_trip *a = left, *b = right;
    return (a->line > b->line) - (a->line < b->line);
}

/* Every row gets its line, in the file's order. */
static void meter_rows(job *work) {
    const ff_trips *trips = &work->trips;
    qsort(trips->items, trips->count, sizeof *trips->items, by_line);
    ff_progress_sayer sayer = ff_say_progress();
    for (size_t read = 0, skipped = 0; read < trips->count || skipped < trips->skipped_rows;) {
        uint32_t line = read < trips->count ? trips->items[read].line : UINT32_MAX;
        if (skipped < trips->skipped_rows && trips->left_out[skipped].line < line) {
            refuse(work, trips->left_out[skipped].line, trips->left_out[skipped].reason);
            skipped++;
            continue;
        }
        ff_progress_report(&sayer.progress, "metering", read, trips->count);
        const char *reason = meter_trip(work, &trips->items[read++]);
        if (reason != NULL) {
            refuse(work, line, reason);
        }
    }
    fflush(stdout);
    ff_say(FF_INFO, "metered", "metered %zu of %zu trails", work->billed,
           work->billed + work->refused);
}

static ff_status fail_to_write(const char *path, ff_error *error) {
    return FF_FAIL(error, FF_IO_FAILED, "cannot write %s: %s", path, g_strerror(errno));
}

static ff_status meter_and_draw(job *work, const char *path, ff_error *error) {
    work->drawing = fopen(path, "w");
    if (work->drawing == NULL) {
        return fail_to_write(path, error);
    }
    fputs("{\"type\":\"FeatureCollection\",\"features\":[", work->drawing);
    meter_rows(work);
    fputs("\n]}\n", work->drawing);
    bool has_failed = ferror(work->drawing);
    return fclose(work->drawing) != 0 || has_failed ? fail_to_write(path, error) : FF_OK;
}

static ff_status run(job *work, const char *geojson, ff_error *error) {
    FF_TRY(ff_cli_load_roads(&work->settings, &work->roads, error));
    work->meter = ff_meter_create(work->roads);
    ff_status status = FF_OK;
    if (geojson != NULL) {
        status = meter_and_draw(work, geojson, error);
    } else {
        meter_rows(work);
    }
    ff_meter_destroy(work->meter);
    ff_roads_destroy(work->roads);
    return status;
}

ff_status ff_cli_meter(char **arguments, ff_error *error) {
    job work = {0};
    g_autofree char *trips = NULL, *geojson = NULL;
    const GOptionEntry own[] = {
        {"trips", 0, 0, G_OPTION_ARG_FILENAME, &trips,
         "A file with the columns timestamp and polyline: [lng, lat] pairs, 15 s apart", "CSV"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &work.wants_json, "Print a line of JSON per trail", NULL},
        {"geojson", 0, 0, G_OPTION_ARG_FILENAME, &geojson,
         "Also write each trail and its matched route to this file", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    FF_TRY(ff_cli_parse(arguments, "Measures the distance driven along trails, as for a fare.",
                        FF_CLI_SETTINGS | FF_CLI_MAP | FF_CLI_DATA, own, &work.settings, error));
    if (work.settings.map[0] == '\0') {
        return FF_FAIL(error, FF_BAD_USAGE, "name an .osm.pbf or .osm file with --map");
    }
    if (trips == NULL) {
        return FF_FAIL(error, FF_BAD_USAGE, "name a CSV file of trails with --trips");
    }
    /* The trails are checked before the map is loaded, which can take minutes. */
    ff_progress_sayer sayer = ff_say_progress();
    FF_TRY(ff_trips_read_trails(trips, &sayer.progress, &work.trips, error));
    ff_status status = run(&work, geojson, error);
    ff_trips_clear(&work.trips);
    return status;
}

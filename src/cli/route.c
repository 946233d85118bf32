/* flagfall route: the fastest route for one pair of points, or for each row of a CSV file. */
#include "cli/cli.h"
#include "roads/router.h"
#include "sys/say.h"
#include "trips/csv.h"

#include <errno.h>
#include <string.h>

enum { FROM_LAT, FROM_LNG, TO_LAT, TO_LNG, HEADING, COLUMN_COUNT };
static const char *const columns[COLUMN_COUNT] = {
    [FROM_LAT] = "from_lat|from_latitude",
    [FROM_LNG] = "from_lng|from_lon|from_longitude",
    [TO_LAT] = "to_lat|to_latitude",
    [TO_LNG] = "to_lng|to_lon|to_longitude",
    [HEADING] = "heading",
};

typedef struct {
    ff_pose from;
    ff_point to;
} pair;

typedef struct {
    ff_settings settings;
    gboolean wants_json;
    ff_roads *roads;
    ff_router *router;
} job;

static ff_status snap(const job *work, const char *name, ff_pose pose, ff_place *out,
                      ff_error *error) {
    /* A heading means a car under way, which may be on a motorway or in a tunnel. */
    ff_snap_kind kind = pose.heading == FF_NO_HEADING ? FF_SNAP_STOP : FF_SNAP_CAR;
    if (ff_roads_snap(work->roads, pose, kind, out)) {
        return FF_OK;
    }
    if (ff_roads_look_swapped(work->roads, pose.point)) {
        return FF_FAIL(error, FF_SWAPPED,
                       "the %s is off the map, and its latitude and longitude look swapped", name);
    }
    ff_bounds bounds = ff_roads_bounds(work->roads);
    return FF_FAIL(error, FF_OFF_MAP,
                   "the %s is over %g m from any connected road%s; the map's roads run from "
                   "%.4f,%.4f to %.4f,%.4f",
                   name, work->settings.roads.snap_m,
                   kind == FF_SNAP_STOP ? " where a car can stop" : "", bounds.south_west.lat,
                   bounds.south_west.lng, bounds.north_east.lat, bounds.north_east.lng);
}

static void print_route(const job *work, const ff_route *route) {
    if (!work->wants_json) {
        uint32_t seconds = (uint32_t)lround(route->duration_ms / 1000.0);
        printf("%u min %02u s, %.2f km\n", seconds / 60, seconds % 60, route->distance_m / 1000);
        return;
    }
    printf("{\"duration_s\":%.3f,\"distance_m\":%.1f,"
           "\"geometry\":{\"type\":\"LineString\",\"coordinates\":[",
           route->duration_ms / 1000.0, route->distance_m);
    for (size_t i = 0; i < route->waypoint_count; i++) {
        ff_point point = route->waypoints[i].point;
        printf("%s[%.7f,%.7f]", i == 0 ? "" : ",", point.lng, point.lat);
    }
    puts("]}}");
}

static void print_json_error(ff_status status) {
    printf("{\"error\":\"%s\"}\n", ff_status_code(status));
}

static ff_status answer(const job *work, pair asked, ff_error *error) {
    ff_place from, to;
    ff_route route;
    FF_TRY(snap(work, "start", asked.from, &from, error));
    FF_TRY(snap(work, "destination", (ff_pose){asked.to, FF_NO_HEADING}, &to, error));
    if (!ff_router_route(work->router, &from, &to, &route)) {
        return FF_FAIL(error, FF_NO_ROUTE, "there is no route that takes less than twelve days");
    }
    print_route(work, &route);
    return FF_OK;
}

static ff_status read_row(const ff_csv *csv, pair *out, ff_error *error) {
    if (ff_csv_flaw(csv) != NULL) {
        return FF_FAIL(error, FF_INVALID_FIELD, "%s", ff_csv_flaw(csv));
    }
    bool has_heading = *ff_csv_text(csv, HEADING) != '\0';
    double values[COLUMN_COUNT] = {0};
    for (size_t column = 0; column < (has_heading ? COLUMN_COUNT : HEADING); column++) {
        double limit = column == HEADING ? 360 : column == FROM_LAT || column == TO_LAT ? 90 : 180;
        if (!ff_csv_number(csv, column, &values[column]) || fabs(values[column]) > limit) {
            return FF_FAIL(error, FF_INVALID_FIELD, "%.*s is '%.40s', not a number from -%g to %g",
                           (int)strcspn(columns[column], "|"), columns[column],
                           ff_csv_text(csv, column), limit, limit);
        }
    }
    *out = (pair){.from = {{values[FROM_LAT], values[FROM_LNG]}, FF_NO_HEADING},
                  .to = {values[TO_LAT], values[TO_LNG]}};
    if (has_heading) {
        out->from.heading = ff_heading_of(values[HEADING]);
    }
    return FF_OK;
}

/* Every row gets its line, so that the answers can be laid beside the questions. */
static ff_status answer_rows(const job *work, ff_csv *csv, ff_error *error) {
    while (ff_csv_next(csv)) {
        pair asked;
        ff_error refusal;
        if (read_row(csv, &asked, &refusal) == FF_OK && answer(work, asked, &refusal) == FF_OK) {
            continue;
        }
        if (work->wants_json) {
            print_json_error(refusal.status);
            ff_say(FF_WARNING, "row_refused", "line %u: %s", ff_csv_line(csv), refusal.detail);
        } else {
            printf("line %u: %s\n", ff_csv_line(csv), refusal.detail);
        }
    }
    return ff_csv_finish(csv, error);
}

/* Reads a number that the text ends with or, given a separator, that it goes on after. */
static bool parse_number(const char **text, char separator, double *out) {
    char *end;
    *out = g_ascii_strtod(*text, &end);
    bool has_digits = end != *text;
    end += strspn(end, " ");
    *text = end + (*end != '\0');
    return has_digits && *end == separator && isfinite(*out);
}

static ff_status parse_point(const char *option, const char *text, ff_point *out, ff_error *error) {
    const char *rest = text;
    if (!parse_number(&rest, ',', &out->lat) || !parse_number(&rest, '\0', &out->lng) ||
        !ff_point_is_valid(*out)) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "%s takes LAT,LNG in degrees, as in 41.1456,-8.6109, not '%s'", option,
                       text);
    }
    return FF_OK;
}

static ff_status parse_pair(const char *from, const char *to, const char *heading, pair *out,
                            ff_error *error) {
    FF_TRY(parse_point("--from", from, &out->from.point, error));
    FF_TRY(parse_point("--to", to, &out->to, error));
    out->from.heading = FF_NO_HEADING;
    if (heading != NULL) {
        const char *rest = heading;
        double degrees;
        if (!parse_number(&rest, '\0', &degrees) || fabs(degrees) > 360) {
            return FF_FAIL(error, FF_BAD_USAGE,
                           "--heading takes degrees clockwise from north, up to 360, not '%s'",
                           heading);
        }
        out->from.heading = ff_heading_of(degrees);
    }
    return FF_OK;
}

static ff_status open_pairs(const char *path, ff_csv **out, ff_error *error) {
    FF_TRY(ff_csv_open(path, columns, COLUMN_COUNT, out, error));
    for (size_t column = 0; column < HEADING; column++) {
        FF_TRY(ff_csv_require(*out, column, error));
    }
    return FF_OK;
}

/* Answers the rows or, if there is no file, the one pair. */
static ff_status run(job *work, ff_csv *csv, pair single, ff_error *error) {
    FF_TRY(ff_cli_load_roads(&work->settings, &work->roads, error));
    work->router = ff_router_create(work->roads);
    ff_status status = csv != NULL ? answer_rows(work, csv, error) : answer(work, single, error);
    if (status != FF_OK && csv == NULL && work->wants_json) {
        print_json_error(status);
    }
    ff_router_destroy(work->router);
    ff_roads_destroy(work->roads);
    if (status == FF_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot write the routes: %s", g_strerror(errno));
    }
    return status;
}

ff_status ff_cli_route(char **arguments, ff_error *error) {
    job work = {0};
    g_autofree char *from = NULL, *to = NULL, *heading = NULL, *pairs = NULL;
    const GOptionEntry own[] = {
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &from, "Where the route starts", "LAT,LNG"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &to, "Where it ends", "LAT,LNG"},
        {"heading", 0, 0, G_OPTION_ARG_FILENAME, &heading,
         "Which way the car faces, clockwise from north", "DEG"},
        {"pairs", 0, 0, G_OPTION_ARG_FILENAME, &pairs,
         "A file with the columns from_lat, from_lng, to_lat and to_lng", "CSV"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &work.wants_json,
         "Print a line of JSON per route, with its geometry", NULL},
        G_OPTION_ENTRY_NULL,
    };
    FF_TRY(ff_cli_parse(arguments, "Finds the fastest route for a taxi.",
                        FF_CLI_SETTINGS | FF_CLI_MAP | FF_CLI_DATA, own, &work.settings, error));
    if (work.settings.map[0] == '\0') {
        return FF_FAIL(error, FF_BAD_USAGE, "name an .osm.pbf or .osm file with --map");
    }

    /* The question is checked before the map is loaded, which can take minutes. */
    g_autoptr(ff_csv) csv = NULL;
    pair single = {0};
    if (pairs != NULL && from == NULL && to == NULL && heading == NULL) {
        FF_TRY(open_pairs(pairs, &csv, error));
    } else if (pairs == NULL && from != NULL && to != NULL) {
        FF_TRY(parse_pair(from, to, heading, &single, error));
    } else {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "give either --from and --to, with or without --heading, or --pairs");
    }
    return run(&work, csv, single, error);
}

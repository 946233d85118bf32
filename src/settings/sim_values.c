/* The values that describe a simulated world. */
#include "settings/keys.h"

static bool read_number(char *text, double least, double most, double *out) {
    ff_key bounds = {.least = least, .most = most};
    ff_error ignored;
    return ff_parse_real(&bounds, g_strstrip(text), out, &ignored) == FF_OK;
}

ff_status ff_parse_jam(G_GNUC_UNUSED const ff_key *key, const char *text, void *field,
                       ff_error *error) {
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    ff_jam jam = {0};
    if (text[0] != '\0' &&
        !(g_strv_length(parts) == 6 && read_number(parts[0], -90, 90, &jam.centre.lat) &&
          read_number(parts[1], -180, 180, &jam.centre.lng) &&
          read_number(parts[2], 1, 1e6, &jam.radius_m) &&
          read_number(parts[3], 0, 1e9, &jam.from_min) &&
          read_number(parts[4], jam.from_min, 1e9, &jam.until_min) &&
          read_number(parts[5], 0.01, 1, &jam.share))) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "must be like '41.14,-8.61,300,20,50,0.1': a point, a radius in metres, the "
                       "minutes at which it begins and ends, and a share of the speed from 0.01 "
                       "to 1");
    }
    *(ff_jam *)field = jam;
    return FF_OK;
}

static bool read_shift(const char *text, int64_t *at_min, double *share) {
    g_auto(GStrv) sides = g_strsplit_set(text, "=%", 3);
    ff_error ignored;
    double percent;
    if (g_strv_length(sides) < 2 || (sides[2] != NULL && g_strstrip(sides[2])[0] != '\0') ||
        ff_parse_time_of_day(NULL, g_strstrip(sides[0]), at_min, &ignored) != FF_OK ||
        !read_number(sides[1], 0, 100, &percent)) {
        return false;
    }
    *share = percent / 100;
    return true;
}

ff_status ff_parse_shifts(G_GNUC_UNUSED const ff_key *key, const char *text, void *field,
                          ff_error *error) {
    g_auto(GStrv) points = g_strsplit(text, ",", -1);
    ff_shifts shifts = {.count = g_strv_length(points)};
    if (shifts.count > FF_SHIFTS_MAX) {
        return FF_FAIL(error, FF_BAD_USAGE, "must hold %d times at most", FF_SHIFTS_MAX);
    }
    for (size_t i = 0; i < shifts.count; i++) {
        if (!read_shift(points[i], &shifts.points[i].at_min, &shifts.points[i].share) ||
            (i > 0 && shifts.points[i].at_min <= shifts.points[i - 1].at_min)) {
            return FF_FAIL(error, FF_BAD_USAGE,
                           "must be like '06:00=20,08:00=100': times of day that rise, each with "
                           "a percentage");
        }
    }
    *(ff_shifts *)field = shifts;
    return FF_OK;
}

/* Says what was run. */
#include "report/axis.h"
#include "report/parts.h"

#include <inttypes.h>

void ff_report_title(const ff_study *study, G_GNUC_UNUSED const char *which, GString *html) {
    const ff_report *report = study->report;
    const char *path = report->trips_path != NULL ? report->trips_path : report->map_path;
    if (report->scenario != NULL) {
        ff_markup_add(html, "%s", report->scenario->title);
    } else if (path != NULL) {
        g_autofree char *name = g_filename_display_basename(path);
        ff_markup_add(html, "Dispatch on %s", name);
    } else {
        g_string_append(html, "Dispatch in the made-up town");
    }
}

void ff_report_lead(const ff_study *study, G_GNUC_UNUSED const char *which, GString *html) {
    if (study->report->scenario != NULL) {
        ff_markup_add(html, "<p class='lead'>%s</p>", study->report->scenario->summary);
    }
}

/* The page may be passed around, so it leaves out the folder. */
static void add_file(GString *html, const char *path, const char *otherwise) {
    g_autofree char *name = path != NULL ? g_filename_display_basename(path) : NULL;
    ff_markup_add(html, "%s", name != NULL ? name : otherwise);
}

static void add_map(const ff_study *study, GString *html) {
    add_file(html, study->report->map_path, "Avenford, a made-up town");
}

static void add_riders(const ff_study *study, GString *html) {
    const ff_report *report = study->report;
    add_file(html, report->trips_path, "Made up");
    if (report->skipped_rows > 0) {
        ff_markup_add(html, " (rows skipped: %s)",
                      ff_numeral_of((double)report->skipped_rows, 0).text);
    }
}

static void add_period(const ff_study *study, GString *html) {
    const ff_outcome *run = study->report->outcomes;
    const char *format = run->origin_ms != 0 ? "%a %-d %b %Y, %H:%M" : "%H:%M";
    int64_t from_ms = run->origin_ms + (run->requests > 0 ? run->riders[0].at_ms : 0);
    int64_t until_ms =
        run->origin_ms + (run->requests > 0 ? run->riders[run->requests - 1].at_ms : 0);
    bool is_one_day = g_str_equal(ff_time_text(from_ms, study->zone, "%F").text,
                                  ff_time_text(until_ms, study->zone, "%F").text);
    ff_markup_add(html, "%s to %s, %s", ff_time_text(from_ms, study->zone, format).text,
                  ff_time_text(until_ms, study->zone, is_one_day ? "%H:%M" : format).text,
                  g_time_zone_get_identifier(study->zone));
}

static void add_fleets(const ff_study *study, GString *html) {
    for (size_t i = 0; i < study->fleets->len; i++) {
        ff_markup_add(html, "%s%s", i > 0 ? " · " : "",
                      ff_numeral_of(g_array_index(study->fleets, uint32_t, i), 0).text);
    }
}

static void add_seeds(const ff_study *study, GString *html) {
    for (size_t i = 0; i < study->seeds->len; i++) {
        ff_markup_add(html, "%s%" PRIu64, i > 0 ? ", " : "",
                      g_array_index(study->seeds, uint64_t, i));
    }
}

static void add_settings(const ff_study *study, GString *html) {
    const char *const *changed = study->report->changed;
    if (changed == NULL || *changed == NULL) {
        g_string_append(html, "None");
    }
    for (; changed != NULL && *changed != NULL; changed++) {
        g_autofree char *setting = g_utf8_make_valid(*changed, -1);
        ff_markup_add(html, "<code>%s</code> ", setting);
    }
}

static void add_version(const ff_study *study, GString *html) {
    uint64_t violations = 0;
    for (size_t i = 0; i < study->report->outcome_count; i++) {
        violations += study->report->outcomes[i].violations;
    }
    g_string_append(html, "Flagfall " FF_VERSION);
    if (violations > 0) {
        ff_markup_add(html, "<strong class='alarm'>Broken promises: %s</strong>",
                      ff_numeral_of((double)violations, 0).text);
    }
}

void ff_report_facts(const ff_study *study, G_GNUC_UNUSED const char *which, GString *html) {
    static const struct {
        const char *name;
        void (*add)(const ff_study *study, GString *html);
    } facts[] = {
        {"Map", add_map},
        {"Riders", add_riders},
        {"Period", add_period},
        {"Cars", add_fleets},
        {"Seeds", add_seeds},
        {"Dispatcher", add_version},
        {"Changed settings", add_settings},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        ff_markup_add(html, "<div><dt>%s</dt><dd>", facts[i].name);
        facts[i].add(study, html);
        g_string_append(html, "</dd></div>\n");
    }
}

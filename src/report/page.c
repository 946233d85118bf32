#include "base/check.h"
#include "report/files.h"
#include "report/parts.h"

static void write_style(G_GNUC_UNUSED const ff_study *study, G_GNUC_UNUSED const char *which,
                        GString *html) {
    g_string_append(html, ff_report_page_css);
}

static const struct {
    const char *name;
    ff_report_part *write;
} parts[] = {
    {"style", write_style},           {"title", ff_report_title}, {"lead", ff_report_lead},
    {"facts", ff_report_facts},       {"cards", ff_report_cards}, {"table", ff_report_table},
    {"sweep", ff_report_sweep},       {"waits", ff_report_waits}, {"earnings", ff_report_earnings},
    {"timeline", ff_report_timeline}, {"maps", ff_report_maps},
};

static void fill_slot(const ff_study *study, const char *slot, GString *html) {
    g_auto(GStrv) words = g_strsplit(slot, " ", 2);
    size_t i = 0;
    while (!g_str_equal(parts[i].name, words[0])) {
        i++;
        FF_CHECK(i < G_N_ELEMENTS(parts));
    }
    parts[i].write(study, words[1], html);
}

bool ff_report_may_replace(const char *path) {
    static const char SIGN[] = "<!doctype html>\n<!-- A report of flagfall simulate. -->";
    g_autoptr(GMappedFile) old =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
    size_t size = old != NULL ? g_mapped_file_get_length(old) : 0;
    return size == 0 || (size >= strlen(SIGN) &&
                         memcmp(g_mapped_file_get_contents(old), SIGN, strlen(SIGN)) == 0);
}

ff_status ff_report_write(const ff_report *report, const char *path, ff_error *error) {
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot write the report to %s: it is not a file",
                       path);
    }
    g_auto(ff_study) study = ff_study_of(report);
    g_autoptr(GString) html = g_string_new(NULL);
    /* Text and slots alternate. What a part writes is never searched for more slots. */
    g_auto(GStrv) pieces = g_regex_split_simple("\\{\\{(.+?)\\}\\}", ff_report_page_html, 0, 0);
    for (size_t i = 0; pieces[i] != NULL; i++) {
        if (i % 2 == 0) {
            g_string_append(html, pieces[i]);
        } else {
            fill_slot(&study, pieces[i], html);
        }
    }
    g_autoptr(GError) failure = NULL;
    if (!g_file_set_contents(path, html->str, (gssize)html->len, &failure)) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot write the report to %s: %s", path,
                       failure->message);
    }
    return FF_OK;
}

/* The chief figures as a table for a terminal. */
#include "report/measures.h"

static const struct {
    ff_measure_id id;
    const char *heading, *unit; /* The measure's own, if NULL. */
} columns[] = {
    {FF_MEASURE_RIDERS, "Riders", ""},        {FF_MEASURE_SERVED_SHARE, "Served", "%"},
    {FF_MEASURE_FAILED, "Failed", ""},        {FF_MEASURE_PRICED_OUT, "Priced", "out"},
    {FF_MEASURE_WAIT_MEAN, "Wait", "mean s"}, {FF_MEASURE_WAIT_P95, "Wait", "p95 s"},
    {FF_MEASURE_EMPTY, "Empty", "km"},        {FF_MEASURE_LOADED, "Loaded", "km"},
    {FF_MEASURE_HOURLY, "Hourly", NULL},
};

static void print_cell(const char *text, long width, FILE *out) {
    fprintf(out, " %*s%s", (int)MAX(width - g_utf8_strlen(text, -1), 0), "", text);
}

void ff_report_print(const ff_report *report, FILE *out) {
    enum { WIDTH = 7 };
    g_auto(ff_study) study = ff_study_of(report);
    for (int line = 0; line < 2; line++) {
        print_cell(line == 0 ? "Cars" : "", WIDTH, out);
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
            const char *unit =
                columns[i].unit != NULL ? columns[i].unit : report->outcomes->currency;
            print_cell(line == 0 ? columns[i].heading : unit, WIDTH, out);
        }
        fputc('\n', out);
    }
    for (const ff_case *each = study.cases; each < study.cases + study.case_count; each++) {
        print_cell(ff_numeral_of(each->driver_count, 0).text, WIDTH, out);
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
            double mean = ff_measure_case(columns[i].id, each).mean;
            print_cell(ff_measure_text(columns[i].id, &study, mean).text, WIDTH, out);
        }
        fprintf(out, "%s%s\n", each->variant[0] != '\0' ? "  " : "", each->variant);
    }
    if (study.seeds->len > 1) {
        fprintf(out, "Each figure is the mean over %u seeds.\n", study.seeds->len);
    }
}

/* The figures of each case: the chief ones as cards, and all of them in tables. */
#include "base/check.h"
#include "report/chart.h"
#include "report/measures.h"
#include "report/parts.h"

enum { COLUMNS_MAX = 9, CARD_CASES_MAX = 4 };

typedef struct {
    const char *name;
    bool has_bars; /* The columns are parts of a whole. */
    ff_measure_id columns[COLUMNS_MAX + 1];
} table;

static const table tables[] = {
    {"summary",
     false,
     {FF_MEASURE_RIDERS, FF_MEASURE_SERVED_SHARE, FF_MEASURE_FAILED, FF_MEASURE_PRICED_OUT,
      FF_MEASURE_WAIT_MEAN, FF_MEASURE_WAIT_P95, FF_MEASURE_EMPTY, FF_MEASURE_EMPTY_PER_RIDE,
      FF_MEASURE_HOURLY}},
    {"fates",
     true,
     {FF_MEASURE_SERVED, FF_MEASURE_ABANDONED, FF_MEASURE_NO_DRIVER, FF_MEASURE_REFUSED,
      FF_MEASURE_PRICED_OUT}},
    {"distance",
     true,
     {FF_MEASURE_TO_PICKUPS, FF_MEASURE_REPOSITIONING, FF_MEASURE_CRUISING, FF_MEASURE_LOADED}},
    {"earnings",
     false,
     {FF_MEASURE_FARES, FF_MEASURE_HOURLY_P10, FF_MEASURE_HOURLY_P50, FF_MEASURE_HOURLY_P90,
      FF_MEASURE_GINI}},
};

/* Whether its worst seed beats the best of every other case with as many cars, as printed. */
static bool is_best(const ff_study *study, const ff_case *each, ff_measure_id id) {
    ff_range ours = ff_measure_case(id, each);
    bool has_rival = false;
    for (const ff_case *other = study->cases; other < study->cases + study->case_count; other++) {
        if (other == each || other->driver_count != each->driver_count) {
            continue;
        }
        ff_range theirs = ff_measure_case(id, other);
        bool wins = (ff_measures[id].better == FF_MORE_IS_BETTER && ours.least > theirs.most) ||
                    (ff_measures[id].better == FF_LESS_IS_BETTER && ours.most < theirs.least);
        if (!wins || g_str_equal(ff_measure_text(id, study, ours.mean).text,
                                 ff_measure_text(id, study, theirs.mean).text)) {
            return false;
        }
        has_rival = true;
    }
    return has_rival;
}

static void write_cell(GString *html, const ff_study *study, const ff_case *each,
                       ff_measure_id id) {
    ff_range range = ff_measure_case(id, each);
    ff_markup_add(html, is_best(study, each, id) ? "<td><b>%s</b>" : "<td>%s",
                  ff_measure_text(id, study, range.mean).text);
    ff_numeral least = ff_measure_text(id, study, range.least);
    ff_numeral most = ff_measure_text(id, study, range.most);
    if (!g_str_equal(least.text, most.text)) {
        ff_markup_add(html, "<small>%s–<wbr>%s</small>", least.text, most.text);
    }
    g_string_append(html, "</td>");
}

static void write_head(GString *html, const ff_study *study, const table *layout) {
    g_string_append(html, study->case_count > 1 ? "<thead><tr><td></td>" : "<thead><tr>");
    for (const ff_measure_id *id = layout->columns; *id != FF_NO_MEASURE; id++) {
        g_string_append(html, "<th scope='col'>");
        if (layout->has_bars) {
            ff_markup_add(html, "<i class='swatch %s'></i>", ff_measures[*id].fill);
        }
        ff_markup_add(html, "%s<small>%s</small></th>", ff_measures[*id].name,
                      ff_measure_unit(*id, study).text);
    }
    g_string_append(html, "</tr></thead>\n");
}

static double longest_bar(const ff_study *study, const table *layout) {
    double longest = 0;
    for (const ff_case *each = study->cases; each < study->cases + study->case_count; each++) {
        double length = 0;
        for (const ff_measure_id *id = layout->columns; *id != FF_NO_MEASURE; id++) {
            length += ff_measure_case(*id, each).mean;
        }
        longest = fmax(longest, length);
    }
    return longest;
}

static void write_bar(GString *html, const ff_study *study, const ff_case *each,
                      const table *layout) {
    double longest = longest_bar(study, layout);
    size_t columns = study->case_count > 1;
    for (const ff_measure_id *id = layout->columns; *id != FF_NO_MEASURE; id++) {
        columns++;
    }
    ff_markup_add(html, "<tr aria-hidden='true'><td class='bar' colspan='%zu'><div>", columns);
    for (const ff_measure_id *id = layout->columns; *id != FF_NO_MEASURE; id++) {
        double length = ff_measure_case(*id, each).mean;
        if (length > 0) {
            ff_markup_add(html, "<i class='%s' style='width:%.2f%%'></i>", ff_measures[*id].fill,
                          100 * length / longest);
        }
    }
    g_string_append(html, "</div></td></tr>");
}

void ff_report_table(const ff_study *study, const char *which, GString *html) {
    const table *layout = tables;
    while (!g_str_equal(layout->name, which)) {
        layout++;
        FF_CHECK(layout < tables + G_N_ELEMENTS(tables));
    }
    ff_markup_add(html, "<div class='scroller' tabindex='0'><table id='%s'>", layout->name);
    write_head(html, study, layout);
    for (const ff_case *each = study->cases; each < study->cases + study->case_count; each++) {
        bool opens_fleet = each > study->cases && each[-1].driver_count != each->driver_count;
        g_string_append(html, opens_fleet && study->variants->len > 1 ? "<tbody class='fleet'><tr>"
                                                                      : "<tbody><tr>");
        if (study->case_count > 1) {
            g_string_append(html, "<th scope='row'>");
            ff_chart_key(html, each->label, each->ink);
            g_string_append(html, "</th>");
        }
        for (const ff_measure_id *id = layout->columns; *id != FF_NO_MEASURE; id++) {
            write_cell(html, study, each, *id);
        }
        g_string_append(html, "</tr>");
        if (layout->has_bars) {
            write_bar(html, study, each, layout);
        }
        g_string_append(html, "</tbody>\n");
    }
    g_string_append(html, "</table></div>");
}

void ff_report_cards(const ff_study *study, G_GNUC_UNUSED const char *which, GString *html) {
    static const ff_measure_id chief[] = {FF_MEASURE_SERVED_SHARE, FF_MEASURE_WAIT_MEAN,
                                          FF_MEASURE_EMPTY_PER_RIDE, FF_MEASURE_HOURLY};
    if (study->case_count > CARD_CASES_MAX) {
        return;
    }
    g_string_append(html, "<dl class='cards'>");
    for (size_t i = 0; i < G_N_ELEMENTS(chief); i++) {
        ff_markup_add(html, "<div><dt>%s<small>%s</small></dt>", ff_measures[chief[i]].name,
                      ff_measure_unit(chief[i], study).text);
        for (const ff_case *each = study->cases; each < study->cases + study->case_count; each++) {
            ff_markup_add(
                html, "<dd><b>%s</b>",
                ff_measure_text(chief[i], study, ff_measure_case(chief[i], each).mean).text);
            ff_chart_key(html, each->label, each->ink);
            g_string_append(html, "</dd>");
        }
        g_string_append(html, "</div>\n");
    }
    g_string_append(html, "</dl>");
}

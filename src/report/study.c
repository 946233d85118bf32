#include "report/study.h"

#include "base/check.h"
#include "report/chart.h"

static int by_size(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void add_once(GArray *set, const void *value) {
    size_t size = g_array_get_element_size(set);
    for (size_t i = 0; i < set->len; i++) {
        if (memcmp(set->data + i * size, value, size) == 0) {
            return;
        }
    }
    g_array_append_vals(set, value, 1);
}

static char *variant_of(const ff_outcome *run) {
    return g_utf8_make_valid(run->variant, -1);
}

static char *label_of(const ff_study *study, const ff_case *each) {
    const char *variant = study->variants->len > 1 ? each->variant : "";
    if (study->fleets->len == 1) {
        return g_strdup(variant);
    }
    return g_strdup_printf("%s%s%s %s", variant, *variant != '\0' ? ", " : "",
                           ff_numeral_of(each->driver_count, 0).text,
                           each->driver_count == 1 ? "car" : "cars");
}

static void add_case(ff_study *study, unsigned fleet, unsigned variant) {
    ff_case each = {.variant = g_ptr_array_index(study->variants, variant),
                    .driver_count = g_array_index(study->fleets, uint32_t, fleet),
                    .ink = (study->variants->len > 1 ? variant : fleet) % FF_INK_COUNT,
                    .runs = g_ptr_array_new()};
    for (size_t i = 0; i < study->report->outcome_count; i++) {
        const ff_outcome *run = &study->report->outcomes[i];
        g_autofree char *name = variant_of(run);
        if (run->driver_count == each.driver_count && g_str_equal(name, each.variant)) {
            g_ptr_array_add(each.runs, (void *)run);
        }
    }
    if (each.runs->len == 0) {
        g_ptr_array_unref(each.runs);
        return;
    }
    each.label = label_of(study, &each);
    study->cases[study->case_count++] = each;
}

ff_study ff_study_of(const ff_report *report) {
    FF_CHECK(report->outcome_count > 0);
    GTimeZone *zone = g_time_zone_new_identifier(report->time_zone);
    ff_study study = {.report = report,
                      .zone = zone != NULL ? zone : g_time_zone_new_utc(),
                      .cases = g_new(ff_case, report->outcome_count),
                      .variants = g_ptr_array_new_with_free_func(g_free),
                      .fleets = g_array_new(false, false, sizeof(uint32_t)),
                      .seeds = g_array_new(false, false, sizeof(uint64_t))};
    for (size_t i = 0; i < report->outcome_count; i++) {
        const ff_outcome *run = &report->outcomes[i];
        g_autofree char *name = variant_of(run);
        if (!g_ptr_array_find_with_equal_func(study.variants, name, g_str_equal, NULL)) {
            g_ptr_array_add(study.variants, g_steal_pointer(&name));
        }
        add_once(study.fleets, &run->driver_count);
        add_once(study.seeds, &run->seed);
    }
    g_array_sort(study.fleets, by_size);
    for (unsigned fleet = 0; fleet < study.fleets->len; fleet++) {
        for (unsigned variant = 0; variant < study.variants->len; variant++) {
            add_case(&study, fleet, variant);
        }
    }
    return study;
}

void ff_study_clear(ff_study *study) {
    for (size_t i = 0; i < study->case_count; i++) {
        g_free(study->cases[i].label);
        g_ptr_array_unref(study->cases[i].runs);
    }
    g_free(study->cases);
    g_ptr_array_unref(study->variants);
    g_array_unref(study->fleets);
    g_array_unref(study->seeds);
    g_time_zone_unref(study->zone);
}

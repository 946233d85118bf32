/* A report's runs, gathered into cases: the runs that differ only in their seed. Any thread. */
#ifndef FF_REPORT_STUDY_H
#define FF_REPORT_STUDY_H

#include "base/quantile.h"
#include "report/report.h"

typedef struct {
    char *label; /* Says what sets it apart, so it is empty for the only one. */
    const char *variant;
    uint32_t driver_count;
    unsigned ink;    /* Its colour in every chart. */
    GPtrArray *runs; /* Of const ff_outcome. */
} ff_case;

/* Its text is valid UTF-8. */
typedef struct {
    const ff_report *report;
    GTimeZone *zone;
    ff_case *cases; /* By fleet, and then in the order of the variants. */
    size_t case_count;
    GPtrArray *variants; /* Their names. */
    GArray *fleets;      /* Of uint32_t, rising. */
    GArray *seeds;       /* Of uint64_t. */
} ff_study;

/* The report must outlive it. */
ff_study ff_study_of(const ff_report *report);
void ff_study_clear(ff_study *study);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ff_study, ff_study_clear)

static inline const ff_outcome *ff_case_run(const ff_case *each, size_t index) {
    return g_ptr_array_index(each->runs, index);
}

#endif

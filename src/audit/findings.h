/* Where the audit's checks report. One thread only. */
#ifndef FF_AUDIT_FINDINGS_H
#define FF_AUDIT_FINDINGS_H

#include "audit/audit.h"

typedef struct {
    const ff_audit_options *options;
    ff_audit_counts *counts;
    /* Of the event at hand. */
    const char *city;
    int64_t position;
} ff_findings;

void ff_violate(ff_findings *findings, ff_audit_check check, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#endif

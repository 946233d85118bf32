#include "audit/findings.h"

void ff_violate(ff_findings *findings, ff_audit_check check, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    findings->counts->violations++;
    findings->options->report(findings->options->context,
                              &(ff_violation){check, findings->city, findings->position, detail});
}

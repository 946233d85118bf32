/* Whether one version of a ride may follow another: in its life cycle, and in its money. */
#ifndef FF_AUDIT_SUCCESSION_H
#define FF_AUDIT_SUCCESSION_H

#include "audit/fact.h"
#include "audit/findings.h"

/* Before its first event, a ride is at version zero. */
void ff_check_succession(ff_findings *findings, const ff_ride_fact *was, const ff_ride_fact *now);

#endif

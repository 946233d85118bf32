/* What holds each driver: one offer, and one more that is queued behind a trip in progress. */
#ifndef FF_AUDIT_SLOTS_H
#define FF_AUDIT_SLOTS_H

#include "audit/fact.h"
#include "audit/findings.h"

typedef struct {
    ff_findings *findings;
    GHashTable *drivers; /* By id. */
} ff_slots;

void ff_slots_init(ff_slots *slots, ff_findings *findings);
void ff_slots_clear(ff_slots *slots);

void ff_slots_take(ff_slots *slots, const ff_offer_fact *claim);
void ff_slots_free(ff_slots *slots, const ff_offer_fact *claim);
void ff_slots_promote(ff_slots *slots, ff_offer_fact *claim);

/* Their trip is in progress until then, which is FF_NEVER from the pickup until its end. */
void ff_slots_note_trip(ff_slots *slots, const ff_id *driver_id, int64_t until_ms);

/* A claim may be queued at that time only if its driver's trip lasted until then. */
void ff_slots_check_queued(ff_slots *slots, ff_offer_fact *claim, int64_t at_ms);

#endif

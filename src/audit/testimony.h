/* What clients say that they were told, to be held against the stored events. One thread only. */
#ifndef FF_AUDIT_TESTIMONY_H
#define FF_AUDIT_TESTIMONY_H

#include "audit/fact.h"
#include "base/status.h"

#define FF_LOSS_CODE "acknowledged_change_lost"

typedef struct ff_testimony ff_testimony;

/* Something that a client was told, and the store does not hold. */
typedef struct {
    const char *ride_id;
    const char *offer_id; /* NULL if it is a version of the ride. */
    int64_t version;
    bool is_restored; /* The ride was rebuilt from a digest. */
    const char *detail;
} ff_loss;

typedef struct {
    uint64_t rides, offers; /* Distinct ones that were told of. */
    uint64_t losses;
} ff_testimony_counts;

/* Reads the JSON lines of `flagfall drive --told`. The caller owns *out. */
ff_status ff_testimony_read(const char *path, ff_testimony **out, ff_error *error);
void ff_testimony_destroy(ff_testimony *testimony); /* Accepts NULL. */

/* Takes note of a stored event. */
void ff_testimony_compare(ff_testimony *testimony, const ff_fact *fact);

/* Reports what no event bore out, in the order of the rides' ids. A loss is borrowed for the call.
 */
ff_testimony_counts ff_testimony_judge(const ff_testimony *testimony,
                                       void (*report)(void *context, const ff_loss *loss),
                                       void *context);

#endif

/* Brings riders to the demo's visitors, the people who go online on its driver page. Among the
 * played cars they would wait minutes for their turn. The event loop's thread only. */
#ifndef FF_DRIVE_VISITORS_H
#define FF_DRIVE_VISITORS_H

#include "drive/rider_phones.h"

typedef struct {
    ff_run *run;
    char *token;
    bool asking;
    int64_t asked_us;
    GArray *idle; /* Of ff_point: where those were who had no rider at the last look. */
} ff_visitors;

void ff_visitors_init(ff_visitors *visitors, ff_run *run);
void ff_visitors_clear(ff_visitors *visitors);

/* Looks for idle visitors now and then, and has a rider book near each. Call it often. */
void ff_visitors_tend(ff_visitors *visitors, ff_rider_phones *riders);

#endif

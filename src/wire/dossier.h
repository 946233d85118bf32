/* A page of all that is stored about a rider, as JSON. Any thread. */
#ifndef FF_WIRE_DOSSIER_H
#define FF_WIRE_DOSSIER_H

#include "city/model.h"

/* Each ride has its route, an array of ff_fix, in the same place of `routes`. */
void ff_dossier_write(GString *out, const ff_id *rider_id, const ff_profile *profile,
                      const GArray *rides, const GPtrArray *routes, int64_t next_cursor);

#endif

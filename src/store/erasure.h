/* Erases a rider from a database, and keeps their rides as records that name nobody. */
#ifndef FF_STORE_ERASURE_H
#define FF_STORE_ERASURE_H

#include "store/store.h"

/* Fails with FF_CONFLICT if a ride of theirs is still open. */
ff_status ff_store_check_erasable(ff_store *store, const ff_id *rider_id, ff_error *error);

/* For one database, opened for writing. It goes ride by ride, so after a failure it can be called
 * again for the rest. */
ff_status ff_store_erase_rider(ff_store *store, const ff_id *rider_id, ff_error *error);

#endif

/* Finds rides in any store, a bounded amount of work at a time. The store's thread only. */
#ifndef FF_STORE_SEARCH_H
#define FF_STORE_SEARCH_H

#include "store/store.h"

enum { FF_SEARCHED_MAX = 20000 }; /* Rides looked at for one page. */

typedef void ff_ride_visitor(void *context, const ff_ride *ride);

/* Visits a page of the rides that the person may see and the search finds, newest first. The page
 * may be short although *next_cursor is not zero. */
ff_status ff_store_search(ff_store *store, const ff_person *person, const ff_ride_search *search,
                          ff_ride_visitor *visit, void *context, int64_t *next_cursor,
                          ff_error *error);

#endif

/* A reader's place among a city's ride events. A standby that lagged may be promoted, and then
 * gives the lost events' positions to new ones; so a place is known by its event too. */
#ifndef FF_STORE_LANDMARK_H
#define FF_STORE_LANDMARK_H

#include "store/store.h"

typedef struct {
    int64_t position; /* Zero for none. */
    int64_t epoch;
    char id[sizeof((ff_event){0}).id];
} ff_landmark;

ff_landmark ff_landmark_of(int64_t position, const ff_event *event);

/* Finds whether the store still has that event in that place. */
ff_status ff_landmark_check(ff_store *store, const char *city, const ff_landmark *mark,
                            bool *stands, ff_error *error);

#endif

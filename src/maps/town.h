/* A made-up town, for trying Flagfall without a map. Always the same one. Any thread.
 *
 * It measures about 9 by 7 km, and lies in the open Atlantic so as to be mistaken for nowhere. */
#ifndef FF_MAPS_TOWN_H
#define FF_MAPS_TOWN_H

#include "base/status.h"
#include "geo/geo.h"

typedef enum {
    FF_TOWN_CENTRE,
    FF_TOWN_DOWNTOWN,
    FF_TOWN_STATION,
    FF_TOWN_STADIUM,
    FF_TOWN_AIRPORT,
    FF_TOWN_HOSPITAL,
    FF_TOWN_UNIVERSITY,
    FF_TOWN_FESTIVAL_GROUND,
    FF_TOWN_SHOPPING_CENTRE,
    FF_TOWN_LANDMARK_COUNT
} ff_town_landmark_id;

typedef struct {
    const char *key;  /* For settings and scenarios, such as "stadium". */
    const char *name; /* For people. */
    ff_point point;   /* Beside a street where a car can stop. */
} ff_town_landmark;

extern const ff_town_landmark ff_town_landmarks[FF_TOWN_LANDMARK_COUNT];

/* Writes the town as an OpenStreetMap XML file, replacing the file in one step. */
ff_status ff_town_write(const char *path, ff_error *error);

#endif

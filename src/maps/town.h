/* A made-up town, for trying Flagfall without a map. Always the same one. Any thread. */
#ifndef FF_MAPS_TOWN_H
#define FF_MAPS_TOWN_H

#include "base/status.h"

/* Writes the town as an OpenStreetMap XML file, replacing the file in one step. */
ff_status ff_town_write(const char *path, ff_error *error);

#endif

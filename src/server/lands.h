/* Each city's settings with its map, and the realm that they make. Once made, any thread. */
#ifndef FF_SERVER_LANDS_H
#define FF_SERVER_LANDS_H

#include "settings/settings.h"
#include "speeds/model.h"

typedef struct {
    ff_settings settings;
    const ff_roads *roads;       /* Cities may share them. */
    const ff_speed_model *model; /* Or NULL. */
} ff_land;

/* Works out the territories, and which cities are neighbours, for the lands of all the settings'
 * `cities`. Fails with FF_BAD_USAGE if a city has no place of its own, or if neighbours have
 * different databases. The caller clears *out either way. */
ff_status ff_lands_survey(const ff_land *lands, ff_realm *out, ff_error *error);

#endif

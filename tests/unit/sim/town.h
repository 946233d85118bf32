/* The made-up town, for a group of tests. */
#ifndef FF_TESTS_SIM_TOWN_H
#define FF_TESTS_SIM_TOWN_H

#include "maps/map_file.h"
#include "maps/town.h"

#include <glib/gstdio.h>

static ff_roads *town;
static char *scratch_path; /* A file for the tests to write. */

static inline int open_town(G_GNUC_UNUSED void **state) {
    ff_error error;
    g_close(g_file_open_tmp("town-XXXXXX.osm", &scratch_path, NULL), NULL);
    return ff_town_write(scratch_path, &error) != FF_OK ||
           ff_map_file_load(scratch_path, NULL, (ff_road_options){1, 500}, NULL, &town, &error) !=
               FF_OK;
}

static inline int close_town(G_GNUC_UNUSED void **state) {
    ff_roads_destroy(town);
    int failed = g_remove(scratch_path);
    g_free(scratch_path);
    return failed;
}

#endif

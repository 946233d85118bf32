#include "streets.h"

#include "roads/osm.h"

ff_roads *streets;

ff_point at(double north_m, double east_m) {
    return (ff_point){north_m / FF_METRES_PER_DEGREE, 30 + east_m / FF_METRES_PER_DEGREE};
}

int build_streets(G_GNUC_UNUSED void **state) {
    const ff_osm_tag street = {"highway", "residential"};
    ff_osm *osm = ff_osm_create();
    for (int i = 0; i < JUNCTIONS; i++) {
        int64_t row[JUNCTIONS], column[JUNCTIONS];
        for (int j = 0; j < JUNCTIONS; j++) {
            row[j] = 1 + i * JUNCTIONS + j;
            column[j] = 1 + j * JUNCTIONS + i;
            ff_osm_add_node(osm, row[j], at(i * BLOCK_M, j * BLOCK_M), NULL, 0);
        }
        ff_osm_add_way(osm, 1 + i, row, JUNCTIONS, &street, 1);
        ff_osm_add_way(osm, 1 + JUNCTIONS + i, column, JUNCTIONS, &street, 1);
    }
    ff_error error;
    ff_road_options options = {.speed_factor = 1, .snap_m = 150};
    ff_status status = ff_osm_build_roads(osm, options, NULL, &streets, &error);
    ff_osm_destroy(osm);
    return status == FF_OK ? 0 : -1;
}

int destroy_streets(G_GNUC_UNUSED void **state) {
    ff_roads_destroy(streets);
    return 0;
}

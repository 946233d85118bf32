#include "maps/town.h"

#include "maps/town_sketch.h"

const ff_town_landmark ff_town_landmarks[FF_TOWN_LANDMARK_COUNT] = {
    [FF_TOWN_CENTRE] = {"centre", "Market Square", FF_SKETCH_POINT(0, 0)},
    [FF_TOWN_DOWNTOWN] = {"downtown", "The Exchange", FF_SKETCH_POINT(600, 900)},
    [FF_TOWN_STATION] = {"station", "Avenford Station", FF_SKETCH_POINT(1150, 1650)},
    [FF_TOWN_STADIUM] = {"stadium", "Southfield Stadium", FF_SKETCH_POINT(900, -2150)},
    [FF_TOWN_AIRPORT] = {"airport", "Avenford Airport", FF_SKETCH_POINT(4100, 2380)},
    [FF_TOWN_HOSPITAL] = {"hospital", "General Hospital", FF_SKETCH_POINT(-1650, 1100)},
    [FF_TOWN_UNIVERSITY] = {"university", "The University", FF_SKETCH_POINT(-700, -1050)},
    [FF_TOWN_FESTIVAL_GROUND] = {"festival", "Festival Meadows", FF_SKETCH_POINT(-3400, -1070)},
    [FF_TOWN_SHOPPING_CENTRE] = {"shops", "Eastgate Shops", FF_SKETCH_POINT(3050, 900)},
};

ff_status ff_town_write(const char *path, ff_error *error) {
    ff_sketch *sketch = ff_sketch_create();
    ff_town_draw_outline(sketch);
    ff_town_draw_districts(sketch);
    g_autoptr(GString) xml = ff_town_to_xml(sketch);
    ff_sketch_destroy(sketch);

    g_autoptr(GError) failure = NULL;
    if (!g_file_set_contents(path, xml->str, (gssize)xml->len, &failure)) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot write the town to %s: %s", path,
                       failure->message);
    }
    return FF_OK;
}

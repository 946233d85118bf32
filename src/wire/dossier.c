#include "wire/dossier.h"

#include "wire/json.h"

static void add_route(yyjson_mut_doc *doc, yyjson_mut_val *list, const GArray *route) {
    for (guint i = 0; i < route->len; i++) {
        ff_point point = ff_fix_point(g_array_index(route, ff_fix, i));
        yyjson_mut_val *position = yyjson_mut_arr_add_arr(doc, list);
        yyjson_mut_arr_add_real(doc, position, point.lng);
        yyjson_mut_arr_add_real(doc, position, point.lat);
    }
}

void ff_dossier_write(GString *out, const ff_id *rider_id, const ff_profile *profile,
                      const GArray *rides, const GPtrArray *routes, int64_t next_cursor) {
    yyjson_mut_doc *doc = ff_json_begin();
    yyjson_mut_obj_add_str(doc, doc->root, "rider_id", rider_id->text);
    ff_json_add_profile(doc, yyjson_mut_obj_add_obj(doc, doc->root, "profile"), FF_RIDER, profile);
    yyjson_mut_val *list = yyjson_mut_obj_add_arr(doc, doc->root, "rides");
    for (guint i = 0; i < rides->len; i++) {
        yyjson_mut_val *item = yyjson_mut_arr_add_obj(doc, list);
        ff_json_add_ride_for(doc, item, &g_array_index(rides, ff_ride, i), NULL, FF_RIDER);
        add_route(doc, yyjson_mut_obj_add_arr(doc, item, "route"), g_ptr_array_index(routes, i));
    }
    ff_json_add_next_cursor(doc, doc->root, next_cursor);
    ff_json_finish(doc, out);
}

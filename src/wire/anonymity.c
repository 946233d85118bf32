#include "wire/anonymity.h"

#include "base/check.h"
#include "wire/json.h"

/* An operator's own words, which may name the rider. */
static const char erased[] = "(erased)";

static double rounded(double degrees) {
    return round(100 * degrees) / 100 +
           0.0; /* Never a negative zero, which SQLite would not keep. */
}

static void blur(ff_point *point) {
    *point = (ff_point){rounded(point->lat), rounded(point->lng)};
}

void ff_ride_anonymise(ff_ride *ride) {
    const char *dash = strrchr(ride->id.text, '-');
    g_snprintf(ride->rider_id.text, sizeof ride->rider_id.text, "erased%s",
               dash != NULL ? dash : "");
    ride->rider = (ff_profile){0};
    ride->idempotency_key[0] = ride->pin[0] = ride->wishes.needs.attributes[0] = '\0';
    if (ride->adjustment_reason[0] != '\0') {
        g_strlcpy(ride->adjustment_reason, erased, sizeof ride->adjustment_reason);
    }
    blur(&ride->pickup);
    blur(&ride->destination);
    for (size_t i = 0; i < FF_STOPS_MAX; i++) {
        blur(&ride->wishes.stops.points[i]);
    }
}

static void blur_in_json(yyjson_mut_val *point) {
    yyjson_mut_val *lat = yyjson_mut_obj_get(point, "lat"), *lng = yyjson_mut_obj_get(point, "lng");
    yyjson_mut_set_real(lat, rounded(yyjson_mut_get_num(lat)));
    yyjson_mut_set_real(lng, rounded(yyjson_mut_get_num(lng)));
}

static void anonymise_json(yyjson_mut_doc *doc, const ff_ride *anonymous) {
    yyjson_mut_val *rider = yyjson_mut_obj_get(doc->root, "rider"), *stop;
    yyjson_mut_obj_clear(rider);
    yyjson_mut_obj_add_str(doc, rider, "id", anonymous->rider_id.text);
    ff_json_add_profile(doc, rider, FF_RIDER, &anonymous->rider);
    yyjson_mut_obj_remove_key(doc->root, "attributes");
    yyjson_mut_set_str(yyjson_mut_obj_get(doc->root, "adjustment_reason"), erased);
    blur_in_json(yyjson_mut_obj_get(doc->root, "pickup"));
    blur_in_json(yyjson_mut_obj_get(doc->root, "destination"));
    yyjson_mut_arr_iter stops = yyjson_mut_arr_iter_with(yyjson_mut_obj_get(doc->root, "stops"));
    while ((stop = yyjson_mut_arr_iter_next(&stops)) != NULL) {
        blur_in_json(stop);
    }
}

ff_event ff_event_anonymised(const ff_event *event, const ff_ride *anonymous) {
    ff_event copy = *event;
    if (copy.author.role == FF_RIDER) {
        copy.author.id = anonymous->rider_id;
    }
    yyjson_doc *parsed = yyjson_read(event->data, strlen(event->data), YYJSON_READ_NOFLAG);
    yyjson_mut_doc *doc = parsed != NULL ? yyjson_doc_mut_copy(parsed, NULL) : ff_json_begin();
    if (g_str_has_prefix(event->type, "ride.")) {
        anonymise_json(doc, anonymous);
    }
    copy.data = yyjson_mut_write(doc, YYJSON_WRITE_NOFLAG, NULL);
    FF_CHECK(copy.data != NULL);
    yyjson_mut_doc_free(doc);
    yyjson_doc_free(parsed);
    return copy;
}

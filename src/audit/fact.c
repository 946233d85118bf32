#include "audit/fact.h"

#include <glib.h>
#include <yyjson.h>

static bool read_id(yyjson_val *object, const char *key, ff_id *out) {
    yyjson_val *value = yyjson_obj_get(object, key);
    return yyjson_is_str(value) && ff_id_parse(yyjson_get_str(value), yyjson_get_len(value), out);
}

static bool read_time(yyjson_val *object, const char *key, int64_t *out_ms) {
    const char *text = yyjson_get_str(yyjson_obj_get(object, key));
    g_autoptr(GDateTime) time = text != NULL ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    if (time == NULL) {
        return false;
    }
    /* GLib may read a fraction a microsecond short. */
    *out_ms = g_date_time_to_unix(time) * 1000 + (g_date_time_get_microsecond(time) + 500) / 1000;
    return true;
}

static bool read_ride(yyjson_val *data, const char *status, ff_ride_fact *ride) {
    int found = ff_name_find(ff_ride_status_names, status);
    if (found <= FF_RIDE_INVALID || !yyjson_equals_str(yyjson_obj_get(data, "status"), status)) {
        return false;
    }
    *ride = (ff_ride_fact){.status = found,
                           .version = yyjson_get_sint(yyjson_obj_get(data, "version"))};
    yyjson_val *driver = yyjson_obj_get(data, "driver");
    return ride->version > 0 && ride->version <= UINT32_MAX &&
           read_id(data, "request_id", &ride->id) &&
           read_id(yyjson_obj_get(data, "rider"), "id", &ride->rider_id) &&
           (driver == NULL || read_id(driver, "id", &ride->driver_id)) &&
           (found != FF_RIDE_SEARCHING || read_time(data, "give_up_at", &ride->give_up_ms));
}

static bool read_offer(yyjson_val *data, const char *state, ff_offer_fact *offer) {
    int found = ff_name_find(ff_offer_state_names, state);
    if (found < 0) {
        return false;
    }
    *offer = (ff_offer_fact){.state = found};
    return read_id(data, "offer_id", &offer->id) &&
           read_id(data, "trip_request_id", &offer->ride_id) &&
           read_id(data, "driver_id", &offer->driver_id) &&
           (found != FF_OFFER_OPEN || read_time(data, "expires_at", &offer->expires_ms));
}

/* Returns what follows the prefix, or NULL. */
static const char *past(const char *type, const char *prefix) {
    return g_str_has_prefix(type, prefix) ? type + strlen(prefix) : NULL;
}

static ff_fact read_data(const char *type, yyjson_val *data) {
    ff_fact fact = {.kind = FF_FACT_UNREADABLE};
    const char *status = past(type, "ride."), *state = past(type, "offer.");
    if (status != NULL && read_ride(data, status, &fact.ride)) {
        fact.kind = FF_FACT_RIDE;
    } else if (state != NULL && read_offer(data, state, &fact.offer)) {
        fact.kind = FF_FACT_OFFER;
    } else if (strcmp(type, "city.taken") == 0) {
        fact.kind = FF_FACT_EPOCH;
    } else if (past(type, "driver.") != NULL || past(type, "rider.") != NULL) {
        fact.kind = FF_FACT_PERSON;
    }
    return fact;
}

ff_fact ff_fact_read(const ff_event *event) {
    ff_fact fact = {.kind = FF_FACT_UNREADABLE};
    yyjson_doc *doc = yyjson_read(event->data, strlen(event->data), YYJSON_READ_NOFLAG);
    if (yyjson_is_obj(yyjson_doc_get_root(doc)) && event->at_ms >= 0 && event->epoch > 0) {
        fact = read_data(event->type, doc->root);
    }
    yyjson_doc_free(doc);
    return fact;
}

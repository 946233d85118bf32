#include "drive/logbook.h"

enum { PINGS_MAX = 20000 };

void ff_logbook_clear(ff_logbook *book) {
    g_free(book->digest);
    g_clear_pointer(&book->pings, g_ptr_array_unref);
    *book = (ff_logbook){0};
}

bool ff_logbook_is_ahead_of(const ff_logbook *book, const ff_ride_news *ride) {
    if (book->digest == NULL) {
        return false;
    }
    return ff_id_equal(&ride->id, &book->ride_id)
               ? ride->version < book->version
               : ff_ride_has_driver(ride->status) && !ride->queued;
}

void ff_logbook_hear(ff_logbook *book, const ff_ride_news *ride, yyjson_val *json) {
    if (book->digest != NULL &&
        (!ff_id_equal(&ride->id, &book->ride_id) || ride->version < book->version)) {
        return;
    }
    const char *digest = ff_field_text(json, "digest");
    if (digest[0] == '\0') {
        ff_logbook_clear(book);
        return;
    }
    if (book->digest == NULL) {
        book->ride_id = ride->id;
        book->pings = g_ptr_array_new_with_free_func(g_free);
    }
    g_free(book->digest);
    book->digest = g_strdup(digest);
    book->version = ride->version;
}

void ff_logbook_add_ping(ff_logbook *book, ff_text json) {
    if (book->digest != NULL && book->pings->len < PINGS_MAX) {
        g_ptr_array_add(book->pings, g_strndup(json.text, json.length));
    }
}

/* What the tests of store.h share. */
#ifndef FF_SEAM_H
#define FF_SEAM_H

#include "stored_city.h"

#define assert_refused(city, ...)                                                                  \
    assert_int_equal(try_commit(city, CHANGES(__VA_ARGS__)), FF_CONFLICT)

static inline ff_recollection recall(stored_city *city, ff_lookup lookup) {
    ff_recollection found;
    assert_int_equal(ff_store_recall(city->store, &lookup, &found, &city->error), FF_OK);
    return found;
}

static inline ff_change profile(ff_role role, const char *id, ff_profile value) {
    return (ff_change){
        .kind = FF_CHANGE_PROFILE, .at_ms = START_MS, .profile = {{role, ff_id_of(id)}, value}};
}

static inline ff_change rating(ff_role role, const char *id, int64_t stars) {
    return (ff_change){.kind = FF_CHANGE_RATING, .rating = {{role, ff_id_of(id)}, stars}};
}

static inline ff_change standing(ff_change_kind kind, const char *driver, bool offline,
                                 double share) {
    return (ff_change){.kind = kind,
                       .at_ms = START_MS,
                       .author = {FF_OPERATOR, ff_id_of("desk")},
                       .standing = {ff_id_of(driver), offline, share, .clock_offset_ms = -180000}};
}

/* The ids of every page, with a bar after each. */
static inline void assert_pages(ff_store *store, ff_person person, ff_page_request request,
                                const char *expected) {
    g_autoptr(GString) seen = g_string_new("");
    ff_ride_page *page = g_new(ff_ride_page, 1);
    do {
        ff_error error;
        assert_int_equal(ff_store_list_rides(store, &person, request, page, &error), FF_OK);
        for (size_t i = 0; i < page->count; i++) {
            g_string_append(seen, page->rides[i].id.text);
        }
        g_string_append_c(seen, '|');
        request.cursor = page->next_cursor;
    } while (request.cursor != 0);
    g_free(page);
    assert_string_equal(seen->str, expected);
}

#define EVERY_TERM                                                                                 \
    {{"INR", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, true, 13, 14},                                 \
     125,                                                                                          \
     true,                                                                                         \
     15,                                                                                           \
     16,                                                                                           \
     17,                                                                                           \
     true,                                                                                         \
     18,                                                                                           \
     19}

static inline void list_event(void *list, int64_t position, const ff_event *event) {
    g_string_append_printf(list, "%d %s %s %s:%s\n", (int)position, event->id, event->type,
                           ff_role_names[event->author.role], event->author.id.text);
}

#endif

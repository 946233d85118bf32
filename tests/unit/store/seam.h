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

#define EVERY_TERM                                                                                 \
    {{"INR", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, true, 13, 14}, 125, true, 15, 16, 17}

static inline void list_event(void *list, int64_t position, const ff_event *event) {
    g_string_append_printf(list, "%d %s %s %s:%s\n", (int)position, event->id, event->type,
                           ff_role_names[event->author.role], event->author.id.text);
}

#endif

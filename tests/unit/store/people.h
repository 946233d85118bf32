/* What the tests of the directory share. */
#ifndef FF_PEOPLE_H
#define FF_PEOPLE_H

#include "seam.h"

static const ff_realm north = {.cities = {{.name = "porto"}, {.name = "gaia"}, {.name = "braga"}},
                               .count = 3};

/* Takes the first city again, as one of many. */
static inline stored_city *among_many(void **state) {
    stored_city *city = *state;
    city->realm = &north;
    take_city(city);
    return city;
}

static inline ff_change move(ff_role role, const char *id, const char *to, int64_t version) {
    ff_change change = {
        .kind = FF_CHANGE_MOVE, .at_ms = START_MS, .move = {{role, ff_id_of(id)}, "", version}};
    g_strlcpy(change.move.city, to, sizeof change.move.city);
    return change;
}

static inline ff_enrolment enrol(stored_city *city, ff_role role, const char *id) {
    ff_enrolment found = {.residence = {.person = {role, ff_id_of(id)}}};
    assert_int_equal(ff_store_enrol(city->store, city->name, &found, 1, &city->error), FF_OK);
    assert_string_equal(found.residence.person.id.text, id);
    return found;
}

#define assert_residence(residence, in, at_version)                                                \
    do {                                                                                           \
        const ff_residence listed = (residence);                                                   \
        assert_string_equal(listed.city, in);                                                      \
        assert_int_equal(listed.version, at_version);                                              \
    } while (0)

static inline ff_residence look_up(stored_city *city, ff_role role, const char *id) {
    return recall(city, (ff_lookup){.person = {role, ff_id_of(id)}}).residence;
}

/* Takes the city again. The three lists are its residents, its standings and its profiles. */
static inline void assert_drivers(stored_city *city, const char *expected) {
    take_city(city);
    const ff_snapshot *loaded = &city->snapshot;
    g_autoptr(GString) seen = g_string_new("");
    for (size_t i = 0; i < loaded->resident_count; i++) {
        g_string_append_printf(seen, "%s ", loaded->residents[i].person.id.text);
    }
    g_string_append(seen, "| ");
    for (size_t i = 0; i < loaded->standing_count; i++) {
        const ff_standing *each = &loaded->standings[i];
        g_string_append_printf(seen, "%s:%s ", each->id.text, each->offline ? "off" : "on");
    }
    g_string_append_c(seen, '|');
    for (size_t i = 0; i < loaded->profile_count; i++) {
        g_string_append_printf(seen, " %s", loaded->profiles[i].profile.name);
    }
    assert_string_equal(seen->str, expected);
}

#endif

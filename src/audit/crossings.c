#include "audit/crossings.h"

#include <inttypes.h>

typedef struct {
    ff_onset onset;
    int64_t until_ms;
    unsigned database;
} span;

struct ff_crossings {
    GHashTable *riders, *drivers; /* Id to an array of span. */
    int64_t latest_ms;
    unsigned database;
};

static GHashTable *create_people(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
}

ff_crossings *ff_crossings_create(int64_t latest_ms) {
    ff_crossings *crossings = g_new(ff_crossings, 1);
    *crossings = (ff_crossings){
        .riders = create_people(), .drivers = create_people(), .latest_ms = latest_ms};
    return crossings;
}

void ff_crossings_destroy(ff_crossings *crossings) {
    if (crossings != NULL) {
        g_hash_table_destroy(crossings->riders);
        g_hash_table_destroy(crossings->drivers);
        g_free(crossings);
    }
}

void ff_crossings_next_database(ff_crossings *crossings) {
    if (crossings != NULL) {
        crossings->database++;
    }
}

void ff_crossings_add(ff_crossings *crossings, const ff_person *person, ff_onset onset,
                      int64_t until_ms, bool has_ended) {
    if (crossings == NULL) {
        return;
    }
    GHashTable *people = person->role == FF_RIDER ? crossings->riders : crossings->drivers;
    GArray *spans = g_hash_table_lookup(people, person->id.text);
    if (spans == NULL) {
        spans = g_array_new(false, false, sizeof(span));
        g_hash_table_insert(people, g_strdup(person->id.text), spans);
    }
    /* An idle city stores no time, but what it still held at its head it held after latest_ms. */
    span added = {onset, has_ended ? until_ms : MAX(until_ms, crossings->latest_ms),
                  crossings->database};
    g_array_append_val(spans, added);
}

static int compare_onsets(const void *a, const void *b) {
    int64_t a_ms = ((const span *)a)->onset.at_ms, b_ms = ((const span *)b)->onset.at_ms;
    return (a_ms > b_ms) - (a_ms < b_ms);
}

/* Whether one may have ended before the other began, for all that their clocks can show. */
static bool may_precede(const span *one, const span *other) {
    return one->until_ms - FF_CLOCK_SKEW_MS <= other->onset.at_ms;
}

static void check_person(ff_findings *findings, ff_role role, const char *id, GArray *spans) {
    g_array_sort(spans, compare_onsets);
    const span *all = (const span *)spans->data, *end = all + spans->len;
    for (const span *first = all; first < end; first++) {
        for (const span *second = first + 1; second < end && !may_precede(first, second);
             second++) {
            if (first->database == second->database || may_precede(second, first)) {
                continue;
            }
            findings->city = second->onset.city;
            findings->position = second->onset.position;
            ff_violate(findings, role == FF_RIDER ? FF_RIDER_LIVE_TWICE : FF_DRIVER_HELD_TWICE,
                       "%s %s was also held in %s, of another database, since its event %" PRId64,
                       ff_role_names[role], id, first->onset.city, first->onset.position);
        }
    }
}

static void check_people(ff_findings *findings, ff_role role, GHashTable *people) {
    GHashTableIter all;
    g_hash_table_iter_init(&all, people);
    for (void *id, *spans; g_hash_table_iter_next(&all, &id, &spans);) {
        check_person(findings, role, id, spans);
    }
}

void ff_crossings_check(ff_crossings *crossings, ff_findings *findings) {
    if (crossings != NULL) {
        check_people(findings, FF_RIDER, crossings->riders);
        check_people(findings, FF_DRIVER, crossings->drivers);
    }
}

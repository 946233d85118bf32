/* The right car: seats, and attributes such as wheelchair access. */
#include "city/state.h"

#include <assert.h>

/* Below the seats there is a bit for each of the city's attributes, and one for those that its
 * settings have dropped. No car has that one. */
enum { UNHEARD_OF = 1 << FF_ATTRIBUTES_MAX, SEATS_SHIFT = 24, ATTRIBUTES = (1 << SEATS_SHIFT) - 1 };

enum { SPARE_TRAITS = 3 };
static_assert(FF_REACHABLE == 1 && FF_ALL_TRAITS >> SPARE_TRAITS == 1, "the spare ones follow it");

static char **split(const char *attributes) {
    return g_strsplit(attributes, ",", -1);
}

/* "Child seat" is child_seat. Returns -1 for none. */
static int find_attribute(char *const *known, const char *typed) {
    g_autofree char *name = g_strdelimit(g_strstrip(g_strdup(typed)), " ", '_');
    for (int i = 0; known[i] != NULL; i++) {
        if (g_ascii_strcasecmp(known[i], name) == 0) {
            return i;
        }
    }
    return -1;
}

uint32_t ff_features_pack(const ff_city *city, const ff_features *features) {
    uint32_t packed = (uint32_t)features->seats << SEATS_SHIFT;
    if (features->attributes[0] != '\0') {
        g_auto(GStrv) known = split(city->rules.attributes);
        g_auto(GStrv) names = split(features->attributes);
        for (char **name = names; *name != NULL; name++) {
            int place = find_attribute(known, *name);
            packed |= place >= 0 ? 1U << place : UNHEARD_OF;
        }
    }
    return packed;
}

ff_status ff_features_settle(const ff_city *city, ff_features *features, ff_error *error) {
    if (features->attributes[0] == '\0') {
        return FF_OK;
    }
    g_auto(GStrv) known = split(city->rules.attributes);
    g_auto(GStrv) names = split(features->attributes);
    for (char **name = names; *name != NULL; name++) {
        if (find_attribute(known, *name) < 0) {
            return FF_FAIL(error, FF_UNKNOWN_ATTRIBUTE,
                           "attributes: '%s' is not known here; city.attributes has: %s",
                           g_strstrip(*name), city->rules.attributes);
        }
    }
    uint32_t packed = ff_features_pack(city, features);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; known[i] != NULL; i++) {
        if (packed >> i & 1) {
            g_string_append_printf(text, "%s%s", text->len > 0 ? "," : "", known[i]);
        }
    }
    g_strlcpy(features->attributes, text->str, sizeof features->attributes);
    return FF_OK;
}

uint8_t ff_features_traits(uint32_t packed) {
    uint32_t folded = 0;
    for (uint32_t rest = packed & ATTRIBUTES; rest != 0; rest >>= SPARE_TRAITS) {
        folded |= rest;
    }
    return (uint8_t)(folded << 1 & FF_ALL_TRAITS);
}

bool ff_driver_suits(const ff_city *city, const ff_driver *driver, uint32_t needs) {
    uint32_t has = ff_roster_annex(&city->drivers, driver).features & ~(uint32_t)UNHEARD_OF;
    int64_t seats = has >> SEATS_SHIFT;
    if (seats == 0 && driver->product != FF_NO_PRODUCT) {
        seats = city->rules.products[driver->product].seats;
    }
    return seats >= needs >> SEATS_SHIFT && (needs & ~has & ATTRIBUTES) == 0;
}

ff_search ff_cars_around(const ff_city *city, ff_point point, int product) {
    return (ff_search){.from = point,
                       .radius_m = (double)city->rules.match.radius_m,
                       .products = 1U << product,
                       .traits = FF_REACHABLE};
}

typedef struct {
    const ff_city *city;
    uint32_t needs;
} fitting;

static bool fits(const void *context, uint32_t number) {
    const fitting *wanted = context;
    return ff_driver_suits(wanted->city, ff_roster_at(&wanted->city->drivers, number),
                           wanted->needs);
}

size_t ff_find_cars(const ff_city *city, ff_index *index, ff_search search, uint32_t needs,
                    ff_hit *hits, size_t capacity) {
    ff_driver_test test = {needs != 0 ? fits : NULL, &(fitting){city, needs}};
    size_t looked_at = 0;
    search.traits |= ff_features_traits(needs);
    return ff_index_nearest_passing(index, search, (ff_driver_set){0}, test, hits, capacity,
                                    &looked_at);
}

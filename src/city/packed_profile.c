#include "city/packed_profile.h"

#include <glib.h>

static const size_t text_offsets[] = {
    offsetof(ff_profile, name),  offsetof(ff_profile, picture_url),
    offsetof(ff_profile, plate), offsetof(ff_profile, make),
    offsetof(ff_profile, model), offsetof(ff_profile, product),
    offsetof(ff_profile, phone), offsetof(ff_profile, features.attributes),
};

ff_packed_profile *ff_profile_pack(const ff_profile *profile) {
    char texts[sizeof *profile], *end = texts;
    for (size_t i = 0; i < G_N_ELEMENTS(text_offsets); i++) {
        end = stpcpy(end, (const char *)profile + text_offsets[i]) + 1;
    }
    ff_packed_profile *packed = g_malloc(sizeof *packed + (size_t)(end - texts));
    packed->reputation = profile->reputation;
    packed->seats = (uint8_t)profile->features.seats;
    memcpy(packed->texts, texts, (size_t)(end - texts));
    return packed;
}

ff_profile ff_profile_unpack(const ff_packed_profile *packed) {
    if (packed == NULL) {
        return (ff_profile){0};
    }
    ff_profile profile = {.reputation = packed->reputation, .features.seats = packed->seats};
    const char *text = packed->texts;
    for (size_t i = 0; i < G_N_ELEMENTS(text_offsets); i++) {
        size_t size = strlen(text) + 1;
        memcpy((char *)&profile + text_offsets[i], text, size);
        text += size;
    }
    return profile;
}

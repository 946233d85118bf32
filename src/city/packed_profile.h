/* A profile without the spare room of its fields, which is most of it. Any thread. */
#ifndef FF_CITY_PACKED_PROFILE_H
#define FF_CITY_PACKED_PROFILE_H

#include "city/model.h"

typedef struct {
    ff_reputation reputation;
    uint8_t seats;
    char texts[]; /* Each field with its NUL. */
} ff_packed_profile;

ff_packed_profile *ff_profile_pack(const ff_profile *profile); /* For g_free(). */
ff_profile ff_profile_unpack(const ff_packed_profile *packed); /* NULL gives a blank one. */

/* Borrowed. Empty for NULL. */
static inline const char *ff_packed_name(const ff_packed_profile *packed) {
    return packed != NULL ? packed->texts : "";
}

#endif

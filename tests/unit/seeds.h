/* How long the tests with seeded faults run. */
#ifndef FF_SEEDS_H
#define FF_SEEDS_H

#include <glib.h>

/* FLAGFALL_TEST_SEEDS, if that asks for more. */
static inline guint64 count_seeds(guint64 usual) {
    const char *asked = g_getenv("FLAGFALL_TEST_SEEDS");
    return MAX(usual, asked != NULL ? g_ascii_strtoull(asked, NULL, 10) : 0);
}

#endif

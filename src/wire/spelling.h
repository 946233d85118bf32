/* Writes JSON's numbers straight into a buffer, for the replies whose time goes to little else. It
 * is a few times faster than building a document. Any thread.
 *
 * Each function returns where its text ends, and may scribble on up to FF_NUMBER_ROOM bytes. */
#ifndef FF_WIRE_SPELLING_H
#define FF_WIRE_SPELLING_H

#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { FF_NUMBER_ROOM = 32 };

static inline char *ff_spell_bytes(char *at, const char *bytes, size_t length) {
    memcpy(at, bytes, length);
    return at + length;
}

#define FF_SPELL(at, literal) ff_spell_bytes(at, "" literal, sizeof(literal) - 1)

/* For 0 to 999: three digits, with leading zeros, and then as a number how many of them matter. */
extern const char ff_triples[1000 + 1][4];

/* The shortest text that reads back the same; or null, unless it is finite. */
char *ff_spell_real(char *at, double value);

/* Below 1000. */
static inline char *ff_spell_small(char *at, size_t value) {
    size_t length = (unsigned char)ff_triples[value][3];
    memcpy(at, (const char *)ff_triples + 4 * value + 3 - length, 4);
    return at + length;
}

/* To one decimal. */
static inline char *ff_spell_tenths(char *at, double value) {
    if (G_UNLIKELY(!(value >= 0 && value < 99999))) {
        return ff_spell_real(at, rint(value * 10) / 10);
    }
    uint32_t tenths = (uint32_t)lrint(value * 10), whole = tenths / 10;
    if (whole < 1000) {
        at = ff_spell_small(at, whole);
    } else {
        at = ff_spell_small(at, whole / 1000);
        at = ff_spell_bytes(at, ff_triples[whole % 1000], 3);
    }
    at[0] = '.';
    at[1] = (char)('0' + tenths % 10);
    return at + 2;
}

/* The sign, the whole degrees and the first decimal of the last angle spelled, which the next
 * latitude or longitude of the same neighbourhood is likely to share. Starts zeroed. */
typedef struct {
    double steps_per_degree; /* With the sign. */
    int64_t end;             /* Of the steps that begin so. */
    size_t length;
    char text[8];
} ff_stem;

enum { FF_STEPS_PER_STEM = 1000 * 1000 };

void ff_stem_set(ff_stem *stem, double degrees);

/* The same number as ff_spell_real() has, of an angle within 180 degrees of zero. It is quick for
 * up to seven decimals. */
G_ALWAYS_INLINE static inline char *ff_spell_degrees(char *at, ff_stem *stem, double degrees) {
    int64_t steps = lrint(degrees * stem->steps_per_degree);
    if (G_UNLIKELY((uint64_t)(steps - stem->end + FF_STEPS_PER_STEM) >= FF_STEPS_PER_STEM)) {
        ff_stem_set(stem, degrees);
        steps = lrint(degrees * stem->steps_per_degree);
    }
    if (G_UNLIKELY((double)steps / stem->steps_per_degree != degrees)) {
        return ff_spell_real(at, degrees);
    }
    uint32_t rest = (uint32_t)(steps - stem->end + FF_STEPS_PER_STEM), high, low;
    memcpy(&high, ff_triples[rest / 1000], sizeof high);
    memcpy(&low, ff_triples[rest % 1000], sizeof low);
    memcpy(at, stem->text, sizeof stem->text);
    at += stem->length;
    memcpy(at, &high, sizeof high);
    memcpy(at + 3, &low, sizeof low);
    /* Up to the last digit that is not zero. */
    uint64_t digits =
        (GUINT32_FROM_LE(high) & 0x0f0f0f) << 8 | (uint64_t)(GUINT32_FROM_LE(low) & 0x0f0f0f) << 32;
    return at + (63 - (unsigned)__builtin_clzll(digits | 1)) / 8;
}

#endif

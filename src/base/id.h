/* The ids of people, rides and offers, as plain values. Any thread. */
#ifndef FF_BASE_ID_H
#define FF_BASE_ID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { FF_ID_MAX = 64 };
#define FF_ID_RULE "1 to 64 characters of A-Z a-z 0-9 _ . : @ + -"

/* The empty string stands for none. */
typedef struct {
    char text[FF_ID_MAX + 1];
} ff_id;

/* Returns false, leaving *out alone, unless the text follows FF_ID_RULE. */
bool ff_id_parse(const char *text, size_t length, ff_id *out);

/* For text that is known to be an id, or empty. */
ff_id ff_id_of(const char *text);

/* For tables in memory: it differs between kinds of machine. */
uint32_t ff_id_hash(const char *text);

static inline bool ff_id_is_set(const ff_id *id) {
    return id->text[0] != '\0';
}

static inline bool ff_id_equal(const ff_id *a, const ff_id *b) {
    return strcmp(a->text, b->text) == 0;
}

#endif

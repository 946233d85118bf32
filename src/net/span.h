/* What is done with an ff_text. Any thread. */
#ifndef FF_NET_SPAN_H
#define FF_NET_SPAN_H

#include "net/server.h"

#include <string.h>

static inline ff_text span_of(const char *string) {
    return (ff_text){string, strlen(string)};
}

static inline ff_text span_between(const char *start, const char *end) {
    return (ff_text){start, (size_t)(end - start)};
}

static inline ff_text span_in(const GString *buffer) {
    return (ff_text){buffer->str, buffer->len};
}

static inline void span_skip(ff_text *span, size_t count) {
    span->text += count;
    span->length -= count;
}

/* Ignores case, as HTTP does. The word is in lower case. */
static inline bool span_is(ff_text span, const char *word) {
    size_t length = strlen(word);
    if (span.text == NULL || span.length != length) {
        return false;
    }
    size_t same = 0;
    while (same < length &&
           (span.text[same] == word[same] ||
            (g_ascii_isupper(span.text[same]) && (span.text[same] | ' ') == word[same]))) {
        same++;
    }
    return same == length;
}

/* Creates the buffer if it is NULL. */
static inline void span_append(GString **buffer, ff_text span) {
    if (*buffer == NULL) {
        *buffer = g_string_sized_new(span.length);
    }
    g_string_append_len(*buffer, span.text, (gssize)span.length);
}

static inline void buffer_clear(GString **buffer) {
    if (*buffer != NULL) {
        g_string_free(g_steal_pointer(buffer), TRUE);
    }
}

#endif

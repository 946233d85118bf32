#include "base/text.h"

#include <glib.h>

bool ff_name_matches(const char *name, const char *words) {
    /* GLib finds punctuation alone, which holds no word, in any name. */
    const char *letter = words;
    while (*letter != '\0' && !g_unichar_isalnum(g_utf8_get_char(letter))) {
        letter = g_utf8_next_char(letter);
    }
    return *letter != '\0' && name[0] != '\0' && g_str_match_string(words, name, true);
}

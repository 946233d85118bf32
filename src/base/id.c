#include "base/id.h"

#include "base/check.h"

static bool is_id_character(char c) {
    return g_ascii_isalnum(c) || c == '_' || c == '.' || c == ':' || c == '@' || c == '+' ||
           c == '-';
}

bool ff_id_parse(const char *text, size_t length, ff_id *out) {
    if (length == 0 || length > FF_ID_MAX) {
        return false;
    }
    for (size_t i = 0; i < length; i++) {
        if (!is_id_character(text[i])) {
            return false;
        }
    }
    memcpy(out->text, text, length);
    out->text[length] = '\0';
    return true;
}

ff_id ff_id_of(const char *text) {
    ff_id id = {0};
    FF_CHECK(g_strlcpy(id.text, text, sizeof id.text) <= FF_ID_MAX);
    return id;
}

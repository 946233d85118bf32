#include "base/status.h"

#include <stdarg.h>

static const struct {
    const char *code;
    int http;
} statuses[] = {
#define X(name, code, http) [name] = {code, http},
    FF_STATUSES(X)
#undef X
};

const char *ff_status_code(ff_status status) {
    return statuses[status].code;
}

int ff_status_http(ff_status status) {
    return statuses[status].http;
}

void ff_error_set(ff_error *error, ff_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    /* The text may quote users' bytes, and the cut may fall inside a character. */
    g_autofree char *text = g_utf8_make_valid(raw, -1);
    g_strlcpy(error->detail, text, sizeof error->detail);
    const char *end;
    g_utf8_validate(error->detail, -1, &end);
    error->detail[end - error->detail] = '\0';
    error->status = status;
}

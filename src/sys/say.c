#include "sys/say.h"

#include "base/check.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>
#include <yyjson.h>

static void say_as_json(const char *time, const char *level, const char *event,
                        const char *message) {
    g_autofree char *valid = g_utf8_make_valid(message, -1); /* It may hold a file's name. */
    const char *fields[] = {"time", time, "level", level, "event", event, "message", valid};
    yyjson_mut_doc *doc = yyjson_mut_doc_new(NULL);
    yyjson_mut_doc_set_root(doc, yyjson_mut_obj_with_kv(doc, fields, G_N_ELEMENTS(fields) / 2));
    char *line = yyjson_mut_write(doc, YYJSON_WRITE_NEWLINE_AT_END, NULL);
    FF_CHECK(line != NULL);
    fputs(line, stderr);
    free(line);
    yyjson_mut_doc_free(doc);
}

void ff_say(ff_level level, const char *event, const char *format, ...) {
    static const char *const names[] = {"info", "warning", "error"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%TZ");
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, "%s %s: %s\n", time, names[level], message);
    } else {
        say_as_json(time, names[level], event, message);
    }
}

static void say_progress(ff_progress *progress, const char *step, uint64_t done, uint64_t total) {
    ff_progress_sayer *sayer = (ff_progress_sayer *)progress;
    int64_t now_us = g_get_monotonic_time();
    if (g_strcmp0(step, sayer->step) == 0 && now_us - sayer->said_us < G_USEC_PER_SEC) {
        return;
    }
    sayer->step = step;
    sayer->said_us = now_us;
    if (done == 0) {
        ff_say(FF_INFO, "progress", "%s", step);
    } else if (total == 0) {
        ff_say(FF_INFO, "progress", "%s: %" PRIu64, step, done);
    } else {
        ff_say(FF_INFO, "progress", "%s: %" PRIu64 "%%", step, 100 * done / total);
    }
}

ff_progress_sayer ff_say_progress(void) {
    return (ff_progress_sayer){.progress = {say_progress}};
}

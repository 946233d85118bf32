#include "sys/say.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void ff_say(ff_level level, const char *format, ...) {
    static const char *const names[] = {"info", "warning", "error"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%TZ");
    fprintf(stderr, "%s %s: %s\n", time, names[level], message);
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
        ff_say(FF_INFO, "%s", step);
    } else if (total == 0) {
        ff_say(FF_INFO, "%s: %" PRIu64, step, done);
    } else {
        ff_say(FF_INFO, "%s: %" PRIu64 "%%", step, 100 * done / total);
    }
}

ff_progress_sayer ff_say_progress(void) {
    return (ff_progress_sayer){.progress = {say_progress}};
}

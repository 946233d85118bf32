/* Lines for the operator, on stderr. They never hold a token or a position. Any thread. */
#ifndef FF_SYS_SAY_H
#define FF_SYS_SAY_H

#include "base/progress.h"

#include <glib.h>

typedef enum { FF_INFO, FF_WARNING, FF_ERROR } ff_level;

/* Writes a sentence to a terminal, and a line of JSON to anything else. Programs may depend on the
 * event's name, so it never changes. */
void ff_say(ff_level level, const char *event, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Says each step of long work when it starts, and then once a second. One thread only. */
typedef struct {
    ff_progress progress;
    const char *step;
    int64_t said_us;
} ff_progress_sayer;

ff_progress_sayer ff_say_progress(void);

#endif

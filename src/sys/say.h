/* Lines for the operator, on stderr. They never hold a token or a position. Any thread. */
#ifndef FF_SYS_SAY_H
#define FF_SYS_SAY_H

#include "base/progress.h"

#include <glib.h>

typedef enum { FF_INFO, FF_WARNING, FF_ERROR } ff_level;

void ff_say(ff_level level, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Says each step of long work when it starts, and then once a second. One thread only. */
typedef struct {
    ff_progress progress;
    const char *step;
    int64_t said_us;
} ff_progress_sayer;

ff_progress_sayer ff_say_progress(void);

#endif

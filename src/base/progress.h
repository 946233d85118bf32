/* How long work tells its caller how far it has come, without doing I/O itself. */
#ifndef FF_BASE_PROGRESS_H
#define FF_BASE_PROGRESS_H

#include <stddef.h>
#include <stdint.h>

typedef struct ff_progress ff_progress;
struct ff_progress {
    void (*report)(ff_progress *progress, const char *step, uint64_t done, uint64_t total);
};

/* Accepts NULL. The step is a string literal such as "ordering the graph"; total is 0 if unknown.
 */
static inline void ff_progress_report(ff_progress *progress, const char *step, uint64_t done,
                                      uint64_t total) {
    if (progress != NULL) {
        progress->report(progress, step, done, total);
    }
}

#endif

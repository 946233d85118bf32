/* Our own invariants, checked in every build. Any thread. */
#ifndef FF_BASE_CHECK_H
#define FF_BASE_CHECK_H

#include <glib.h>

/* Aborts on a bug of ours. Bad input gets an ff_error instead. */
#define FF_CHECK(condition)                                                                        \
    (G_LIKELY(condition) ? (void)0 : ff_check_failed(#condition, __FILE__, __LINE__))

_Noreturn void ff_check_failed(const char *condition, const char *file, int line);

#endif

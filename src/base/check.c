#include "base/check.h"

#include <stdlib.h>

void ff_check_failed(const char *condition, const char *file, int line) {
    g_printerr("flagfall: broken invariant at %s:%d: %s\n", file, line, condition);
    abort();
}

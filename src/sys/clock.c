#include "sys/clock.h"

#include <glib.h>
#include <math.h>
#include <time.h>

ff_clock ff_clock_start(int64_t start_ms, double rate) {
    return (ff_clock){start_ms, g_get_monotonic_time(), rate};
}

int64_t ff_clock_now_ms(const ff_clock *clock) {
    double elapsed_ms = (double)(g_get_monotonic_time() - clock->start_monotonic_us) / 1000;
    return clock->start_ms + (int64_t)(elapsed_ms * clock->rate);
}

uint64_t ff_clock_wait_ms(const ff_clock *clock, int64_t due_ms) {
    double wait_ms = ceil((double)(due_ms - ff_clock_now_ms(clock)) / clock->rate);
    return (uint64_t)CLAMP(wait_ms, 0, 3600e3);
}

int64_t ff_wall_ms(void) {
    return g_get_real_time() / 1000;
}

int64_t ff_rough_wall_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

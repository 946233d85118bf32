/* City time: Unix milliseconds that never run backwards, and may run fast. Any thread. */
#ifndef FF_SYS_CLOCK_H
#define FF_SYS_CLOCK_H

#include <stdint.h>

typedef struct {
    int64_t start_ms;
    int64_t start_monotonic_us;
    double rate;
} ff_clock;

/* A clock that reads start_ms now, and ignores later changes to the system's time. */
ff_clock ff_clock_start(int64_t start_ms, double rate);
int64_t ff_clock_now_ms(const ff_clock *clock);

/* The real milliseconds until the clock reads due_ms, rounded up, and at most an hour. */
uint64_t ff_clock_wait_ms(const ff_clock *clock, int64_t due_ms);

/* The system's time, which tokens expire by. */
int64_t ff_wall_ms(void);

/* Up to a tick of the kernel behind that, and several times quicker to read. */
int64_t ff_rough_wall_ms(void);

#endif

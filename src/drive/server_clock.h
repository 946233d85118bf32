/* Follows a server's clock, which may run fast, and may jump when the server restarts or hands
 * over. Among many cities it is the clock of the one that has our map. The event loop's thread
 * only. */
#ifndef FF_DRIVE_SERVER_CLOCK_H
#define FF_DRIVE_SERVER_CLOCK_H

#include "drive/run.h"
#include "sys/clock.h"

typedef struct {
    ff_run *run;
    char *token;
    bool known;        /* The next two mean nothing until then. */
    ff_clock steady;   /* At the server's rate, but it never jumps. */
    int64_t offset_ms; /* From there to the server's time. */
    bool asking;
    size_t unanswered; /* Questions in a row. */
    int64_t asked_us, heard_us;
} ff_server_clock;

void ff_server_clock_init(ff_server_clock *clock, ff_run *run);
void ff_server_clock_clear(ff_server_clock *clock);

/* Asks the server now and then. Fails the run if the first answer does not come, or if none has for
 * a long time. Call it often. */
void ff_server_clock_tend(ff_server_clock *clock);

#endif

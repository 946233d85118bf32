/* Requests that were prepared beforehand, so that sending them costs the load next to nothing. In
 * the file, each is its length in four native bytes and then its bytes. */
#ifndef FF_BENCH_TOOLS_TAPE_H
#define FF_BENCH_TOOLS_TAPE_H

#include <stdint.h>
#include <sys/uio.h>

typedef struct {
    struct iovec *items;
    uint64_t count; /* Not 0. */
} tape;

/* It lasts as long as the process. */
tape tape_load(const char *path);

/* A tape is a loop. */
static inline struct iovec tape_item(const tape *self, uint64_t number) {
    return self->items[number % self->count];
}

#endif

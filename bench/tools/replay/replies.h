/* Finds where one connection's replies end, and what they said. */
#ifndef FF_BENCH_REPLAY_REPLIES_H
#define FF_BENCH_REPLAY_REPLIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* RESP's replies count as 200, and its errors as 500. */
enum { STATUS_LIMIT = 600 };

typedef struct {
    uint64_t statuses[STATUS_LIMIT];
    uint64_t messages; /* Text frames, which are no replies. */
    uint64_t bytes;
} tally;

typedef struct replies replies;

/* Of RESP; or else of HTTP, which may turn into a WebSocket. */
replies *replies_create(bool is_resp, tally *totals);

/* Returns how many replies these bytes complete. A WebSocket has two kinds: the answer to its
 * handshake, and pongs. */
uint64_t replies_take(replies *self, const char *bytes, size_t length);

#endif

/* Finds where one connection's replies end, and what they said. */
#ifndef FF_BENCH_TOOLS_REPLIES_H
#define FF_BENCH_TOOLS_REPLIES_H

#include <stddef.h>
#include <stdint.h>

/* HTTP may turn into a WebSocket. */
typedef enum { HTTP, RESP, POSTGRES } protocol;

/* The replies of Valkey and PostgreSQL count as 200, and their errors as 500. */
enum { STATUS_LIMIT = 600 };

typedef struct {
    uint64_t statuses[STATUS_LIMIT];
    uint64_t messages; /* Text frames, which are no replies. */
    uint64_t bytes;
} tally;

typedef struct replies replies;

replies *replies_create(protocol spoken, tally *totals);

/* Is given each text frame, or what was published to a subscriber of Valkey. */
typedef void message_handler(void *context, const char *text, size_t length);
void replies_listen(replies *self, message_handler *handler, void *context);

/* Returns how many replies these bytes complete. A WebSocket has two kinds: the answer to its
 * handshake, and pongs. PostgreSQL's reply ends when it is ready for the next query. */
uint64_t replies_take(replies *self, const char *bytes, size_t length);

#endif

/* HTTP/1.1 replies, written straight into a socket's output. The event loop's thread only. */
#ifndef FF_NET_HTTP_WRITER_H
#define FF_NET_HTTP_WRITER_H

#include "net/socket.h"

#include <time.h>

/* Remembers the Date header of the current second. Starts zeroed. */
typedef struct {
    time_t second;
    char line[64];
} ff_http_date;

/* What a request settles about its reply. */
typedef struct {
    bool omits_body;
    bool keeps_alive;
    bool is_http_1_0;
} ff_http_manner;

void ff_http_write_reply(ff_socket *socket, const ff_response *response, ff_http_manner manner,
                         ff_http_date *date);

#endif

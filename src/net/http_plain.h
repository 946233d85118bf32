/* A short cut past llhttp, which goes a byte at a time and so spends half a microsecond on a token.
 * It takes only requests about which no two parsers could differ. Any thread. */
#ifndef FF_NET_HTTP_PLAIN_H
#define FF_NET_HTTP_PLAIN_H

#include "net/server.h"

#include <llhttp.h>

typedef struct {
    llhttp_method_t method;
    ff_text head, body;
} ff_plain_request;

/* Returns true if the input starts with a whole GET or POST of HTTP/1.1, whose head is printable
 * ASCII, whose connection stays as it is, and whose body, if any, has one Content-Length. */
bool ff_http_read_plain(ff_text input, ff_plain_request *out);

#endif

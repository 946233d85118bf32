/* Whole HTTP/1.x messages out of a stream of bytes, within limits. A message that arrives in one
 * piece is neither copied nor allocated for. One thread only. */
#ifndef FF_NET_HTTP_READER_H
#define FF_NET_HTTP_READER_H

#include "net/server.h"

#include <llhttp.h>

/* The first line and the headers as they were sent, once found well-formed. */
struct ff_headers {
    ff_text head;
};

typedef enum { FF_HTTP_BETWEEN, FF_HTTP_IN_HEAD, FF_HTTP_IN_BODY } ff_http_phase;
typedef enum { FF_HTTP_NEEDS_MORE, FF_HTTP_COMPLETE, FF_HTTP_FAILED } ff_http_result;

typedef struct {
    llhttp_t parser; /* Has the method, the status and the version. */
    size_t head_limit_bytes, body_limit_bytes;
    ff_http_phase phase;
    struct ff_headers headers;
    ff_text body;
    GString *head_copy, *body_copy; /* Only for a message that came in pieces. */
    bool is_complete, is_too_large;
    bool expects_no_body; /* Set by the owner, for the reply to a HEAD request. */
} ff_http_reader;

void ff_http_reader_init(ff_http_reader *reader, llhttp_type_t type, size_t head_limit_bytes,
                         size_t body_limit_bytes);

/* Frees the message and makes ready for the next one. */
void ff_http_reader_reset(ff_http_reader *reader);

/* Skips over input up to the end of one message, which may point into that input. What follows a
 * request to upgrade is left alone, so the owner is free to agree or to carry on with HTTP. */
ff_http_result ff_http_read(ff_http_reader *reader, ff_text *input, ff_error *error);

/* The input has ended. Returns whether that completes a message. */
bool ff_http_read_end(ff_http_reader *reader);

/* The first header of that name, which is in lower case. */
ff_text ff_http_header(const struct ff_headers *headers, const char *name);

/* Splits a request's target. */
void ff_http_target(const struct ff_headers *headers, ff_text *path, ff_text *query);

#endif

/* llhttp is paused after the head and after the body, which tells us where each ends. Headers are
 * not indexed: there are few, fewer are asked for, and searching costs less than the callbacks. */
#include "net/http_reader.h"

#include "net/http_plain.h"
#include "net/span.h"

static bool body_fits(ff_http_reader *reader, uint64_t more_bytes) {
    reader->is_too_large = more_bytes > reader->body_limit_bytes - reader->body.length;
    return !reader->is_too_large;
}

static int on_head_complete(llhttp_t *parser G_GNUC_UNUSED) {
    return HPE_PAUSED;
}

static int on_chunk_header(llhttp_t *parser) {
    return body_fits(parser->data, parser->content_length) ? 0 : -1;
}

/* Moves text that lies in borrowed input into a buffer of our own. */
static void keep(ff_text *text, GString **copy) {
    if (*copy == NULL && text->length > 0) {
        span_append(copy, *text);
        *text = span_in(*copy);
    }
}

static void extend(ff_text *text, GString **copy, ff_text more) {
    if (text->length == 0) {
        *text = more;
        return;
    }
    keep(text, copy);
    span_append(copy, more);
    *text = span_in(*copy);
}

static int on_body(llhttp_t *parser, const char *bytes, size_t length) {
    ff_http_reader *reader = parser->data;
    if (!body_fits(reader, length)) {
        return -1;
    }
    extend(&reader->body, &reader->body_copy, (ff_text){bytes, length});
    return 0;
}

static int on_message_complete(llhttp_t *parser) {
    ff_http_reader *reader = parser->data;
    reader->is_complete = true;
    return HPE_PAUSED;
}

static const llhttp_settings_t settings = {.on_headers_complete = on_head_complete,
                                           .on_chunk_header = on_chunk_header,
                                           .on_body = on_body,
                                           .on_message_complete = on_message_complete};

void ff_http_reader_init(ff_http_reader *reader, llhttp_type_t type, size_t head_limit_bytes,
                         size_t body_limit_bytes) {
    *reader = (ff_http_reader){.head_limit_bytes = head_limit_bytes,
                               .body_limit_bytes = body_limit_bytes};
    llhttp_init(&reader->parser, type, &settings);
    reader->parser.data = reader;
}

void ff_http_reader_reset(ff_http_reader *reader) {
    llhttp_reset(&reader->parser);
    buffer_clear(&reader->head_copy);
    buffer_clear(&reader->body_copy);
    reader->phase = FF_HTTP_BETWEEN;
    reader->headers.head = reader->body = (ff_text){0};
    reader->is_complete = reader->is_too_large = false;
}

static ff_status too_large(const ff_http_reader *reader, ff_error *error) {
    return FF_FAIL(error, FF_TOO_LARGE, "the body is larger than the limit of %zu bytes",
                   reader->body_limit_bytes);
}

/* Runs the parser over at most `length` bytes, until it pauses. */
static ff_status parse(ff_http_reader *reader, ff_text *input, size_t length, bool *paused,
                       ff_error *error) {
    llhttp_t *parser = &reader->parser;
    llhttp_errno_t result = llhttp_execute(parser, input->text, length);
    *paused = result == HPE_PAUSED;
    if (*paused) {
        length = (size_t)(llhttp_get_error_pos(parser) - input->text);
        llhttp_resume(parser);
    } else if (reader->is_too_large) {
        return too_large(reader, error);
    } else if (result != HPE_OK) {
        return FF_FAIL(error, FF_MALFORMED, "this is not valid HTTP/1.1: %s",
                       llhttp_get_error_reason(parser));
    }
    span_skip(input, length);
    return FF_OK;
}

static ff_status read_head(ff_http_reader *reader, ff_text *input, ff_error *error) {
    ff_text *head = &reader->headers.head;
    const char *start = input->text;
    bool is_whole;
    FF_TRY(parse(reader, input, MIN(input->length, reader->head_limit_bytes - head->length),
                 &is_whole, error));
    extend(head, &reader->head_copy, span_between(start, input->text));
    if (!is_whole) {
        return head->length < reader->head_limit_bytes
                   ? FF_OK
                   : FF_FAIL(error, FF_HEADERS_TOO_LARGE,
                             "the first line and headers are larger than the limit of %zu bytes",
                             reader->head_limit_bytes);
    }
    const llhttp_t *parser = &reader->parser;
    if (parser->http_major != 1) {
        return FF_FAIL(error, FF_MALFORMED, "HTTP/%u.%u is not spoken here; use HTTP/1.1",
                       parser->http_major, parser->http_minor);
    }
    reader->phase = FF_HTTP_IN_BODY;
    reader->is_complete = reader->expects_no_body;
    return reader->is_complete || body_fits(reader, parser->content_length)
               ? FF_OK
               : too_large(reader, error);
}

/* Leaves in the parser what llhttp would have. */
static bool read_plain(ff_http_reader *reader, ff_text *input) {
    llhttp_t *parser = &reader->parser;
    ff_plain_request request;
    if (parser->type != HTTP_REQUEST || !ff_http_read_plain(*input, &request) ||
        request.head.length > reader->head_limit_bytes ||
        request.body.length > reader->body_limit_bytes) {
        return false;
    }
    parser->method = (uint8_t)request.method;
    parser->http_major = parser->http_minor = 1;
    reader->headers.head = request.head;
    reader->body = request.body;
    reader->phase = FF_HTTP_IN_BODY;
    reader->is_complete = true;
    span_skip(input, request.head.length + request.body.length);
    return true;
}

ff_http_result ff_http_read(ff_http_reader *reader, ff_text *input, ff_error *error) {
    if (reader->phase == FF_HTTP_BETWEEN) {
        /* Some clients follow a body with an empty line, which begins nothing. */
        while (input->length > 0 && (*input->text == '\r' || *input->text == '\n')) {
            span_skip(input, 1);
        }
        if (input->length == 0) {
            return FF_HTTP_NEEDS_MORE;
        }
        if (read_plain(reader, input)) {
            return FF_HTTP_COMPLETE;
        }
        reader->phase = FF_HTTP_IN_HEAD;
    }
    if (reader->phase == FF_HTTP_IN_HEAD && read_head(reader, input, error) != FF_OK) {
        return FF_HTTP_FAILED;
    }
    if (reader->phase == FF_HTTP_IN_BODY && !reader->is_complete &&
        parse(reader, input, input->length, &reader->is_complete, error) != FF_OK) {
        return FF_HTTP_FAILED;
    }
    if (reader->is_complete) {
        return FF_HTTP_COMPLETE;
    }
    keep(&reader->headers.head, &reader->head_copy);
    keep(&reader->body, &reader->body_copy);
    return FF_HTTP_NEEDS_MORE;
}

bool ff_http_read_end(ff_http_reader *reader) {
    llhttp_finish(&reader->parser);
    return reader->is_complete;
}

static ff_text trimmed(const char *start, const char *end) {
    while (start < end && g_ascii_isspace(*start)) {
        start++;
    }
    while (start < end && g_ascii_isspace(end[-1])) {
        end--;
    }
    return span_between(start, end);
}

ff_text ff_http_header(const struct ff_headers *headers, const char *name) {
    size_t name_length = strlen(name);
    const char *end = headers->head.text + headers->head.length;
    const char *line_end = memchr(headers->head.text, '\n', headers->head.length);
    while (line_end != NULL) {
        const char *line = line_end + 1;
        line_end = memchr(line, '\n', (size_t)(end - line));
        if (line_end != NULL && (size_t)(line_end - line) > name_length &&
            line[name_length] == ':' && span_is((ff_text){line, name_length}, name)) {
            return trimmed(line + name_length + 1, line_end);
        }
    }
    return (ff_text){0};
}

/* Where the byte is, or the end. */
static const char *find(const char *start, const char *end, char byte) {
    const char *found = memchr(start, byte, (size_t)(end - start));
    return found != NULL ? found : end;
}

void ff_http_target(const struct ff_headers *headers, ff_text *path, ff_text *query) {
    const char *end = headers->head.text + headers->head.length;
    const char *start = find(headers->head.text, end, ' ');
    while (start < end && *start == ' ') {
        start++;
    }
    end = find(start, end, ' ');
    const char *mark = find(start, end, '?');
    *query = mark < end ? span_between(mark + 1, end) : (ff_text){0};
    *path = span_between(start, mark);

    /* The absolute form, as sent to a proxy, which every server must accept. */
    const char *scheme_end = *start == '/' ? NULL : memmem(start, path->length, "://", 3);
    if (scheme_end != NULL) {
        start = find(scheme_end + 3, mark, '/');
        *path = start < mark ? span_between(start, mark) : span_of("/");
    }
}

#include "base/random.h"
#include "net/http_plain.h"
#include "net/http_reader.h"

#include "rig.h"

static const char *const samples[] = {
    "GET /v1/drivers/nearby?lat=41.15&lng=-8.61 HTTP/1.1\r\nHost: a\r\n\r\n",
    "GET / HTTP/1.1\r\n\r\nGET /next HTTP/1.1\r\n\r\n",
    "POST /p HTTP/1.1\r\nConnection: Keep-Alive\r\nContent-Length: 12\r\n\r\n{\"lat\":41.1}rest",
    "POST /p HTTP/1.1\r\ncontent-length: 0\r\nAuthorization: Bearer eyJhbGciOiJIUzI1.e30.x\r\n\r\n",
};

static const char *const odd_headers[] = {
    "Content-Length: 4\r\n",
    "Content-Length: +4\r\n",
    "Content-Length : 4\r\n",
    "Connection: close\r\n",
    "Upgrade: h2c\r\n",
    "Connection: upgrade\r\n",
    "Proxy-Connection: close\r\n",
    " folded\r\n",
    "TRANSFER-ENCODING: chunked\r\n",
    "Expect: 100-continue\r\n",
    "X: \r\n",
    "Content-Length: 18446744073709551620\r\n",
};

/* Returns how many bytes it took. Only llhttp sees a request that comes in pieces. */
static size_t read_in_pieces(ff_http_reader *reader, ff_text text, size_t first_length) {
    ff_http_reader_init(reader, HTTP_REQUEST, HEADER_BYTES, BODY_BYTES);
    ff_text input = {text.text, first_length};
    ff_error error;
    ff_http_result result = ff_http_read(reader, &input, &error);
    if (result == FF_HTTP_NEEDS_MORE) {
        input.length = text.length - first_length;
        result = ff_http_read(reader, &input, &error);
    }
    assert_int_equal(result, FF_HTTP_COMPLETE);
    return (size_t)(input.text - text.text);
}

static void assert_same_text(ff_text a, ff_text b) {
    assert_int_equal(a.length, b.length);
    assert_true(a.length == 0 || memcmp(a.text, b.text, a.length) == 0);
}

/* Returns whether it took the short cut. */
static bool compare_with_llhttp(const GString *request) {
    g_autofree char *exact = g_memdup2(request->str, request->len); /* For a sanitizer. */
    ff_text text = {exact, request->len};
    if (!ff_http_read_plain(text, &(ff_plain_request){0})) {
        return false;
    }
    ff_http_reader quick, slow;
    assert_int_equal(read_in_pieces(&quick, text, text.length), read_in_pieces(&slow, text, 1));
    assert_same_text(quick.headers.head, slow.headers.head);
    assert_same_text(quick.body, slow.body);
    assert_int_equal(quick.parser.method, slow.parser.method);
    assert_int_equal(quick.parser.http_minor, slow.parser.http_minor);
    assert_int_equal(quick.parser.upgrade, slow.parser.upgrade);
    assert_int_equal(llhttp_should_keep_alive(&quick.parser),
                     llhttp_should_keep_alive(&slow.parser));
    ff_http_reader_reset(&quick);
    ff_http_reader_reset(&slow);
    return true;
}

TEST(whatever_one_byte_is_the_short_cut_agrees_with_llhttp) {
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autoptr(GString) request = g_string_new(samples[i]);
        assert_true(compare_with_llhttp(request));
        for (size_t at = 0; at < request->len; at++) {
            for (int byte = 0; byte <= UINT8_MAX; byte++) {
                request->str[at] = (char)byte;
                compare_with_llhttp(request);
            }
            request->str[at] = samples[i][at];
        }
    }
}

TEST(so_it_does_with_odd_headers_and_bytes_missing) {
    ff_random random = ff_random_seeded(1);
    size_t taken = 0;
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) request = g_string_new(samples[round % G_N_ELEMENTS(samples)]);
        for (uint32_t count = ff_random_below(&random, 3); count > 0; count--) {
            g_string_insert(request, strchr(request->str, '\n') + 1 - request->str,
                            odd_headers[ff_random_below(&random, G_N_ELEMENTS(odd_headers))]);
        }
        uint32_t at = ff_random_below(&random, (uint32_t)request->len);
        g_string_erase(request, at, (gssize)ff_random_below(&random, 3) - 1);
        taken += compare_with_llhttp(request);
    }
    assert_in_range(taken, 2000, 18000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whatever_one_byte_is_the_short_cut_agrees_with_llhttp),
        cmocka_unit_test(so_it_does_with_odd_headers_and_bytes_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "net/address.h"

#include <netdb.h>
#include <stdbool.h>
#include <string.h>
#include <uv.h>

#define SCHEME "http://"

enum { NO_PORT = -1, HTTP_PORT = 80 };

/* Accepts a URL that has a host, perhaps a port, and nothing else. */
static bool split(const char *url, char **host, int *port) {
    g_autofree char *user = NULL, *path = NULL, *query = NULL, *fragment = NULL;
    return g_str_has_prefix(url, SCHEME) &&
           g_uri_split(url, G_URI_FLAGS_NONE, NULL, &user, host, port, &path, &query, &fragment,
                       NULL) &&
           *host != NULL && **host != '\0' && user == NULL && query == NULL && fragment == NULL &&
           (g_str_equal(path, "") || g_str_equal(path, "/"));
}

static ff_status resolve(const char *host, int port, ff_address *out, ff_error *error) {
    g_autofree char *service = g_strdup_printf("%d", port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int failure = getaddrinfo(host, service, &hints, &found);
    if (failure != 0) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot find the host \"%s\": %s", host,
                       gai_strerror(failure));
    }
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next != NULL) {
        chosen = chosen->ai_next;
    }
    if (chosen->ai_family != AF_INET) {
        chosen = found;
    }
    *out = (ff_address){0};
    memcpy(out, chosen->ai_addr, MIN(chosen->ai_addrlen, sizeof *out));
    freeaddrinfo(found);
    return FF_OK;
}

ff_status ff_address_of_listener(const char *host_and_port, ff_address *out, ff_error *error) {
    g_autofree char *url = g_strconcat(SCHEME, host_and_port, NULL), *host = NULL;
    int port;
    if (!split(url, &host, &port) || port == NO_PORT) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "cannot listen on \"%s\": write HOST:PORT, such as 127.0.0.1:8080, "
                       "[::1]:8080, or 0.0.0.0:8080 for every interface",
                       host_and_port);
    }
    return resolve(host, port, out, error);
}

ff_status ff_address_of_url(const char *url, ff_address *out, char **authority, ff_error *error) {
    g_autofree char *host = NULL;
    int port;
    if (!split(url, &host, &port)) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "cannot use the URL \"%s\": write http://HOST[:PORT], such as "
                       "http://127.0.0.1:8080",
                       url);
    }
    FF_TRY(resolve(host, port == NO_PORT ? HTTP_PORT : port, out, error));
    const char *start = url + strlen(SCHEME);
    *authority = g_strndup(start, strcspn(start, "/"));
    return FF_OK;
}

char *ff_address_url(const ff_address *address) {
    char host[INET6_ADDRSTRLEN];
    uv_ip_name(&address->any, host, sizeof host);
    if (address->any.sa_family == AF_INET6) {
        return g_strdup_printf(SCHEME "[%s]:%u", host, ntohs(address->v6.sin6_port));
    }
    return g_strdup_printf(SCHEME "%s:%u", host, ntohs(address->v4.sin_port));
}

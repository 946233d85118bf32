#include "bus/valkey_url.h"

#include <stdbool.h>
#include <string.h>

enum { USUAL_PORT = 6379 };

#define FORM "redis://[user:password@]host[:port][,host[:port]...]"

/* As redis-cli has it, what comes without a colon is a password. */
static ff_status parse_credentials(const char *from, const char *to, ff_valkey_url *out,
                                   ff_error *error) {
    const char *colon = memchr(from, ':', to - from);
    bool has_user = colon != NULL && colon > from;
    out->user = has_user ? g_uri_unescape_segment(from, colon, NULL) : NULL;
    out->password = g_uri_unescape_segment(colon != NULL ? colon + 1 : from, to, NULL);
    if (out->password == NULL || (has_user && out->user == NULL)) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "bus.url has a bad %% escape in its user or password; write %% as %%25");
    }
    if (!has_user && out->password[0] == '\0') {
        g_clear_pointer(&out->password, g_free);
    }
    return FF_OK;
}

static bool parse_host(const char *text, ff_valkey_host *out) {
    g_autofree char *url = g_strconcat("redis://", text, NULL);
    if (!g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &out->host, &out->port, NULL) ||
        out->host[0] == '\0' || out->port == 0 || strchr(text, ' ') != NULL) {
        return false;
    }
    out->port = out->port < 0 ? USUAL_PORT : out->port;
    out->label =
        g_strdup_printf(strchr(out->host, ':') != NULL ? "[%s]:%d" : "%s:%d", out->host, out->port);
    return true;
}

static ff_status parse_hosts(const char *text, ff_valkey_url *out, ff_error *error) {
    size_t length = strcspn(text, "/?#");
    /* Channels belong to no database, so its number changes nothing. */
    const char *rest = text + length;
    rest += *rest == '/' ? 1 + strspn(rest + 1, "0123456789") : 0;
    if (length == 0 || *rest != '\0') {
        return FF_FAIL(error, FF_BAD_USAGE, "bus.url %s; its form is " FORM,
                       length == 0 ? "names no host" : "takes no path and no options");
    }
    g_autofree char *list = g_strndup(text, length);
    g_auto(GStrv) hosts = g_strsplit(list, ",", -1);
    for (char **host = hosts; *host != NULL; host++) {
        if (out->host_count == FF_VALKEY_HOSTS_MAX) {
            return FF_FAIL(error, FF_BAD_USAGE, "bus.url may name %d hosts at most",
                           FF_VALKEY_HOSTS_MAX);
        }
        if (!parse_host(*host, &out->hosts[out->host_count++])) {
            return FF_FAIL(error, FF_BAD_USAGE,
                           "host %zu of bus.url is not HOST, HOST:PORT or [IPV6]:PORT",
                           out->host_count);
        }
    }
    return FF_OK;
}

ff_status ff_valkey_url_parse(const char *text, ff_valkey_url *out, ff_error *error) {
    *out = (ff_valkey_url){0};
    const char *scheme = g_uri_peek_scheme(text);
    if (g_strcmp0(scheme, "rediss") == 0 || g_strcmp0(scheme, "valkeys") == 0) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "bus.url asks for TLS, which Flagfall does not speak to Valkey; use "
                       "redis:// on a private network, or through a tunnel such as stunnel");
    }
    if ((g_strcmp0(scheme, "redis") != 0 && g_strcmp0(scheme, "valkey") != 0) ||
        !g_str_has_prefix(text + strlen(scheme), "://")) {
        return FF_FAIL(error, FF_BAD_USAGE, "bus.url must have the form " FORM);
    }
    const char *rest = text + strlen(scheme) + strlen("://");
    const char *at = strrchr(rest, '@');
    if (at != NULL) {
        FF_TRY(parse_credentials(rest, at, out, error));
    }
    return parse_hosts(at != NULL ? at + 1 : rest, out, error);
}

void ff_valkey_url_clear(ff_valkey_url *url) {
    g_free(url->user);
    g_free(url->password);
    for (size_t i = 0; i < url->host_count; i++) {
        g_free(url->hosts[i].host);
        g_free(url->hosts[i].label);
    }
    *url = (ff_valkey_url){0};
}

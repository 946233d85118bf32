/* What `bus.url` says: the servers that may be master, and how to log in. Any thread. */
#ifndef FF_BUS_VALKEY_URL_H
#define FF_BUS_VALKEY_URL_H

#include "base/status.h"

enum { FF_VALKEY_HOSTS_MAX = 16 };

typedef struct {
    char *host;
    int port;
    char *label; /* HOST:PORT, for people. */
} ff_valkey_host;

typedef struct {
    char *user, *password; /* NULL for none. */
    ff_valkey_host hosts[FF_VALKEY_HOSTS_MAX];
    size_t host_count;
} ff_valkey_url;

/* The caller clears *out, even after a failure. The error quotes nothing of the text, since any
 * part of a mistyped URL may be the password. */
ff_status ff_valkey_url_parse(const char *text, ff_valkey_url *out, ff_error *error);
void ff_valkey_url_clear(ff_valkey_url *url);

#endif

/* Socket addresses from what people type, and back. Any thread. */
#ifndef FF_NET_ADDRESS_H
#define FF_NET_ADDRESS_H

#include "base/status.h"

#include <netinet/in.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} ff_address;

/* These two wait for the resolver. A name with addresses of both kinds means its IPv4 one, so that
 * a server and a client that are both told "localhost" meet. */
ff_status ff_address_of_listener(const char *host_and_port, ff_address *out, ff_error *error);

/* The caller frees *authority, which is the URL's HOST[:PORT]. */
ff_status ff_address_of_url(const char *url, ff_address *out, char **authority, ff_error *error);

/* The caller frees the text, such as "http://[::1]:8080". */
char *ff_address_url(const ff_address *address);

#endif

/* Finds the leader among the hosts of a PostgreSQL URL. One thread at a time. */
#ifndef FF_STORE_POSTGRES_HOSTS_H
#define FF_STORE_POSTGRES_HOSTS_H

#include "base/status.h"

#include <libpq-fe.h>
#include <stdint.h>

typedef struct ff_pg_hosts ff_pg_hosts;

/* The caller owns *out. No error repeats the URL, which may hold a password. */
ff_status ff_pg_hosts_parse(const char *url, ff_pg_hosts **out, ff_error *error);
void ff_pg_hosts_destroy(ff_pg_hosts *hosts); /* Accepts NULL. */

/* Begins with the host that answered last. The caller finishes *out. */
ff_status ff_pg_hosts_connect(ff_pg_hosts *hosts, int64_t patience_ms, PGconn **out,
                              ff_error *error);

/* Has the next connection begin with another host: this one may only think that it leads. */
void ff_pg_hosts_doubt(ff_pg_hosts *hosts);

/* libpq's last complaint, without its advice. The caller frees it with g_free(). */
char *ff_pg_complaint(const PGconn *connection);

static inline int64_t ff_pg_now_ms(void) {
    return g_get_monotonic_time() / 1000;
}

#endif

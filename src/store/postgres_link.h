/* A pipelined connection to the leader, which is made anew when it is lost, and on which nothing
 * waits without a deadline. One thread at a time. */
#ifndef FF_STORE_POSTGRES_LINK_H
#define FF_STORE_POSTGRES_LINK_H

#include "store/postgres_values.h"
#include "store/store.h"

typedef struct ff_pg_link ff_pg_link;

/* Patience, where no lease sets it. */
enum {
    FF_PG_ERRAND_MS = 10 * 1000,        /* For a few rows, or a page of them. */
    FF_PG_LOADING_MS = 60 * 1000,       /* For one table's part of a city. */
    FF_PG_BUILDING_MS = 30 * 60 * 1000, /* For a migration, or one step of a copy. */
};

/* What our own SQL raises for FF_CONFLICT. A broken constraint is that too. */
#define FF_PG_CONFLICT "FF409"

/* One statement. Each text is prepared once per connection. */
typedef struct {
    const char *sql;
    ff_pg_values values;
    int64_t patience_ms; /* From when those before it have been answered. */
} ff_pg_question;

/* Does not connect yet. The caller owns *out. */
ff_status ff_pg_link_create(const char *url, ff_store_mode mode, ff_pg_link **out, ff_error *error);
void ff_pg_link_destroy(ff_pg_link *link); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ff_pg_link, ff_pg_link_destroy)

/* Waits only to connect. If it fails, its answer will say so. */
void ff_pg_send(ff_pg_link *link, ff_pg_question question);

/* Waits for the oldest answer. The caller clears *out, which may be NULL to ask for no rows. */
ff_status ff_pg_receive(ff_pg_link *link, PGresult **out, ff_error *error);

/* How many answers have yet to be received. */
size_t ff_pg_backlog(const ff_pg_link *link);

/* Returns true once ff_pg_receive() would not wait, or false once the descriptor is readable. */
bool ff_pg_await(ff_pg_link *link, int descriptor);

/* For a question that is safe to ask twice. If the server had hung up, and nothing else is in the
 * backlog, it is asked again on a new connection. */
ff_status ff_pg_receive_or_repeat(ff_pg_link *link, ff_pg_question question, PGresult **out,
                                  ff_error *error);

/* Sends such a question and receives its answer. There must be no backlog. */
ff_status ff_pg_ask(ff_pg_link *link, ff_pg_question question, PGresult **out, ff_error *error);

/* Hangs up, and forgets the backlog. */
void ff_pg_abandon(ff_pg_link *link);

/* Between these, a lost connection stays lost. The end commits if the work has gone well, and
 * otherwise abandons it. It is due even if the beginning failed. */
ff_status ff_pg_begin(ff_pg_link *link, ff_pg_question begin, ff_error *error);
ff_status ff_pg_end(ff_pg_link *link, ff_status status, ff_error *error);

#endif

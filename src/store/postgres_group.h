/* A group as one CALL: the procedure, and what it is sent. One thread at a time. */
#ifndef FF_STORE_POSTGRES_GROUP_H
#define FF_STORE_POSTGRES_GROUP_H

#include "store/postgres_link.h"

/* Appends the SQL that creates {build}_commit and the types of its rows. */
void ff_pg_describe_commit(GString *sql);

/* The answer has no rows. A large group is given more than this patience. */
void ff_pg_send_group(ff_pg_link *link, const char *city, const ff_group *group,
                      int64_t patience_ms);

#endif

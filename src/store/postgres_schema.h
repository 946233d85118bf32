/* The PostgreSQL schema, as numbered migrations, and their upkeep. One thread at a time. */
#ifndef FF_STORE_POSTGRES_SCHEMA_H
#define FF_STORE_POSTGRES_SCHEMA_H

#include "store/postgres_link.h"

/* Makes sure that the database is fit and up to date. A writer migrates it, and adds this build's
 * procedures. */
ff_status ff_pg_prepare_schema(ff_pg_link *link, ff_store_mode mode, ff_error *error);

#endif

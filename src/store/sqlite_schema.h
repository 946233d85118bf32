/* The SQLite schema, as numbered migrations. Any thread. */
#ifndef FF_STORE_SQLITE_SCHEMA_H
#define FF_STORE_SQLITE_SCHEMA_H

/* Number i takes a store from version i to version i + 1. */
extern const char *const ff_sqlite_migrations[];
extern const int ff_sqlite_version;

#endif

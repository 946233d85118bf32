/* Opens the SQLite file, having made sure that it is ours, sound and up to date. Any thread. */
#ifndef FF_STORE_SQLITE_FILE_H
#define FF_STORE_SQLITE_FILE_H

#include "store/store.h"

#include <sqlite3.h>

/* The file that a store's URL names: an empty one or `sqlite:NAME`. The caller frees *out. */
ff_status ff_sqlite_path(const char *url, const char *data_dir, char **out, ff_error *error);

/* Only reads. The version of an empty file is zero. */
ff_status ff_sqlite_inspect(sqlite3 *db, const char *path, int64_t *version, ff_error *error);

/* The caller closes *out, even after a failure. A file that is open already has been checked, and
 * its pages are not read again. */
ff_status ff_sqlite_connect(const char *path, ff_store_mode mode, bool is_open, sqlite3 **out,
                            ff_error *error);

#endif

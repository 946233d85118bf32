/* Opens the SQLite file, having made sure that it is ours, sound and up to date. Any thread. */
#ifndef FF_STORE_SQLITE_FILE_H
#define FF_STORE_SQLITE_FILE_H

#include "store/store.h"

#include <sqlite3.h>

/* The caller closes *out, even after a failure. */
ff_status ff_sqlite_connect(const char *data_dir, ff_store_mode mode, sqlite3 **out,
                            ff_error *error);

#endif

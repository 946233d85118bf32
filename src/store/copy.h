/* Copies an SQLite store into PostgreSQL. Any thread. */
#ifndef FF_STORE_COPY_H
#define FF_STORE_COPY_H

#include "base/progress.h"
#include "base/status.h"

typedef struct {
    char name[64];
    int64_t rows;
} ff_copied_table;

/* Copies every row or none, and appends an ff_copied_table for each table. The source, which may be
 * from an older version, is named as for ff_store_open() and is only read. Refuses a source that a
 * server is using, and a target that has rows. */
ff_status ff_store_copy(const char *from_url, const char *data_dir, const char *to_url,
                        ff_progress *progress, GArray *tables, ff_error *error);

#endif

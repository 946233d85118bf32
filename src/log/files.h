/* The sink that writes rotating files of zstd-compressed JSON Lines, a folder for each series.
 * A file is whole zstd frames of whole lines, so it can be read while it is being written. */
#ifndef FF_LOG_FILES_H
#define FF_LOG_FILES_H

#include "log/sink.h"

extern const char *const ff_log_series_names[FF_LOG_SERIES_COUNT]; /* Those of the folders. */

typedef struct {
    int64_t file_bytes;    /* A file that has reached this size is closed, as is one each hour. */
    int64_t reserve_bytes; /* Left free on the disk, which the store needs more than we do. */
    int64_t retention_days;
    const char *city; /* Among many, each has a folder in each series' folder; otherwise NULL. */
} ff_log_file_rules;

ff_log_file_rules ff_log_file_rules_for(int64_t retention_days);

/* Also mends any file that a crash left ending in part of a frame. The caller closes *out. */
ff_status ff_log_files_open(const char *folder, ff_log_file_rules rules, ff_log_sink **out,
                            ff_error *error);

#endif

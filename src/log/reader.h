/* Reads the log's files back, also while a server writes them. Any thread. */
#ifndef FF_LOG_READER_H
#define FF_LOG_READER_H

#include "base/progress.h"
#include "log/sink.h"

#include <yyjson.h>

/* The line lasts only for the call. */
typedef void ff_log_visitor(void *context, yyjson_val *line);

/* Visits the lines of one series: those from when there was only one city, and then the city's, or
 * all cities' if it has no folder. Each folder is read oldest file first, and a file up to its last
 * whole frame, with a warning if what follows is damaged. Fails with FF_IO_FAILED. */
ff_status ff_log_read(const char *data_dir, const char *city, ff_log_series series,
                      ff_log_visitor *visit, void *context, ff_progress *progress, ff_error *error);

#endif

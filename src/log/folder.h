/* The files of one series of the log: their names, their repair and their removal. Any thread. */
#ifndef FF_LOG_FOLDER_H
#define FF_LOG_FOLDER_H

#include <glib.h>
#include <stdint.h>

/* Names sort by time. The caller frees the path with g_free(). */
char *ff_log_folder_path(const char *folder, int64_t wall_ms);

/* The paths of our own files, oldest first: whatever else an operator keeps there is left alone.
 * The caller unrefs the list. */
GPtrArray *ff_log_folder_list(const char *folder);

/* A series' folder, and then the city's in it; or every city's, if that one is NULL or has none.
 * The caller unrefs the list. */
GPtrArray *ff_log_folder_family(const char *root, const char *city);

/* Cuts the newest file back to its last whole frame, and removes it if it has none. */
void ff_log_folder_mend(const char *folder);

/* Removes the files that were last written before the time. */
void ff_log_folder_expire(const char *folder, int64_t before_ms);

#endif

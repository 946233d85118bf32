#include "log/reader.h"

#include "log/files.h"
#include "log/folder.h"
#include "sys/say.h"

#include <zstd.h>

/* Each returns whether all of its input was whole. */

static bool visit_lines(const char *text, size_t size, ff_log_visitor *visit, void *context) {
    for (const char *end = text + size, *next; text < end; text = next + 1) {
        next = memchr(text, '\n', (size_t)(end - text));
        yyjson_doc *doc = next != NULL ? yyjson_read(text, (size_t)(next - text), 0) : NULL;
        if (doc == NULL) {
            return false;
        }
        visit(context, yyjson_doc_get_root(doc));
        yyjson_doc_free(doc);
    }
    return true;
}

/* The writer's frames are one block each. */
static bool visit_frames(const char *bytes, size_t size, ff_log_visitor *visit, void *context) {
    char *text = g_malloc(ZSTD_BLOCKSIZE_MAX);
    bool is_whole = true;
    for (size_t done = 0, frame; is_whole && done < size; done += frame) {
        frame = ZSTD_findFrameCompressedSize(bytes + done, size - done);
        size_t length = ZSTD_isError(frame)
                            ? frame
                            : ZSTD_decompress(text, ZSTD_BLOCKSIZE_MAX, bytes + done, frame);
        is_whole = !ZSTD_isError(length) && visit_lines(text, length, visit, context);
    }
    g_free(text);
    return is_whole;
}

ff_status ff_log_read(const char *data_dir, const char *city, ff_log_series series,
                      ff_log_visitor *visit, void *context, ff_progress *progress,
                      ff_error *error) {
    static const char *const steps[FF_LOG_SERIES_COUNT] = {
        [FF_LOG_PINGS] = "reading the logged pings",
        [FF_LOG_EVENTS] = "reading the logged events",
    };
    g_autofree char *folder = g_build_filename(data_dir, "log", ff_log_series_names[series], NULL);
    g_autoptr(GPtrArray) folders = ff_log_folder_family(folder, city);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < folders->len; i++) {
        g_ptr_array_extend_and_steal(paths, ff_log_folder_list(folders->pdata[i]));
    }
    for (guint i = 0; i < paths->len; i++) {
        ff_progress_report(progress, steps[series], i, paths->len);
        const char *path = paths->pdata[i];
        g_autoptr(GError) failure = NULL;
        g_autofree char *bytes = NULL;
        size_t size;
        if (!g_file_get_contents(path, &bytes, &size, &failure)) {
            return FF_FAIL(error, FF_IO_FAILED, "cannot read the log: %s", failure->message);
        }
        if (!visit_frames(bytes, size, visit, context)) {
            ff_say(FF_WARNING, "log_damaged",
                   "%s is cut short, damaged or not as the server wrote it; the rest of it is "
                   "passed over",
                   path);
        }
    }
    return FF_OK;
}

#include "log/folder.h"

#include "sys/say.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdbool.h>
#include <unistd.h>
#include <zstd.h>

char *ff_log_folder_path(const char *folder, int64_t wall_ms) {
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(wall_ms / 1000);
    g_autofree char *stamp = g_date_time_format(time, "%Y%m%dT%H%M%S");
    return g_strdup_printf("%s/%s.%03dZ.jsonl.zst", folder, stamp, (int)(wall_ms % 1000));
}

static int by_name(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *ff_log_folder_list(const char *folder) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir != NULL && (name = g_dir_read_name(dir)) != NULL;) {
        if (g_pattern_match_simple("????????T??????.???Z.jsonl.zst", name)) {
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
        }
    }
    g_ptr_array_sort(paths, by_name);
    return paths;
}

GPtrArray *ff_log_folder_family(const char *root, const char *city) {
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(root));
    g_autoptr(GDir) dir = g_dir_open(root, 0, NULL);
    for (const char *name; dir != NULL && (name = g_dir_read_name(dir)) != NULL;) {
        g_autofree char *path = g_build_filename(root, name, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_DIR) || g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
            continue;
        }
        bool is_wanted = city != NULL && g_ascii_strcasecmp(name, city) == 0;
        if (is_wanted) {
            g_ptr_array_set_size(folders, 1);
        }
        g_ptr_array_add(folders, g_steal_pointer(&path));
        if (is_wanted) {
            break;
        }
    }
    g_ptr_array_sort(folders, by_name);
    return folders;
}

static size_t measure_whole_frames(const char *bytes, size_t size) {
    size_t whole = 0;
    while (whole < size) {
        size_t frame = ZSTD_findFrameCompressedSize(bytes + whole, size - whole);
        if (ZSTD_isError(frame)) {
            break;
        }
        whole += frame;
    }
    return whole;
}

static void mend(const char *path) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &failure);
    if (file == NULL) {
        ff_say(FF_WARNING, "log_failed", "cannot check the log's last file: %s", failure->message);
        return;
    }
    size_t size = g_mapped_file_get_length(file);
    size_t whole = measure_whole_frames(g_mapped_file_get_contents(file), size);
    if (whole == size && size > 0) {
        return;
    }
    if ((whole == 0 ? unlink(path) : truncate(path, (off_t)whole)) != 0) {
        ff_say(FF_WARNING, "log_failed", "cannot mend the log file %s: %s", path,
               g_strerror(errno));
        return;
    }
    ff_say(FF_INFO, "log_mended", "removed an unfinished write of %zu bytes from %s", size - whole,
           path);
}

void ff_log_folder_mend(const char *folder) {
    g_autoptr(GPtrArray) paths = ff_log_folder_list(folder);
    if (paths->len > 0) {
        mend(paths->pdata[paths->len - 1]);
    }
}

void ff_log_folder_expire(const char *folder, int64_t before_ms) {
    g_autoptr(GPtrArray) paths = ff_log_folder_list(folder);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        GStatBuf status;
        /* Another city's log may be removing it too. */
        if (g_stat(path, &status) == 0 && status.st_mtime < before_ms / 1000 && unlink(path) != 0 &&
            errno != ENOENT) {
            ff_say(FF_WARNING, "log_failed", "cannot remove the old log file %s: %s", path,
                   g_strerror(errno));
        }
    }
}

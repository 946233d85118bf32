#include "log/files.h"

#include "base/check.h"
#include "log/folder.h"
#include "sys/clock.h"
#include "sys/say.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zstd.h>

enum {
    /* Of text. A frame is then one block, so a reader gets all of its lines or no part of any. */
    FRAME_BYTES = ZSTD_BLOCKSIZE_MAX,
    COMPRESSED_BYTES = ZSTD_COMPRESSBOUND(FRAME_BYTES),
    COMPRESSION_LEVEL = 1,
    /* Only a ping's keys repeat, and the line before has them. A search that stays that near, and
     * ignores chance matches among digits, takes a third less time and makes smaller files. */
    PING_HASH_LOG = 8,
    PING_MATCH_MIN = 7,
    FLUSH_GAP_MS = 1000,
    EXPIRY_GAP_MS = 60 * 1000,
    HOUR_MS = 3600 * 1000,
    DAY_MS = 24 * HOUR_MS,
};

const char *const ff_log_series_names[FF_LOG_SERIES_COUNT] = {
    [FF_LOG_PINGS] = "pings",
    [FF_LOG_EVENTS] = "events",
};

typedef struct {
    char *root;   /* Of the series. */
    char *folder; /* The same, or the city's in it. */
    char *text;   /* The lines of the next frame. */
    size_t text_size;
    uint64_t line_count;
    ZSTD_CCtx *zstd;
    /* The current file. There is none until a frame needs it, as readers refuse an empty one. */
    char *path;
    int fd;
    int64_t opened_ms, file_size;
    bool failing;
} series_writer;

typedef struct {
    ff_log_sink base;
    ff_log_file_rules rules;
    series_writer series[FF_LOG_SERIES_COUNT];
    char *compressed;
    int64_t flushed_ms, expired_ms, swept_ms;
} file_sink;

static void close_file(series_writer *writer) {
    if (writer->path == NULL) {
        return;
    }
    close(writer->fd);
    if (writer->file_size == 0) {
        unlink(writer->path);
    }
    g_clear_pointer(&writer->path, g_free);
}

/* An operator who clears a full disk removes the current file too. */
static void close_if_removed(series_writer *writer) {
    struct stat status;
    if (writer->path != NULL && fstat(writer->fd, &status) == 0 && status.st_nlink == 0) {
        close_file(writer);
    }
}

/* These three return false with errno set. */

static bool open_file(series_writer *writer) {
    writer->opened_ms = MAX(ff_wall_ms(), writer->opened_ms + 1);
    writer->file_size = 0;
    g_autofree char *path = ff_log_folder_path(writer->folder, writer->opened_ms);
    writer->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (writer->fd < 0) {
        return false;
    }
    writer->path = g_steal_pointer(&path);
    return true;
}

static bool find_room(const file_sink *sink, const series_writer *writer) {
    struct statvfs disk;
    if (g_mkdir_with_parents(writer->folder, 0700) != 0 || statvfs(writer->folder, &disk) != 0) {
        return false;
    }
    errno = ENOSPC;
    return (int64_t)(disk.f_bavail * disk.f_frsize) >= sink->rules.reserve_bytes;
}

static bool append(series_writer *writer, const char *frame, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(writer->fd, frame + done, size - done));
        if (count < 0) {
            return false;
        }
        done += count;
    }
    writer->file_size += (int64_t)size;
    return true;
}

/* Returns zero, or the errno of what failed. */
static int write_frame(file_sink *sink, series_writer *writer) {
    close_if_removed(writer);
    if (!find_room(sink, writer) || (writer->path == NULL && !open_file(writer))) {
        return errno;
    }
    size_t size = ZSTD_compress2(writer->zstd, sink->compressed, COMPRESSED_BYTES, writer->text,
                                 writer->text_size);
    FF_CHECK(!ZSTD_isError(size));
    int cause = append(writer, sink->compressed, size) ? 0 : errno;
    if (cause != 0 && ftruncate(writer->fd, writer->file_size) != 0) {
        ff_say(FF_WARNING, "log_failed", "the log file %s may end in an unfinished write",
               writer->path);
    }
    if (cause != 0 || writer->file_size >= sink->rules.file_bytes) {
        close_file(writer);
    }
    return cause;
}

static void flush(file_sink *sink, ff_log_series series) {
    series_writer *writer = &sink->series[series];
    if (writer->line_count == 0) {
        return;
    }
    int cause = write_frame(sink, writer);
    if (cause != 0 && !writer->failing) {
        ff_say(FF_WARNING, "log_failed", "the log is dropping %s, as it cannot write to %s: %s",
               ff_log_series_names[series], writer->folder, g_strerror(cause));
    } else if (cause == 0 && writer->failing) {
        ff_say(FF_INFO, "log_recovered", "the log is writing %s again",
               ff_log_series_names[series]);
    }
    writer->failing = cause != 0;
    (writer->failing ? sink->base.lost : sink->base.written)[series] += writer->line_count;
    writer->line_count = 0;
    writer->text_size = 0;
}

static void add(ff_log_sink *base, ff_log_series series, ff_log_line line) {
    file_sink *sink = (file_sink *)base;
    series_writer *writer = &sink->series[series];
    FF_CHECK(line.length < FRAME_BYTES);
    if (writer->text_size + line.length >= FRAME_BYTES) {
        flush(sink, series);
    }
    memcpy(writer->text + writer->text_size, line.text, line.length);
    writer->text_size += line.length;
    writer->text[writer->text_size++] = '\n';
    writer->line_count++;
}

/* A clock that has been set back makes everything due. */
static bool is_due(int64_t *last_ms, int64_t gap_ms, int64_t wall_ms) {
    if (wall_ms >= *last_ms && wall_ms - *last_ms < gap_ms) {
        return false;
    }
    *last_ms = wall_ms;
    return true;
}

static void flush_all(ff_log_sink *base) {
    for (ff_log_series series = 0; series < FF_LOG_SERIES_COUNT; series++) {
        flush((file_sink *)base, series);
    }
}

/* Also for the files that nobody writes any more: those of a city that is gone, or from the time
 * when there was only one. */
static void sweep(const char *root, int64_t before_ms) {
    g_autoptr(GPtrArray) folders = ff_log_folder_family(root, NULL);
    for (guint i = 0; i < folders->len; i++) {
        ff_log_folder_expire(folders->pdata[i], before_ms);
    }
}

static void tick(ff_log_sink *base, int64_t wall_ms) {
    file_sink *sink = (file_sink *)base;
    if (is_due(&sink->flushed_ms, FLUSH_GAP_MS, wall_ms)) {
        flush_all(base);
    }
    bool expiring = is_due(&sink->expired_ms, EXPIRY_GAP_MS, wall_ms);
    bool sweeping = is_due(&sink->swept_ms, HOUR_MS, wall_ms);
    for (ff_log_series series = 0; series < FF_LOG_SERIES_COUNT; series++) {
        series_writer *writer = &sink->series[series];
        if (writer->opened_ms / HOUR_MS != wall_ms / HOUR_MS) {
            close_file(writer);
        }
        int64_t before_ms = wall_ms - sink->rules.retention_days * DAY_MS;
        if (sweeping && sink->rules.retention_days > 0) {
            sweep(writer->root, before_ms);
        } else if (expiring && sink->rules.retention_days > 0) {
            ff_log_folder_expire(writer->folder, before_ms);
        }
    }
}

static void close_sink(ff_log_sink *base) {
    file_sink *sink = (file_sink *)base;
    for (ff_log_series series = 0; series < FF_LOG_SERIES_COUNT; series++) {
        close_file(&sink->series[series]);
        g_free(sink->series[series].root);
        g_free(sink->series[series].folder);
        g_free(sink->series[series].text);
        ZSTD_freeCCtx(sink->series[series].zstd);
    }
    g_free(sink->compressed);
    g_free(sink);
}

ff_log_file_rules ff_log_file_rules_for(int64_t retention_days) {
    return (ff_log_file_rules){
        .file_bytes = 128 * 1024 * 1024,
        .reserve_bytes = 256 * 1024 * 1024,
        .retention_days = retention_days,
    };
}

static ZSTD_CCtx *create_compressor(ff_log_series series) {
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    FF_CHECK(zstd != NULL);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    if (series == FF_LOG_PINGS) {
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, PING_HASH_LOG);
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_minMatch, PING_MATCH_MIN);
    }
    return zstd;
}

ff_status ff_log_files_open(const char *folder, ff_log_file_rules rules, ff_log_sink **out,
                            ff_error *error) {
    if (g_mkdir_with_parents(folder, 0700) != 0) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot create the log's folder %s: %s", folder,
                       g_strerror(errno));
    }
    file_sink *sink = g_new(file_sink, 1);
    *sink = (file_sink){
        .base = {.add = add,
                 .tick = tick,
                 .flush = flush_all,
                 .close = close_sink,
                 .excuse = "its disk is slow or full"},
        .rules = rules,
        .compressed = g_malloc(COMPRESSED_BYTES),
    };
    for (size_t i = 0; i < FF_LOG_SERIES_COUNT; i++) {
        sink->series[i].root = g_build_filename(folder, ff_log_series_names[i], NULL);
        sink->series[i].folder = g_build_filename(sink->series[i].root, rules.city, NULL);
        sink->series[i].text = g_malloc(FRAME_BYTES);
        sink->series[i].zstd = create_compressor((ff_log_series)i);
        ff_log_folder_mend(sink->series[i].folder);
    }
    *out = &sink->base;
    return FF_OK;
}

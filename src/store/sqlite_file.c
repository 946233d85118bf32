#include "store/sqlite_file.h"

#include "store/backend.h"
#include "store/sqlite_query.h"
#include "store/sqlite_schema.h"

#include <errno.h>
#include <inttypes.h>

enum {
    APPLICATION_ID = 0x466c6167, /* "Flag" */
    /* Replies wait for as long as we do, and only a stranger can hold the write lock. */
    BUSY_TIMEOUT_MS = 250,
    /* Checking reads the whole file, and a restart must not take minutes. */
    CHECKED_BYTES_MAX = 256 * 1024 * 1024,
};

/* A long write-ahead log lets one checkpoint absorb many writes to the same page. */
static const char writer_settings[] = "PRAGMA journal_mode = WAL;"
                                      "PRAGMA synchronous = FULL;"
                                      "PRAGMA cache_size = -65536;" /* KiB */
                                      "PRAGMA temp_store = MEMORY;"
                                      "PRAGMA wal_autocheckpoint = 8192;" /* Pages */
                                      "PRAGMA journal_size_limit = 67108864;";

static ff_status check_pages(sqlite3 *db, const char *path, ff_error *error) {
    int64_t bytes, faults = 0;
    FF_TRY(ff_sqlite_ask(db,
                         "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
                         &bytes, error));
    if (bytes <= CHECKED_BYTES_MAX) {
        FF_TRY(ff_sqlite_ask(db,
                             "SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok'",
                             &faults, error));
    }
    if (faults > 0) {
        return FF_FAIL(error, FF_BAD_FILE,
                       "the store %s is corrupt (it fails PRAGMA quick_check); restore it from a "
                       "backup",
                       path);
    }
    return FF_OK;
}

static ff_status read_version(sqlite3 *db, const char *path, int64_t *version, ff_error *error) {
    int64_t application, objects;
    FF_TRY(ff_sqlite_ask(db, "PRAGMA application_id", &application, error));
    FF_TRY(ff_sqlite_ask(db, "PRAGMA user_version", version, error));
    FF_TRY(ff_sqlite_ask(db, "SELECT count(*) FROM sqlite_schema", &objects, error));
    if (application == 0 && *version == 0 && objects == 0) {
        return FF_OK;
    }
    if (application != APPLICATION_ID || *version < 1) {
        return FF_FAIL(error, FF_BAD_FILE,
                       "%s is not a Flagfall store; move it away, or choose another --data folder",
                       path);
    }
    if (*version > ff_sqlite_version) {
        return FF_FAIL(error, FF_BAD_FILE,
                       "the store %s is from a newer Flagfall (schema %" PRId64
                       ", and this one knows %d); run the newer version",
                       path, *version, ff_sqlite_version);
    }
    return FF_OK;
}

static ff_status inspect(sqlite3 *db, const char *path, bool is_open, int64_t *version,
                         ff_error *error) {
    FF_TRY(read_version(db, path, version, error));
    return *version == 0 || is_open ? FF_OK : check_pages(db, path, error);
}

ff_status ff_sqlite_inspect(sqlite3 *db, const char *path, int64_t *version, ff_error *error) {
    return inspect(db, path, false, version, error);
}

/* After a failure, closing the connection rolls the open step back. */
static ff_status migrate(sqlite3 *db, int version, ff_error *error) {
    for (; version < ff_sqlite_version; version++) {
        g_autofree char *sql = g_strdup_printf(
            "BEGIN IMMEDIATE; %s PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
            ff_sqlite_migrations[version], APPLICATION_ID, version + 1);
        FF_TRY(ff_sqlite_exec(db, sql, error));
    }
    return FF_OK;
}

/* To count its memory, SQLite takes a lock for each allocation. Once it is in use, this fails. */
static void *stop_counting_memory(G_GNUC_UNUSED void *context) {
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    return NULL;
}

static ff_status open_file(const char *path, int flags, sqlite3 **out, ff_error *error) {
    static GOnce configured = G_ONCE_INIT;
    g_once(&configured, stop_counting_memory, NULL);
    if (sqlite3_open_v2(path, out, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot open the store %s: %s", path,
                       g_strerror(sqlite3_system_errno(*out)));
    }
    sqlite3_busy_timeout(*out, BUSY_TIMEOUT_MS);
    return FF_OK;
}

static ff_status connect_reader(const char *path, bool is_open, sqlite3 **out, ff_error *error) {
    int64_t version = 0;
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        FF_TRY(open_file(path, SQLITE_OPEN_READONLY, out, error));
        FF_TRY(inspect(*out, path, is_open, &version, error));
    }
    if (version == 0) {
        return FF_FAIL(error, FF_NOT_FOUND,
                       "there is no store at %s; name the server's data folder with --data", path);
    }
    if (version < ff_sqlite_version) {
        return FF_FAIL(error, FF_BAD_FILE,
                       "the store %s is from an older Flagfall; `flagfall serve` upgrades it",
                       path);
    }
    return FF_OK;
}

static ff_status connect_writer(const char *path, bool is_open, sqlite3 **out, ff_error *error) {
    /* Closing folds a crash's write-ahead log into the file, which a refusal must not do. */
    g_autofree char *wal_path = g_strconcat(path, "-wal", NULL);
    int has_wal = g_file_test(wal_path, G_FILE_TEST_EXISTS);
    FF_TRY(open_file(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, out, error));
    sqlite3_db_config(*out, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_wal, NULL);
    int64_t version;
    FF_TRY(inspect(*out, path, is_open, &version, error));
    sqlite3_db_config(*out, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);

    FF_TRY(ff_sqlite_exec(*out, writer_settings, error));
    return migrate(*out, (int)version, error);
}

ff_status ff_sqlite_path(const char *url, const char *data_dir, char **out, ff_error *error) {
    const char *name = url[0] == '\0' ? "flagfall.db" : url + strlen(FF_SQLITE_SCHEME);
    if (name[0] == '\0' || name[0] == '.' || strchr(name, '/') != NULL) {
        return FF_FAIL(error, FF_BAD_USAGE,
                       "store.url: \"sqlite:\" takes the name of a file in the data folder, as in "
                       "sqlite:braga.db");
    }
    *out = g_build_filename(data_dir, name, NULL);
    return FF_OK;
}

ff_status ff_sqlite_connect(const char *path, ff_store_mode mode, bool is_open, sqlite3 **out,
                            ff_error *error) {
    *out = NULL;
    if (mode == FF_STORE_READ) {
        return connect_reader(path, is_open, out, error);
    }
    g_autofree char *data_dir = g_path_get_dirname(path);
    if (g_mkdir_with_parents(data_dir, 0700) != 0) {
        return FF_FAIL(error, FF_IO_FAILED, "cannot create the data folder %s: %s", data_dir,
                       g_strerror(errno));
    }
    return connect_writer(path, is_open, out, error);
}
